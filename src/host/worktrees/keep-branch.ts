import { existsSync } from 'node:fs';
import { countChanges, isIntact, readWorktree } from './changes';
import { commitTree, gitIn, writeTree } from './checkout';
import { copiedFiles } from './copied-files';
import { newIgnoredFiles } from './ignored-files';
import type { WorktreeRecord } from './record';

/** What has changed, and a commit on the worktree's branch would not hold. */
export async function notOnBranch(record: WorktreeRecord): Promise<string[]> {
  const { checkouts, outsideGit } = await readWorktree(record);
  const inSubmodules = await countChanges({ checkouts: checkouts.filter(({ prefix }) => prefix), outsideGit });
  return [...new Set([...inSubmodules.map(({ path }) => path), ...outsideGit, ...(await newIgnoredFiles(record))])];
}

/** The commits of the worktree's branch that neither its files nor another branch or a tag would account for. */
export async function countStrandedCommits(record: WorktreeRecord): Promise<number> {
  const { path, gitFolder, branch, base } = record;
  if (!existsSync(gitFolder)) return 0;
  const [folder, location, checkedOut] = isIntact(record) ? [path, [], ['HEAD']] : [gitFolder, ['--git-dir=.'], []];
  const others = [base, ...checkedOut, `--exclude=${branch}`, '--branches', '--tags', '--remotes'];
  const command = ['rev-list', '--count', '--ignore-missing', `refs/heads/${branch}`, '--not', ...others, '--'];
  return Number(await (await gitIn(folder)).line([...location, ...command]));
}

/** Commits what is uncommitted. Resolves to the branch, which the agent may have switched. */
export async function commitToBranch(record: WorktreeRecord, message: string): Promise<string> {
  const git = await gitIn(record.path);
  const branch = await git.line(['branch', '--show-current']);
  if (!branch) throw new Error('The worktree is not on a branch. Finish any rebase there, or check out a branch.');
  if (await git.lineIfAny(['rev-parse', '--quiet', '--verify', 'MERGE_HEAD']))
    throw new Error('The worktree has an unfinished merge. Commit or abort it there, and try again.');
  if (await git.line(['ls-files', '--unmerged']))
    throw new Error('The worktree has unresolved conflicts. Resolve and stage them there, and try again.');
  const { all } = await copiedFiles(record);
  // A submodule's commits exist only in the worktree's clone of it.
  const { tree } = await writeTree(
    git,
    all,
    record.submodules.map(({ name }) => name.slice(0, -1)),
  );
  await git.run(['update-ref', 'HEAD', await commitTree(git, tree, 'HEAD', message)]);
  return branch;
}
