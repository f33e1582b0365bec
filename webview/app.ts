import { html, nothing, type TemplateResult } from 'lit';
import { customElement, state } from 'lit/decorators.js';
import { guard } from 'lit/directives/guard.js';
import { keyed } from 'lit/directives/keyed.js';
import { repeat } from 'lit/directives/repeat.js';
import type { Attachment, Draft } from '../src/core/chat/draft';
import { isShown } from '../src/core/chat/outline';
import type { ChatState } from '../src/core/chat/patches';
import { currentTodos } from '../src/core/chat/turn-rows';
import type { ChatTab, FocusTarget, HostMessage, KeySettings } from '../src/core/chat/view';
import { announcement } from './announcer';
import { forgetClosedChats } from './chat-memory';
import { ChatMirror } from './chat-mirror';
import { insertTransfer } from './composer/clipboard';
import './composer/composer';
import type { Composer } from './composer/composer';
import { RenderThrottle } from './render-throttle';
import { PageElement } from './element';
import { tabStrip } from './panels/tabs';
import { backgroundWork, promptSuggestions, rateLimitNote } from './panels/lists';
import { setAgents } from './panels/other-agents';
import { queue } from './panels/queue';
import { distrustNote, errorCard } from './panels/error-card';
import { welcome } from './panels/welcome';
import { worktreeBar } from './panels/worktree';
import { act, requestSnapshot, listen } from './host';
import { isShortcut } from './keys';
import { warmUp } from './markdown/warm-up';
import { renderRequest } from './panels/requests';
import './panels/review';
import './panels/todos';
import './transcript/find-bar';
import './transcript/transcript';
import type { Transcript } from './transcript/transcript';

/** VS Code passes focus on to the page after 50 ms. Taking it sooner would race with that. */
const FOCUS_TIMEOUT_MS = 300;

/** The root element of a chat's page. */
@customElement('skillet-app')
export class App extends PageElement {
  @state() private chat?: ChatState;
  @state() private tabs: ChatTab[] = [];
  @state() private detectedAgents?: string[];
  @state() private isFinding = false;
  @state() private announced = { serial: 0, text: '' };
  @state() private editorContext?: Attachment;
  @state() private keySettings: KeySettings = { enterSteers: false, enterInsertsNewLine: false };
  private readonly mirror = new ChatMirror();
  private readonly throttle = new RenderThrottle(() => this.requestUpdate());
  /** What had focus before this update, if the update may move or remove it. */
  private focusedBefore?: HTMLElement;
  private isPointerDown = false;
  /** Requested while the page did not have focus, and applied when it gets it. */
  private pendingFocus?: FocusTarget;

  override connectedCallback(): void {
    super.connectedCallback();
    listen((message, size) => this.onMessage(message, size));
    this.addEventListener('dragover', (event) => event.preventDefault());
    this.addEventListener('drop', (event) => {
      event.preventDefault();
      if (event.dataTransfer && this.composer) insertTransfer(event.dataTransfer, 'drop', this.composer);
    });
    window.addEventListener('keydown', (event) => this.onKey(event), { capture: true });
    window.addEventListener('focus', () => setTimeout(() => this.onWindowFocus()));
    for (const type of ['pointerdown', 'pointerup', 'pointercancel', 'blur'])
      window.addEventListener(type, () => (this.isPointerDown = type === 'pointerdown'));
    requestSnapshot();
  }

  /** The first render replaces the early box, which must wait for the end of a composition. */
  protected override scheduleUpdate(): void | Promise<unknown> {
    return window.earlyBox?.composition?.then(() => this.scheduleUpdate()) ?? super.scheduleUpdate();
  }

  protected override willUpdate(changed: Map<PropertyKey, unknown>): void {
    this.throttle.rendered();
    const focused = document.activeElement as HTMLElement | null;
    this.focusedBefore = focused?.closest(changed.has('chat') ? 'main' : '.panels') ? focused : undefined;
  }

  protected override render(): unknown {
    return this.chat
      ? [tabStrip(this.tabs, this.chat.fields.id), keyed(this.chat.fields.id, this.renderChat(this.chat))]
      : nothing;
  }

  /** When a focused button is removed, focus returns to the message box. */
  protected override updated(changed: Map<PropertyKey, unknown>): void {
    const { focusedBefore } = this;
    if (focusedBefore && document.activeElement === document.body && document.hasFocus())
      (focusedBefore.isConnected ? focusedBefore : this.composer)?.focus();
    if (changed.has('tabs') || changed.has('chat'))
      this.querySelector('.tab-current')?.scrollIntoView({ block: 'nearest' });
  }

  private renderChat(chat: ChatState): TemplateResult {
    const { fields } = chat;
    const insert = (draft: Draft): void => this.composer?.insert(draft);
    const closeFind = (): void => {
      this.isFinding = false;
      this.composer?.focus();
    };
    // Pi opens each session with a blank message.
    const isEmpty = chat.rows.every((row) => row.kind === 'notice' || row.kind === 'turn' || !isShown(row));
    const isFolded = fields.requests.length > 0;
    return html`<main class=${isEmpty ? 'empty' : ''}>
      ${this.isFinding ? html`<skillet-find @close=${closeFind}></skillet-find>` : nothing}
      <skillet-transcript .chat=${chat}></skillet-transcript>
      ${isEmpty ? welcome(fields, this.detectedAgents, insert) : nothing}
      <div class="panels column ${isFolded ? 'panels-folded' : ''}">
        ${errorCard(fields)} ${distrustNote(fields)}
        ${repeat(
          fields.requests.slice(0, 1),
          ({ id }) => id,
          (request) => guard([request.id], () => renderRequest(request, chat)),
        )}
        ${fields.requests.length > 1 ? html`<p class="muted">${fields.requests.length - 1} more waiting</p>` : nothing}
        ${rateLimitNote(fields)}
        <div class="progress-panels">
          <skillet-todos .todos=${currentTodos(chat)} .isFolded=${isFolded}></skillet-todos>
          <skillet-review
            .review=${fields.review}
            .pathContext=${fields.pathContext}
            .source=${fields.worktree?.source}
            .isFolded=${isFolded}
          ></skillet-review>
        </div>
        ${backgroundWork(chat)} ${queue(fields, (id) => this.composer?.editQueued(id))}
        ${promptSuggestions(fields, insert)} ${worktreeBar(fields)}
      </div>
      <skillet-composer
        class="column"
        .chat=${guard([chat, fields], () => chat)}
        .editorContext=${this.editorContext}
        .keySettings=${this.keySettings}
        @sent=${() => this.querySelector<Transcript>('skillet-transcript')?.follow()}
      ></skillet-composer>
      <div class="screen-reader-only" aria-live="polite">
        ${keyed(this.announced.serial, html`<p>${this.announced.text}</p>`)}
      </div>
    </main>`;
  }

  private get composer(): Composer | null {
    return this.querySelector<Composer>('skillet-composer');
  }

  /** The editor focuses the page as a whole. A click has a target of its own, and is left alone. */
  private onWindowFocus(): void {
    const target = this.pendingFocus ?? (document.activeElement === document.body ? 'composer' : undefined);
    this.pendingFocus = undefined;
    if (target && !this.isPointerDown) void this.focusOn(target);
    if (this.chat) act({ type: 'focused' });
  }

  private onKey(event: KeyboardEvent): void {
    if (!isShortcut(event, 'f') || event.defaultPrevented) return;
    event.preventDefault();
    event.stopPropagation();
    void this.focusOn('find');
  }

  private onMessage(message: HostMessage, size: number): void {
    switch (message.type) {
      case 'snapshot':
        if (!this.chat) void warmUp();
        if (message.chat.fields.id !== this.chat?.fields.id) this.announced = { serial: 0, text: '' };
        this.mirror.receive(message);
        this.chat = this.mirror.chat;
        break;
      case 'patches':
        return this.onPatches(message, size);
      case 'tabs':
        this.tabs = message.tabs;
        return forgetClosedChats(message.tabs.map(({ id }) => id));
      case 'editorContext':
        this.editorContext = message.context;
        break;
      case 'agents':
        setAgents(message.agents);
        return this.requestUpdate();
      case 'keySettings':
        this.keySettings = message;
        break;
      case 'suggestedAgents':
        this.detectedAgents = message.titles;
        break;
      case 'mentions':
        return this.composer?.picker.showMentions(message.query, message.mentions);
      case 'attached':
        return void this.onAttached(message.chatId, message.wasAdded);
      case 'focus':
        return void this.focusOn(message.on, message.force);
    }
  }

  private async onAttached(chatId: string, wasAdded: boolean): Promise<void> {
    await this.updateComplete;
    await this.composer?.updateComplete;
    if (chatId === this.chat?.fields.id) this.composer?.attachmentEnded(wasAdded);
  }

  private onPatches(message: Extract<HostMessage, { type: 'patches' }>, size: number): void {
    const { chat } = this;
    if (!chat) return;
    const [before, lastRow] = [chat.fields, chat.rows.at(-1)?.id];
    this.mirror.receive(message);
    const text = before === chat.fields ? undefined : announcement(before, chat, lastRow);
    if (text) this.announced = { serial: message.serial, text };
    // Fields change rarely, and the composer needs them at once.
    if (before !== chat.fields) this.requestUpdate();
    else this.throttle.received(size);
  }

  /** VS Code focuses the frame around the page first, and stops there if a late report of a blur reaches it. */
  private takeFocusFromFrame(): void {
    if (this.pendingFocus && window.frameElement?.ownerDocument.hasFocus()) void this.focusOn(this.pendingFocus, true);
  }

  private async focusOn(target: FocusTarget, force = false): Promise<void> {
    this.isFinding ||= target === 'find';
    await this.updateComplete;
    // Taking focus would close a quick pick that the user has opened in the meantime.
    this.pendingFocus = force || document.hasFocus() ? undefined : target;
    if (this.pendingFocus) return void setTimeout(() => this.takeFocusFromFrame(), FOCUS_TIMEOUT_MS);
    const selector = { composer: 'skillet-composer', find: 'skillet-find', request: '.request[role="group"]' }[target];
    this.querySelector<HTMLElement>(selector)?.focus();
  }
}
