// Merges one file three ways.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isSame, isText, LINK_MODE, type FileState } from '../../core/review/compare';
import { getNumber, getPath } from '../../core/values';
import type { Git } from '../review/git';
import { withTemporaryFolder } from './checkout';

/** `git merge-file` exits with the number of conflicts, up to this. */
const MAX_CONFLICTS = 127;

export interface Merged {
  /** What the workspace's file becomes. */
  state: FileState;
  /** Only `lines` puts conflict markers in the file. */
  conflict?: 'lines' | 'deletedInWorkspace' | 'deletedInWorktree' | 'notText';
}

function lineEnding({ bytes }: NonNullable<FileState>): string | undefined {
  const [hasCrlf, hasLf] = [bytes.includes('\r\n'), /(?<!\r)\n/.test(bytes)];
  return hasCrlf === hasLf ? undefined : hasCrlf ? '\r\n' : '\n';
}

/**
 * Git's versions of a file, in the form that the workspace's has: a checkout may give other line endings than the file
 * has, and git stores no permission but the executable bit.
 */
export function inFormOf(ours: FileState, versions: readonly FileState[]): FileState[] {
  const [first] = versions;
  const [from, to] = isText(first) && isText(ours) ? [lineEnding(first), lineEnding(ours)] : [];
  return versions.map((state) => {
    if (!state || !ours || [state.mode, ours.mode].includes(LINK_MODE)) return state;
    const plain = ours.mode & ~0o111;
    const otherMode = ours.mode & 0o100 ? plain : plain | ((plain & 0o444) >> 2);
    return {
      bytes: from && to && from !== to && isText(state) ? state.bytes.replace(/\r?\n/g, to) : state.bytes,
      mode: (state.mode ^ ours.mode) & 0o100 ? otherMode : ours.mode,
    };
  });
}

function mergeLines(git: Git, sides: readonly string[]): Promise<{ bytes: string; hasConflict: boolean }> {
  return withTemporaryFolder(async (folder) => {
    const labels = ['Workspace', 'Base', 'Worktree'];
    const paths = labels.map((label) => join(folder, label));
    await Promise.all(paths.map((path, index) => writeFile(path, sides[index] ?? '', 'latin1')));
    try {
      const output = await git.run(['merge-file', '--stdout', ...labels.flatMap((label) => ['-L', label]), ...paths]);
      return { bytes: output.toString('latin1'), hasConflict: false };
    } catch (error) {
      const output = getPath(error, 'stdout');
      if (!Buffer.isBuffer(output) || (getNumber(error, 'code') ?? Infinity) > MAX_CONFLICTS) throw error;
      return { bytes: output.toString('latin1'), hasConflict: true };
    }
  });
}

/** `ours` is the workspace's file, and `theirs` the worktree's. */
export async function mergeFile(git: Git, base: FileState, ours: FileState, theirs: FileState): Promise<Merged> {
  if (isSame(base, theirs) || isSame(ours, theirs)) return { state: ours };
  if (isSame(base, ours)) return { state: theirs };
  if (!ours) return { state: theirs, conflict: 'deletedInWorkspace' };
  if (!theirs) return ours.bytes === base?.bytes ? { state: theirs } : { state: ours, conflict: 'deletedInWorktree' };
  if ([ours.mode, theirs.mode].includes(LINK_MODE)) return { state: ours, conflict: 'notText' };
  const mode = theirs.mode === base?.mode ? ours.mode : theirs.mode;
  if (theirs.bytes === base?.bytes || theirs.bytes === ours.bytes) return { state: { ...ours, mode } };
  if (ours.bytes === base?.bytes) return { state: { ...theirs, mode } };
  if (!isText(ours) || !isText(theirs)) return { state: ours, conflict: 'notText' };
  const { bytes, hasConflict } = await mergeLines(git, [ours.bytes, isText(base) ? base.bytes : '', theirs.bytes]);
  return { state: { bytes, mode }, conflict: hasConflict ? 'lines' : undefined };
}
