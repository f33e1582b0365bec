import { PatchBatch } from '../../core/chat/patch-batch';
import type { HostMessage } from '../../core/chat/view';
import type { Chat } from './chat';
import { RowDeltas } from './row-deltas';

/** A remote window reads about one message in each frame, so more than this many would build up a backlog. */
const BATCH_MS = 33;
/** After a large batch the next one waits longer, and meanwhile drops the patches that later ones overwrite. */
const BYTES_PER_MS = 10_000;

/** Feeds one view with one chat: a snapshot, then numbered patches, in batches. */
export class ViewFeed {
  private serial = 0;
  private readonly batch = new PatchBatch();
  private deltas = new RowDeltas();
  private dueAt = 0;
  private timer?: NodeJS.Timeout;
  private unsubscribe?: () => void;

  /** `post` returns how many bytes it sent. */
  constructor(private readonly post: (message: HostMessage) => number) {}

  start(chat: Pick<Chat, 'state' | 'patched'>): void {
    this.stop();
    this.post({ type: 'snapshot', serial: ++this.serial, chat: chat.state.snapshot() });
    this.unsubscribe = chat.patched.on((patch) => {
      this.batch.add(patch);
      // Recording the turn's changes starts processes, and the end of the reply must not wait for that.
      if (patch.op === 'set' && patch.fields.turn === 'idle') queueMicrotask(() => this.flush());
      this.timer ??= setTimeout(() => this.flush(), Math.max(0, this.dueAt - performance.now()));
    });
  }

  stop(): void {
    this.unsubscribe?.();
    clearTimeout(this.timer);
    this.timer = this.unsubscribe = undefined;
    this.batch.take();
    this.deltas = new RowDeltas();
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const [patches, now] = [this.batch.take().map((patch) => this.deltas.shorten(patch)), performance.now()];
    if (patches.length === 0) return;
    const size = this.post({ type: 'patches', serial: ++this.serial, patches });
    this.dueAt = now + Math.max(BATCH_MS, size / BYTES_PER_MS);
  }
}
