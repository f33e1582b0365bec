// Installs and removes skills. The lock file is written last, so a failure before that leaves everything as it was.
import { lstat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { checkSkillName, lockedHash, withSource, type LockEntry } from '../../core/install/lock-entry';
import type { Source } from '../../core/install/source';
import { shortPath } from '../../core/paths';
import { withFolderLock } from '../fs/lock-folder';
import { ignoreMissing } from '../fs/missing';
import { resolveRealPath } from '../fs/real-path';
import { changedFiles, hashEditable, matchesHash, readInstalled, type Files } from './files';
import { LockFile } from './lock-file';
import { findInstalled, isOriginal, type Installed, type SkillChange } from './plan';
import { checkInScope, isInScope, placesOf, sharedPath, type Scope } from './scope';
import { pathIn, type InstallJob } from './source-tree';
import { Transaction } from './transaction';

function changeScope<Result>(
  scope: Scope,
  job: InstallJob,
  task: (transaction: Transaction, lock: LockFile) => Promise<Result>,
): Promise<Result> {
  return Transaction.run(job, async (transaction) => {
    await transaction.makeFolder(dirname(scope.lockFile));
    return withFolderLock(scope.lockFile, job, async () => {
      const lock = await LockFile.read(scope);
      const result = await task(transaction, lock);
      job.signal.throwIfAborted();
      await lock.write();
      return result;
    });
  });
}

/** The user agreed to replace what they were shown, and may have edited it since. */
export async function checkUnchanged(path: string, shown: Files | undefined): Promise<void> {
  const now = await readInstalled(path);
  if (now && (!shown || changedFiles(shown, now).length > 0))
    throw new Error(`${path} has changed since it was compared, so nothing was written. Try again.`);
}

/** A project's lock file names a folder relative to itself, so that it also works in a clone. */
function recordedSource(source: Source, { isGlobal, root }: Scope): Source {
  if (source.type !== 'local' || isGlobal) return source;
  const path = relative(root, source.path);
  const portable = path.split(sep).join('/');
  return { ...source, path: isAbsolute(path) || /^\.\.(?:\/|$)/.test(portable) ? portable : pathIn('.', portable) };
}

function updatedEntry(before: LockEntry, { scope, skill, isNewSource }: SkillChange): LockEntry {
  const { source } = skill.tree;
  const entry = isNewSource ? withSource(before, recordedSource(source, scope), scope.isGlobal) : { ...before };
  if (source.type !== 'local') entry.skillPath = pathIn(skill.folder, 'SKILL.md');
  // A folder has no history in which to look up this version, so its hash must be that of the installed files.
  const hash = source.type === 'local' ? hashEditable(skill.files) : skill.hash;
  if (!scope.isGlobal) return { ...entry, computedHash: hash };
  const now = new Date().toISOString();
  const skillFolderHash = (source.type === 'github' && skill.tree.gitIds(skill.folder)[0]) || hash;
  return { ...entry, skillFolderHash, installedAt: before.installedAt ?? now, updatedAt: now };
}

/** The other folders of this name: those with the same files, and those that differ. */
async function copiesOf(
  scope: Scope,
  name: string,
  entry: LockEntry | undefined,
  installed: Installed,
  linkFolders: readonly string[],
): Promise<{ same: string[]; different: string[] }> {
  const copies = { same: [] as string[], different: [] as string[] };
  for (const { path, isLink } of await placesOf(scope, name, linkFolders)) {
    if (isLink || path === installed.path || isOriginal(scope, entry, path)) continue;
    const files = await readInstalled(path);
    if (files) copies[changedFiles(installed.files, files).length === 0 ? 'same' : 'different'].push(path);
  }
  return copies;
}

/** A notification shows only its first line, which a full path would fill. */
function shown({ root, isGlobal }: Scope, path: string): string {
  return shortPath(path, { roots: [root], home: isGlobal ? root : '' });
}

/** Resolves to a warning, if the agents that read this folder do not get a link. */
async function addLink(
  transaction: Transaction,
  scope: Scope,
  shared: string,
  into: string,
): Promise<string | undefined> {
  const path = join(into, basename(shared));
  if (!(await isInScope(scope, into))) return `${shown(scope, into)} leads outside the project, so it got no link.`;
  if (await lstat(path).catch(ignoreMissing)) {
    const { isInside } = await resolveRealPath(path, [shared]);
    return isInside
      ? undefined
      : `Agents that read ${shown(scope, path)} keep using that skill, which was already there.`;
  }
  const result = await transaction.link(shared, into, basename(shared));
  return result === 'copied'
    ? `This system allows no link in ${shown(scope, into)}, so the skill was copied there.`
    : undefined;
}

/** Applies all of one scope's changes, or none. An update adds no links. Resolves to warnings. */
export function applyChanges(
  scope: Scope,
  changes: readonly SkillChange[],
  { linkFolders, mode }: { linkFolders: readonly string[]; mode: 'install' | 'update' },
  job: InstallJob,
): Promise<string[]> {
  return changeScope(scope, job, async (transaction, lock) => {
    const warnings: (string | undefined)[] = [];
    for (const change of changes) {
      const { name, skill, installed } = change;
      const shared = sharedPath(scope, name);
      const getsLinks = mode === 'install' || !installed;
      const before = lock.find(name);
      if (!before && !change.isNewSource)
        throw new Error(`${name} has been removed since it was compared, so nothing was written.`);
      await checkInScope(scope, dirname(shared));
      await checkUnchanged(installed?.path ?? shared, installed?.files);
      if (installed && installed.path !== shared) await checkUnchanged(shared, undefined);
      const copies = installed && (await copiesOf(scope, name, before?.entry, installed, linkFolders));
      const paths = new Set([installed?.path ?? [], getsLinks ? shared : [], copies?.same ?? []].flat());
      for (const path of paths) await transaction.put(path, skill.files);
      if (getsLinks) {
        for (const into of linkFolders.filter((folder) => !paths.has(join(folder, basename(shared)))))
          warnings.push(await addLink(transaction, scope, shared, into));
      } else
        warnings.push(
          ...(copies?.different ?? []).map((path) => `${shown(scope, path)} has other files, so it was not updated.`),
        );
      if (before && before.name !== name) lock.skills.delete(before.name);
      lock.skills.set(name, updatedEntry(before?.entry ?? {}, change));
    }
    return warnings.filter((warning) => warning !== undefined);
  });
}

export interface Removal {
  name: string;
  /** Its files do not have the hash in the lock file. */
  mayBeEdited: boolean;
  installed?: Installed;
  /** The skill's folder, the links to it and its identical copies. */
  paths: string[];
  warnings: string[];
}

export async function planRemoval(scope: Scope, skillName: string, linkFolders: readonly string[]): Promise<Removal> {
  const locked = (await LockFile.read(scope)).find(skillName);
  if (!locked) throw new Error(`${scope.lockFile} has no skill named "${skillName}".`);
  const { name, entry } = locked;
  checkSkillName(name);
  const found = await findInstalled(scope, name, entry);
  const differs = found !== undefined && !matchesHash(found.files, lockedHash(entry));
  // In an agent's own folder, it may be the user's skill of that name, which the install left alone.
  const kept = differs && found.path !== sharedPath(scope, name) ? found.path : undefined;
  const installed = kept ? undefined : found;
  const copies = installed && (await copiesOf(scope, name, entry, installed, linkFolders));
  const paths = [installed?.path ?? [], copies?.same ?? []].flat();
  const targets = [sharedPath(scope, name), ...paths];
  for (const { path, isLink } of await placesOf(scope, name, linkFolders))
    if (isLink && !paths.includes(path) && (await resolveRealPath(path, targets)).isInside) paths.push(path);
  const warnings = kept ? [`${shown(scope, kept)} was kept, because its files are not the locked ones.`] : [];
  return { name, mayBeEdited: differs && !kept, installed, paths, warnings };
}

export function removeSkills(scope: Scope, removals: readonly Removal[], job: InstallJob): Promise<void> {
  return changeScope(scope, job, async (transaction, lock) => {
    for (const { name, installed, paths } of removals) {
      if (installed) await checkUnchanged(installed.path, installed.files);
      for (const path of paths) await transaction.remove(path);
      lock.skills.delete(name);
    }
  });
}
