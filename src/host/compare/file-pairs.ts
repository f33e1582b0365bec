// The two sides of the diffs that a comparison opens.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { errorMessage, pluralize } from '../../core/values';
import { decodeText } from '../fs/decode-text';
import { readState } from '../review/disk';
import { gitIn } from '../worktrees/checkout';
import type { Worktree, Worktrees } from '../worktrees/worktrees';

/** Both sides of each are held in memory. */
const LIMITS = { files: 300, characters: 50_000_000 };

/** A side is undefined where there is no such file. */
export interface FilePair {
  path: string;
  left?: string;
  right?: string;
}

export interface FilePairs {
  pairs: FilePair[];
  isTruncated: boolean;
}

export function textOf(bytes: Buffer): string {
  const text = decodeText(bytes);
  if (!text.includes('\0')) return text;
  return `A binary file of ${pluralize(bytes.length, 'byte')}, with the SHA-256 ${createHash('sha256').update(bytes).digest('hex')}`;
}

function currentText(worktree: Worktree, path: string): Promise<string | undefined> {
  return readState(join(worktree.path, path)).then(
    (state) => state && textOf(Buffer.from(state.bytes, 'latin1')),
    (error: unknown) => `The file in ${worktree.branch} cannot be shown: ${errorMessage(error)}.`,
  );
}

async function baseText({ path: root, base }: Worktree, path: string): Promise<string> {
  const git = await gitIn(root);
  const id = await git.lineIfAny(['rev-parse', '--quiet', '--verify', `${base}:${path}`]);
  return id
    ? textOf(await git.run(['cat-file', 'blob', id]))
    : 'The earlier version is in a submodule, and is not shown.';
}

export async function collect<Item>(
  items: Item[],
  read: (item: Item) => Promise<FilePair | undefined>,
): Promise<FilePairs> {
  const pairs: FilePair[] = [];
  let characters = 0;
  for (const item of items) {
    if (pairs.length >= LIMITS.files || characters > LIMITS.characters) return { pairs, isTruncated: true };
    const pair = await read(item);
    if (pair) pairs.push(pair);
    characters += (pair?.left?.length ?? 0) + (pair?.right?.length ?? 0);
  }
  return { pairs, isTruncated: false };
}

/** The files that differ between two worktrees with one base. Those that both changed alike are left out. */
export async function differingFiles(worktrees: Worktrees, first: Worktree, second: Worktree): Promise<FilePairs> {
  const changes = await Promise.all([worktrees.changes(first), worktrees.changes(second)]);
  return collect([...new Set(changes.flat().map(({ path }) => path))].sort(), async (path) => {
    const [left, right] = await Promise.all([currentText(first, path), currentText(second, path)]);
    return left === right ? undefined : { path, left, right };
  });
}

/** A worktree's changed files, or only one of them, against where it began. */
export async function changedFiles(worktrees: Worktrees, worktree: Worktree, only?: string): Promise<FilePairs> {
  const changes = (await worktrees.changes(worktree)).filter(({ path }) => path === (only ?? path));
  return collect(changes, async ({ path, kind }) => ({
    path,
    left: kind === 'added' ? undefined : await baseText(worktree, path),
    right: await currentText(worktree, path),
  }));
}
