import * as vscode from 'vscode';
import { withProxy } from '../../acp/process/environment';
import { errorMessage } from '../../core/values';
import { inheritedEnvironment } from '../../host/agents/endpoint';
import {
  distributionOf,
  loadRegistry,
  platformTitle,
  whyNoBuild,
  type Distribution,
  type Registry,
  type RegistryAgent,
} from '../../host/agents/registry/index-file';
import type { InstalledAgent, InstalledAgents } from '../../host/agents/registry/installed-agents';
import type { Job } from '../../host/agents/registry/job';
import { confirm, showErrorDialog, showWarning, withCancelableProgress } from '../ports/notifications';
import { pickOne, separator, type PickItem } from '../ports/quick-input';

type Item = PickItem & { listed?: RegistryAgent; installed?: InstalledAgent };

function describeSource(distribution: Distribution): string {
  if (distribution.kind !== 'binary') {
    return `${distribution.kind === 'npx' ? 'npm' : 'uv'} installs ${distribution.package}. The registry gives no checksum for a package.`;
  }
  const check = distribution.sha256
    ? 'It is checked against the checksum in the registry.'
    : 'The registry gives no checksum, so the download cannot be verified.';
  const emulation = distribution.isEmulated
    ? ` It has no build for ARM, so this is the x64 build${process.platform === 'darwin' ? ', which needs Rosetta' : ''}.`
    : '';
  return `It is downloaded from ${new URL(distribution.archive).host}. ${check}${emulation}`;
}

/** The editor routes our own requests through its proxy. npm and uv have to be told. */
function installerEnvironment(): Job['env'] {
  const http = vscode.workspace.getConfiguration('http');
  return withProxy(inheritedEnvironment(), {
    proxy: http.get('proxy'),
    proxySupport: http.get('proxySupport'),
    noProxy: http.get('noProxy'),
  });
}

/** Browsing the ACP registry, and installing, updating and removing its agents. */
export class RegistryCommands {
  constructor(
    private readonly installed: InstalledAgents,
    private readonly cacheFile: string,
    private readonly hooks: { beforeWaiting(): Promise<void>; uninstall(id: string): Promise<void> },
  ) {}

  /** Resolves to the id of an agent to chat with, if the user chose or installed one. */
  async browse(): Promise<string | undefined> {
    const picked = await pickOne(this.items(), {
      placeHolder: 'Search the ACP registry',
      matchOnDetail: true,
    });
    if (picked?.installed) return this.manage(picked.installed, picked.listed);
    return picked?.listed && (await this.install(picked.listed)) ? picked.listed.id : undefined;
  }

  /** Resolves to whether the agent is now installed. */
  async ensureInstalled(id: string): Promise<boolean> {
    if (this.installed.get(id)) return true;
    const listed = (await this.load()).agents.find((agent) => agent.id === id);
    if (!listed) void showWarning(`The registry has no agent "${id}".`);
    return listed !== undefined && this.install(listed);
  }

  private load(): Promise<Registry> {
    return loadRegistry(vscode.workspace.getConfiguration('skillet').get('registryUrl', ''), this.cacheFile);
  }

  private async items(): Promise<Item[]> {
    const problems: string[] = [];
    const { agents, stale } = await this.load().catch(
      (error: unknown): Registry => (problems.push(errorMessage(error)), { agents: [] }),
    );
    if (stale)
      problems.push(
        `This list is from ${stale.since.toLocaleDateString()}. The registry could not be reached: ${stale.reason}.`,
      );
    const installedItems = this.installed.list().map((installed): Item => {
      const listed = agents.find(({ id }) => id === installed.id);
      const update = listed && listed.version !== installed.current.version ? ` · ${listed.version} is available` : '';
      return { label: installed.name, description: installed.current.version + update, installed, listed };
    });
    const availableItems = agents
      .filter(({ id }) => !this.installed.get(id))
      .map((listed): Item => {
        const kind = distributionOf(listed)?.kind ?? `no build for ${platformTitle()}`;
        return {
          label: listed.name,
          description: `${listed.version} · ${kind}`,
          detail: listed.description,
          listed,
        };
      });
    const warnings = problems.map((problem) => ({
      icon: 'warning',
      label: 'Offline',
      detail: problem,
      alwaysShow: true,
    }));
    return [
      ...(installedItems.length > 0 ? [separator('Installed'), ...installedItems] : []),
      separator('Available'),
      ...availableItems,
      ...warnings,
    ];
  }

  private async manage(
    { id, name, current, previous }: InstalledAgent,
    listed?: RegistryAgent,
  ): Promise<string | undefined> {
    const rollBack = (): Promise<unknown> =>
      this.runJob(`Rolling back to ${name} ${previous?.version}`, (job) => this.installed.rollBack(id, job));
    const actions = [
      { label: 'Start a Chat', run: () => Promise.resolve(true) },
      ...(listed && listed.version !== current.version
        ? [{ label: `Update to ${listed.version}`, run: () => this.install(listed) }]
        : []),
      ...(previous && previous.version !== listed?.version
        ? [{ label: `Roll Back to ${previous.version}`, run: () => rollBack().then(() => true) }]
        : []),
      { label: 'Remove', run: () => this.hooks.uninstall(id).then(() => false) },
    ];
    const action = await pickOne(actions, { placeHolder: `${name} ${current.version}` });
    return (await action?.run()) ? id : undefined;
  }

  private async runJob(...job: Parameters<typeof withCancelableProgress>): Promise<void> {
    await this.hooks.beforeWaiting();
    await withCancelableProgress(...job);
  }

  private async install(agent: RegistryAgent): Promise<boolean> {
    const { id, name, version, license } = agent;
    const distribution = distributionOf(agent);
    if (!distribution) {
      await showErrorDialog(`${name} ${version} cannot be installed here.`, whyNoBuild(agent));
      return false;
    }
    const detail = [
      describeSource(distribution),
      'The agent runs with your permissions.',
      license && `License: ${license}`,
    ]
      .filter(Boolean)
      .join('\n');
    if (!(await confirm(`Install ${name} ${version}?`, 'Install', { detail, severity: 'info' }))) return false;
    try {
      await this.runJob(`Installing ${name}`, (job) =>
        this.installed.install(agent, { ...job, env: installerEnvironment() }),
      );
    } catch (error) {
      const currentVersion = this.installed.get(id)?.current.version;
      const reason = errorMessage(error) + (currentVersion ? `\n\nVersion ${currentVersion} is still installed.` : '');
      await showErrorDialog(`${name} ${version} could not be installed.`, reason);
    }
    return this.installed.get(id)?.current.version === version;
  }
}
