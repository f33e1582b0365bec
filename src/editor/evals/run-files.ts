// Opens the report, and a run's transcript and diff, from the results folder.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { RunFiles } from '../../core/evals/results';
import { collect, textOf } from '../../host/compare/file-pairs';
import { showAll } from '../compare/diffs';
import { showInfo, showWarning } from '../ports/notifications';
import type { VirtualDocuments } from '../ports/virtual-documents';

/** The report's own colors follow the operating system, and the tab's background follows the editor's theme. */
const REPORT_COLORS = `<style>body {
  --dim: var(--vscode-descriptionForeground); --line: var(--vscode-panel-border); --fill: var(--vscode-sideBar-background);
  --good: var(--vscode-gitDecoration-addedResourceForeground); --bad: var(--vscode-errorForeground);
  --open: var(--vscode-gitDecoration-modifiedResourceForeground);
}</style>`;

/** A result folder is the user's to delete. */
function isStillThere(path: string): boolean {
  if (existsSync(path)) return true;
  void showWarning(`${path} no longer exists. Run the tests again.`);
  return false;
}

/** In a tab, since the user's browser cannot open a file on a remote machine. The tab runs no scripts. */
export async function openReport(path: string, skillName: string): Promise<void> {
  if (!isStillThere(path)) return;
  const html = (await readFile(path, 'utf8')).replace('</head>', `${REPORT_COLORS}</head>`);
  const options = { enableFindWidget: true, retainContextWhenHidden: true, localResourceRoots: [] };
  const title = `Report: ${skillName}`;
  vscode.window.createWebviewPanel('skillet.testReport', title, vscode.ViewColumn.Active, options).webview.html = html;
}

export async function openTranscript({ transcript }: RunFiles): Promise<void> {
  if (isStillThere(transcript))
    await vscode.commands.executeCommand('markdown.showPreview', vscode.Uri.file(transcript));
}

/** The sides are read-only copies. Given files in two folders, VS Code would show a rename. */
export async function openDiff(documents: VirtualDocuments, files: RunFiles, title: string): Promise<void> {
  const { before, after, changes, omitted = 0, transcript } = files;
  if (!before || !after || changes.length + omitted === 0) return void showInfo('This run changed no files.');
  if (!isStillThere(transcript)) return;
  const { pairs, isTruncated } = await collect(changes, async ({ path, kind }) => ({
    path,
    left: kind === 'added' ? undefined : textOf(await readFile(join(before, path))),
    right: kind === 'deleted' ? undefined : textOf(await readFile(join(after, path))),
  }));
  await showAll(documents, title, { pairs, isTruncated: isTruncated || omitted > 0 });
}
