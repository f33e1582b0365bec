import * as vscode from 'vscode';
import { shortTitle } from '../../core/chat/text';
import type { PathKind } from '../../core/chat/view';
import type { ComparisonAction } from '../../core/compare/view';
import { checkPaths } from '../../host/chat/agent-paths';
import type { Chats } from '../../host/chat/chats';
import { readViewMessage } from '../../host/chat/view-messages';
import type { Comparison } from '../../host/compare/comparison';
import { ComparisonFeed } from '../../host/compare/comparison-feed';
import { readComparisonAction } from '../../host/compare/page-messages';
import { ChatView, type ActionHandler } from '../chat/chat-view';
import { loadPage, tabIcon } from '../chat/page';

const ASKING_ACTIONS = new Set<ComparisonAction['type']>(['discard', 'discardAll', 'editCheck']);

export interface ComparisonViewDependencies {
  extensionUri: vscode.Uri;
  chats: Chats;
  onAction(action: ComparisonAction): Promise<void>;
  /** For what is done to one candidate's chat, such as answering its request. */
  onChatAction: ActionHandler;
}

/** A comparison's editor tab. All of its state is in the host, so closing it loses nothing. */
export class ComparisonView {
  /** It shows no chat of its own, and only carries the messages. */
  private readonly channel: ChatView;
  private readonly feed: ComparisonFeed;
  private readonly chats: Chats;
  private watches: (() => void)[] = [];
  private isVisible = false;

  constructor(
    readonly panel: vscode.WebviewPanel,
    private readonly comparison: Comparison,
    dependencies: ComparisonViewDependencies,
  ) {
    const { extensionUri, chats, onChatAction } = dependencies;
    this.chats = chats;
    panel.title = `Compare: ${shortTitle(comparison.title)}`;
    panel.iconPath = tabIcon(extensionUri);
    this.channel = new ChatView(
      loadPage(panel.webview, extensionUri, 'skillet-compare', 'compare'),
      chats,
      onChatAction,
    );
    this.feed = new ComparisonFeed(comparison, (message) => this.channel.post(message));
    panel.webview.onDidReceiveMessage((raw: unknown) => {
      const [action, message] = [readComparisonAction(raw), readViewMessage(raw)];
      if (action) void dependencies.onAction(action).then(() => this.restoreFocus(action));
      else if (message?.type === 'checkPaths') void this.checkPaths(message.paths);
      else if (message?.type === 'ready') this.restart();
    });
    const stopListening = comparison.changed.on(() => comparison.candidates.length === 0 && void panel.dispose());
    panel.onDidChangeViewState(() => this.setVisible(panel.visible));
    panel.onDidDispose(() => {
      stopListening();
      this.setVisible(false);
    });
    this.setVisible(panel.visible);
  }

  /** After a dialog or a quick pick, VS Code does not return focus to the page. */
  private restoreFocus({ type }: ComparisonAction): void {
    if (ASKING_ACTIONS.has(type) && this.isVisible && this.panel.active) this.channel.focus('composer', true);
  }

  private setVisible(isVisible: boolean): void {
    if (isVisible === this.isVisible) return;
    this.isVisible = isVisible;
    this.channel.setVisible(isVisible);
    this.restart();
  }

  private restart(): void {
    const { comparison } = this;
    this.feed.stop();
    for (const stop of this.watches.splice(0)) stop();
    if (!this.isVisible) return;
    // The page shows when a chat finishes or waits, so that needs no notification.
    this.watches = comparison.candidates.flatMap(({ chat }) => (chat ? this.chats.watch(chat) : []));
    this.feed.start();
    this.channel.post({ type: 'followUpDraft', text: comparison.followUpDraft });
    // The user may have edited a worktree in the meantime.
    for (const candidate of comparison.candidates) void candidate.refreshChanges();
  }

  /** A path in a reply is a link if any worktree has it. A click opens it in its own column's. */
  private async checkPaths(paths: string[]): Promise<void> {
    const { id, candidates } = this.comparison;
    const answers = await Promise.all(candidates.map(async ({ chat }) => (chat ? checkPaths(chat.state, paths) : [])));
    const kinds = new Map<string, PathKind>();
    for (const [path, kind] of answers.flat()) if (kinds.get(path) !== 'file') kinds.set(path, kind);
    this.channel.post({ type: 'pathKinds', chatId: id, kinds: [...kinds] });
  }
}
