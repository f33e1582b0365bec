// Opens a run's transcript and its diff, from the results folder.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { RunFiles } from '../../core/evals/results';
import { collect, textOf } from '../../host/compare/file-pairs';
import { showAll } from '../compare/diffs';
import { showInfo, showWarning } from '../ports/notifications';
import type { VirtualDocuments } from '../ports/virtual-documents';

/** A result folder is the user's to delete. */
export function isStillThere(path: string): boolean {
  if (existsSync(path)) return true;
  void showWarning(`${path} no longer exists. Run the tests again.`);
  return false;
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
