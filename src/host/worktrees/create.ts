import { randomBytes } from 'node:crypto';
import { mkdir, realpath } from 'node:fs/promises';
import { basename, join, posix, resolve } from 'node:path';
import { allSkillFolders } from '../../core/agents/profiles';
import { segmentsBelow } from '../../core/paths';
import type { Git } from '../review/git';
import { repositoryRootOf } from '../review/repository';
import { commitTree, gitIn, refOf, submodulesOf, writeTree } from './checkout';
import { copyFiles, includedFiles, skillFiles } from './copied-files';
import { withRelativeLinks } from './links';
import type { WorktreeRecord, WorktreeRecords } from './record';

const MAX_NAME_CHARS = 30;
const BASE_MESSAGE = 'Uncommitted changes in the workspace';

export interface CreateOptions {
  /** Any text. The branch's name is made from it. */
  name: string;
  count?: number;
  signal?: AbortSignal;
}

function newId(name: string): string {
  const words =
    name
      .normalize('NFKD')
      .toLowerCase()
      .match(/[a-z\d]+/g) ?? [];
  const start = words.join('-').slice(0, MAX_NAME_CHARS).replace(/-$/, '');
  return `${start || 'chat'}-${randomBytes(3).toString('hex')}`;
}

async function commitFiles(git: Git, root: string, leftOut?: readonly string[]): Promise<string> {
  const { tree } = await writeTree(git, leftOut);
  return commitTree(git, await withRelativeLinks(git, tree, root), 'HEAD', BASE_MESSAGE);
}

/** An outer one comes before those inside it. */
async function commitSubmodules(git: Git, root = git.cwd, prefix = ''): Promise<WorktreeRecord['submodules']> {
  const found: WorktreeRecord['submodules'] = [];
  for (const name of await submodulesOf(git)) {
    const inner = await gitIn(join(git.cwd, name));
    const base = await commitFiles(inner, root);
    found.push({ name: prefix + name, base }, ...(await commitSubmodules(inner, root, prefix + name)));
  }
  return found;
}

/** Not a worktree of the submodule, in which `git submodule update` would redirect the user's own checkout. */
async function cloneSubmodule(from: string, to: string, ref: string, base: string): Promise<void> {
  await mkdir(to, { recursive: true });
  const git = await gitIn(to);
  await git.run(['clone', '--quiet', '--no-checkout', '--origin=origin', from, '.']);
  await git.run(['fetch', '--quiet', '--no-recurse-submodules', 'origin', `${base}:${ref}`]);
  await git.run(['checkout', '--quiet', '--detach', base]);
  await git.run(['remote', 'remove', 'origin']);
}

/** The repository that a workspace folder is in, and the folder's path in it. */
async function locate(source: string): Promise<{ git: Git; prefix: string; gitFolder: string; head: string }> {
  const folder = await realpath(source);
  const root = repositoryRootOf(folder);
  const noRepository = `${basename(source)} is not in a git repository.`;
  if (!root) throw new Error(`${noRepository} Run "git init" and make a first commit.`);
  const [git, prefix] = [await gitIn(root), segmentsBelow(root, folder)?.join('/') ?? ''];
  const [head, gitFolder, ignored] = await Promise.all([
    git.lineIfAny(['rev-parse', '--quiet', '--verify', 'HEAD']),
    git.line(['rev-parse', '--git-common-dir']),
    prefix && git.lineIfAny(['check-ignore', '--', `./${prefix}`]),
  ]);
  if (ignored) throw new Error(`${noRepository} The repository at ${root} ignores it.`);
  if (!head) throw new Error(`${basename(root)} has no commits yet. Make a first commit, and try again.`);
  return { git, prefix, head, gitFolder: resolve(root, gitFolder) };
}

/** `onRecorded` gets each worktree before it exists, so that the caller can clean up after a failure. */
export async function createWorktrees(
  records: WorktreeRecords,
  source: string,
  { name, count = 1, signal }: CreateOptions,
  onRecorded: (record: WorktreeRecord) => void,
): Promise<void> {
  const { git, prefix, head, gitFolder } = await locate(source);
  const parents = prefix.split('/').map((_segment, index, all) => all.slice(0, index).join('/'));
  const skillFolders = [...new Set([...parents, prefix])].flatMap((parent) =>
    allSkillFolders('project').map((folder) => posix.join(parent, folder)),
  );
  const skills = skillFiles(git, skillFolders);
  const [base, submodules, included, isPrefixTaken] = await Promise.all([
    skills.then((leftOut) => commitFiles(git, git.cwd, leftOut)),
    commitSubmodules(git),
    includedFiles(git),
    // Git cannot have both a branch `skillet` and branches below it.
    git.lineIfAny(['rev-parse', '--quiet', '--verify', 'refs/heads/skillet']),
  ]);
  // One at a time, because git reads the other worktrees' files as it adds one.
  for (let made = 0; made < count; made++) {
    signal?.throwIfAborted();
    const id = newId(name);
    const path = join(records.folderOf(id), basename(git.cwd));
    const record: WorktreeRecord = {
      id,
      path,
      cwd: join(path, prefix),
      branch: `skillet${isPrefixTaken ? '-' : '/'}${id}`,
      source,
      base,
      head,
      sourceRoot: git.cwd,
      gitFolder,
      createdAt: Date.now(),
      submodules,
      applied: [],
      trustEntries: [],
      phase: 'creating',
    };
    onRecorded(record);
    await records.add(record);
    await git.run(['update-ref', refOf(id), base]);
    await git.run(['worktree', 'add', '--quiet', '--no-track', '-b', record.branch, path, base]);
    for (const inner of submodules) {
      signal?.throwIfAborted();
      await cloneSubmodule(join(git.cwd, inner.name), join(path, inner.name), refOf(id), inner.base);
    }
    await mkdir(record.cwd, { recursive: true });
    await copyFiles([...included, ...(await skills)], record);
    await records.save({ ...record, phase: 'created' });
  }
  signal?.throwIfAborted();
}
