import * as vscode from 'vscode';
import type { ChangedFile } from '../../core/review/summary';
import type { ReviewAction } from '../../core/chat/view';
import { getString } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import type { Chats } from '../../host/chat/chats';
import type { Host } from '../../host/host';
import { reportError, showInfo } from '../ports/notifications';
import type { ReviewHandlers } from '../names';
import { openLocalFile } from '../ports/open-file';
import type { Views } from '../chat/views';
import { ReviewComments } from './comments';
import { draftCommitMessage, stageForCommit } from './commit';
import { ReviewDiffs } from './diffs';
import { HunkDecorations, type HunkTarget, type FileHunk } from './hunks';
import { confirmOverwrite, reportUndoOutcome } from './undo-outcome';
import { rewind } from './rewind';

const REDRAW_DELAY_MS = 100;

/** Handles Keep, Undo and Rewind from the chat, the text editor and the Command Palette. */
export class ReviewController implements vscode.Disposable {
  private readonly diffs: ReviewDiffs;
  private readonly decorations: HunkDecorations;
  private readonly listeners: vscode.Disposable;
  private readonly comments: ReviewComments;
  private readonly chats: Chats;
  private shownReviews: unknown[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    host: Pick<Host, 'chats' | 'files'>,
    private readonly views: Views,
  ) {
    const chats = (this.chats = host.chats);
    this.diffs = new ReviewDiffs(chats);
    this.decorations = new HunkDecorations(host);
    this.comments = new ReviewComments(chats, views);
    // The hunks may move although the list stays the same.
    host.files.diskChanged.on((path) => this.decorations.chatsWithChangesIn(path).length > 0 && this.redraw());
    chats.changed.on(() => {
      const reviews = chats.all.map(({ state }) => state.fields.review);
      if (
        reviews.length !== this.shownReviews.length ||
        reviews.some((review, index) => review !== this.shownReviews[index])
      )
        this.redraw();
      this.shownReviews = reviews;
    });
    this.listeners = vscode.Disposable.from(
      vscode.window.tabGroups.onDidChangeTabs(() => this.redraw()),
      // A file outside the workspace has no watcher.
      vscode.window.onDidChangeWindowState(
        ({ focused }) => focused && chats.all.forEach(({ review }) => review.refresh()),
      ),
      vscode.workspace.onDidChangeTextDocument(
        ({ document: { uri } }) =>
          uri.scheme === 'file' && this.decorations.chatsWithChangesIn(uri.fsPath).length > 0 && this.redraw(),
      ),
      vscode.window.onDidChangeVisibleTextEditors(() => this.redraw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.redraw()),
    );
  }

  get commands(): ReviewHandlers {
    const onAll = (action: 'open' | 'keep' | 'undo' | 'redo' | 'commit') => (): Promise<void> =>
      this.run({ type: 'review', action }, this.views.current);
    return {
      reviewChanges: onAll('open'),
      keepAllChanges: onAll('keep'),
      undoAllChanges: onAll('undo'),
      keepChange: (target) => this.resolveHunk('keep', target),
      undoChange: (target) => this.resolveHunk('undo', target),
      nextChange: () => this.goToHunk(1),
      previousChange: () => this.goToHunk(-1),
      redoChanges: onAll('redo'),
      undoRewind: () => this.redo(this.views.current, false, 'rewind'),
      stageChanges: onAll('commit'),
      // Source Control passes its repository.
      draftCommitMessage: (scm) => draftCommitMessage(this.views.current, getString(scm, 'rootUri', 'fsPath')),
      addComment: (reply) => this.comments.add(reply as vscode.CommentReply),
      editComment: (comment) => this.comments.edit(comment),
      saveComment: (comment) => this.comments.save(comment),
      cancelComment: (comment) => this.comments.save(comment, true),
      deleteComment: (comment) => this.comments.delete(comment),
    };
  }

  async run(action: ReviewAction, chat: Chat): Promise<void> {
    if (action.type === 'rewind')
      return this.views.keepingFocus(() =>
        rewind(chat, action.rowId, action.how, { chats: this.chats, views: this.views, diffs: this.diffs }),
      );
    if (action.type === 'openTurnChanges') {
      const { turnId } = action;
      return this.diffs.openAll(chat, await chat.review.filesOfTurn(turnId), { turnId });
    }
    if (action.action === 'redo') return this.redo(chat, false);
    if (action.action === 'commit') return stageForCommit(chat);
    await chat.review.settled;
    const { files } = chat.state.fields.review;
    const single = files.find(({ id }) => id === action.id);
    // Undo All covers only the agent's changes. Any other change must be undone by itself.
    const chosen = action.id
      ? [single ?? []].flat()
      : files.filter(({ isByAgent }) => isByAgent || action.action !== 'undo');
    if (chosen.length === 0)
      return void showInfo(
        files.length > 0
          ? "None of these changes is known to be the agent's. Undo them one by one."
          : 'This chat has no changes to review.',
      );
    if (action.action === 'open') return single ? this.diffs.open(chat, single) : this.diffs.openAll(chat, chosen);
    const ids = chosen.map(({ id }) => id);
    return action.action === 'keep' ? chat.review.keep(ids) : this.undo(chat, ids, false);
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.listeners, this.comments, this.decorations, this.diffs).dispose();
  }

  private redraw(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.diffs.refreshPendingTab().catch(reportError);
      this.diffs.refresh();
      void this.decorations.refresh();
    }, REDRAW_DELAY_MS);
  }

  private async undo(chat: Chat, ids: string[], mayOverwrite: boolean): Promise<void> {
    await reportUndoOutcome(await chat.review.undo(ids, mayOverwrite), {
      action: 'Undo',
      run: (left) => this.undo(chat, left, true),
    });
  }

  private async redo(chat: Chat, mayOverwrite: boolean, kind?: 'rewind'): Promise<void> {
    const outcome = await chat.review.redo(mayOverwrite, kind);
    if (!outcome)
      return void showInfo(kind ? 'This chat has no rewind to undo.' : 'This chat has no undo or rewind to reverse.');
    await reportUndoOutcome(outcome, { action: 'Restore', run: () => this.redo(chat, true, kind) });
  }

  /** Acts on the hunk of a code lens, or else on the one at the cursor. */
  private async resolveHunk(action: 'keep' | 'undo', argument: unknown): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const target = argument instanceof vscode.Uri ? undefined : (argument as HunkTarget | undefined);
    const path = target
      ? this.chats.get(target.chatId)?.state.fields.review.files.find(({ id }) => id === target.id)?.path
      : editor?.document.uri.fsPath;
    const line = editor?.selection.active.line ?? 0;
    const isTarget = ({ id, key, from, to }: FileHunk): boolean =>
      target ? id === target.id && key === target.key : !key || (from <= line && line <= Math.max(from, to - 1));
    if (!target && editor?.document.isDirty) return void showInfo('Save the file to review its changes.');
    const hunk = (await this.decorations.hunksIn(path ?? '')).find(isTarget);
    const chat = hunk && this.chats.get(hunk.chatId);
    if (!hunk || !chat) return void showInfo('There is no change to review here.');
    if (!hunk.key) return this.run({ type: 'review', action, id: hunk.id }, chat);
    if (action === 'keep') await chat.review.keepHunk(hunk.id, hunk.key);
    else if (
      (hunk.isByAgent && !hunk.isConflict) ||
      (await confirmOverwrite([{ path: path ?? '', isByAgent: hunk.isByAgent }]))
    )
      await reportUndoOutcome(await chat.review.undoHunk(hunk.id, hunk.key));
    this.redraw();
  }

  /** Goes to the next or previous hunk, in this file or on to another. */
  private async goToHunk(direction: 1 | -1): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const activePath = editor?.document.uri.fsPath ?? '';
    const inOrder = <Item>(items: Item[]): Item[] => (direction === 1 ? items : items.toReversed());
    const line = editor?.selection.active.line ?? 0;
    const last = (editor?.document.lineCount ?? 1) - 1;
    const nextInFile = inOrder(await this.decorations.hunksIn(activePath)).find(
      ({ from }) => Math.sign(Math.min(from, last) - line) === direction,
    );
    if (editor && nextInFile) {
      editor.selection = new vscode.Selection(nextInFile.from, 0, nextInFile.from, 0);
      editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      // The keys that keep and undo a change need the editor to have focus, which may be in the chat.
      return vscode.commands.executeCommand('workbench.action.focusActiveEditorGroup');
    }
    const chat = [this.views.current, ...this.chats.all].find(({ state }) => state.fields.review.files.length > 0);
    if (!chat) return void showInfo('There are no changes to review.');
    const files = inOrder([...new Map(chat.state.fields.review.files.map((file) => [file.path, file])).values()]);
    const file = files[(files.findIndex(({ path }) => path === activePath) + 1) % files.length] as ChangedFile;
    const [first] = inOrder(await this.decorations.hunksIn(file.path));
    const isInDiff = vscode.window.tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputTextDiff;
    if (first && !isInDiff && file.kind !== 'deleted') return openLocalFile(file.path, { line: first.from + 1 });
    await this.diffs.open(chat, file, { selection: first && new vscode.Range(first.from, 0, first.from, 0) });
  }
}
