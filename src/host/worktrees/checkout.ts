// Git on one checkout. Nothing here changes its index, its HEAD or its files, or runs a hook.
import { existsSync } from 'node:fs';
import { cp, lstat, mkdtemp, rm } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { findGit } from '../../acp/process/find-git';
import { pluralize } from '../../core/values';
import { ignoreMissing } from '../fs/missing';
import { nulSeparated, type Git, type TreeEntry } from '../review/git';
import { userGit } from '../review/repository';
import { SNAPSHOT_LIMITS } from '../review/root-snapshots';
import { inBatches } from '../review/turn-observer';

export const SUBMODULE_MODE = '160000';
const CONFIG = [
  `core.hooksPath=${devNull}`,
  'core.safecrlf=false',
  'core.splitIndex=false',
  'core.longpaths=true',
  'checkout.workers=0',
  'submodule.recurse=false',
];
const DEFAULT_IDENTITY = ['-c', 'user.name=Skillet', '-c', 'user.email=skillet@localhost'];

export async function gitIn(folder: string): Promise<Git> {
  const program = await findGit();
  if (!program) throw new Error('Worktrees need git, which was not found.');
  return userGit(program, folder, CONFIG);
}

export async function withTemporaryFolder<Result>(task: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'skillet-'));
  return task(folder).finally(() => rm(folder, { recursive: true, force: true }));
}

/** Git would store a copy of each in the user's repository. Each character of a name is one byte. */
async function checkSize(root: string, untracked: readonly string[]): Promise<void> {
  const { newFiles, newBytes } = SNAPSHOT_LIMITS;
  const tooMany = (limit: string): Error =>
    new Error(`${root} has more than ${limit} that git neither tracks nor ignores. Add them to .gitignore.`);
  if (untracked.length > newFiles) throw tooMany(pluralize(newFiles, 'file'));
  const sizeOf = async (name: string): Promise<number> =>
    (await lstat(Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, 'latin1')])).catch(ignoreMissing))?.size ??
    0;
  let bytes = 0;
  for (const batch of inBatches(untracked)) for (const size of await Promise.all(batch.map(sizeOf))) bytes += size;
  if (bytes > newBytes) throw tooMany(`${newBytes / 2 ** 30} GiB of files`);
}

/** Git does not look at a file that is marked assume-unchanged or skip-worktree. A sparse checkout lacks the latter. */
async function unmarkFiles(git: Git, env: NodeJS.ProcessEnv): Promise<void> {
  const lines = await git.fields(['ls-files', '-z', '-v'], { env });
  const marked = lines.filter((line) => /^[hsS]/.test(line)).map((line) => line.slice('h '.length));
  const input = nulSeparated(marked.filter((name) => existsSync(join(git.cwd, name))));
  for (const option of input ? ['--no-assume-unchanged', '--no-skip-worktree'] : [])
    await git.run(['update-index', '-z', option, '--stdin'], { env, input });
}

/**
 * The files as they are, without the untracked ones in `leftOut`, and with those in `unchanged` as they are staged.
 * `repositories` are the untracked ones inside it, which no tree can hold.
 */
export function writeTree(
  git: Git,
  leftOut: readonly string[] = [],
  unchanged: readonly string[] = [],
): Promise<{ tree: string; repositories: string[] }> {
  return withTemporaryFolder(async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    const addTracked = async (): Promise<void> => {
      const index = resolve(git.cwd, await git.line(['rev-parse', '--git-path', 'index']));
      // Git reads again each file that is as new as the index.
      await cp(index, env.GIT_INDEX_FILE, { preserveTimestamps: true }).catch(ignoreMissing);
      await unmarkFiles(git, env);
      await git.run(['add', '--update', '--', ...unchanged.map((name) => `:(exclude,literal)${name}`)], { env });
    };
    const [others] = await Promise.all([git.run(['ls-files', '-z', '--others', '--exclude-standard']), addTracked()]);
    // As bytes, since a name need not be UTF-8.
    const names = others.toString('latin1').split('\0').slice(0, -1);
    const files = names.filter((name) => !name.endsWith('/'));
    const skipped = new Set(leftOut.map((name) => Buffer.from(name).toString('latin1')));
    const added = files.filter((name) => !skipped.has(name));
    await checkSize(git.cwd, added);
    const input = Buffer.from(nulSeparated(added), 'latin1');
    if (input.length > 0)
      await git.run(['update-index', '-z', '--add', '--remove', '--replace', '--stdin'], { env, input });
    return {
      tree: await git.line(['write-tree'], { env }),
      repositories: names.filter((name) => name.endsWith('/')).map((name) => Buffer.from(name, 'latin1').toString()),
    };
  });
}

/** A tree after `git update-index` with these options has read the lines. */
export async function editTree(git: Git, tree: string, options: string[], lines: readonly string[]): Promise<string> {
  if (lines.length === 0) return tree;
  return withTemporaryFolder(async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, 'index') };
    await git.run(['read-tree', tree], { env });
    await git.run(['update-index', '-z', ...options], { env, input: nulSeparated(lines) });
    return git.line(['write-tree'], { env });
  });
}

/** A name without an entry is removed. */
export function withEntries(
  git: Git,
  tree: string,
  entries: (readonly [string, TreeEntry | undefined])[],
): Promise<string> {
  const lines = entries.map(([name, entry]) => `${entry?.mode ?? 0} ${entry?.id ?? tree}\t${name}`);
  return editTree(git, tree, ['--index-info'], lines);
}

/** Resolves to the parent's own id if that has this tree. */
export async function commitTree(git: Git, tree: string, parent: string, message: string): Promise<string> {
  const [commit = '', parentTree] = (await git.line(['rev-parse', parent, `${parent}^{tree}`])).split('\n');
  if (tree === parentTree) return commit;
  const identity = await git.lineIfAny(['config', '--get-regexp', '^user[.](name|email)$']);
  const options = identity?.includes('user.name') && identity.includes('user.email') ? [] : DEFAULT_IDENTITY;
  return git.line([...options, 'commit-tree', '--no-gpg-sign', '-p', commit, tree], { input: message });
}

/** The submodules that are checked out, each with a final slash. */
export async function submodulesOf(git: Git): Promise<string[]> {
  if (!existsSync(join(git.cwd, '.gitmodules'))) return [];
  const names = (await git.fields(['ls-files', '-z', '--stage']))
    .filter((line) => line.startsWith(SUBMODULE_MODE))
    .map((line) => `${line.slice(line.indexOf('\t') + 1)}/`);
  return [...new Set(names)].filter((name) => existsSync(join(git.cwd, name, '.git')));
}

/** Keeps the base and the applied versions from git's garbage collection, whatever the agent does to the branch. */
export function refOf(id: string): string {
  return `refs/skillet/${id}`;
}
