// Git sees only what is saved, on either side.
import * as vscode from 'vscode';
import { segmentsBelow } from '../../core/paths';
import type { Worktree } from '../../host/worktrees/worktrees';
import { confirm } from '../ports/notifications';
import { listFiles } from '../review/undo-outcome';

function unsavedDocuments(folder: string): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && uri.scheme === 'file' && segmentsBelow(folder, uri.fsPath),
  );
}

/** Empty if there are none. */
export function unsavedNames(folder: string): string {
  const paths = unsavedDocuments(folder).map(({ uri }) => uri.fsPath);
  return paths.length > 0 ? listFiles(paths) : '';
}

/** Resolves to false if the worktree still has unsaved edits. */
export async function saveAfterAsking({ path }: Worktree, button: string): Promise<boolean> {
  const names = unsavedNames(path);
  if (names && !(await confirm(`You have unsaved edits in the worktree's ${names}.`, button))) return false;
  return (await Promise.all(unsavedDocuments(path).map((document) => document.save()))).every(Boolean);
}
