// After a checkout, a reset, an amend or a rebase, the base is no longer in the worktree's history. Work of the user's
// that the worktree then lacks was not removed by the agent, and must stay in the workspace.
import type { Difference, Git, TreeEntry } from '../review/git';
import { SUBMODULE_MODE, withEntries } from './checkout';

/** How many of the lines that a change added or removed are that way in a version, from 0 to 1. */
export async function shareOf(git: Git, { before, after }: Difference, version?: TreeEntry): Promise<number> {
  const linesOf = async (entry?: TreeEntry): Promise<Set<string>> =>
    new Set(entry && entry.mode !== SUBMODULE_MODE ? (await git.blobs([entry.id]))[0]?.match(/.+/g) : []);
  const [old, changed, now] = [await linesOf(before), await linesOf(after), await linesOf(version)];
  const lines = [...old, ...changed].filter((line) => old.has(line) !== changed.has(line));
  return lines.filter((line) => now.has(line) === changed.has(line)).length / (lines.length || 1);
}

/**
 * The tree to compare `tree` with. It is the base, except that the files in `userChanges` are as they were in the last
 * commit that the base shares with HEAD.
 */
export async function baseFor(
  git: Git,
  base: string,
  tree: string,
): Promise<{ base: string; userChanges: Map<string, Difference> }> {
  const userChanges = new Map<string, Difference>();
  const head = await git.lineIfAny(['rev-parse', '--quiet', '--verify', 'HEAD']);
  const shared = head && (await git.lineIfAny(['merge-base', base, head]));
  if (shared === base) return { base, userChanges };
  const from = shared ?? (await git.line(['hash-object', '-t', 'tree', '--stdin']));
  const differences = await git.differences(base, tree, '--no-renames');
  for (const [name, change] of await git.differences(from, base, '--no-renames')) {
    const now = differences.get(name);
    // Without its first version, a new file of the user's would conflict with every edit to it.
    if (now && (change.before || !now.after || (await shareOf(git, change, now.after)) <= 0.5))
      userChanges.set(name, change);
  }
  const entries = [...userChanges].map(([name, { before }]) => [name, before] as const);
  return { base: await withEntries(git, base, entries), userChanges };
}
