// Which of a source's files make up a skill. Links are resolved here, on names alone, so none is ever followed on disk.
import { baseName } from '../paths';

export interface TreeEntry {
  /** Relative to the folder that was listed, with `/`. */
  name: string;
  kind: 'file' | 'executable' | 'link' | 'submodule';
  size: number;
}

export interface SizeLimits {
  files: number;
  bytes: number;
}

/** The same as the `skills` package allows in an archive. */
export const SKILL_SIZE_LIMITS: SizeLimits = { files: 1000, bytes: 25 * 2 ** 20 };
export const LIBRARY_SIZE_LIMITS: SizeLimits = { files: 10_000, bytes: 100 * 2 ** 20 };
const MAX_LINK_DEPTH = 8;
const NOT_ON_WINDOWS = /[<>:"|?*]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|^git~\d$/i;
const BUILD_FOLDERS = /(?:^|\/)(?:node_modules|dist|build|__pycache__)\//;
const SAMPLE_FOLDERS = /(?:^|\/)(?:tests?|__tests__|fixtures|testdata|examples?|evals)\//;

export function checkSize(entries: readonly TreeEntry[], limits: SizeLimits): void {
  const cause = entries.some(({ name }) => name.includes('node_modules/')) ? ', with its node_modules' : '';
  if (entries.length > limits.files)
    throw new Error(`It has more than ${limits.files.toLocaleString('en')} files${cause}.`);
  if (entries.reduce((sum, { size }) => sum + size, 0) > limits.bytes)
    throw new Error(`It is larger than ${limits.bytes / 2 ** 20} MiB${cause}.`);
}

/** A git tree can hold names that no checkout would accept. */
export function checkFileName(name: string, isWindows: boolean): void {
  const segments = name.split('/');
  // macOS ignores some invisible characters in names.
  if (segments.some((segment) => /^(?:\.{0,2}|\.git)$|\\/i.test(segment.replace(/\p{Cf}/gu, ''))))
    throw new Error(`The file name ${name} is not safe to write.`);
  if (isWindows && segments.some((segment) => NOT_ON_WINDOWS.test(segment)))
    throw new Error(`Windows does not allow the file name ${name}.`);
}

/** The `skills` package leaves these out of an installed skill. */
export function isLeftOut(name: string): boolean {
  return /(?:^|\/)(?:metadata\.json$|__pycache__\/|__pypackages__\/)/.test(name);
}

/** Undefined if the link leaves the listed folder. */
export function linkDestination(name: string, target: string): string | undefined {
  if (/^(?:[\\/]|[a-z]:)/i.test(target)) return undefined;
  const segments = name.split('/').slice(0, -1);
  for (const segment of target.split(/[\\/]/)) {
    if (segment === '..' && segments.pop() === undefined) return undefined;
    if (!['', '.', '..'].includes(segment)) segments.push(segment);
  }
  return segments.join('/');
}

/**
 * The file that each name gets its content from. `destinations` has the links that stay inside the folder. A link
 * that leads to no file gives nothing, and neither does one to a whole skill, which would then be there twice.
 */
export function resolveLinks(
  entries: readonly TreeEntry[],
  destinations: ReadonlyMap<string, string>,
  limits: SizeLimits,
): Map<string, TreeEntry> {
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const files = new Map<string, TreeEntry>();
  let steps = 0;
  const add = (name: string, entry: TreeEntry, depth: number): void => {
    if (depth > MAX_LINK_DEPTH || ++steps > limits.files * MAX_LINK_DEPTH)
      throw new Error(`The link ${entry.name} is part of a loop, or repeats too many files.`);
    if (entry.kind === 'file' || entry.kind === 'executable') return void files.set(name, entry);
    const destination = destinations.get(entry.name);
    if (!destination) return;
    const file = byName.get(destination);
    if (file) return add(name, file, depth + 1);
    const inside = entries.filter((other) => other.name.startsWith(`${destination}/`));
    if (!inside.some((other) => baseName(other.name) === 'SKILL.md'))
      for (const other of inside) add(name + other.name.slice(destination.length), other, depth + 1);
  };
  for (const entry of entries) add(entry.name, entry, 0);
  checkSize([...files.values()], limits);
  return files;
}

/**
 * Sorts the folders that have a `SKILL.md` into those that a source offers, and those that are installed only by name:
 * samples, build output and skills inside a skill. Of two skills with one name, the earlier is meant.
 */
export function rankSkillFolders(folders: readonly string[]): { offered: string[]; others: string[] } {
  const all = new Set(folders);
  const isNested = (folder: string): boolean =>
    folder !== '' && folder.split('/').some((_, index, segments) => all.has(segments.slice(0, index).join('/')));
  const rank = (folder: string): number => Number(folder.startsWith('.')) * 100 + folder.split('/').length;
  const sorted = folders.toSorted((a, b) => rank(a) - rank(b) || a.localeCompare(b));
  const outer = sorted.filter((folder) => !isNested(folder) && !BUILD_FOLDERS.test(folder));
  const usual = outer.filter(
    (folder) =>
      !folder.includes('/') ||
      /^(?:\.[^/]+\/)?skills\//.test(folder) ||
      (folder.includes('/skills/') && !SAMPLE_FOLDERS.test(folder)),
  );
  const offered = new Set(usual.length > 0 ? usual : outer);
  return { offered: [...offered], others: sorted.filter((folder) => !offered.has(folder)) };
}
