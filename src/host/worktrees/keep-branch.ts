import { countChanges, readWorktree } from './changes';
import { commitTree, gitIn, writeTree } from './checkout';
import { copiedFiles } from './copied-files';
import type { WorktreeRecord } from './record';

/** What has changed, and a commit on the worktree's branch would not hold. */
export async function notOnBranch(record: WorktreeRecord): Promise<string[]> {
  const { checkouts, outsideGit } = await readWorktree(record);
  const inSubmodules = await countChanges({ checkouts: checkouts.filter(({ prefix }) => prefix), outsideGit });
  return [...inSubmodules.map(({ path }) => path), ...outsideGit];
}

/** Commits what is uncommitted. Resolves to the branch, which the agent may have switched. */
export async function commitToBranch(record: WorktreeRecord, message: string): Promise<string> {
  const git = await gitIn(record.path);
  const branch = await git.line(['branch', '--show-current']);
  if (!branch) throw new Error('The worktree is not on a branch. Finish any rebase there, or check out a branch.');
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
