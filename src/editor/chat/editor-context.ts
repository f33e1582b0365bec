import * as vscode from 'vscode';
import type { Attachment } from '../../core/chat/draft';
import { logError, type Log } from '../../core/log';
import { isIgnored } from '../../host/fs/ignored-files';
import { rangeAttachment, sourceOf } from './attachments';

/** A larger selection goes as a reference to its lines, so that Select All cannot fill the agent's context. */
const MAX_SELECTION_CHARS = 50_000;
/** Dragging a selection changes it on every frame. */
const UPDATE_DELAY_MS = 40;
/** The output panel and a comment's box are text editors too. */
const SCHEMES = new Set(['file', 'untitled', 'vscode-notebook-cell']);

function contextOf({ document, selection }: vscode.TextEditor): Attachment | undefined {
  const context: Attachment = selection.isEmpty
    ? { type: 'attachment', kind: 'file', ...sourceOf(document.uri) }
    : rangeAttachment(document, selection);
  const text = (context.text?.length ?? 0) > MAX_SELECTION_CHARS ? undefined : context.text;
  return (text ?? context.path) === undefined ? undefined : { ...context, text };
}

function isBehindWebview({ uri }: vscode.TextDocument): boolean {
  const isIt = ({ input }: vscode.Tab): boolean =>
    input instanceof vscode.TabInputText && String(input.uri) === String(uri);
  return vscode.window.tabGroups.all.some(
    ({ activeTab, tabs }) => activeTab?.input instanceof vscode.TabInputWebview && tabs.some(isIt),
  );
}

/** Reports the active file or selection, which goes with the next message, whenever it may have changed. */
export function watchEditorContext(report: (context: Attachment | undefined) => void, log: Log): vscode.Disposable {
  let editor: vscode.TextEditor | undefined;
  let check: { path: string; isPrivate: Promise<boolean> } | undefined;
  let timer: NodeJS.Timeout | undefined;
  let serial = 0;

  const isPrivate = (path: string): Promise<boolean> => {
    const onError = (error: unknown): true => (logError(log, `Checking whether ${path} is ignored`)(error), true);
    if (check?.path !== path) check = { path, isPrivate: isIgnored(path).catch(onError) };
    return check.isPrivate;
  };
  const update = async (): Promise<void> => {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    // While a chat in an editor tab has focus, no text editor is active, and the last one may be behind it.
    const isOpen = (candidate: vscode.TextEditor): boolean =>
      visibleTextEditors.includes(candidate) || isBehindWebview(candidate.document);
    editor = [activeTextEditor, editor, ...visibleTextEditors].find(
      (candidate) => candidate && SCHEMES.has(candidate.document.uri.scheme) && isOpen(candidate),
    );
    // Git can run a repository's own programs, so it is not asked in an untrusted workspace.
    const isOn =
      vscode.workspace.isTrusted && vscode.workspace.getConfiguration('skillet').get('editorContext') !== false;
    const [context, own] = [isOn && editor ? contextOf(editor) : undefined, ++serial];
    const isShared = !context?.path || !(await isPrivate(context.path));
    if (own === serial) report(isShared ? context : undefined);
  };
  const updateSoon = (): void => {
    timer ??= setTimeout(() => ((timer = undefined), void update()), UPDATE_DELAY_MS);
  };

  void update();
  return vscode.Disposable.from(
    { dispose: () => clearTimeout(timer) },
    vscode.window.onDidChangeActiveTextEditor(updateSoon),
    vscode.window.onDidChangeVisibleTextEditors(updateSoon),
    vscode.window.tabGroups.onDidChangeTabs(updateSoon),
    vscode.window.onDidChangeTextEditorSelection(updateSoon),
    vscode.workspace.onDidChangeTextDocument(({ document }) => document === editor?.document && updateSoon()),
    vscode.workspace.onDidChangeConfiguration(updateSoon),
    vscode.workspace.onDidGrantWorkspaceTrust(updateSoon),
  );
}
