// The two sides of the diffs that a comparison opens.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isSame } from '../../core/review/compare';
import { decodeText } from '../fs/decode-text';
import { readState } from '../review/disk';
import { gitIn } from '../worktrees/checkout';
import type { Worktree, Worktrees } from '../worktrees/worktrees';

/** A side is undefined where that worktree has no such file. */
export interface FilePair {
  path: string;
  left?: string;
  right?: string;
}

/** The files that differ between two worktrees with one base. Those that both changed alike are left out. */
export async function differingFiles(worktrees: Worktrees, first: Worktree, second: Worktree): Promise<FilePair[]> {
  const changes = await Promise.all([worktrees.changes(first), worktrees.changes(second)]);
  const pairs: FilePair[] = [];
  for (const path of [...new Set(changes.flat().map((change) => change.path))].sort()) {
    const sides = [join(first.path, path), join(second.path, path)];
    const [left, right] = sides.map((side) => (existsSync(side) ? side : undefined));
    // A file that is too large to read is listed, and the editor says so.
    const states = await Promise.all(sides.map(readState)).catch(() => undefined);
    if (!states || !isSame(states[0], states[1])) pairs.push({ path, left, right });
  }
  return pairs;
}

/** A file as it was when the worktree was made. Undefined if it is binary or in a submodule. */
export async function baseText({ path: root, base }: Worktree, path: string): Promise<string | undefined> {
  const git = await gitIn(root);
  const id = await git.lineIfAny(['rev-parse', '--quiet', '--verify', `${base}:${path}`]);
  const text = id && decodeText(await git.run(['cat-file', 'blob', id]));
  return text?.includes('\0') ? undefined : text;
}
