import * as vscode from 'vscode';
import { errorMessage, pluralize } from '../../core/values';
import type { Host } from '../../host/host';
import type { UnappliedWork, Worktree, Worktrees } from '../../host/worktrees/worktrees';
import { confirm, showProgress } from '../ports/notifications';
import { listFiles } from '../review/undo-outcome';
import { unsavedNames } from './unsaved';

function describeUnapplied({ paths, commits }: UnappliedWork): string {
  const losses = [
    paths.length > 0 && `The changes to ${listFiles(paths)} were not applied, and will be lost.`,
    commits > 0 && `${pluralize(commits, 'commit')} that only its branch has will be lost.`,
  ];
  return losses.filter(Boolean).join(' ') || 'It has no changes that the workspace does not have.';
}

async function describeLoss(worktrees: Worktrees, worktree: Worktree): Promise<string> {
  const isWorking = await worktrees.isBusy(worktree);
  const changes = await worktrees
    .unapplied(worktree)
    .then(
      describeUnapplied,
      (error: unknown) => `Its changes could not be read, and will be lost: ${errorMessage(error)}`,
    );
  const unsaved = unsavedNames(worktree.path);
  return [
    !worktrees.exists(worktree) && 'Its folder no longer exists.',
    isWorking && 'The agent is still working.',
    changes,
    unsaved && `You have unsaved edits in its ${unsaved}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Resolves to whether the user agreed. It always asks, because git cannot tell whether an ignored file matters. */
export async function discardAfterAsking(
  { worktrees }: Pick<Host, 'worktrees'>,
  chosen: readonly Worktree[],
): Promise<boolean> {
  const [first] = chosen;
  if (!first) return true;
  const losses = await showProgress(
    vscode.ProgressLocation.Window,
    'Looking for changes that were not applied',
    Promise.all(chosen.map((worktree) => describeLoss(worktrees, worktree))),
  );
  const nameOf = (worktree: Worktree): string =>
    [worktrees.chatsIn(worktree).at(-1)?.state.fields.agentTitle, worktree.branch].filter(Boolean).join(', ');
  const [question, lines] =
    chosen.length === 1
      ? [`Discard the worktree and its branch ${first.branch}?`, losses]
      : [
          `Discard ${chosen.length} worktrees and their branches?`,
          chosen.map((worktree, index) => `${nameOf(worktree)}: ${losses[index]}`),
        ];
  if (!(await confirm(question, 'Discard', { detail: lines.join('\n\n') }))) return false;
  for (const worktree of chosen)
    await showProgress(vscode.ProgressLocation.Window, `Discarding ${worktree.branch}`, worktrees.remove(worktree));
  return true;
}
