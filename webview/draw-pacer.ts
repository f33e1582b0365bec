/** The least time from one drawing of a stream to the next, which leaves the page free for keys. */
const DRAW_EVERY_MS = 50;
/** Nobody can read batches this large, so they are drawn when they pause, and otherwise seldom. */
const BURST = { bytes: 4000, quietMs: 50, longestMs: 250 };

/** Decides when a stream is drawn. */
export class DrawPacer {
  private drawnAt = 0;
  private waitingSince?: number;
  private timer?: number;

  constructor(private readonly draw: () => void) {}

  received(bytes: number): void {
    const now = performance.now();
    this.waitingSince ??= now;
    const dueAt =
      bytes > BURST.bytes
        ? Math.min(now + BURST.quietMs, this.waitingSince + BURST.longestMs)
        : this.drawnAt + DRAW_EVERY_MS;
    clearTimeout(this.timer);
    if (dueAt <= now) this.draw();
    else this.timer = window.setTimeout(this.draw, dueAt - now);
  }

  /** For any reason. */
  drawn(): void {
    clearTimeout(this.timer);
    this.drawnAt = performance.now();
    this.waitingSince = undefined;
  }
}
