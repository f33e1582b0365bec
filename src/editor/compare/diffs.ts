import { join } from 'node:path';
import * as vscode from 'vscode';
import { baseName } from '../../core/paths';
import type { Candidate } from '../../host/compare/candidate';
import { baseText, differingFiles } from '../../host/compare/file-pairs';
import type { Worktrees } from '../../host/worktrees/worktrees';
import { showInfo } from '../ports/notifications';
import type { VirtualDocuments } from '../ports/virtual-documents';

/** The earlier version of each is held in memory. */
const MAX_OPENED_FILES = 300;
const NO_BASE = 'The earlier version is binary or in a submodule, and cannot be shown.';

const toUri = (path: string | undefined): vscode.Uri | undefined => (path ? vscode.Uri.file(path) : undefined);

/** A row's label is the file's path in the repository, since a worktree's own is long and says little. */
const labelOf = (path: string): vscode.Uri => vscode.Uri.file(`/${path}`);

/** Shows how the files of two candidates differ. */
export async function diffCandidates(worktrees: Worktrees, first: Candidate, second: Candidate): Promise<void> {
  const pairs = await differingFiles(worktrees, first.worktree, second.worktree);
  const [left, right] = [first.summary.name, second.summary.name];
  if (pairs.length === 0) return void showInfo(`${left} and ${right} have the same files.`);
  const rows = pairs.map((pair) => [labelOf(pair.path), toUri(pair.left), toUri(pair.right)]);
  await vscode.commands.executeCommand('vscode.changes', `${left} ↔ ${right}`, rows);
}

/** Shows what a candidate changed, in all files or in one. */
export async function openChanges(
  worktrees: Worktrees,
  documents: VirtualDocuments,
  { worktree, summary }: Candidate,
  only?: string,
): Promise<void> {
  const changes = (await worktrees.changes(worktree)).filter(({ path }) => path === (only ?? path));
  const rows: [label: vscode.Uri, before?: vscode.Uri, after?: vscode.Uri][] = [];
  for (const { path, kind } of changes.slice(0, MAX_OPENED_FILES)) {
    const text = kind === 'added' ? undefined : ((await baseText(worktree, path)) ?? NO_BASE);
    const before = text === undefined ? undefined : documents.add(baseName(path), text);
    rows.push([labelOf(path), before, kind === 'deleted' ? undefined : toUri(join(worktree.path, path))]);
  }
  const [first] = rows;
  if (!first) return void showInfo(`${summary.name} has no changes${only ? ` to ${only}` : ''} now.`);
  if (changes.length > rows.length) void showInfo(`Only the first ${rows.length} changed files are shown.`);
  if (only === undefined) return vscode.commands.executeCommand('vscode.changes', `${summary.name}'s changes`, rows);
  const name = baseName(only);
  const [, before = documents.add(name, ''), after = documents.add(name, '')] = first;
  await vscode.commands.executeCommand('vscode.diff', before, after, `${name} (${summary.name}'s changes)`);
}
