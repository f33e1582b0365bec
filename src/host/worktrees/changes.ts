// What has changed in a worktree since it was made.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Difference, Git } from '../review/git';
import { editTree, gitIn, SUBMODULE_MODE, writeTree } from './checkout';
import { copiedFiles } from './copied-files';
import { baseFor } from './rebased';
import type { WorktreeRecord } from './record';

export interface WorktreeChange {
  /** Relative to the worktree's root, with `/`. */
  path: string;
  kind: 'added' | 'modified' | 'deleted';
  /** Both are 0 for a binary file. */
  added: number;
  removed: number;
}

/** The worktree's own files, or a submodule's, as they are now. */
export interface CheckoutState {
  git: Git;
  /** Empty, or the submodule's name. */
  prefix: string;
  base: string;
  tree: string;
  /** By name, without the prefix. */
  differences: Map<string, Difference>;
  /** The user's own changes that `base` leaves out, because the worktree's history no longer has them. */
  userChanges: Map<string, Difference>;
}

export interface WorktreeState {
  checkouts: CheckoutState[];
  /** What has changed and is not in a tree: ignored files that were copied in, and new repositories. */
  outsideGit: string[];
}

export function isIntact({ path, phase }: WorktreeRecord): boolean {
  return phase !== 'creating' && existsSync(join(path, '.git'));
}

/** Adds the files that the agent made git ignore and did not delete. `applied` may have some that the base lacks. */
async function withUntracked(git: Git, base: string, tree: string, applied: string[]): Promise<string> {
  const differences = await git.differences(base, tree, '--no-renames');
  const absent = [...differences.keys(), ...applied].filter((name) => !differences.get(name)?.after);
  const names = new Set(absent.filter((name) => existsSync(join(git.cwd, name))));
  const untracked = names.size > 0 ? await git.fields(['ls-files', '-z', '--others']) : [];
  return editTree(
    git,
    tree,
    ['--add', '--replace', '--stdin'],
    untracked.filter((name) => names.has(name)),
  );
}

export async function readWorktree(record: WorktreeRecord): Promise<WorktreeState> {
  const { all, edited } = await copiedFiles(record);
  const state: WorktreeState = { checkouts: [], outsideGit: edited };
  for (const { name: prefix, base: start } of [{ name: '', base: record.base }, ...record.submodules]) {
    const folder = join(record.path, prefix);
    if (!existsSync(join(folder, '.git'))) continue;
    const git = await gitIn(folder);
    const { tree: tracked, repositories } = await writeTree(git, prefix ? [] : all);
    const applied = record.applied.flatMap(([name]) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
    const tree = await withUntracked(git, start, tracked, applied);
    const { base, userChanges } = await baseFor(git, start, tree);
    const differences = await git.differences(base, tree, '--no-renames');
    for (const [name, { before, after }] of differences) {
      if (before?.mode !== SUBMODULE_MODE && after?.mode !== SUBMODULE_MODE) continue;
      differences.delete(name);
      if (!before || !after || !record.submodules.some((known) => known.name === `${prefix}${name}/`))
        repositories.push(name);
    }
    state.checkouts.push({ git, prefix, base, tree, differences, userChanges });
    state.outsideGit.push(...repositories.map((name) => prefix + name.replace(/\/$/, '')));
  }
  return state;
}

export async function countChanges({ checkouts }: WorktreeState): Promise<WorktreeChange[]> {
  const changes: WorktreeChange[] = [];
  for (const { git, prefix, base, tree, differences } of checkouts)
    for (const line of await git.fields(['diff-tree', '-r', '-z', '--numstat', '--no-renames', base, tree])) {
      const [, added, removed, name = ''] = /^(\S+)\t(\S+)\t(.*)$/s.exec(line) ?? [];
      const difference = differences.get(name);
      if (!difference) continue;
      const kind = difference.before ? (difference.after ? 'modified' : 'deleted') : 'added';
      changes.push({ path: prefix + name, kind, added: Number(added) || 0, removed: Number(removed) || 0 });
    }
  return changes;
}
