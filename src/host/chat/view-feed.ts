import { PatchBatch } from '../../core/chat/patch-batch';
import type { Patch, ReadonlyChatState, ViewPatch } from '../../core/chat/patches';
import { PostponedRows } from '../../core/chat/postponed-rows';
import type { HostMessage } from '../../core/chat/view';
import type { Chat } from './chat';
import { RowDeltas } from './row-deltas';

/** The page renders no more often than this, and more messages would build up a backlog in a remote window. */
const BATCH_MS = 50;
/** After a large batch the next one waits longer, and meanwhile drops the patches that later ones overwrite. */
const BYTES_PER_MS = 10_000;
/** Nobody can read rows that come this fast, so each 50 of them hold their batch back a little longer. */
const BURST = { rows: 50, pauseMs: 10, maxWaitMs: 250 };
/** Postponed rows wait until the page has had the time to paint, and come in batches that do not block it. */
const POSTPONED = { waitMs: 100, rowsPerBatch: 2000 };

/** Feeds one view with one chat: a snapshot, then numbered patches, in batches. */
export class ViewFeed {
  private serial = 0;
  private readonly batch = new PatchBatch();
  private postponed = new PostponedRows();
  private deltas = new RowDeltas();
  /** The row patches in the batch, and when its first patch came. */
  private rowCount = 0;
  private startedAt = 0;
  private dueAt = 0;
  private timer?: NodeJS.Timeout;
  private postponedTimer?: NodeJS.Timeout;
  private unsubscribe?: () => void;
  private chat?: ReadonlyChatState;

  /** `post` returns how many bytes it sent. */
  constructor(private readonly post: (message: HostMessage) => number) {}

  start(chat: Pick<Chat, 'state' | 'patched'>): void {
    this.stop();
    this.chat = chat.state;
    this.post({ type: 'snapshot', serial: ++this.serial, chat: chat.state.snapshot() });
    this.unsubscribe = chat.patched.on((patch) => this.add(patch));
  }

  stop(): void {
    this.unsubscribe?.();
    clearTimeout(this.postponedTimer);
    this.chat = this.postponedTimer = this.unsubscribe = undefined;
    [this.postponed, this.deltas] = [new PostponedRows(), new RowDeltas()];
    this.takeBatch();
  }

  flush(): void {
    const before = this.postponed.count;
    this.send(this.postponed.shorten(this.takeBatch()));
    if (this.postponed.count > before) this.sendPostponedIn(POSTPONED.waitMs);
  }

  /** In a burst, each batch costs the page a render of rows that are about to scroll away. */
  flushUnlessInBurst(): void {
    if (this.rowCount < BURST.rows) this.flush();
  }

  private add(patch: Patch): void {
    this.batch.add(patch);
    // The end of a reply or of a replay also ends a burst.
    if (patch.op === 'set' && (patch.fields.turn === 'idle' || patch.fields.connection?.phase === 'ready')) {
      this.rowCount = 0;
      queueMicrotask(() => this.flush());
    }
    const isInBurst = patch.op === 'row' && ++this.rowCount % BURST.rows === 0;
    if (this.timer && !isInBurst) return;
    const now = performance.now();
    if (!this.timer) this.startedAt = now;
    else if (now - this.startedAt >= BURST.maxWaitMs) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.onDue(), Math.max(isInBurst ? BURST.pauseMs : 0, this.dueAt - now));
  }

  /** Timers run before input is read, so a pause in a burst may only mean that this thread was busy. */
  private onDue(): void {
    if (this.rowCount < BURST.rows) this.flush();
    else this.timer = setTimeout(() => this.flush());
  }

  private sendPostponedIn(delayMs: number): void {
    clearTimeout(this.postponedTimer);
    this.postponedTimer = setTimeout(() => this.sendPostponed(), delayMs);
  }

  private sendPostponed(): void {
    const { chat, postponed } = this;
    if (!chat) return;
    if (this.rowCount < BURST.rows)
      this.send([...postponed.shorten(this.takeBatch()), ...postponed.take(chat, POSTPONED.rowsPerBatch)]);
    if (postponed.count > 0) this.sendPostponedIn(Math.max(BATCH_MS, this.dueAt - performance.now()));
  }

  private takeBatch(): Patch[] {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.rowCount = 0;
    return this.batch.take();
  }

  private send(batch: ViewPatch[]): void {
    if (batch.length === 0) return;
    const now = performance.now();
    const patches = batch.map((patch) => (patch.op === 'reserve' ? patch : this.deltas.shorten(patch)));
    const size = this.post({ type: 'patches', serial: ++this.serial, patches });
    this.dueAt = now + Math.max(BATCH_MS, size / BYTES_PER_MS);
  }
}
