import type { ChatAction, FocusTarget, HostMessage } from '../../core/chat/view';
import { checkPaths } from '../../host/chat/agent-paths';
import type { Chat } from '../../host/chat/chat';
import type { Chats } from '../../host/chat/chats';
import { ViewFeed } from '../../host/chat/view-feed';
import { readViewMessage } from '../../host/chat/view-messages';
import type { Page } from './page';

export type ActionHandler = (action: ChatAction, chat: Chat, view: ChatView) => void;
/** State that the page shows next to the chat. The latest message of each type is sent again when the page loads. */
export type ViewStateMessage = Extract<
  HostMessage,
  { type: 'tabs' | 'agents' | 'suggestedAgents' | 'editorContext' | 'keySettings' }
>;

/** One webview, in the sidebar or in an editor tab, showing one chat at a time. All of its state is in the host. */
export class ChatView {
  chat?: Chat;
  private readonly feed = new ViewFeed((message) => this.post(message));
  private isVisible = false;
  private readonly viewState = new Map<string, ViewStateMessage>();
  private pendingFocus?: FocusTarget;
  private stopWatching?: () => void;

  constructor(
    private readonly page: Page,
    private readonly chats: Chats,
    onAction: ActionHandler,
  ) {
    page.webview.onDidReceiveMessage((raw: unknown) => {
      const message = readViewMessage(raw);
      if (!message) return;
      if (message.type === 'ready') return this.restartFeed();
      // The message names its chat, because the view may have been told to show another one in the meantime.
      const chat = chats.get(message.chatId);
      if (!chat) return;
      if (message.type === 'action') return onAction(message.action, chat, this);
      void checkPaths(chat.state, message.paths).then((kinds) =>
        this.post({ type: 'pathKinds', chatId: chat.id, kinds }),
      );
    });
  }

  show(chat: Chat | undefined): void {
    if (chat === this.chat) return;
    const hasViewState = this.showsChat;
    this.chat = chat;
    this.restartFeed({ hasViewState });
  }

  setVisible(isVisible: boolean): void {
    if (isVisible === this.isVisible) return;
    this.isVisible = isVisible;
    this.restartFeed();
  }

  get showsChat(): boolean {
    return this.isVisible && this.chat !== undefined;
  }

  setViewState(message: ViewStateMessage): void {
    if (JSON.stringify(message) === JSON.stringify(this.viewState.get(message.type))) return;
    this.viewState.set(message.type, message);
    // The page renders on every message. Sending pending patches along with this one saves a render.
    queueMicrotask(() => {
      this.feed.flushUnlessInBurst();
      this.post(message);
    });
  }

  postAfterPatches(message: HostMessage): void {
    this.feed.flush();
    this.post(message);
  }

  /** Chooses the element to focus within the page. Without `force`, the page does not take focus from the rest of VS Code. */
  focus(on: FocusTarget, force = false): void {
    this.pendingFocus = this.page.isReady && this.isVisible ? undefined : on;
    if (!this.pendingFocus) this.post({ type: 'focus', on, force });
  }

  post(message: HostMessage): number {
    if (!this.page.isReady || !this.isVisible) return 0;
    // VS Code passes bytes through unchanged, but it would traverse an object and serialize it twice.
    const bytes = new TextEncoder().encode(JSON.stringify(message));
    void this.page.webview.postMessage(bytes);
    return bytes.length;
  }

  private restartFeed({ hasViewState = false } = {}): void {
    const { chat } = this;
    this.feed.stop();
    this.stopWatching?.();
    this.stopWatching = undefined;
    if (!chat || !this.isVisible) return;
    this.stopWatching = this.chats.watch(chat);
    // The agent starts with the view, so that its skills can be picked before the first message.
    if (chat.state.fields.connection.phase === 'offline') void chat.start();
    if (!this.page.isReady) return;
    // These come first, so that a message that was sent while the page loaded has the editor's context.
    if (!hasViewState) for (const message of this.viewState.values()) this.post(message);
    this.feed.start(chat);
    if (this.pendingFocus) this.focus(this.pendingFocus);
  }
}
