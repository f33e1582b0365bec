// A skill's or a library's files in memory, so that what the user saw is exactly what is written.
import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { revealHidden } from '../../core/install/hidden-text';
import { describeSize } from '../../core/install/preview';
import {
  checkFileName,
  checkSize,
  isLeftOut,
  LIBRARY_SIZE_LIMITS,
  linkDestination,
  resolveLinks,
  SKILL_SIZE_LIMITS,
} from '../../core/install/tree';
import { errorMessage, getPath, groupBy } from '../../core/values';
import { decodeText } from '../fs/decode-text';
import { ignoreMissing } from '../fs/missing';
import { FolderTree } from './folder-tree';
import { pathIn, type SourceTree } from './source-tree';

export interface FileContent {
  bytes: Buffer;
  isExecutable: boolean;
}

/** By name, with `/`. */
export type Files = ReadonlyMap<string, FileContent>;

export interface SourceFiles {
  files: Files;
  /** Of the folder as it is in the source, which is what the lock files record. */
  hash: string;
  /** About what is not installed. */
  notes: string[];
}

export interface FileChange {
  name: string;
  before?: FileContent;
  after?: FileContent;
}

const IS_WINDOWS = process.platform === 'win32';
const GIT_ID_LENGTH = 40;
/** What appears in a skill's folder through use, and so is not an edit. */
const GENERATED = /(?:^|\/)(?:node_modules|__pycache__|__pypackages__|\.DS_Store|Thumbs\.db)(?:\/|$)/;

/** The hash of the `skills` package. */
export function hashFiles(files: Iterable<readonly [string, { bytes: Buffer }]>): string {
  const hash = createHash('sha256');
  for (const [name, { bytes }] of [...files].sort(([a], [b]) => a.localeCompare(b)))
    if (!/(?:^|\/)node_modules\//.test(name)) hash.update(name).update(bytes);
  return hash.digest('hex');
}

/** Leaves out the files that `readInstalled` does not read. */
export function hashEditable(files: Files): string {
  return hashFiles([...files].filter(([name]) => !GENERATED.test(name)));
}

function withLineEnding(bytes: Buffer, ending: string): Buffer {
  return bytes.includes(0) ? bytes : Buffer.from(bytes.toString('latin1').replace(/\r?\n/g, ending), 'latin1');
}

function gitObjectId(type: 'blob' | 'tree', content: Buffer): Buffer {
  return createHash('sha1').update(`${type} ${content.length}\0`).update(content).digest();
}

function gitTreeId(files: readonly (readonly [string, FileContent])[]): Buffer {
  // Git sorts a folder as if its name ended in a slash.
  const children = [...groupBy(files, ([name]) => name.replace(/\/.*/s, '/'))];
  const entries = children
    .sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)))
    .flatMap(([child, inside]) =>
      child.endsWith('/')
        ? [
            Buffer.from(`40000 ${child.slice(0, -1)}\0`),
            gitTreeId(inside.map(([name, file]) => [name.slice(child.length), file])),
          ]
        : inside.flatMap(([, { bytes, isExecutable }]) => [
            Buffer.from(`${isExecutable ? 100755 : 100644} ${child}\0`),
            gitObjectId('blob', bytes),
          ]),
    );
  return gitObjectId('tree', Buffer.concat(entries));
}

/** Git on Windows changes line endings, both in a project that has a skill committed and in the `skills` package's clone. */
export function matchesHash(files: Files, hash: string | undefined): boolean {
  return [undefined, '\n', '\r\n'].some((ending) => {
    const converted = [...files].map(
      ([name, file]) => [name, ending ? { ...file, bytes: withLineEnding(file.bytes, ending) } : file] as const,
    );
    return hash === (hash?.length === GIT_ID_LENGTH ? gitTreeId(converted).toString('hex') : hashFiles(converted));
  });
}

/** What an update would write. Installed packages are not read, so those that the source ships all count as new. */
export function incomingFiles(from: Files | undefined, to: Files): FileChange[] {
  const generated = [...to].filter(([name]) => GENERATED.test(name)).map(([name, after]) => ({ name, after }));
  return [...changedFiles(from ?? new Map(), to), ...generated];
}

/** Line endings and generated files do not count. */
export function changedFiles(from: Files, to: Files): FileChange[] {
  return [...new Set([...from.keys(), ...to.keys()])]
    .filter((name) => !GENERATED.test(name))
    .sort()
    .map((name) => ({ name, before: from.get(name), after: to.get(name) }))
    .filter(
      ({ before, after }) =>
        !before || !after || !withLineEnding(before.bytes, '\n').equals(withLineEnding(after.bytes, '\n')),
    );
}

/** Rejects with the reason if the folder cannot be installed. A library may have links that lead outside it, which are left out. */
export async function readSource(tree: SourceTree, folder: string, kind: 'skill' | 'library'): Promise<SourceFiles> {
  const limits = kind === 'skill' ? SKILL_SIZE_LIMITS : LIBRARY_SIZE_LIMITS;
  const entries = await tree.list(folder, limits);
  checkSize(entries, limits);
  for (const { name } of entries) checkFileName(name, IS_WINDOWS);
  const readable = entries.filter((entry) => entry.kind !== 'submodule');
  const contents = await tree.read(readable.map(({ name }) => pathIn(folder, name)));
  const byName = new Map(readable.map(({ name }, index) => [name, contents[index]]));
  const bytesOf = (name: string): Buffer => byName.get(name) ?? Buffer.alloc(0);

  const destinations = new Map<string, string>();
  for (const { name } of entries.filter((entry) => entry.kind === 'link')) {
    const target = bytesOf(name).toString();
    const destination = linkDestination(name, target);
    if (destination !== undefined) destinations.set(name, destination);
    else if (kind === 'skill') throw new Error(`${name} is a link to ${target}, which is outside the skill's folder.`);
  }
  const resolved = [...resolveLinks(entries, destinations, limits)];
  const plain = resolved.filter(([name, entry]) => name === entry.name);
  const wanted = resolved.filter(([name]) => kind === 'library' || !isLeftOut(name));
  return {
    files: new Map(
      wanted.map(([name, entry]) => [name, { bytes: bytesOf(entry.name), isExecutable: entry.kind === 'executable' }]),
    ),
    hash: hashFiles(plain.map(([name]) => [name, { bytes: bytesOf(name) }] as const)),
    notes: entries
      .filter((entry) => entry.kind === 'link' || entry.kind === 'submodule')
      .filter((entry) => !resolved.some(([name]) => name === entry.name || name.startsWith(`${entry.name}/`)))
      .map(({ name, kind: type }) => `The ${type} ${name} is left out.`),
  };
}

/** Undefined if nothing is there, or only a broken link. A link inside the folder reads as a file that holds its target. */
export async function readInstalled(path: string): Promise<Files | undefined> {
  if (!(await stat(path).catch(ignoreMissing))) return undefined;
  const tree = new FolderTree({ type: 'local', path }, (name) => GENERATED.test(name));
  try {
    const entries = await tree.list('', LIBRARY_SIZE_LIMITS);
    checkSize(entries, LIBRARY_SIZE_LIMITS);
    const contents = await tree.read(entries.map(({ name }) => name));
    return new Map(
      entries.map(({ name, kind }, index) => [
        name,
        { bytes: contents[index] ?? Buffer.alloc(0), isExecutable: kind === 'executable' },
      ]),
    );
  } catch (error) {
    throw new Error(`${path} cannot be compared, so it was left alone. ${errorMessage(error)}`);
  }
}

/** `folder` does not exist yet. */
export async function writeFiles(folder: string, files: Files, signal: AbortSignal): Promise<void> {
  await mkdir(folder);
  for (const [name, { bytes, isExecutable }] of files) {
    signal.throwIfAborted();
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, bytes, { flag: 'wx', mode: isExecutable ? 0o777 : 0o666 }).catch((error: unknown) => {
      throw getPath(error, 'code') === 'EEXIST'
        ? new Error(`This system cannot tell ${name} from another file's name.`)
        : error;
    });
  }
}

/** Undefined for a binary file. */
export function textOf({ bytes }: FileContent): string | undefined {
  const text = decodeText(bytes);
  // A shell runs a script that has a stray NUL, so that alone must not keep it from being shown.
  return text.includes('\0') && !isUtf8(bytes) && !text.startsWith('#!') ? undefined : text;
}

/** A file as the user is shown it. */
export function visibleText(file: FileContent | undefined): string {
  if (!file) return '';
  const text = textOf(file);
  if (text !== undefined) return revealHidden(text).replaceAll('\r\n', '\n');
  const digest = createHash('sha256').update(file.bytes).digest('hex');
  return `A binary file of ${describeSize(file.bytes.length)}, with the SHA-256 ${digest}.\n`;
}
