import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { groupBy, pluralize } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import type { Host } from '../../host/host';
import type { Conflict } from '../../host/worktrees/apply-plan';
import type { ApplyOutcome, Worktree } from '../../host/worktrees/worktrees';
import { showInfo, showProgress } from '../ports/notifications';
import { columnBesideChat, openLocalFile } from '../ports/open-file';
import { listFiles } from '../review/undo-outcome';
import { saveAfterAsking } from './unsaved';

const CONFLICTS: Record<Conflict['kind'], string> = {
  lines: 'Both sides changed the same lines, which now have conflict markers.',
  deletedInWorkspace: "Deleted in the workspace and changed in the worktree. The worktree's version was added.",
  deletedInWorktree: "Changed in the workspace and deleted in the worktree. The workspace's version stays.",
  notText: "Changed on both sides, and not text. The workspace's version stays.",
};

const names = (files: readonly { path: string }[]): string => listFiles(files.map(({ path }) => path));

async function showConflict({ path, worktreePath, kind }: Conflict): Promise<void> {
  if (kind === 'notText') {
    const sides = [path, worktreePath].map((file) => vscode.Uri.file(file));
    const title = `${basename(path)} (workspace ↔ worktree)`;
    return vscode.commands.executeCommand('vscode.diff', ...sides, title, { viewColumn: columnBesideChat() });
  }
  const lines = kind === 'lines' ? (await readFile(path, 'latin1')).split('\n') : [];
  await openLocalFile(path, { line: lines.findIndex((line) => line.startsWith('<<<<<<< ')) + 1 || undefined });
}

/** Says in the chat what was applied and what was not, and opens the first conflict. */
export async function applyWithReport(
  { worktrees }: Pick<Host, 'worktrees'>,
  worktree: Worktree,
  chat: Chat,
): Promise<ApplyOutcome> {
  if (!(await saveAfterAsking(worktree, 'Save and Apply'))) return { paths: [], conflicts: [], failures: [] };
  const applying = worktrees.apply(worktree, chat);
  const outcome = await showProgress(vscode.ProgressLocation.Window, "Applying the worktree's changes", applying);
  const { paths, conflicts, failures } = outcome;
  if (paths.length + conflicts.length + failures.length === 0)
    void showInfo('The worktree has no changes that the workspace does not have.');
  if (paths.length > 0)
    chat.notify({
      severity: 'info',
      title: `Applied ${pluralize(paths.length, 'file')} to the workspace.`,
      description: 'Keep or undo the changes in the list below.',
    });
  for (const [description, group] of groupBy(conflicts, ({ kind }) => CONFLICTS[kind]))
    chat.notify({ severity: 'warning', title: `Conflict in ${names(group)}.`, description });
  for (const [reason, group] of groupBy(failures, (failure) => failure.reason))
    chat.notify({
      severity: 'warning',
      title: `The changes to ${names(group)} were not applied.`,
      description: `Reason: ${reason}.`,
    });
  const [first] = conflicts;
  if (first) await showConflict(first);
  return outcome;
}
