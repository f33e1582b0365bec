import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename } from 'node:path';
import { gitIn, refOf } from './checkout';
import type { WorktreeRecord, WorktreeRecords } from './record';
import { removeTrust } from './trust';

/** Any part may be missing already. The record goes last, so that a removal that fails can be repeated. */
export async function deleteWorktree(
  records: WorktreeRecords,
  record: WorktreeRecord,
  { keepsBranch = false } = {},
): Promise<void> {
  const { id, path, branch, gitFolder } = record;
  await rm(records.folderOf(id), { recursive: true, force: true, maxRetries: 3 });
  if (existsSync(gitFolder)) {
    const git = await gitIn(gitFolder);
    const run = (...args: string[]): Promise<string> => git.line(['--git-dir=.', ...args]);
    const listed = (await run('worktree', 'list', '--porcelain')).split('\n\n');
    // `git worktree prune` would also forget the user's own worktrees on a disk that is not connected.
    const own = listed.find((entry) => entry.split('\n')[0]?.endsWith(`/${id}/${basename(path)}`));
    if (own) await run('worktree', 'remove', '--force', '--force', own.slice('worktree '.length, own.indexOf('\n')));
    const isCheckedOut = listed.some(
      (entry) => entry !== own && entry.split('\n').includes(`branch refs/heads/${branch}`),
    );
    if (!keepsBranch && !isCheckedOut && (await run('branch', '--list', branch))) await run('branch', '-D', branch);
    await run('update-ref', '-d', refOf(id));
  }
  await removeTrust(records, record);
  await records.delete(id);
}
