import { html, nothing, type TemplateResult } from 'lit';
import { customElement, property } from 'lit/decorators.js';
import { repeat } from 'lit/directives/repeat.js';
import type { ChatState } from '../../src/core/chat/patches';
import type { Row } from '../../src/core/chat/state';
import { isStopping } from '../../src/core/chat/work';
import { groupBy } from '../../src/core/values';
import { memoryOf } from '../chat-memory';
import { iconButton, spinner } from '../controls';
import { PageElement } from '../element';
import { FastScroll } from './fast-scroll';
import { Folds, type Part, type Place } from './folds';
import { copiedText, sectionTexts, type SectionText } from './row-text';
import { RowRenderer } from './rows';
import { selectedEnds, unrenderedSelectionText } from './selection';
import { comparePositions, positionsFrom, stepBack, TOP, type Layout, type Position } from './window';

/** How much is rendered, and how much is added when the user scrolls near an edge, in one-line rows. */
const WINDOW = { size: 150, step: 50, edgePx: 600, rowPx: 22 };
const AT_BOTTOM_PX = 8;

/** Includes a margin, so that there is always room to scroll back. */
function rowsPerScreen(): number {
  return Math.ceil(window.innerHeight / WINDOW.rowPx) + 10;
}

/** A low estimate of a part's height, in one-line rows. */
function weightOf(part: Part | undefined): number {
  return part && 'piece' in part ? Math.ceil(Math.max(1, part.piece.lines, part.piece.text.length / 100) / 3) : 1;
}

/** The conversation. Only a window of it is rendered, which follows the end until the user scrolls away. */
@customElement('skillet-transcript')
export class Transcript extends PageElement {
  /** It is mutated in place, so every assignment triggers an update. */
  @property({ attribute: false, hasChanged: () => true }) chat!: ChatState;
  private folds!: Folds;
  private renderer!: RowRenderer;
  private isFollowing = true;
  private start: Position = TOP;
  private shown: Position[] = [];
  /** The window, and what the selection needs besides. */
  private rendered: Position[] = [];
  private hasMoreBelow = false;
  private lastScrollTop = 0;
  private lastScrollRange = 0;
  /** A visible element and its offset, which an update must not move. */
  private anchor?: { element: Element; top: number };
  private readonly fastScroll = new FastScroll(() => this.requestUpdate());
  private readonly resizeObserver = new ResizeObserver(() => this.isFollowing && this.scrollToEnd());
  private readonly onResize = (): void => this.requestUpdate();
  private readonly onCopy = (event: ClipboardEvent): void => this.copy(event);

  follow(): void {
    this.isFollowing = true;
    this.lastScrollTop = 0;
    this.requestUpdate();
  }

  /** The text of the whole chat. */
  sections(): Iterable<SectionText> {
    this.folds.update(this.chat);
    return sectionTexts(
      this.chat.rows.filter(({ parent }) => parent === undefined),
      this.folds,
    );
  }

  /** Renders a place, and resolves to its row's element. */
  async show(place: Place): Promise<Element | null> {
    const { chat, folds } = this;
    folds.reveal(place);
    let top = chat.row(place.rowId);
    while (top?.parent) top = chat.row(top.parent);
    if (!top) return null;
    const part = top.id === place.rowId ? place.section - folds.sectionAt(top, 0) : 0;
    const position = { row: chat.indexOf(top.id) ?? 0, part: Math.min(part, folds.partCount(top) - 1) };
    this.isFollowing = false;
    this.start = stepBack(this.layout, position, WINDOW.size / 2);
    this.requestUpdate();
    await this.updateComplete;
    return this.querySelector(`[data-row="${CSS.escape(place.rowId)}"]`);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    memoryOf(this.chat.fields.id).scroll = this.isFollowing
      ? undefined
      : { start: this.start, top: this.lastScrollTop };
    this.resizeObserver.disconnect();
    this.fastScroll.stop();
    window.removeEventListener('resize', this.onResize);
    document.removeEventListener('copy', this.onCopy);
  }

  protected override firstUpdated(): void {
    // Code blocks render a moment later, and the position counts on their height.
    const { scroll } = memoryOf(this.chat.fields.id);
    if (scroll) queueMicrotask(() => (this.scroller.scrollTop = scroll.top));
    for (const element of this.querySelectorAll('.scroller, .rows')) this.resizeObserver.observe(element);
    window.addEventListener('resize', this.onResize);
    document.addEventListener('copy', this.onCopy);
  }

  protected override willUpdate(): void {
    if (!this.hasUpdated) this.restore();
    this.folds.update(this.chat);
    // The scroll event may not have fired yet, and this update must not undo the user's scroll.
    if (this.hasUpdated) this.trackScroll();
    if (this.isFollowing) this.start = this.startAtEnd();
    else if (this.hasUpdated) this.anchor = this.findAnchor();
  }

  protected override render(): TemplateResult {
    const { positions, next } = positionsFrom(
      this.layout,
      this.start,
      this.isFollowing ? Infinity : Math.max(WINDOW.size, 4 * rowsPerScreen()),
    );
    this.shown = positions;
    const byRow = groupBy(this.withSelection(positions), ({ row }) => String(row));
    const { rows, fields } = this.chat;
    const isWorking = fields.turn !== 'idle' && fields.requests.length === 0 && !next;
    const activity = isStopping(this.chat)
      ? 'Stopping…'
      : fields.connection.phase === 'starting'
        ? `Starting ${fields.agentTitle}…`
        : 'Working…';
    this.hasMoreBelow = next !== undefined;
    this.renderer.isPlain = this.isFollowing && this.fastScroll.isSustained;
    // A live log would read out every chunk, so finished replies are announced elsewhere.
    return html`
      <div
        class="scroller"
        role="log"
        aria-label="Conversation"
        aria-live="off"
        tabindex="0"
        @scroll=${() => this.onScroll()}
        @keydown=${(event: KeyboardEvent) => this.onKey(event)}
      >
        <div class="rows column ${this.renderer.isPlain ? 'plain' : ''}">
          ${repeat(
            byRow,
            ([row]) => rows[Number(row)]?.id,
            ([row, parts]) =>
              this.renderer.render(
                rows[Number(row)] as Row,
                parts.map(({ part }) => part),
              ),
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
    // New code blocks render a moment later. They change the height, and measuring before that would lay out twice.
    queueMicrotask(() => {
      if (this.isFollowing) {
        this.scrollToEnd();
        return this.fastScroll.measure(this.layout, this.shown, scroller);
      }
      const shift = anchor?.element.isConnected ? anchor.element.getBoundingClientRect().top - anchor.top : 0;
      if (Math.abs(shift) >= 1) scroller.scrollTop += shift;
      this.lastScrollTop = scroller.scrollTop;
    });
  }

  private restore(): void {
    const { folds, scroll } = memoryOf(this.chat.fields.id);
    this.folds = new Folds(this.chat, () => this.onToggle(), folds);
    this.renderer = new RowRenderer(this.folds);
    if (scroll && scroll.start.row < this.chat.rows.length) [this.isFollowing, this.start] = [false, scroll.start];
  }

  private get scroller(): HTMLElement {
    return this.firstElementChild as HTMLElement;
  }

  private get layout(): Layout {
    const { rows } = this.chat;
    const partCount = (index: number): number => {
      const row = rows[index];
      return row && row.parent === undefined ? this.folds.partCount(row) : 0;
    };
    return {
      rowCount: rows.length,
      partCount,
      weight: ({ row, part }) => weightOf(this.folds.partAt(rows[row] as Row, part)),
    };
  }

  private get gapBelow(): number {
    return this.scrollRange - this.scroller.scrollTop;
  }

  private get scrollRange(): number {
    return this.scroller.scrollHeight - this.scroller.clientHeight;
  }

  /** After a burst, only what is sure to fill the screen is rendered. A steady stream keeps a little more. */
  private startAtEnd(): Position {
    const { layout, start } = this;
    const fastStart = this.fastScroll.start(layout, start, this.shown.at(-1));
    if (fastStart) return fastStart;
    const latestStart = stepBack(layout, { row: layout.rowCount, part: 0 }, rowsPerScreen());
    const earliestStart = stepBack(
      layout,
      latestStart,
      this.chat.fields.turn === 'idle' ? WINDOW.size - rowsPerScreen() : WINDOW.step / 2,
    );
    if (comparePositions(latestStart, start) < 0 || comparePositions(this.shown.at(-1) ?? TOP, latestStart) < 0)
      return latestStart;
    return comparePositions(start, earliestStart) < 0 ? earliestStart : start;
  }

  /** Adds the parts at the selection's ends. Removing or moving their elements would clear the selection. */
  private withSelection(positions: readonly Position[]): Position[] {
    const byKey = (list: readonly Position[]): Map<string, Position> =>
      new Map(list.map((position) => [`${position.row} ${position.part}`, position]));
    const exists = ({ row, part }: Position): boolean => part < this.layout.partCount(row);
    const ends = selectedEnds(this.chat).filter(exists);
    const wanted = byKey([...positions, ...ends]);
    const all = byKey([...(ends.length > 0 ? this.rendered.filter(exists) : []), ...wanted.values()]);
    // Lit may move an element in a list that both gains and loses items, so the losses wait for the next update.
    const hasTwoSteps = all.size > wanted.size && all.size > this.rendered.length;
    if (hasTwoSteps) void this.updateComplete.then(() => this.requestUpdate());
    this.rendered = [...(hasTwoSteps ? all : wanted).values()].sort(comparePositions);
    return this.rendered;
  }

  private isShown(position: Position): boolean {
    return this.shown.some((other) => comparePositions(other, position) === 0);
  }

  private onKey(event: KeyboardEvent): void {
    const selectsAll = event.key === 'a' && (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey;
    const jumps = event.target === this.scroller && !event.shiftKey && (event.key === 'Home' || event.key === 'End');
    if (!selectsAll && !jumps) return;
    event.preventDefault();
    event.stopPropagation();
    if (selectsAll) return document.getSelection()?.selectAllChildren(this.scroller);
    if (event.key === 'End') return this.follow();
    [this.isFollowing, this.start, this.scroller.scrollTop, this.lastScrollTop] = [false, TOP, 0, 0];
    this.requestUpdate();
    void this.updateComplete.then(() => (this.scroller.scrollTop = 0));
  }

  private copy(event: ClipboardEvent): void {
    const { rows } = this.chat;
    const between = (
      after: Position = { row: 0, part: -1 },
      before: Position = { row: rows.length, part: 0 },
    ): string =>
      rows
        .slice(after.row, before.row + 1)
        .map((row, offset) => {
          const index = after.row + offset;
          return copiedText(
            row,
            index === after.row ? after.part + 1 : 0,
            index === before.row ? before.part : this.layout.partCount(index),
            this.folds,
          );
        })
        .filter(Boolean)
        .join('\n\n');
    const text = unrenderedSelectionText(this.scroller, this.chat, (position) => this.isShown(position), between);
    if (text === undefined) return;
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  }

  private scrollToEnd(): void {
    this.scroller.scrollTop = this.scroller.scrollHeight;
    [this.lastScrollTop, this.lastScrollRange] = [this.scroller.scrollTop, this.scrollRange];
  }

  private findAnchor(): Transcript['anchor'] {
    const edge = this.scroller.getBoundingClientRect().top;
    const element = [...this.querySelectorAll('.rows > .row > .part')].find(
      (part) => part.getBoundingClientRect().bottom > edge,
    );
    return element && { element, top: element.getBoundingClientRect().top };
  }

  /** Returns whether `start` or `isFollowing` changed. */
  private trackScroll(): boolean {
    const { scrollTop } = this.scroller;
    const [wasFollowing, start] = [this.isFollowing, this.start];
    // Content that shrinks pulls the position up, which is not the user scrolling away.
    const wasResized = this.isFollowing && this.scrollRange !== this.lastScrollRange;
    if (scrollTop < this.lastScrollTop && this.gapBelow > AT_BOTTOM_PX && !wasResized) {
      this.isFollowing = false;
      if (scrollTop < WINDOW.edgePx) this.start = stepBack(this.layout, start, WINDOW.step);
    } else if (scrollTop > this.lastScrollTop && !this.isFollowing) {
      if (!this.hasMoreBelow) this.isFollowing = this.gapBelow <= AT_BOTTOM_PX;
      else if (this.gapBelow < WINDOW.edgePx) this.start = positionsFrom(this.layout, start, WINDOW.step).next ?? start;
    }
    [this.lastScrollTop, this.lastScrollRange] = [scrollTop, this.scrollRange];
    return wasFollowing !== this.isFollowing || start !== this.start;
  }

  private onScroll(): void {
    if (this.trackScroll()) this.requestUpdate();
  }

  /** What the user expands must stay under the pointer. */
  private onToggle(): void {
    this.isFollowing = false;
    this.requestUpdate();
    requestAnimationFrame(() => !this.hasMoreBelow && this.gapBelow <= AT_BOTTOM_PX && this.follow());
  }
}
