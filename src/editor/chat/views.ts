import * as vscode from 'vscode';
import { shortTitle } from '../../core/chat/text';
import type { FocusTarget } from '../../core/chat/view';
import { getString } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import type { Chats } from '../../host/chat/chats';
import type { Host } from '../../host/host';
import { Emitter } from '../../core/emitter';
import { ChatView, type ActionHandler, type ViewStateMessage } from './chat-view';
import { defaultFolder } from './folder-picker';
import { OpenChatsStore } from './open-chats';
import { CHAT_PANEL, CHAT_VIEW } from '../names';
import { loadPage, tabIcon, type Page } from './page';

/** Which chat shows where: the sidebar has one at a time, and any other may have an editor tab of its own. */
export class Views {
  /** Fires when the current chat or its state may have changed. */
  readonly changed = new Emitter();
  onAction: ActionHandler = () => undefined;
  private sidebar?: { view: ChatView; host: vscode.WebviewView };
  private sidebarChat?: Chat;
  /** VS Code's focus command can finish before it asks us to create the sidebar view. */
  private pendingSidebarFocus?: FocusTarget;
  private readonly panels = new Map<Chat, { view: ChatView; host: vscode.WebviewPanel }>();
  /** The chat in an editor tab, if it was used more recently than the sidebar. */
  private lastUsedPanel?: Chat;
  private revealCount = 0;
  private preservedFocusCount = 0;
  private suggestedAgents?: string[];
  /** What every view shows, whichever chat it has. */
  private readonly sharedState = new Map<string, ViewStateMessage>();
  private readonly chats: Chats;
  private readonly store: OpenChatsStore;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly host: Pick<Host, 'chats' | 'history' | 'settings' | 'editor'>,
  ) {
    this.chats = host.chats;
    this.store = new OpenChatsStore(context.workspaceState);
  }

  /** Opens the chats that this workspace had open. */
  async restore(onError: (error: unknown) => void): Promise<void> {
    const { ids, current = '' } = this.store.read();
    for (const id of ids) {
      const path = await this.host.history.pathOf(id);
      if (path) await this.chats.load(path).catch(onError);
    }
    this.sidebarChat = this.chats.get(current);
    const last = this.chats.all.at(-1)?.state.fields.agentId;
    // The sidebar had an empty chat, on another agent than the chat that would take its place.
    if (!this.sidebarChat && last !== undefined && (this.rememberedAgent() ?? last) !== last)
      this.sidebarChat = this.createDefaultChat();
    this.chats.changed.on(() => this.update());
  }

  /** The chat that commands act on. */
  get current(): Chat {
    return this.lastUsedPanel ?? this.chatForSidebar();
  }

  /** Makes the sidebar's chat the current one, for a command from the sidebar's own menu. */
  useSidebar(): void {
    this.setLastUsedPanel(undefined);
  }

  share(message: ViewStateMessage): void {
    this.sharedState.set(message.type, message);
    for (const { view } of [...this.panels.values(), ...(this.sidebar ? [this.sidebar] : [])])
      view.setViewState(message);
  }

  /**
   * When a quick pick or a dialog closes, VS Code gives focus to the text editor, even if a chat had it. This returns it
   * to the current chat, unless the user has clicked in an editor or opened one in the meantime.
   */
  async keepingFocus<Result>(task: () => Promise<Result>): Promise<Result> {
    const [panelChat, { revealCount, preservedFocusCount }] = [this.lastUsedPanel, this];
    let hasMovedOn = false;
    const listeners = vscode.Disposable.from(
      vscode.window.onDidChangeTextEditorSelection(
        ({ kind }) => (hasMovedOn ||= kind === vscode.TextEditorSelectionChangeKind.Mouse),
      ),
      vscode.window.tabGroups.onDidChangeTabs(({ opened }) => (hasMovedOn ||= opened.length > 0)),
    );
    try {
      return await task();
    } finally {
      listeners.dispose();
      // The task took long, as an install does, and has left focus where the user put it.
      hasMovedOn ||= preservedFocusCount !== this.preservedFocusCount;
      // The editor that got focus may be another chat's tab, which then became the current chat.
      if (!hasMovedOn && !panelChat && revealCount === this.revealCount) this.useSidebar();
      if (!hasMovedOn && this.isVisible(this.current)) this.viewOf(this.current)?.focus('composer', true);
    }
  }

  /** Calls the listener when the current chat, its skills or its connection change. Returns a function to stop. */
  onSkillsChange(listener: () => void): () => void {
    let previous: unknown[] = [];
    return this.changed.on(() => {
      const fields = (this.lastUsedPanel ?? this.sidebarChat)?.state.fields;
      const inputs = [fields?.id, fields?.catalog, fields?.connection];
      if (inputs.some((input, index) => input !== previous[index])) listener();
      previous = inputs;
    });
  }

  /** The agents that an empty chat suggests to a user who has none. */
  suggestAgents(titles: string[] | undefined): void {
    this.suggestedAgents = titles;
    this.update();
  }

  isVisible(chat: Chat): boolean {
    const view = this.viewOf(chat);
    return view?.showsChat === true && view.chat === chat;
  }

  resolveSidebar(host: vscode.WebviewView, page: Page): void {
    const view = this.createView(page);
    this.sidebar = { view, host };
    host.onDidChangeVisibility(() => view.setVisible(host.visible));
    host.onDidDispose(() => {
      view.setVisible(false);
      if (this.sidebar?.view === view) this.sidebar = undefined;
    });
    view.show(this.chatForSidebar());
    view.setVisible(host.visible);
    if (this.pendingSidebarFocus) view.focus(this.pendingSidebarFocus);
    this.pendingSidebarFocus = undefined;
    this.update();
  }

  restorePanel(host: vscode.WebviewPanel, state: unknown): void {
    const chat = this.chats.get(getString(state, 'chatId') ?? '');
    if (chat && !this.panels.has(chat)) this.attachPanel(host, chat);
    else host.dispose();
  }

  moveToEditor(chat: Chat): void {
    if (!this.panels.has(chat)) {
      this.attachPanel(
        vscode.window.createWebviewPanel(CHAT_PANEL, '', vscode.ViewColumn.Active, { retainContextWhenHidden: true }),
        chat,
      );
    }
    void this.reveal(chat);
  }

  /** Shows a chat, in the sidebar or in its editor tab, and focuses it. */
  async reveal(chat: Chat, focus: FocusTarget = 'composer', { force = false } = {}): Promise<void> {
    const panel = this.panels.get(chat);
    this.revealCount++;
    this.lastUsedPanel = panel && chat;
    if (!panel) this.sidebarChat = chat;
    this.update();
    if (panel) panel.host.reveal();
    else await vscode.commands.executeCommand(`${CHAT_VIEW}.focus`);
    const view = this.viewOf(chat);
    // Closing the palette returns focus to a webview editor with a delay, which can undo the command above.
    const activeInput = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
    const isInWebview = activeInput instanceof vscode.TabInputWebview || activeInput instanceof vscode.TabInputCustom;
    if (view) view.focus(focus, force || (!panel && isInWebview));
    else this.pendingSidebarFocus = focus;
  }

  /** Shows a chat where another one was, in the sidebar or in its editor tab. */
  async replace(old: Chat, chat: Chat, { preserveFocus = false } = {}): Promise<void> {
    const panel = this.panels.get(old);
    if (panel) {
      this.panels.delete(old);
      this.panels.set(chat, panel);
      panel.view.show(chat);
    }
    if (preserveFocus) {
      this.preservedFocusCount++;
      if (this.lastUsedPanel === old) this.lastUsedPanel = chat;
      if (!panel) this.sidebarChat = chat;
      return this.update();
    }
    // This follows a quick pick or dialog that the page opened, after which VS Code may not return focus to the page.
    await this.reveal(chat, 'composer', { force: true });
  }

  private viewOf(chat: Chat): ChatView | undefined {
    return (this.panels.get(chat) ?? this.sidebar)?.view;
  }

  private createView(page: Page): ChatView {
    const view: ChatView = new ChatView(page, this.chats, (action, chat) => {
      this.setLastUsedPanel(view === this.sidebar?.view ? undefined : view.chat);
      this.onAction(action, chat, view);
    });
    for (const message of this.sharedState.values()) view.setViewState(message);
    return view;
  }

  private rememberedAgent(): string | undefined {
    const [{ agentId = '', defaultAgent }, settings] = [this.store.read(), this.host.settings()];
    return defaultAgent === settings.defaultAgent && settings.agents.has(agentId) ? agentId : undefined;
  }

  private createDefaultChat(): Chat {
    const agentId = this.rememberedAgent() ?? this.host.settings().defaultAgent;
    return this.chats.create(agentId, defaultFolder(this.host.editor.workspaceFolders()));
  }

  private setLastUsedPanel(panelChat: Chat | undefined): void {
    if (panelChat === this.lastUsedPanel) return;
    this.lastUsedPanel = panelChat;
    this.changed.emit();
  }

  private attachPanel(host: vscode.WebviewPanel, chat: Chat): void {
    const view = this.createView(loadPage(host.webview, this.context.extensionUri));
    this.panels.set(chat, { view, host });
    host.iconPath = tabIcon(this.context.extensionUri);
    host.onDidChangeViewState(() => {
      view.setVisible(host.visible);
      if (host.active) this.setLastUsedPanel(view.chat);
    });
    // Closing the tab does not close the chat, which returns to the sidebar.
    host.onDidDispose(() => {
      view.setVisible(false);
      if (view.chat) this.panels.delete(view.chat);
      if (this.lastUsedPanel === view.chat) this.lastUsedPanel = undefined;
      this.update();
    });
    view.show(chat);
    view.setVisible(host.visible);
    this.update();
  }

  private chatForSidebar(): Chat {
    const isAvailable = (chat: Chat): boolean => this.chats.get(chat.id) === chat && !this.panels.has(chat);
    if (!this.sidebarChat || !isAvailable(this.sidebarChat))
      this.sidebarChat = this.chats.all.findLast(isAvailable) ?? this.createDefaultChat();
    return this.sidebarChat;
  }

  private update(): void {
    // First, because showing a chat marks it as read.
    this.sidebar?.view.show(this.chatForSidebar());
    const tabs = this.chats.all.map((chat) => this.chats.tab(chat));
    for (const [chat, { host }] of this.panels) {
      const tab = tabs.find(({ id }) => id === chat.id);
      if (tab) host.title = shortTitle(tab.title);
      else host.dispose();
    }
    if (this.sidebar) {
      this.sidebar.view.setViewState({ type: 'tabs', tabs });
      this.sidebar.view.setViewState({ type: 'suggestedAgents', titles: this.suggestedAgents });
      const needingAttention = tabs.filter(
        ({ id, status }) =>
          status === 'unread' || (status === 'waiting' && !this.isVisible(this.chats.get(id) as Chat)),
      );
      // A webview view keeps showing a badge that is set to undefined, but hides a zero.
      this.sidebar.host.badge = {
        value: needingAttention.length,
        tooltip: needingAttention.length > 0 ? `${needingAttention.length} waiting for you` : '',
      };
    }
    const stored = this.store.read();
    const { id: current, agentId = stored.agentId } = { ...this.sidebarChat?.state.fields };
    const defaultAgent = agentId === stored.agentId ? stored.defaultAgent : this.host.settings().defaultAgent;
    this.store.write({ ids: this.chats.all.map(({ id }) => id), current, agentId, defaultAgent });
    this.changed.emit();
  }
}
