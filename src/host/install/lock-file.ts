import { stat } from 'node:fs/promises';
import { installFolderName, type LockEntry } from '../../core/install/lock-entry';
import { errorMessage, isRecord } from '../../core/values';
import { ignoreMissing } from '../fs/missing';
import { resolveRealPath } from '../fs/real-path';
import { writeAtomically } from '../fs/write-atomically';
import { readUserJson } from '../settings/user-json';
import { checkInScope, type Scope } from './scope';

const VERSIONS = { project: 1, user: 3 };

/** A lock file of the `skills` package. Whatever Skillet does not know of it is written back unchanged. */
export class LockFile {
  private constructor(
    private readonly scope: Scope,
    private readonly fields: Record<string, unknown>,
    readonly skills: Map<string, LockEntry>,
  ) {}

  /** Rejects for a file that could not be written back without loss. */
  static async read(scope: Scope): Promise<LockFile> {
    const refusal = (reason: string): Error => new Error(`${scope.lockFile} cannot be used: ${reason}.`);
    const version = VERSIONS[scope.isGlobal ? 'user' : 'project'];
    await checkInScope(scope, scope.lockFile);
    const content = await readUserJson(scope.lockFile).catch((error: unknown) =>
      Promise.reject(refusal(errorMessage(error))),
    );
    if (content === undefined) return new LockFile(scope, { version }, new Map());
    if (!isRecord(content) || !isRecord(content.skills)) throw refusal('it has no "skills" object');
    if (content.version !== version)
      throw refusal(
        `its version is ${JSON.stringify(content.version) ?? 'missing'}, and Skillet knows version ${version}`,
      );
    const skills = new Map<string, LockEntry>();
    for (const [name, entry] of Object.entries(content.skills)) {
      if (!isRecord(entry)) throw refusal(`the entry "${name}" is not an object`);
      skills.set(name, entry);
    }
    return new LockFile(scope, content, skills);
  }

  /** The entry for the folder that a skill of this name is installed in. */
  find(name: string): { name: string; entry: LockEntry } | undefined {
    const folder = installFolderName(name);
    const key = this.skills.has(name)
      ? name
      : [...this.skills.keys()].find((other) => installFolderName(other) === folder);
    const entry = key === undefined ? undefined : this.skills.get(key);
    return key !== undefined && entry ? { name: key, entry } : undefined;
  }

  async write(): Promise<void> {
    const entries = [...this.skills];
    // A project's file is committed, and sorted so that it merges well.
    if (!this.scope.isGlobal) entries.sort(([a], [b]) => (a < b ? -1 : 1));
    const text = `${JSON.stringify({ ...this.fields, skills: Object.fromEntries(entries) }, null, 2)}\n`;
    // It may be a link into a repository of dotfiles.
    const { destination } = await resolveRealPath(this.scope.lockFile, []);
    const mode = (await stat(destination).catch(ignoreMissing))?.mode ?? 0o644;
    await writeAtomically(destination, text, { mode: mode & 0o777 });
  }
}
