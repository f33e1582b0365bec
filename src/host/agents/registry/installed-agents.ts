import { readdirSync, readFileSync } from 'node:fs';
import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { logError, type Log } from '../../../core/log';
import { withFolderLock } from '../../fs/lock-folder';
import { isMissing } from '../../fs/missing';
import { writeAtomically } from '../../fs/write-atomically';
import type { ProvidedAgents } from '../../settings/settings';
import { distributionOf, whyNoBuild, type RegistryAgent } from './index-file';
import type { Job } from './job';

const FORMAT = 1;
const RECORD_FILE = 'installed.json';

export interface InstalledVersion {
  version: string;
  /** Relative to the version's folder. */
  program: string;
  args: string[];
  env: Record<string, string>;
  needsNode: boolean;
}

export interface InstalledAgent {
  format: number;
  id: string;
  name: string;
  current: InstalledVersion;
  previous?: InstalledVersion;
}

/** Agents from the registry, each version in a folder of its own. The record is written last, so a failure changes nothing. */
export class InstalledAgents {
  constructor(
    private readonly folder: string,
    private readonly log: Log,
  ) {}

  get(id: string): InstalledAgent | undefined {
    const path = join(this.folder, id, RECORD_FILE);
    const record = this.tryRead(path, () => JSON.parse(readFileSync(path, 'utf8')) as InstalledAgent | null);
    return record?.format === FORMAT ? record : undefined;
  }

  list(): InstalledAgent[] {
    return (this.tryRead(this.folder, () => readdirSync(this.folder)) ?? []).flatMap((id) => this.get(id) ?? []);
  }

  programs(): ProvidedAgents {
    return new Map(
      this.list().map(({ id, name: title, current: { version, program, args, env, needsNode } }) => [
        id,
        { title, command: join(this.versionFolder(id, version), program), args, env, needsNode },
      ]),
    );
  }

  /** Installs or updates. */
  async install(agent: RegistryAgent, job: Omit<Job, 'folder' | 'log'>): Promise<void> {
    const { id, name, version } = agent;
    const distribution = distributionOf(agent);
    if (!distribution) throw new Error(whyNoBuild(agent));
    await this.change(id, job, async (before) => {
      if (before?.current.version === version) return before;
      if (before?.previous?.version === version) return swapVersions(before);
      const folder = this.versionFolder(id, version);
      await rm(folder, { recursive: true, force: true });
      await mkdir(folder);
      const program = await (distribution.kind === 'binary'
        ? (await import('./archives')).installBinary(distribution, { ...job, folder, log: this.log })
        : (await import('./packages'))[distribution.kind === 'npx' ? 'installNpmPackage' : 'installPythonPackage'](
            distribution.package,
            { ...job, folder, log: this.log },
          ));
      job.signal.throwIfAborted();
      const { args, env, kind } = distribution;
      return {
        format: FORMAT,
        id,
        name,
        current: { version, program, args, env, needsNode: kind === 'npx' },
        previous: before?.current,
      };
    });
  }

  rollBack(id: string, job: Pick<Job, 'signal' | 'report'>): Promise<void> {
    return this.change(id, job, (before) => Promise.resolve(before && swapVersions(before)));
  }

  remove(id: string, job: Pick<Job, 'signal' | 'report'>): Promise<void> {
    return this.change(id, job, () => Promise.resolve(undefined));
  }

  private versionFolder(id: string, version: string): string {
    return join(this.folder, id, `v${version}`);
  }

  /** An unreadable file is logged and treated as missing, so that the other agents still work. */
  private tryRead<Result>(path: string, read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      return isMissing(error) ? undefined : logError(this.log, `Reading ${path}`)(error);
    }
  }

  /** Only one window at a time may change an agent. */
  private change(
    id: string,
    job: Pick<Job, 'signal' | 'report'>,
    next: (before?: InstalledAgent) => Promise<InstalledAgent | undefined>,
  ): Promise<void> {
    const folder = join(this.folder, id);
    const onWait = (): void => job.report('Waiting for another window to finish with this agent');
    return withFolderLock(folder, { signal: job.signal, log: this.log, onWait }, async () => {
      try {
        await mkdir(folder, { recursive: true });
        const record = await next(this.get(id));
        await (record
          ? writeAtomically(join(folder, RECORD_FILE), JSON.stringify(record, null, 2))
          : rm(join(folder, RECORD_FILE), { force: true }));
      } finally {
        await this.deleteUnused(id);
      }
    });
  }

  /** Deletes everything in an agent's folder that its record does not refer to. */
  private async deleteUnused(id: string): Promise<void> {
    const folder = join(this.folder, id);
    const record = this.get(id);
    const used = [RECORD_FILE, `v${record?.current.version}`, `v${record?.previous?.version}`];
    const unused = record
      ? (await readdir(folder)).filter((name) => !used.includes(name)).map((name) => join(folder, name))
      : [folder];
    // Windows cannot delete a program that is running. The next change tries again.
    await Promise.all(
      unused.map((path) => rm(path, { recursive: true, force: true }).catch(logError(this.log, `Deleting ${path}`))),
    );
  }
}

function swapVersions(agent: InstalledAgent): InstalledAgent {
  return agent.previous ? { ...agent, current: agent.previous, previous: agent.current } : agent;
}
