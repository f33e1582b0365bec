import { html, nothing, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import { draftText, isBlank, prependDraft, type Attachment, type Draft } from '../../src/core/chat/draft';
import { isContextUseful } from '../../src/core/chat/editor-context';
import type { ChatState } from '../../src/core/chat/patches';
import { planRequest, takesReason } from '../../src/core/chat/permission';
import type { QueuedMessage } from '../../src/core/chat/state';
import { userDraft } from '../../src/core/chat/text';
import type { KeySettings } from '../../src/core/chat/view';
import { isPlanCommentChip } from '../../src/core/review/comments';
import type { Catalog } from '../../src/core/skills/catalog';
import { planRoutes, type ChipRoute } from '../../src/core/skills/routes';
import { icon } from '../controls';
import type { EarlyInput } from '../early/handover';
import { PageElement } from '../element';
import { act } from '../host';
import { contextChip } from './context-chip';
import { retype } from './early-text';
import { DraftEditor, type EditorOwner } from './editor';
import { enterAction, type SendAction } from './enter-key';
import { Picker, type PickerOwner } from './picker';
import { editBar, placeholder, sendButtons, steerBar, type Rejection } from './send-controls';
import { argumentHint, renderToolbar, routeNotes } from './toolbar';

/** The message box. Each chat gets a new one, so a draft cannot end up in another chat. */
@customElement('skillet-composer')
export class Composer extends PageElement implements EditorOwner, PickerOwner {
  /** It is mutated in place, so every assignment triggers an update. */
  @property({ attribute: false, hasChanged: () => true }) chat!: ChatState;
  @property({ attribute: false }) editorContext?: Attachment;
  @property({ attribute: false }) keySettings!: KeySettings;
  editor?: DraftEditor;
  readonly picker = new Picker(this);
  @state() private validationError?: string;
  /** The queued message that the box shows in place of the draft, as it was before the edit. */
  @state() private edited?: QueuedMessage;
  /** Pasted or dropped files that the host has not yet added to the draft. */
  private pendingAttachments = 0;
  private pendingSend?: SendAction;
  /** A request that comes in mid-sentence does not turn that message into a rejection. */
  private requestBeforeTyping?: string;
  private lastInsertionSerial = 0;
  /** How far back in the prompt history the Up key has gone. */
  private historyOffset = 0;

  override focus(): void {
    if (this.editor) this.editor.view.focus();
    else void this.updateComplete.then(() => this.editor?.view.focus());
  }

  chatId(): string {
    return this.chat.fields.id;
  }

  catalog(): Catalog {
    return this.chat.fields.catalog;
  }

  routes(draft: Draft): readonly ChipRoute[] {
    return this.chat.fields.connection.phase === 'ready' ? planRoutes(draft, this.catalog()).chips : [];
  }

  insert(draft: Draft): void {
    this.editor?.insert(draft);
    this.focus();
  }

  showError(reason: string): void {
    this.validationError = reason;
  }

  attachmentStarted(): void {
    this.pendingAttachments++;
  }

  /** A message that was sent in the meantime goes now, unless a file is missing from it. */
  attachmentEnded(wasAdded: boolean): void {
    this.pendingAttachments = Math.max(0, this.pendingAttachments - 1);
    if (!wasAdded) this.pendingSend = undefined;
    if (this.pendingSend) this.send(this.pendingSend);
  }

  editQueued(id: string): void {
    const message = this.chat.fields.queue.find((queued) => queued.id === id);
    if (!message) return;
    const previous = this.edited && { id: this.edited.id, draft: this.draft };
    // This comes first, because the end of the other edit lets the queue go on.
    act({ type: 'queued', id, action: 'edit' }, this.chatId());
    if (previous) act({ type: 'updateQueued', ...previous, isFinal: true }, this.chatId());
    this.edited = message;
    this.show(message.draft);
    this.focus();
  }

  textboxAttributes(): Record<string, string> {
    return {
      role: 'textbox',
      'aria-label': 'Message',
      'aria-multiline': 'true',
      'aria-autocomplete': 'list',
      'aria-haspopup': 'listbox',
      ...this.picker.textboxAttributes(),
    };
  }

  onChange(isEdited: boolean): void {
    if (isEdited) {
      const { draft, edited } = this;
      this.validationError = undefined;
      this.historyOffset = 0;
      if (!edited) act({ type: 'draft', draft }, this.chatId());
      else if (!isBlank(draft)) act({ type: 'updateQueued', id: edited.id, draft, isFinal: false }, this.chatId());
    }
    this.picker.onChange(isEdited);
    this.requestUpdate();
  }

  onKey(event: KeyboardEvent): boolean {
    const { key, altKey, ctrlKey, metaKey, shiftKey } = event;
    const hasNoModifier = !altKey && !ctrlKey && !metaKey && !shiftKey;
    if (hasNoModifier && this.picker.onKey(event)) return true;
    if (hasNoModifier && (key === 'ArrowUp' || key === 'ArrowDown')) return this.recall(key === 'ArrowUp' ? 1 : -1);
    if (key === 'Enter') this.onEnter(event);
    else if (key === 'Escape' && this.edited) this.endEdit(false);
    else return false;
    // VS Code would receive the key too, and may have a command for it.
    event.stopPropagation();
    return true;
  }

  onEnter(event: KeyboardEvent): void {
    const action = enterAction(event, this.keySettings);
    if (action === 'newLine') this.editor?.insertNewLine();
    else this.send(action);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.editor?.view.destroy();
  }

  protected override willUpdate(): void {
    const { insertion, draft, queue, editedId, urgentCount = 0 } = this.chat.fields;
    if (!this.hasUpdated) this.edited = queue.find(({ id }) => id === editedId);
    if (isBlank(this.draft) || !this.hasUpdated) this.requestBeforeTyping = this.chat.fields.requests[0]?.id;
    const newInsertions = insertion.serial - this.lastInsertionSerial;
    this.lastInsertionSerial = insertion.serial;
    const { edited } = this;
    if (edited) {
      // The host has put all else in the draft, which returns after the edit.
      if (newInsertions > 0 && insertion.at === 'cursor' && !insertion.removedCommentId)
        this.editor?.insert(insertion.parts, insertion.placeholder);
      if (queue.findIndex(({ id }) => id === edited.id) < urgentCount) this.onEditedMessageGone(edited);
      return;
    }
    if (newInsertions === 1 && insertion.removedCommentId) this.editor?.removeComment(insertion.removedCommentId);
    if (newInsertions > 1 || (newInsertions === 1 && insertion.at === 'all')) this.editor?.replaceAll(draft);
    else if (newInsertions === 1 && insertion.at === 'top') this.editor?.insertAtTop(insertion.parts);
    else if (newInsertions === 1) this.editor?.insert(insertion.parts, insertion.placeholder);
  }

  protected override render(): TemplateResult {
    const { draft, chat, edited, keySettings } = this;
    const { fields } = chat;
    const error = this.validationError ?? fields.sendError;
    const [isBusy, canSend] = [fields.turn !== 'idle', !edited && !isBlank(draft)];
    return html`
      ${
        error
          ? html`<div class="card notice notice-error" role="alert">
              ${icon('error')}
              <div>${error}</div>
            </div>`
          : nothing
      }
      <div class="composer">
        ${this.picker.render()} ${edited ? nothing : contextChip(this.editorContext, draft, chat)}
        <div class="field">
          ${draft.length === 0 && !edited ? html`<div class="placeholder" aria-hidden="true">${placeholder(fields, keySettings)}</div>` : nothing}
          <div class="editor"></div>
        </div>
        ${routeNotes(this.routes(draft).filter((chip) => chip.route !== 'none' || chip.reason !== error))}
        ${argumentHint(draft, fields.catalog)}
        ${edited ? editBar(keySettings, (isSaved) => (isSaved ? this.send('send') : this.endEdit(false))) : nothing}
        ${isBusy && canSend ? steerBar(draft, fields, this.rejection, keySettings, () => this.send('steer')) : nothing}
        ${renderToolbar(
          fields,
          sendButtons(
            isBusy,
            canSend,
            () => this.send('send'),
            () => this.stop(),
          ),
        )}
      </div>
    `;
  }

  protected override updated(): void {
    this.editor ??= new DraftEditor(this.querySelector('.editor') as Element, this.draft, this);
    if (window.earlyBox) this.takeOver(window.earlyBox.remove(), this.editor);
    this.editor.refresh();
    this.querySelector('.option[aria-selected="true"]')?.scrollIntoView({ block: 'nearest' });
  }

  private get draft(): Draft {
    return this.editor?.draft ?? (this.edited ?? this.chat.fields).draft;
  }

  /** Comments on a plan are of no use once it has been approved, so they are never queued behind it. */
  private get rejection(): Rejection {
    const { fields } = this.chat;
    const plan = this.draft.some(isPlanCommentChip) ? planRequest(fields) : undefined;
    const [first] = fields.requests;
    const isMeant = fields.turn !== 'idle' && first?.id === this.requestBeforeTyping && takesReason(first);
    return { request: plan ?? (isMeant ? first : undefined), byAnyKey: plan !== undefined };
  }

  /** The user has not seen the stored draft yet, so it is not sent with their messages. It goes above what is left. */
  private takeOver({ sent, unsent, hadFocus }: EarlyInput, editor: DraftEditor): void {
    if (hadFocus) this.focus();
    const hasUnsent = unsent.text !== '' || unsent.pastes.length > 0;
    if (sent.length === 0 && !hasUnsent) return;
    this.requestBeforeTyping = undefined;
    const stored = editor.draft;
    let kept = stored;
    for (const message of sent) {
      editor.reset([]);
      retype(message, editor, this);
      if (!this.edited) this.submit(message.action);
      kept = isBlank(kept) ? editor.draft : prependDraft(kept, editor.draft);
    }
    // A message that waits for its attachment would take the rest of the box along.
    if (sent.length > 1 || hasUnsent || !isBlank(stored)) this.pendingSend = undefined;
    const { validationError } = this;
    editor.replaceAll(kept);
    if (hasUnsent && /\S$/.test(draftText(kept))) editor.insertNewLine();
    retype(unsent, editor, this);
    this.validationError ??= validationError;
  }

  /** Replaces the box's content with one that the host already has. */
  private show(draft: Draft): void {
    this.editor?.reset(draft);
    this.historyOffset = 0;
    this.onChange(false);
  }

  private endEdit(isSaved: boolean): void {
    const { edited } = this;
    if (!edited) return;
    const draft = isSaved ? this.draft : edited.draft;
    act({ type: 'updateQueued', id: edited.id, draft, isFinal: true }, this.chatId());
    this.edited = this.validationError = undefined;
    this.show(this.chat.fields.draft);
    this.focus();
  }

  /** The message was sent just as the edit began. Anything that was typed since becomes the draft. */
  private onEditedMessageGone(edited: QueuedMessage): void {
    const [typed, { draft }] = [this.draft, this.chat.fields];
    this.edited = undefined;
    if (draftText(typed) === draftText(edited.draft)) return this.show(draft);
    this.editor?.replaceAll(prependDraft(typed, draft));
    this.validationError = 'The queued message had already been sent.';
  }

  /** Only from an empty box or an unedited recalled prompt, so that nothing typed is replaced. */
  private recall(step: 1 | -1): boolean {
    if (this.historyOffset === 0 && this.draft.length > 0) return false;
    const prompts = this.chat.rows
      .flatMap((row) => (row.kind === 'user' && !row.parent ? [userDraft(row, this.chat)] : []))
      .filter((draft) => draft.length > 0);
    const position = this.historyOffset + step;
    if (position < 0 || position > prompts.length) return false;
    this.editor?.replaceAll(position === 0 ? [] : (prompts.at(-position) ?? []));
    this.historyOffset = position;
    return true;
  }

  /** The button is about to be removed, and focus must not be lost with it. */
  private stop(): void {
    act({ type: 'stop' });
    this.focus();
  }

  private send(action: SendAction): void {
    this.focus();
    this.submit(action);
  }

  private submit(action: SendAction): void {
    this.editor?.completeTypedSkill('');
    const [{ draft }, { fields }] = [this, this.chat];
    this.pendingSend = this.pendingAttachments > 0 ? action : undefined;
    if (this.pendingSend || (isBlank(draft) && !this.edited)) return;
    this.validationError = fields.connection.phase === 'ready' ? planRoutes(draft, fields.catalog).refusal : undefined;
    if (this.validationError) return;
    if (this.edited) return this.endEdit(true);
    const steers = action === 'steer';
    const { request, byAnyKey } = this.rejection;
    const rejects = steers || byAnyKey ? request?.id : undefined;
    const context =
      this.editorContext && isContextUseful(this.editorContext, draft, this.chat) ? this.editorContext : undefined;
    act({ type: 'send', draft, context, steers, rejects }, this.chatId());
    this.show([]);
    this.dispatchEvent(new Event('sent'));
  }
}
