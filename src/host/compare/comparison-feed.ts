import type { ComparisonMessage } from '../../core/compare/view';
import type { Comparison } from './comparison';

/** Nobody reads four streams at once, and this leaves the window's thread to the keyboard. */
const INTERVAL_MS = 400;

/** Feeds one page with a comparison: at most a few times a second, and only the parts that have changed. */
export class ComparisonFeed {
  private readonly sent = new Map<string, string>();
  private dueAt = 0;
  private timer?: NodeJS.Timeout;
  private unsubscribe?: () => void;

  constructor(
    private readonly comparison: Comparison,
    private readonly post: (message: ComparisonMessage) => void,
  ) {}

  start(): void {
    this.stop();
    this.flush();
    this.unsubscribe = this.comparison.changed.on(() => {
      this.timer ??= setTimeout(() => this.flush(), Math.max(0, this.dueAt - performance.now()));
    });
  }

  stop(): void {
    this.unsubscribe?.();
    clearTimeout(this.timer);
    this.timer = this.unsubscribe = undefined;
    this.sent.clear();
  }

  private flush(): void {
    this.timer = undefined;
    this.dueAt = performance.now() + INTERVAL_MS;
    this.postIfChanged('overview', { type: 'comparison', overview: this.comparison.overview });
    for (const { id, summary } of this.comparison.candidates) this.postIfChanged(id, { type: 'candidate', summary });
  }

  private postIfChanged(key: string, message: ComparisonMessage): void {
    const json = JSON.stringify(message);
    if (this.sent.get(key) !== json) this.post(message);
    this.sent.set(key, json);
  }
}
