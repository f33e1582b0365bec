/** A stream is rendered in every third frame at most, which leaves the others for painting and typing. */
const RENDER_INTERVAL_MS = 42;
/** Nobody can read batches this large, so they are debounced if they follow each other closely. */
const BURST = { bytes: 4000, debounceMs: 50, maxWaitMs: 250 };

/** Limits how often a streaming reply is rendered. */
export class RenderThrottle {
  private renderedAt = 0;
  private largeBatchAt = -Infinity;
  private waitingSince?: number;
  private timer?: number;
  private frame = 0;

  constructor(private readonly render: () => void) {}

  received(bytes: number): void {
    const [now, previousAt] = [performance.now(), this.largeBatchAt];
    const isFirst = this.waitingSince === undefined;
    this.waitingSince ??= now;
    if (bytes > BURST.bytes) {
      this.largeBatchAt = now;
      const dueAt = Math.min(now + BURST.debounceMs, this.waitingSince + BURST.maxWaitMs);
      this.cancel();
      if (now - previousAt >= BURST.debounceMs || dueAt <= now) this.render();
      else this.timer = window.setTimeout(this.render, dueAt - now);
    } else if (isFirst || now - previousAt < BURST.debounceMs) {
      this.cancel();
      this.renderAfterFrame();
    }
  }

  /** Call this on every render, whatever caused it. */
  rendered(): void {
    this.cancel();
    this.renderedAt = performance.now();
    this.waitingSince = undefined;
  }

  /** A render that starts just before a frame is due delays it by all of its length. */
  private renderAfterFrame(): void {
    this.frame = requestAnimationFrame(() => {
      if (performance.now() < this.renderedAt + RENDER_INTERVAL_MS) this.renderAfterFrame();
      else this.timer = window.setTimeout(this.render);
    });
  }

  private cancel(): void {
    clearTimeout(this.timer);
    cancelAnimationFrame(this.frame);
  }
}
