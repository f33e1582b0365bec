import { comparePositions, stepBack, TOP, type Layout, type Position } from './window';

/** A render that adds this many one-line rows is fast. The usual window returns when none has been for a while. */
const FAST = { rows: 4, settleMs: 200, sustainedRenders: 3 };
const MARGIN_PX = 50;
/** What one unit of a part's weight may measure. The upper limit keeps one tall image from deciding for all parts. */
const UNIT_PX = { min: 22, initial: 30, max: 60 };
const MIN_MEASURED_WEIGHT = 10;

/**
 * While the transcript scrolls too fast to be read, it renders little more than the screen, going by the heights that
 * it has seen. The usual window goes by low estimates, and painting it takes several times as long.
 */
export class FastScroll {
  private unitPx = UNIT_PX.initial;
  private fastAt = -Infinity;
  /** Set while the small window is in use. */
  private timer?: number;
  /** How many fast renders have followed each other. */
  private streak = 0;

  constructor(private readonly renderAgain: () => void) {}

  /** Whether it has gone on for so long that colors and buttons would scroll away unseen. */
  get isSustained(): boolean {
    return this.streak >= FAST.sustainedRenders;
  }

  /** Where the small window starts, or undefined for the usual one. `last` is the last part that is rendered now. */
  start(layout: Layout, current: Position, last: Position = TOP): Position | undefined {
    const end = { row: layout.rowCount, part: 0 };
    const start = stepBack(layout, end, (window.innerHeight + MARGIN_PX) / this.unitPx);
    if (comparePositions(last, stepBack(layout, end, FAST.rows)) < 0) {
      const now = performance.now();
      // One short reply is no reason to remove what is already rendered.
      if (now - this.fastAt < FAST.settleMs || comparePositions(last, start) < 0) {
        this.streak++;
        clearTimeout(this.timer);
        this.timer = window.setTimeout(() => this.settle(), FAST.settleMs);
      }
      this.fastAt = now;
    }
    if (this.timer === undefined) return undefined;
    return comparePositions(start, current) < 0 ? current : start;
  }

  /** Call it after a render that follows the end. If the small window has not filled the screen, the usual one returns. */
  measure(layout: Layout, shown: readonly Position[], { scrollHeight, clientHeight }: HTMLElement): void {
    const weight = shown.reduce((sum, position) => sum + layout.weight(position), 0);
    const isFilled = scrollHeight > clientHeight;
    if (weight >= MIN_MEASURED_WEIGHT)
      this.unitPx = isFilled ? Math.min(Math.max(scrollHeight / weight, UNIT_PX.min), UNIT_PX.max) : UNIT_PX.min;
    if (!isFilled && this.timer !== undefined) this.settle();
  }

  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.streak = 0;
  }

  private settle(): void {
    this.stop();
    this.renderAgain();
  }
}
