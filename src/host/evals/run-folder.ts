// The files that a run starts with, and those that it changed.
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { QUERIES_FILES, type TestCase } from '../../core/evals/files';
import type { FileChange } from '../../core/evals/results';
import { logError, type Log } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import { isSkillFileName } from '../../core/skills/disk-skill';
import { ignoreMissing } from '../fs/missing';
import { inputRefusal, inputSegments } from './read-tests';

/** For a skill, for a case's input files, and for what is saved of a run. */
export const MAX_FILES = 5000;
export const MAX_BYTES = 100 * 2 ** 20;
const LIMITS = `${MAX_FILES.toLocaleString('en')} files or ${MAX_BYTES / 2 ** 20} MiB`;
export const TEMP_PREFIX = 'skillet-run-';
const UNSAVED_FOLDERS = new Set(['.git', 'node_modules', '.venv', '__pycache__']);

/** By relative path, with `/`. */
export type Files = Map<string, { bytes: Buffer; mode?: number }>;

export interface ChangedFile extends FileChange {
  before?: Buffer;
  after?: Buffer;
}

function budget(): (size: number) => boolean {
  let [files, bytes] = [0, 0];
  return (size) => {
    if (files >= MAX_FILES || bytes + size > MAX_BYTES) return false;
    [files, bytes] = [files + 1, bytes + size];
    return true;
  };
}

/** The skill without its tests and results, also where a link leads to them. Every run gets this one version. */
export async function readSkillFiles(folder: string, resultsFolder: string): Promise<Files> {
  const root = await realpath(folder);
  const hiddenPaths = [...['evals', ...QUERIES_FILES].map((name) => join(root, name)), resultsFolder];
  const realPaths = await Promise.all(hiddenPaths.map((path) => realpath(path).catch(ignoreMissing)));
  // The results may go in a folder above the skill.
  const hidden = realPaths.filter((path) => path && !segmentsBelow(path, root));
  const [files, fits]: [Files, (size: number) => boolean] = [new Map(), budget()];
  const visit = async (parent: string, prefix: string): Promise<void> => {
    for (const name of await readdir(parent)) {
      const real = name === '.git' ? undefined : await realpath(join(parent, name)).catch(ignoreMissing);
      if (!real || hidden.some((path) => path && segmentsBelow(path, real))) continue;
      if (segmentsBelow(real, parent) ?? segmentsBelow(real, root)) continue;
      const stats = await stat(real);
      if (!fits(stats.isFile() ? stats.size : 0)) throw new Error(`The skill has more than ${LIMITS}.`);
      if (stats.isDirectory()) await visit(real, `${prefix}${name}/`);
      else if (stats.isFile()) files.set(prefix + name, { bytes: await readFile(real), mode: stats.mode });
    }
  };
  await visit(root, '');
  return files;
}

/** `evals/files/a.csv` becomes `a.csv`, unless the case refers to it by the longer path. */
export async function readInputs(folder: string, { files, prompt, check = '' }: TestCase): Promise<Files> {
  const [inputs, fits]: [Files, (size: number) => boolean] = [new Map(), budget()];
  for (const [whole, written] of new Map(files.map(({ path }) => [inputSegments(path).join('/'), path]))) {
    const refusal = await inputRefusal(folder, written);
    if (refusal) throw new Error(`${written} ${refusal}.`);
    const { size, mode } = await stat(join(folder, whole));
    if (!fits(size)) throw new Error(`The case has more than ${LIMITS}.`);
    const name = [prompt, check].some((text) => text.includes(whole))
      ? whole
      : whole.replace(/^evals\/(?:files\/)?/, '');
    if (inputs.has(name)) throw new Error(`Two of the case's files would both be ${name} in the run's folder.`);
    inputs.set(name, { bytes: await readFile(join(folder, whole)), mode });
  }
  return inputs;
}

export async function writeFiles(folder: string, files: Files): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const [name, { bytes, mode }] of files) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), bytes, { mode: mode && (mode & 0o777) | 0o200 });
  }
}

/** Links are not followed, so that nothing from outside the run's folder is saved as its output. */
export async function findChanges(
  folder: string,
  initial: Files,
): Promise<{ changes: ChangedFile[]; omitted: number }> {
  const changes: ChangedFile[] = [];
  const [missing, fits] = [new Set(initial.keys()), budget()];
  let omitted = 0;
  const visit = async (prefix: string): Promise<void> => {
    for (const entry of (await readdir(join(folder, prefix), { withFileTypes: true }).catch(ignoreMissing)) ?? []) {
      const path = prefix + entry.name;
      if (entry.isDirectory() && !UNSAVED_FOLDERS.has(entry.name)) await visit(`${path}/`);
      if (!entry.isFile()) continue;
      missing.delete(path);
      const [before, { size }] = [initial.get(path)?.bytes, await stat(join(folder, path))];
      if (before?.length === size && before.equals(await readFile(join(folder, path)))) continue;
      if (!fits(size)) omitted++;
      else
        changes.push({ path, kind: before ? 'modified' : 'added', before, after: await readFile(join(folder, path)) });
    }
  };
  await visit('');
  for (const path of missing)
    if (!path.split('/').some((name) => UNSAVED_FOLDERS.has(name)))
      changes.push({ path, kind: 'deleted', before: initial.get(path)?.bytes });
  return { changes: changes.sort((a, b) => a.path.localeCompare(b.path, 'en')), omitted };
}

/** The results are often in a skills folder, where an agent would load any `SKILL.md` among them. */
export function asSaved(change: ChangedFile): ChangedFile {
  return isSkillFileName(change.path) ? { ...change, path: change.path.replace(/\.md$/i, '.saved$&') } : change;
}

export function sideOf(changes: readonly ChangedFile[], side: 'before' | 'after'): Files {
  return new Map(changes.flatMap(({ path, [side]: bytes }) => (bytes ? [[path, { bytes }]] : [])));
}

/** Runs a task with a new folder, which is named by its real path because agents report that. */
export async function inTempFolder<Result>(log: Log, task: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), TEMP_PREFIX)));
  try {
    return await task(folder);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(logError(log, `Removing ${folder}`));
  }
}
