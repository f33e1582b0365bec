import { basename } from 'node:path';
import * as vscode from 'vscode';
import { textPart, type Attachment, type Chip } from '../../core/chat/draft';
import { isAbsolutePath } from '../../core/paths';
import { pathAttachment } from '../../host/chat/attachments';
import type { Chat } from '../../host/chat/chat';
import { REVIEW_SCHEME } from '../names';
import { copiedText } from '../ports/copied-text';
import { isRemoteWindow } from '../ports/remote-window';
import type { Views } from './views';

/** These show a file as it was, under the file's own path. */
const VERSION_SCHEMES = new Set(['git', 'vscode-local-history', REVIEW_SCHEME]);

export function insertChips(chat: Chat, chips: readonly Chip[], placeholder?: string): void {
  if (chips.length > 0)
    chat.insertIntoDraft(
      chips.flatMap((chip) => [chip, textPart(' ')]),
      'cursor',
      placeholder,
    );
}

export async function addToCurrentChat(views: Views, chips: readonly Chip[]): Promise<void> {
  const chat = views.current;
  insertChips(chat, chips);
  await views.reveal(chat);
}

/** Where a document is from. Only a file or a notebook's cell has a path. */
export function sourceOf(uri: vscode.Uri): Pick<Attachment, 'label' | 'path' | 'uri' | 'cell'> {
  const name = basename(uri.path);
  if (uri.scheme === 'file') return { label: name, path: uri.fsPath };
  const cell = vscode.workspace.notebookDocuments
    .flatMap((notebook) => notebook.getCells())
    .find(({ document }) => document.uri.toString() === uri.toString());
  if (cell) {
    const notebook = sourceOf(cell.notebook.uri);
    return { ...notebook, label: `${notebook.label}, cell ${cell.index + 1}`, cell: cell.index + 1 };
  }
  const kind = VERSION_SCHEMES.has(uri.scheme) ? 'earlier-version' : uri.scheme;
  const label = kind === 'untitled' ? name : `${name} (${kind.replace('-', ' ')})`;
  return { label, uri: `skillet:${kind}/${encodeURI(uri.path.replace(/^\//, ''))}` };
}

/** In a remote window on the desktop, a dropped `file` is on the user's own machine, which has another scheme here. */
export function droppedUri(text: string): vscode.Uri {
  const uri = vscode.Uri.parse(text);
  return uri.scheme === 'file' && isRemoteWindow() ? uri.with({ scheme: 'vscode-local' }) : uri;
}

/** In a remote window, the workbench gives local files the `vscode-remote` scheme. */
export function uriAttachments(uris: readonly vscode.Uri[]): Promise<Attachment[]> {
  return Promise.all(
    uris.map(async (uri) => {
      if (uri.scheme === 'file' || uri.scheme === 'vscode-remote') return pathAttachment(uri.fsPath);
      const text = (await vscode.workspace.openTextDocument(uri)).getText();
      return { type: 'attachment', kind: 'file', ...sourceOf(uri), text } as const;
    }),
  );
}

/** An empty range stands for its line. The text is taken now, as the user sees it. */
export function rangeAttachment(document: vscode.TextDocument, range: vscode.Range): Attachment {
  const { start, end } = range.isEmpty ? document.lineAt(range.start).range : range;
  const first = start.line + 1;
  const last = Math.max(first, end.character === 0 ? end.line : end.line + 1);
  const source = sourceOf(document.uri);
  return {
    type: 'attachment',
    kind: 'selection',
    ...source,
    label: `${source.label}:${first}${last > first ? `-${last}` : ''}`,
    lines: [first, last],
    text: document.getText(new vscode.Range(start, end)),
  };
}

export function selectionAttachments({ document, selections }: vscode.TextEditor): Attachment[] {
  return selections.map((selection) => rangeAttachment(document, selection));
}

/** A key binding gets no arguments from the Explorer. */
export async function explorerSelection(): Promise<vscode.Uri[]> {
  return (await copiedText('copyFilePath'))
    .split(/\r?\n/)
    .filter(isAbsolutePath)
    .map((path) => vscode.Uri.file(path));
}
