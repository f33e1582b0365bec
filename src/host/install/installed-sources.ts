import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { describeLockedSource } from '../../core/install/lock-entry';
import type { Log } from '../../core/log';
import type { DiskSkill } from '../../core/skills/disk-skill';
import { errorMessage } from '../../core/values';
import { PathWatcher } from '../fs/path-watcher';
import { LockFile } from './lock-file';
import { placesOf, sharedPath, type Scope } from './scope';

/** A skill in a lock file. */
export interface LockedSkill {
  scope: Scope;
  name: string;
  source: string;
}

export interface LockedSkills {
  of(skill: DiskSkill): LockedSkill | undefined;
  /** Those that are in no skills folder. */
  missing: LockedSkill[];
  /** About lock files that cannot be read. */
  problems: string[];
}

export async function lockedSkillsIn(scope: Scope): Promise<LockedSkill[]> {
  const { skills } = await LockFile.read(scope);
  return [...skills].map(([name, entry]) => ({ scope, name, source: describeLockedSource(entry) }));
}

/** Tells where skills came from, and reports when a lock file that it has read changes. */
export class InstalledSources {
  private readonly watcher: PathWatcher;

  constructor(onChanged: () => void, log: Log) {
    this.watcher = new PathWatcher(onChanged, log);
  }

  async read(scopes: readonly Scope[]): Promise<LockedSkills> {
    const [byFolder, missing, problems] = [new Map<string, LockedSkill>(), [] as LockedSkill[], [] as string[]];
    for (const { lockFile } of scopes) this.watcher.watchPath(lockFile);
    for (const scope of scopes) {
      try {
        for (const locked of await lockedSkillsIn(scope)) {
          const shared = sharedPath(scope, locked.name);
          const path = existsSync(shared)
            ? shared
            : (await placesOf(scope, locked.name)).find(({ isLink }) => !isLink)?.path;
          if (path) byFolder.set(path, locked);
          else missing.push(locked);
        }
      } catch (error) {
        problems.push(errorMessage(error));
      }
    }
    const of = ({ locations }: DiskSkill): LockedSkill | undefined =>
      locations.map(({ path }) => byFolder.get(dirname(path))).find(Boolean);
    return { of, missing, problems };
  }
}
