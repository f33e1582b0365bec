// The sides are read-only copies. Given files in two worktrees, VS Code would show a rename, and open both repositories.
import * as vscode from 'vscode';
import { baseName } from '../../core/paths';
import type { Candidate } from '../../host/compare/candidate';
import { changedFiles, differingFiles, type FilePairs } from '../../host/compare/file-pairs';
import type { Worktrees } from '../../host/worktrees/worktrees';
import { showInfo } from '../ports/notifications';
import type { VirtualDocuments } from '../ports/virtual-documents';

export async function showAll(
  documents: VirtualDocuments,
  title: string,
  { pairs, isTruncated }: FilePairs,
): Promise<void> {
  if (isTruncated) void showInfo(`Only the first ${pairs.length} files are shown.`);
  const rows = pairs.map(({ path, left, right }) => [
    vscode.Uri.file(`/${path}`),
    ...[left, right].map((text) => (text === undefined ? undefined : documents.add(path, text))),
  ]);
  await vscode.commands.executeCommand('vscode.changes', title, rows);
}

/** Shows how the files of two candidates differ. */
export async function diffCandidates(
  worktrees: Worktrees,
  documents: VirtualDocuments,
  { first, second }: { first: Candidate; second: Candidate },
): Promise<void> {
  const files = await differingFiles(worktrees, first.worktree, second.worktree);
  const [left, right] = [first.summary.name, second.summary.name];
  if (files.pairs.length === 0) void showInfo(`${left} and ${right} have the same files.`);
  else await showAll(documents, `${left} ↔ ${right}`, files);
}

/** Shows what a candidate changed, in all files or in one. */
export async function openChanges(
  worktrees: Worktrees,
  documents: VirtualDocuments,
  { worktree, summary }: Candidate,
  only?: string,
): Promise<void> {
  const files = await changedFiles(worktrees, worktree, only);
  const [first] = files.pairs;
  const title = `${summary.name}'s changes`;
  if (!first) return void showInfo(`${summary.name} has no changes${only ? ` to ${only}` : ''} now.`);
  if (only === undefined) return showAll(documents, title, files);
  const name = baseName(only);
  const sides = [first.left, first.right].map((text = '') => documents.add(name, text));
  await vscode.commands.executeCommand('vscode.diff', ...sides, `${name} (${title})`);
}
