// Works out what an install, an update or a restore would change. Nothing here writes to a project or a home folder.
import { dirname, join, resolve } from 'node:path';
import {
  checkSkillName,
  describeLockedSource,
  lockedFolder,
  lockedHash,
  lockedSource,
  type LockEntry,
} from '../../core/install/lock-entry';
import { describeSource } from '../../core/install/source';
import { segmentsBelow } from '../../core/paths';
import { errorMessage, getString } from '../../core/values';
import { resolveRealPath } from '../fs/real-path';
import type { Downloads } from './downloads';
import { changedFiles, hashEditable, matchesHash, readInstalled, type Files } from './files';
import { findSkills, loadSkill, skillNamed, type FoundSkill, type LoadedSkill } from './find-skills';
import { LockFile } from './lock-file';
import { checkInScope, isInScope, placesOf, sharedPath, type Scope } from './scope';
import type { SourceTree } from './source-tree';

export interface Installed {
  path: string;
  files: Files;
}

export interface SkillChange {
  scope: Scope;
  /** Its key in the lock file. */
  name: string;
  skill: LoadedSkill;
  /** What it replaces. */
  installed?: Installed;
  /** Replacing that would lose something that no source has. */
  isEdited: boolean;
  /** Whether the lock file gets the skill's source, and not only its new hash. */
  isNewSource: boolean;
  /** Set if it replaces a skill from this other source. */
  earlierSource?: string;
}

export interface UpdatePlan {
  changes: SkillChange[];
  /** The names of the skills that need no change. */
  current: string[];
  /** About skills that Skillet leaves alone on purpose. */
  skipped: string[];
  failures: string[];
}

/** The folder that a skill was installed from may be in an agent's skills folder, where it looks like a copy. */
export function isOriginal({ root }: Scope, entry: LockEntry | undefined, path: string): boolean {
  const source = entry?.sourceType === 'local' && getString(entry, 'source');
  return Boolean(source && segmentsBelow(resolve(root, source), path));
}

/** The shared folder, or else the copy that the `skills` package made for one agent. */
export async function findInstalled(scope: Scope, name: string, entry?: LockEntry): Promise<Installed | undefined> {
  const shared = sharedPath(scope, name);
  await checkInScope(scope, dirname(shared));
  const place = (await placesOf(scope, name)).find(
    ({ path, isLink }) => path === shared || (!isLink && !isOriginal(scope, entry, path)),
  );
  const files = place && (await readInstalled(place.path));
  return files && { path: place.path, files };
}

function isLockedVersion({ tree, folder, hash, files }: LoadedSkill, entry: LockEntry): boolean {
  const locked = lockedHash(entry);
  return [hash, hashEditable(files), ...tree.gitIds(folder)].includes(locked ?? '') || matchesHash(files, locked);
}

/** A lock file names no commit, so the history is searched for the version with its hash. */
async function findLockedVersion(
  tree: SourceTree,
  latest: LoadedSkill | undefined,
  entry: LockEntry,
): Promise<LoadedSkill | undefined> {
  if (latest && isLockedVersion(latest, entry)) return latest;
  const folder = lockedFolder(entry) ?? latest?.folder;
  if (folder === undefined) return undefined;
  for await (const earlier of tree.history(folder)) {
    const version = await findSkills(earlier)
      .then((skills) => skills.find((skill) => skill.folder === folder))
      .then((found) => found && loadSkill(found))
      // A version that would be refused today is passed over.
      .catch(() => undefined);
    if (version && isLockedVersion(version, entry)) return version;
  }
  return undefined;
}

/** The hash is of the source, of which an install leaves some files out, so a mismatch alone does not prove an edit. */
async function hasEdits({ files }: Installed, skill: LoadedSkill, entry: LockEntry): Promise<boolean> {
  if (matchesHash(files, lockedHash(entry))) return false;
  const locked = await findLockedVersion(skill.tree, skill, entry);
  return !locked || changedFiles(locked.files, files).length > 0;
}

function isFromSource(entry: LockEntry, scope: Scope, { source }: SourceTree): boolean {
  try {
    return describeSource(lockedSource(entry, scope.root)) === describeSource(source);
  } catch {
    // Skillet cannot fetch from the entry's source, so it is not this one.
    return false;
  }
}

async function checkApart(source: string, destination: string): Promise<void> {
  const overlaps = await Promise.all([resolveRealPath(source, [destination]), resolveRealPath(destination, [source])]);
  if (overlaps.some(({ isInside }) => isInside))
    throw new Error(`${source} cannot be installed into itself, at ${destination}.`);
}

export async function planInstall(scope: Scope, skills: readonly LoadedSkill[]): Promise<SkillChange[]> {
  const lock = await LockFile.read(scope);
  const changes: SkillChange[] = [];
  for (const skill of skills) {
    const { name, tree } = skill;
    const shared = sharedPath(scope, name);
    if (tree.source.type === 'local') await checkApart(join(tree.source.path, skill.folder), shared);
    const entry = lock.find(name)?.entry;
    const found = await findInstalled(scope, name, entry);
    // Without an entry, a skill of this name in an agent's own folder is the user's, and stays.
    const installed = entry || found?.path === shared ? found : undefined;
    const isNewSource = !entry || !isFromSource(entry, scope, tree);
    const isEdited =
      installed !== undefined &&
      changedFiles(installed.files, skill.files).length > 0 &&
      (!entry ||
        (isNewSource ? !matchesHash(installed.files, lockedHash(entry)) : await hasEdits(installed, skill, entry)));
    const earlierSource = entry && isNewSource ? describeLockedSource(entry) : undefined;
    changes.push({ scope, name, skill, installed, isEdited, isNewSource, earlierSource });
  }
  return changes;
}

/** A script that only gained its execute permission has the same hash, but may not work without it. */
function lacksPermissions({ files }: Installed, skill: LoadedSkill): boolean {
  const lacks = ([name, { isExecutable }]: [string, { isExecutable: boolean }]): boolean =>
    isExecutable && files.get(name)?.isExecutable === false;
  return process.platform !== 'win32' && [...skill.files].some(lacks);
}

function loadLatest(name: string, entry: LockEntry, available: readonly FoundSkill[]): Promise<LoadedSkill> {
  const inPlace = available.find(({ folder }) => folder === lockedFolder(entry));
  const found = skillNamed(inPlace ? [inPlace, ...available] : available, name) ?? (inPlace?.problem && inPlace);
  if (found) return loadSkill(found);
  const source = describeLockedSource(entry);
  throw new Error(
    inPlace
      ? `${source} has renamed it to ${inPlace.name}. Install that skill, and remove this one.`
      : `${source} no longer has it.`,
  );
}

/** Undefined if the skill needs no change. A skill that is not installed gets its locked version. */
async function planOne(
  { scope, name, installed }: Pick<SkillChange, 'scope' | 'name' | 'installed'>,
  entry: LockEntry,
  tree: SourceTree,
  available: Promise<readonly FoundSkill[]>,
): Promise<SkillChange | undefined> {
  const latest = available.then((skills) => loadLatest(name, entry, skills));
  // The locked version is still in the history of a source that has renamed, broken or deleted the skill.
  const locked = installed ? undefined : await findLockedVersion(tree, await latest.catch(() => undefined), entry);
  const skill = locked ?? (await latest);
  const change = { scope, name, skill, installed, isEdited: false, isNewSource: false };
  if (!installed) {
    const note = 'The locked version was not found in the source, so this is the latest one.';
    return locked ? change : { ...change, skill: { ...skill, notes: [...skill.notes, note] } };
  }
  if (changedFiles(installed.files, skill.files).length === 0)
    return lacksPermissions(installed, skill) ? change : undefined;
  const isEdited = await hasEdits(installed, skill, entry);
  return isEdited && isLockedVersion(skill, entry) ? undefined : { ...change, isEdited };
}

/** Checks the named skills, or all. `restore` checks only those that are in a lock file but not installed. */
export async function planUpdates(
  scopes: readonly Scope[],
  { names = [], mode }: { names?: readonly string[]; mode: 'update' | 'restore' },
  downloads: Downloads,
): Promise<UpdatePlan> {
  const plan: UpdatePlan = { changes: [], current: [], skipped: [], failures: [] };
  const unknown = new Set(names);
  const skillsOf = new Map<SourceTree, Promise<FoundSkill[]>>();
  for (const scope of scopes) {
    const lock = await LockFile.read(scope).catch((error: unknown) => void plan.failures.push(errorMessage(error)));
    const wanted = names.flatMap((name) => lock?.find(name)?.name ?? []);
    for (const name of names) if (!lock || lock.find(name)) unknown.delete(name);
    for (const [name, entry] of lock?.skills ?? []) {
      if (names.length > 0 && !wanted.includes(name)) continue;
      try {
        checkSkillName(name);
        if (entry.sourceType === 'node_modules' || entry.sourceType === 'well-known') {
          plan.skipped.push(
            `${name} was skipped. Only the skills CLI can fetch its type of source, ${entry.sourceType}.`,
          );
          continue;
        }
        const installed = await findInstalled(scope, name, entry);
        if (installed && mode === 'restore') {
          plan.current.push(name);
          continue;
        }
        const source = lockedSource(entry, scope.root);
        // A cloned project's lock file must not make Skillet copy the user's other folders into it.
        if (source.type === 'local' && names.length === 0 && !(await isInScope(scope, source.path))) {
          plan.skipped.push(
            `${name} was skipped. It comes from ${source.path}, outside the project, so ${mode} it on its own.`,
          );
          continue;
        }
        const tree = await downloads.open(source);
        const available = skillsOf.get(tree) ?? findSkills(tree);
        skillsOf.set(tree, available);
        const change = await planOne({ scope, name, installed }, entry, tree, available);
        if (change) plan.changes.push(change);
        else plan.current.push(name);
      } catch (error) {
        downloads.job.signal.throwIfAborted();
        plan.failures.push(`${name} cannot be ${mode}d. ${errorMessage(error)}`);
      }
    }
  }
  for (const name of unknown) plan.failures.push(`No lock file has a skill named "${name}".`);
  return plan;
}
