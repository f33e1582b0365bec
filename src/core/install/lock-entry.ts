// One skill in a lock file of the `skills` package. Skillet adds no field, because that package would drop it.
import { joinPath } from '../paths';
import { getString } from '../values';
import { checkRef, folderInRepository, parseGitSource, repositoryName, type Source } from './source';

export type LockEntry = Record<string, unknown>;

/** These describe a source, so they go when a skill is installed from another one. */
const SOURCE_FIELDS = ['sourceUrl', 'ref', 'skillPath', 'sourceBaseUrl', 'wellKnownDigest', 'via', 'pluginName'];

/** The folder that the `skills` package gives a skill of this name. It is always one safe segment. */
export function installFolderName(name: string): string {
  const words = name.toLowerCase().split(/[^a-z\d._]+/);
  return (
    words
      .join('-')
      .slice(0, 255)
      .replace(/^[.-]+|[.-]+$/g, '') || 'unnamed-skill'
  );
}

export function checkSkillName(name: string): void {
  if (/[\\/]|^\.+$/.test(name)) throw new Error(`Its name, "${name}", is a path, which could leave the skills folder.`);
}

/** A git tree's id for a user's skill from GitHub, and otherwise the SHA-256 of the files. */
export function lockedHash(entry: LockEntry): string | undefined {
  return getString(entry, 'computedHash') ?? getString(entry, 'skillFolderHash');
}

/** The skill's folder in its repository. Early versions of the package did not record it. */
export function lockedFolder(entry: LockEntry): string | undefined {
  const path = getString(entry, 'skillPath');
  return path && folderInRepository(path);
}

export function describeLockedSource(entry: LockEntry): string {
  return [getString(entry, 'source') ?? 'an unknown source', getString(entry, 'ref')].filter(Boolean).join('#');
}

/** Anyone may have written a project's lock file, so its sources are checked like typed ones. */
export function lockedSource(entry: LockEntry, root: string): Source {
  const [type, name, ref] = ['sourceType', 'source', 'ref'].map((key) => getString(entry, key));
  if (!name) throw new Error('Its entry in the lock file has no "source".');
  if (type === 'local') return { type, path: joinPath(root, name) };
  if (type !== 'github' && type !== 'gitlab' && type !== 'git')
    throw new Error(
      `Its "sourceType" in the lock file is ${type ? `"${type}"` : 'missing'}, and Skillet knows github, gitlab, git and local.`,
    );
  const url = getString(entry, 'sourceUrl') ?? name;
  // Without a host, it would be taken for a repository on GitHub, which may be a stranger's.
  if (type !== 'github' && !url.includes(':')) throw new Error('Its entry in the lock file has no "sourceUrl".');
  return { type, url: parseGitSource(url).url, ref: ref && checkRef(ref) };
}

/** The entry with another source. A folder's `path` is written as it is given. */
export function withSource(entry: LockEntry, source: Source, isGlobal: boolean): LockEntry {
  const kept = Object.fromEntries(Object.entries(entry).filter(([key]) => !SOURCE_FIELDS.includes(key)));
  if (source.type === 'local')
    return { ...kept, source: source.path, sourceType: 'local', ...(isGlobal && { sourceUrl: source.path }) };
  const { type, url, ref } = source;
  const sourceUrl = isGlobal || type !== 'github' ? url : undefined;
  return { ...kept, source: repositoryName(source), sourceUrl, ref, sourceType: type };
}
