// The ignored files that a worktree gets: those in `.worktreeinclude`, and the project's skills.
import { constants } from 'node:fs';
import { copyFile, lstat, mkdir, readdir, readFile, readlink, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { errorMessage } from '../../core/values';
import { decodeText } from '../fs/decode-text';
import { ignoreMissing } from '../fs/missing';
import { nulSeparated, type Git } from '../review/git';
import { inBatches } from '../review/turn-observer';
import { withTemporaryFolder } from './checkout';
import { retarget } from './links';
import type { WorktreeRecord } from './record';

const INCLUDE_FILE = '.worktreeinclude';

export async function includedFiles(git: Git): Promise<string[]> {
  const bytes = await readFile(join(git.cwd, INCLUDE_FILE))
    .catch(ignoreMissing)
    .catch((error: unknown) => {
      throw new Error(`${INCLUDE_FILE} cannot be read: ${errorMessage(error)}.`);
    });
  if (!bytes) return [];
  const matching = await withTemporaryFolder(async (folder) => {
    const patterns = join(folder, 'patterns');
    await writeFile(patterns, decodeText(bytes));
    return git.fields(['ls-files', '-z', '--others', '--ignored', `--exclude-from=${patterns}`]);
  });
  const input = nulSeparated(matching.map((name) => `./${name}`));
  const ignored = input && (await git.lineIfAny(['check-ignore', '-z', '--stdin'], { input }));
  return (ignored ?? '').split('\0').flatMap((name) => name.slice('./'.length) || []);
}

async function isLink(path: string): Promise<boolean> {
  return (await lstat(path).catch(ignoreMissing))?.isSymbolicLink() === true;
}

/** The untracked files of skills that a commit cannot bring along: ignored ones, links and repositories. */
export async function skillFiles(git: Git, skillFolders: readonly string[]): Promise<string[]> {
  const paths = [...skillFolders];
  for (const parent of new Set(skillFolders.map(dirname))) if (await isLink(join(git.cwd, parent))) paths.push(parent);
  const list = (...options: string[]): Promise<string[]> =>
    git.fields(['--literal-pathspecs', 'ls-files', '-z', '--others', ...options, '--', ...paths]);
  const [all, notIgnored] = await Promise.all([list(), list('--exclude-standard')]);
  const names = new Set(all);
  for (const name of notIgnored) if (!name.endsWith('/') && !(await isLink(join(git.cwd, name)))) names.delete(name);
  return [...names];
}

function listFile({ path }: WorktreeRecord): string {
  return `${path}.copied`;
}

async function stamp(path: string): Promise<string> {
  const stats = await lstat(path).catch(ignoreMissing);
  return stats ? `${stats.size} ${stats.mtimeMs}` : '';
}

/** Resolves to the name of its destination, if that is in the source. */
async function copyLink(name: string, { sourceRoot, path }: WorktreeRecord): Promise<string | undefined> {
  const link = join(sourceRoot, name);
  const { target, name: destination } = await retarget(sourceRoot, link, await readlink(link));
  await symlink(target, join(path, name));
  return destination;
}

export async function copyFiles(names: readonly string[], record: WorktreeRecord): Promise<void> {
  const copied: string[] = [];
  const destinations: (string | undefined)[] = [];
  const copy = async (name: string): Promise<void> => {
    const [from, to] = [join(record.sourceRoot, name), join(record.path, name)];
    const stats = await lstat(from);
    await mkdir(dirname(to), { recursive: true });
    // Git lists a nested repository, such as a skill that was cloned, without its files.
    if (stats.isDirectory()) {
      const inner = (await readdir(from)).filter((entry) => entry !== '.git');
      for (const entry of inner) await copy(posix.join(name, entry));
      return;
    }
    if (stats.isSymbolicLink()) destinations.push(await copyLink(name, record));
    else if (stats.isFile()) await copyFile(from, to, constants.COPYFILE_FICLONE);
    copied.push(name);
  };
  for (const batch of inBatches([...new Set(names)])) {
    const results = await Promise.allSettled(batch.map((name) => copy(name).catch(ignoreMissing)));
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
  // A link may lead to another ignored file.
  for (const name of destinations)
    if (name && !(await stamp(join(record.path, name)))) await copy(name).catch(ignoreMissing);
  await saveCopiedFiles(record, copied);
}

/** From now on, a change to one counts as an edit. */
export async function saveCopiedFiles(record: WorktreeRecord, names: readonly string[]): Promise<void> {
  const stamped = await Promise.all(names.map(async (name) => [name, await stamp(join(record.path, name))]));
  await writeFile(listFile(record), JSON.stringify(stamped));
}

/** `edited` has those that have changed in the worktree since. */
export async function copiedFiles(record: WorktreeRecord): Promise<{ all: string[]; edited: string[] }> {
  const text = await readFile(listFile(record), 'utf8').catch(ignoreMissing);
  const [copied, edited] = [JSON.parse(text ?? '[]') as [string, string][], [] as string[]];
  for (const batch of inBatches(copied))
    await Promise.all(
      batch.map(async ([name, first]) => (await stamp(join(record.path, name))) === first || edited.push(name)),
    );
  return { all: copied.map(([name]) => name), edited };
}
