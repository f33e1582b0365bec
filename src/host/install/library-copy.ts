// Skillet's copy of a library that is a git URL: its files, and beside them `.library.json` with their hash.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseGitSource } from '../../core/install/source';
import { getString } from '../../core/values';
import { withFolderLock } from '../fs/lock-folder';
import { writeAtomically } from '../fs/write-atomically';
import { readUserJson } from '../settings/user-json';
import { checkUnchanged } from './apply';
import { Downloads } from './downloads';
import { changedFiles, hashEditable, readInstalled, readSource, type Files } from './files';
import type { InstallJob } from './source-tree';
import { Transaction } from './transaction';

const FORMAT = 1;

export interface LibraryChange {
  url: string;
  folder: string;
  before?: Files;
  after: Files;
  isEdited: boolean;
}

function recordFile(folder: string): string {
  return join(dirname(folder), '.library.json');
}

/** Undefined if the repository has nothing new. */
export async function planLibraryUpdate(
  url: string,
  folder: string,
  downloads: Downloads,
): Promise<LibraryChange | undefined> {
  const tree = await downloads.open(parseGitSource(url));
  const start = (tree.source.type !== 'local' && tree.source.subpath) || '';
  if ((await tree.skillFolders(start)).length === 0) throw new Error('It has no SKILL.md.');
  const [{ files: after, notes }, before] = [await readSource(tree, start, 'library'), await readInstalled(folder)];
  for (const note of notes) downloads.job.log(`In the library ${url}: ${note}`);
  const fetched = getString(await readUserJson(recordFile(folder)), 'hash');
  if (before && (fetched === hashEditable(after) || changedFiles(before, after).length === 0)) return undefined;
  return { url, folder, before, after, isEdited: before !== undefined && hashEditable(before) !== fetched };
}

async function writeLibrary({ url, folder, before, after }: LibraryChange, job: InstallJob): Promise<void> {
  await checkUnchanged(folder, before);
  await Transaction.run(job, async (transaction) => {
    await transaction.put(folder, after);
    await writeAtomically(recordFile(folder), JSON.stringify({ format: FORMAT, url, hash: hashEditable(after) }));
  });
}

export function applyLibraryChange(change: LibraryChange, job: InstallJob): Promise<void> {
  return withFolderLock(dirname(change.folder), job, () => writeLibrary(change, job));
}

/** Does nothing if another window has fetched it first. */
export function fetchLibrary(url: string, folder: string, job: InstallJob): Promise<void> {
  return withFolderLock(dirname(folder), job, () =>
    Downloads.during(job, async (downloads) => {
      const change = existsSync(folder) ? undefined : await planLibraryUpdate(url, folder, downloads);
      if (change) await writeLibrary(change, job);
    }),
  );
}
