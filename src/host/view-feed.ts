import { pushPatch, type Patch } from '../core/session/patches';
import type { HostMessage } from '../core/view';
import type { ChatModel } from './chat/model';

/** A remote window reads about one message in each frame, so more than this many would pile up. */
const BATCH_MS = 33;

/** Feeds one view with one chat: a snapshot, then numbered patches, in batches. */
export class ViewFeed {
  private serial = 0;
  private batch: Patch[] = [];
  private flushedAt = 0;
  private timer?: NodeJS.Timeout;
  private unsubscribe?: () => void;

  constructor(private readonly post: (message: HostMessage) => void) {}

  start(model: ChatModel): void {
    this.stop();
    this.post({ type: 'snapshot', serial: ++this.serial, chat: model.snapshot() });
    this.unsubscribe = model.patched.on((patch) => {
      pushPatch(this.batch, patch);
      // Recording the turn's changes starts processes, and its last words must not wait behind that.
      if (patch.op === 'set' && patch.fields.turn === 'idle') queueMicrotask(() => this.flush());
      this.timer ??= setTimeout(() => this.flush(), Math.max(0, this.flushedAt + BATCH_MS - performance.now()));
    });
  }

  stop(): void {
    this.unsubscribe?.();
    clearTimeout(this.timer);
    this.timer = this.unsubscribe = undefined;
    this.batch = [];
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.batch.length === 0) return;
    this.flushedAt = performance.now();
    this.post({ type: 'patches', serial: ++this.serial, patches: this.batch.splice(0) });
  }
}
