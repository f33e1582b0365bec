import { lstat, mkdir, open, readFile, readlink, realpath, rm, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { ancestorsOf, segmentsBelow } from '../../core/paths';
import { LINK_MODE, type FileState } from '../../core/review/compare';
import { ignoreMissing } from '../fs/missing';
import { resolveRealPath } from '../fs/real-path';
import { symlinkAtomically, writeAtomically } from '../fs/write-atomically';

/** For a file that the agent reports editing. A snapshot has a lower limit. */
const MAX_FILE_BYTES = 32 * 1024 * 1024;
/** File timestamps come from a coarse clock that can be this far behind `Date.now()`. */
export const CLOCK_TICK_MS = 10;

export function isInRepositoryData(path: string): boolean {
  return /[\\/]\.git(?:[\\/]|$)/i.test(path);
}

/** Some file systems ignore case and Unicode normalization, so these two may name one file. */
export function isSameSpelling(a: string, b: string): boolean {
  return a.normalize().toLowerCase() === b.normalize().toLowerCase();
}

/** A folder counts as no file, and so does a file that only answers to this name because the disk ignores case. */
export async function readState(path: string): Promise<FileState> {
  const stats = await lstat(path).catch(ignoreMissing);
  if (stats?.isSymbolicLink()) return { bytes: await readlink(path, 'latin1'), mode: LINK_MODE };
  const real = stats?.isFile() ? await realpath(path).catch(ignoreMissing) : undefined;
  if (!stats || !real || basename(real).normalize() !== basename(path).normalize()) return undefined;
  if (stats.size > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  const bytes = await readFile(path, 'latin1').catch(ignoreMissing);
  return bytes === undefined ? undefined : { bytes, mode: stats.mode & 0o7777 };
}

/** Changes whenever the file does. Undefined while it is so new that another change could get the same timestamp. */
export async function signatureOf(path: string): Promise<string | undefined> {
  const stats = await lstat(path).catch(ignoreMissing);
  if (!stats) return 'missing';
  return stats.ctimeMs > Date.now() - 2 * CLOCK_TICK_MS ? undefined : `${stats.ino} ${stats.ctimeMs} ${stats.size}`;
}

/** Resolves symbolic links, but keeps the editor's own path for the workspace folder that contains the result. */
export async function workspacePath(path: string, roots: readonly string[]): Promise<string> {
  const { destination } = await resolveRealPath(path, roots);
  for (const root of roots) {
    const rest = segmentsBelow((await resolveRealPath(root, roots)).destination, destination);
    if (rest) return join(root, ...rest);
  }
  return destination;
}

export async function existedAt(path: string, time: number): Promise<boolean> {
  // A file that cannot be inspected is not known to have existed. Reading it later reports the error.
  const stats = await lstat(path).catch(() => undefined);
  return stats !== undefined && (stats.birthtimeMs || stats.ctimeMs) < time - CLOCK_TICK_MS;
}

/** How many of the folders above a file did not exist at that time. */
export async function countNewFolders(path: string, time: number, movedFrom?: string): Promise<number> {
  const folders = ancestorsOf(dirname(path));
  // A folder that was moved keeps its age, and leaves its files' times as they were.
  const isInMovedFolder =
    movedFrom && ((await lstat(path).catch(ignoreMissing))?.ctimeMs ?? Infinity) < time - CLOCK_TICK_MS;
  if (isInMovedFolder) return folders.filter((folder) => !segmentsBelow(folder, movedFrom)).length;
  for (const [count, folder] of folders.entries()) if (await existedAt(folder, time)) return count;
  return 0;
}

/** Deletes up to `count` folders above a file for as long as they are empty, but never a workspace folder. */
async function deleteEmptyFolders(path: string, count: number, roots: readonly string[]): Promise<void> {
  const folder = dirname(path);
  if (count === 0 || roots.includes(folder) || !roots.some((root) => segmentsBelow(root, folder)?.length)) return;
  try {
    await rmdir(folder);
  } catch {
    // It is not empty or is in use, so it stays.
    return;
  }
  await deleteEmptyFolders(folder, count - 1, roots);
}

/** Replacing a file would separate it from its other hard links. */
async function overwrite(path: string, bytes: Buffer, mode: number): Promise<void> {
  const file = await open(path, 'w');
  try {
    await file.writeFile(bytes);
    await file.chmod(mode);
    await file.sync();
  } finally {
    await file.close();
  }
}

export interface WriteOptions {
  roots: readonly string[];
  /** For the temporary file, since the file's own name may be too long to take a suffix. */
  temporaryName: string;
  /** For a deletion, how many of the folders above it go too if that leaves them empty. */
  newFolders?: number;
}

/** Replaces a file atomically, or deletes it. */
export async function writeState(
  path: string,
  state: FileState,
  { roots, temporaryName, newFolders = Infinity }: WriteOptions,
): Promise<void> {
  if (isInRepositoryData(path)) throw new Error('it is inside a .git folder');
  const folder = dirname(path);
  if (!isSameSpelling(await workspacePath(folder, roots), folder)) throw new Error('its folder is now a symbolic link');
  if (!state) {
    await rm(path, { force: true });
    return deleteEmptyFolders(path, newFolders, roots);
  }
  await mkdir(folder, { recursive: true });
  const stats = await lstat(path).catch(ignoreMissing);
  if (stats?.isFile() && !(await readState(path)))
    throw new Error('a file whose name differs only in case is in its place');
  if (stats?.isDirectory()) await rmdir(path);
  const [temporaryPath, bytes] = [join(folder, temporaryName), Buffer.from(state.bytes, 'latin1')];
  if (state.mode === LINK_MODE) await symlinkAtomically(path, bytes, temporaryPath);
  else if (stats?.isFile() && stats.nlink > 1) await overwrite(path, bytes, state.mode);
  else await writeAtomically(path, bytes, { mode: state.mode, temporaryPath });
}
