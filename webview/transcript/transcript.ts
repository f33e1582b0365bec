import { html, nothing, type TemplateResult } from 'lit';
import { customElement, property } from 'lit/decorators.js';
import { repeat } from 'lit/directives/repeat.js';
import type { ChatState } from '../../src/core/session/patches';
import type { Row } from '../../src/core/session/state';
import { iconButton, spinner } from '../controls';
import { PageElement } from '../element';
import { RowPainter } from './rows';
import { slicesFrom, stepBack, TOP, type Layout, type Spot } from './window';

/** Parts in the page, and how many enter when the user nears an edge. */
const WINDOW = { size: 150, step: 50, edgePx: 600 };
const AT_BOTTOM_PX = 8;

export interface Match {
  rowId: string;
  part: number;
}

/** The conversation. Only a window of it is in the page, which follows the end until the user scrolls away. */
@customElement('skillet-transcript')
export class Transcript extends PageElement {
  /** It changes in place, so every assignment counts. */
  @property({ attribute: false, hasChanged: () => true }) chat!: ChatState;
  private painter!: RowPainter;
  private isFollowing = true;
  private start: Spot = TOP;
  private hasMoreBelow = false;
  private lastScrollTop = 0;
  /** An element in sight and its place, which an update must not move. */
  private anchor?: { element: Element; top: number };
  private readonly resizes = new ResizeObserver(() => this.isFollowing && this.scrollToEnd());

  follow(): void {
    this.isFollowing = true;
    this.lastScrollTop = 0;
    this.requestUpdate();
  }

  /** The parts that hold a text, in the whole chat. */
  find(pattern: RegExp): Match[] {
    return this.chat.rows.flatMap((row) =>
      this.painter.partTexts(row).flatMap((text, part) => (text.search(pattern) >= 0 ? [{ rowId: row.id, part }] : [])),
    );
  }

  /** Brings a part into the page, and resolves to its element. */
  async show({ rowId, part }: Match): Promise<Element | null> {
    let top = this.chat.row(rowId);
    this.painter.unfold(top);
    while (top?.parent) top = this.chat.row(top.parent);
    const spot = { row: this.chat.indexOf(top?.id ?? '') ?? 0, part: top?.id === rowId ? part : 0 };
    this.isFollowing = false;
    this.start = stepBack(this.layout, spot, WINDOW.size / 2);
    this.requestUpdate();
    await this.updateComplete;
    return this.querySelector(`[data-spot="${CSS.escape(`${rowId} ${part}`)}"]`);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.resizes.disconnect();
  }

  protected override firstUpdated(): void {
    for (const element of this.querySelectorAll('.scroller, .rows')) this.resizes.observe(element);
  }

  protected override willUpdate(): void {
    this.painter ??= new RowPainter(this.chat, () => this.onFold());
    this.painter.chat = this.chat;
    // The scroll event may not have fired yet, and this update must not undo the user's scroll.
    if (this.hasUpdated) this.noticeScroll();
    if (this.isFollowing) this.start = stepBack(this.layout, { row: this.chat.rows.length, part: 0 }, WINDOW.size);
    else this.anchor = this.findAnchor();
  }

  protected override render(): TemplateResult {
    const { slices, next } = slicesFrom(this.layout, this.start, WINDOW.size);
    const { rows, fields } = this.chat;
    const isWorking = fields.turn !== 'idle' && fields.requests.length === 0 && !next;
    const activity =
      fields.turn === 'stopping' || fields.turn === 'stuck'
        ? 'Stopping…'
        : fields.connection.phase === 'starting'
          ? `Starting ${fields.agentTitle}…`
          : 'Working…';
    this.hasMoreBelow = next !== undefined;
    // A live log would read out every chunk, so finished replies are announced elsewhere.
    return html`
      <div
        class="scroller"
        role="log"
        aria-label="Conversation"
        aria-live="off"
        tabindex="0"
        @scroll=${() => this.onScroll()}
      >
        <div class="rows column">
          ${repeat(
            slices,
            ({ row }) => rows[row]?.id,
            ({ row, from, to }) => this.painter.paint(rows[row] as Row, from, to),
          )}
          ${isWorking ? html`<div class="activity muted">${spinner()} ${activity}</div>` : nothing}
        </div>
      </div>
      ${this.isFollowing ? nothing : iconButton('arrow-down', 'Jump to latest', () => this.follow(), 'jump')}
    `;
  }

  protected override updated(): void {
    const { anchor, scroller } = this;
    this.anchor = undefined;
    if (this.isFollowing) return this.scrollToEnd();
    // New code blocks draw themselves a moment later, and change the height above the anchor.
    queueMicrotask(() => {
      const shift = anchor?.element.isConnected ? anchor.element.getBoundingClientRect().top - anchor.top : 0;
      if (Math.abs(shift) >= 1) scroller.scrollTop += shift;
      this.lastScrollTop = scroller.scrollTop;
    });
  }

  private get scroller(): HTMLElement {
    return this.firstElementChild as HTMLElement;
  }

  private get layout(): Layout {
    const { rows } = this.chat;
    const partCount = (index: number): number => {
      const row = rows[index];
      return row && row.parent === undefined ? this.painter.partCount(row) : 0;
    };
    return { rowCount: rows.length, partCount };
  }

  private get gapBelow(): number {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    return scrollHeight - scrollTop - clientHeight;
  }

  private scrollToEnd(): void {
    this.scroller.scrollTop = this.scroller.scrollHeight;
    this.lastScrollTop = this.scroller.scrollTop;
  }

  private findAnchor(): Transcript['anchor'] {
    const edge = this.scroller.getBoundingClientRect().top;
    const element = [...this.querySelectorAll('.rows > .row > .part')].find(
      (part) => part.getBoundingClientRect().bottom > edge,
    );
    return element && { element, top: element.getBoundingClientRect().top };
  }

  /** Returns whether the window or the following has changed. */
  private noticeScroll(): boolean {
    const { scrollTop } = this.scroller;
    const [wasFollowing, start] = [this.isFollowing, this.start];
    if (scrollTop < this.lastScrollTop && this.gapBelow > AT_BOTTOM_PX) {
      this.isFollowing = false;
      if (scrollTop < WINDOW.edgePx) this.start = stepBack(this.layout, start, WINDOW.step);
    } else if (scrollTop > this.lastScrollTop && !this.isFollowing) {
      if (!this.hasMoreBelow) this.isFollowing = this.gapBelow <= AT_BOTTOM_PX;
      else if (this.gapBelow < WINDOW.edgePx) this.start = slicesFrom(this.layout, start, WINDOW.step).next ?? start;
    }
    this.lastScrollTop = scrollTop;
    return wasFollowing !== this.isFollowing || start !== this.start;
  }

  private onScroll(): void {
    if (this.noticeScroll()) this.requestUpdate();
  }

  /** What the user unfolds must stay under the pointer. */
  private onFold(): void {
    this.isFollowing = false;
    this.requestUpdate();
    requestAnimationFrame(() => !this.hasMoreBelow && this.gapBelow <= AT_BOTTOM_PX && this.follow());
  }
}
