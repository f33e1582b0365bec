import { html, nothing, type TemplateResult } from 'lit';
import { customElement, state } from 'lit/decorators.js';
import { guard } from 'lit/directives/guard.js';
import { planRequest, rejection } from '../../src/core/chat/permission';
import { planBlocks, type PlanBlock } from '../../src/core/chat/plan-blocks';
import type { ChatFields, PermissionRequest } from '../../src/core/chat/state';
import { oneLine } from '../../src/core/chat/text';
import { isPlanCommentChip, planCommentChip, type PlanCommentChip } from '../../src/core/review/comments';
import { ChatMirror } from '../chat-mirror';
import { button, icon, isComposing } from '../controls';
import { PageElement } from '../element';
import { act, listen, requestSnapshot } from '../host';
import { renderMarkdown } from '../markdown/render';
import { answer, optionButtons, reasonBox } from '../panels/answers';
import { onApprovalKey } from '../panels/request-keys';

/** The root element of a plan's editor tab. Its comments are chips in the chat's draft. */
@customElement('skillet-plan')
export class PlanPage extends PageElement {
  @state() private fields?: ChatFields;
  /** The block whose button is the document's one stop for the Tab key. */
  @state() private current = 0;
  /** The block whose comment has focus. */
  @state() private writing?: number;
  private readonly mirror = new ChatMirror();
  private request?: PermissionRequest;
  private blocks: PlanBlock[] = [];

  override connectedCallback(): void {
    super.connectedCallback();
    listen((message) => {
      if (message.type === 'snapshot' || message.type === 'patches') this.mirror.receive(message);
      this.fields = this.mirror.chat?.fields;
    });
    window.addEventListener('focus', () => setTimeout(() => this.focusByDefault()));
    requestSnapshot();
  }

  protected override willUpdate(): void {
    const request = this.fields && planRequest(this.fields);
    if (request?.id !== this.request?.id) this.blocks = planBlocks(request?.plan ?? '');
    this.request = request;
  }

  protected override render(): unknown {
    const { fields, request } = this;
    if (!fields || !request) return nothing;
    const canSend = this.writing !== undefined || fields.draft.some(isPlanCommentChip);
    return html`<main>
      <div class="plan-scroller">
        <div class="plan-document column" role="document" aria-label="Plan">
          ${this.blocks.map((block, index) => this.renderBlock(block, index))}
        </div>
      </div>
      <div class="plan-answers">
        <div class="column answers" role="group" aria-label="Answer" @keydown=${onApprovalKey}>
          <div class="buttons">
            ${canSend ? button('Send Comments', () => this.sendComments(), 'primary') : nothing}
            ${optionButtons(fields.id, request, !canSend)}
          </div>
          ${reasonBox(fields.id, request)}
        </div>
      </div>
    </main>`;
  }

  protected override updated(changed: Map<PropertyKey, unknown>): void {
    if (changed.has('fields') && !changed.get('fields') && document.hasFocus()) this.focusByDefault();
  }

  private renderBlock(block: PlanBlock, index: number): TemplateResult {
    const body = this.commentOn(block)?.comment.body;
    const name = oneLine(block.text.replace(/^[#*\-\s]+/, ''), 80);
    const box = html`<textarea
      class="plan-comment"
      aria-label="Comment"
      placeholder="What should change? Enter adds the comment"
      .value=${body ?? ''}
      @focus=${() => (this.current = this.writing = index)}
      @blur=${({ target }: Event) => this.save(block, (target as HTMLTextAreaElement).value)}
      @keydown=${(event: KeyboardEvent) => this.onCommentKey(event, body ?? '')}
    ></textarea>`;
    // The button takes no focus on a click, which would close an empty comment and move the button from under the pointer.
    return html`<div class="plan-block">
      <button
        type="button"
        class="icon-button"
        aria-label="Comment on ${name}"
        title="Comment (Enter)"
        tabindex=${index === this.current ? 0 : -1}
        @mousedown=${(event: Event) => event.preventDefault()}
        @click=${() => void this.write(index)}
        @keydown=${(event: KeyboardEvent) => this.onButtonKey(event, index)}
      >
        ${icon('comment')}
      </button>
      <div>
        ${guard([block], () => renderMarkdown(block.text))}
        ${body !== undefined || index === this.writing ? box : nothing}
      </div>
    </div>`;
  }

  private commentOn({ lines, text }: PlanBlock): PlanCommentChip | undefined {
    return this.fields?.draft
      .filter(isPlanCommentChip)
      .find((chip) => chip.lines[0] === lines[0] && chip.text === text);
  }

  private controlOf(index: number, selector: string): HTMLElement | null | undefined {
    return this.querySelectorAll('.plan-block')[index]?.querySelector<HTMLElement>(selector);
  }

  private focusByDefault(): void {
    if (document.activeElement === document.body && !this.matches(':active'))
      this.controlOf(this.current, 'button')?.focus({ preventScroll: true });
  }

  private async write(index: number): Promise<void> {
    this.controlOf(index, 'button')?.focus();
    this.current = this.writing = index;
    await this.updateComplete;
    this.controlOf(index, 'textarea')?.focus();
  }

  private save(block: PlanBlock, typed: string): void {
    const [body, old] = [typed.trim(), this.commentOn(block)?.comment];
    this.writing = undefined;
    if (!this.fields || body === (old?.body ?? '')) return;
    const id = old?.id ?? crypto.randomUUID();
    const chip = body ? planCommentChip(id, body, block.lines, block.text) : undefined;
    act({ type: 'setComment', id, chip });
    // The comment stays on the page until the host's draft arrives.
    const others = this.fields.draft.filter((part) => !isPlanCommentChip(part) || part.comment.id !== id);
    this.fields = { ...this.fields, draft: chip ? [...others, chip] : others };
  }

  private sendComments(): void {
    const { fields, request } = this;
    if (request && fields?.draft.some(isPlanCommentChip)) answer(fields.id, request, rejection(request));
  }

  private onButtonKey(event: KeyboardEvent, index: number): void {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) return this.sendComments();
    const target = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: this.blocks.length - 1 }[event.key];
    if (target === undefined || !this.blocks[target]) return;
    event.preventDefault();
    this.current = target;
    this.controlOf(target, 'button')?.focus();
  }

  /** Moving focus back to the block's button saves the comment. */
  private onCommentKey(event: KeyboardEvent, saved: string): void {
    const isDone = event.key === 'Escape' || (event.key === 'Enter' && !event.shiftKey);
    if (!isDone || isComposing(event)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === 'Escape') (event.target as HTMLTextAreaElement).value = saved;
    this.controlOf(this.current, 'button')?.focus();
    if (event.ctrlKey || event.metaKey) this.sendComments();
  }
}
