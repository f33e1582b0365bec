import { basename } from 'node:path';
import * as vscode from 'vscode';
import { getArray, getEntries, isRecord } from '../../core/values';
import { withKeysHidden, type AgentEntries, type Hide } from '../../host/agents/agent-entries';
import { agentsOnPath, type FoundAgent } from '../../host/agents/agents-on-path';
import type { Entry } from '../../host/agents/entry-values';
import { importAdditions } from '../../host/agents/import-additions';
import type { Host } from '../../host/host';
import { findImportable, type Importable } from '../../host/agents/other-clients';
import { DEMO_AGENT_ID } from '../../host/settings/settings';
import { showInfo, showWarning } from '../ports/notifications';
import { pickMany, pickOne, separator, showInputBox, type PickItem } from '../ports/quick-input';
import { askForCommand, askForName, askForUrl, expandUrl, takenNames } from './entry-inputs';
import type { RegistryCommands } from './registry-commands';

function unusedName(name: string, taken: readonly string[]): string {
  let unused = name;
  for (let count = 2; taken.includes(unused); count++) unused = `${name} ${count}`;
  return unused;
}

/** The agents on `PATH` that are not in the settings yet. */
export async function findNewAgentsOnPath(host: Pick<Host, 'editor' | 'home' | 'settings'>): Promise<FoundAgent[]> {
  const commands = new Set(
    [...host.settings().agents.values()].map((agent) => ('command' in agent ? basename(agent.command) : '')),
  );
  return host.editor.isTrusted()
    ? (await agentsOnPath(host.home, process.env)).filter(({ command }) => !commands.has(command))
    : [];
}

/** Every way to add an agent. Each resolves to the new agent's id, or to undefined if the user canceled. */
export class AgentAdder {
  constructor(
    private readonly host: Pick<Host, 'editor' | 'home' | 'settings'>,
    private readonly entries: AgentEntries,
    private readonly registry: RegistryCommands,
  ) {}

  async addFromPath(title: string): Promise<string | undefined> {
    const agent = (await findNewAgentsOnPath(this.host)).find((candidate) => candidate.title === title);
    return agent && this.addFound(agent);
  }

  async pick(): Promise<string | undefined> {
    type Item = PickItem & { run?: () => Promise<string | undefined> };
    const items = findNewAgentsOnPath(this.host).then((found): Item[] => [
      separator('On this machine'),
      ...found.map((agent) => ({
        label: agent.title,
        description: [agent.command, ...agent.args].join(' '),
        run: () => this.addFound(agent),
      })),
      separator(''),
      { icon: 'cloud-download', label: 'Install from the ACP Registry…', run: () => this.registry.browse() },
      { icon: 'arrow-swap', label: 'Import from Zed, JetBrains or ACP Client…', run: () => this.import() },
      { icon: 'terminal', label: 'Enter a Command…', run: () => this.addCommand() },
      { icon: 'globe', label: 'Connect to a URL…', run: () => this.addUrl() },
      {
        icon: 'beaker',
        label: 'Try the Demo',
        description: 'Needs no account and uses no model',
        run: () => Promise.resolve(DEMO_AGENT_ID),
      },
    ]);
    return (await pickOne(items, { placeHolder: 'Add an agent' }))?.run?.();
  }

  async import(): Promise<string | undefined> {
    const { globalValue, workspaceValue } = vscode.workspace.getConfiguration('acp').inspect('agents') ?? {};
    const acpClientAgents =
      isRecord(workspaceValue) && vscode.workspace.isTrusted
        ? { ...(globalValue as object), ...workspaceValue }
        : globalValue;
    const { agents, problems } = await findImportable(this.host.home, process.env, acpClientAgents);
    for (const problem of problems) void showWarning(problem);
    if (agents.length === 0)
      return void showInfo('No agents were found in the settings of Zed, JetBrains or the ACP Client extension.');
    const items = agents.map((agent) => ({
      label: agent.name,
      description: `${agent.source} · ${agent.entry.command ? basename(agent.entry.command) : 'installs from the registry'}`,
      detail: agent.dropped.length > 0 ? `Auto-approval is not imported: ${agent.dropped.join(' ')}` : undefined,
      picked: !this.host.settings().agents.has(agent.registryId ?? agent.name),
      agent,
    }));
    const ids: (string | undefined)[] = [];
    for (const { agent } of await pickMany(items, 'Choose the agents to import')) {
      ids.push(await this.importOne(agent));
    }
    return ids.find(Boolean);
  }

  private async importOne({ name, registryId, entry }: Importable): Promise<string | undefined> {
    if (!registryId) return this.add(name, (hide) => withKeysHidden(entry, hide));
    if (!(await this.registry.ensureInstalled(registryId))) return undefined;
    const { added, conflicts } = importAdditions(await this.entries.revealed(registryId), entry);
    await this.entries.update(registryId, (existing, hide) => {
      const parts = [existing, withKeysHidden(added, hide)];
      const args = parts.flatMap((part) => getArray(part, 'args') ?? []);
      return { ...existing, args, env: Object.fromEntries(parts.flatMap((part) => getEntries(part, 'env'))) };
    });
    if (conflicts.length > 0)
      void showWarning(
        `${name} already has its own values for these, so they were not imported: ${conflicts.join(', ')}. Change them with "Skillet: Manage Agents".`,
      );
    return registryId;
  }

  private async add(name: string, entryWith: (hide: Hide) => Entry): Promise<string> {
    const settings = this.host.settings();
    // A renamed agent still has its first name as its id.
    const title = unusedName(name, takenNames(settings));
    const id = unusedName(title, [...settings.agents.keys()]);
    await this.entries.update(id, (_none, hide) => ({ ...(title !== id && { name: title }), ...entryWith(hide) }));
    return id;
  }

  private addFound({ title, command, args }: FoundAgent): Promise<string> {
    return this.add(title, () => ({ command, args }));
  }

  private async addCommand(): Promise<string | undefined> {
    const typed = await askForCommand();
    const name = typed?.command && (await askForName(basename(typed.command)));
    return name ? this.add(name, (hide) => withKeysHidden(typed, hide)) : undefined;
  }

  private async addUrl(): Promise<string | undefined> {
    const url = await askForUrl();
    if (!url) return undefined;
    const title = 'Enter the bearer token, or leave this empty if none is needed';
    const token = (await showInputBox({ title, password: true, ignoreFocusOut: true }))?.trim();
    if (token === undefined) return undefined;
    return this.add(new URL(expandUrl(url)).host, (hide) => ({
      ...withKeysHidden({ url }, hide),
      ...(token && { headers: { Authorization: `Bearer ${hide('token', token)}` } }),
    }));
  }
}
