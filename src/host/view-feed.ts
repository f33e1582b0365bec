import { pushPatch, type Patch } from '../core/session/patches';
import type { HostMessage } from '../core/view';
import type { ChatModel } from './chat/model';

const FRAME_MS = 16;

/** Feeds one view with one chat: a snapshot, then numbered patches, at most one batch in each frame. */
export class ViewFeed {
  private serial = 0;
  private batch: Patch[] = [];
  private timer?: NodeJS.Timeout;
  private unsubscribe?: () => void;

  constructor(private readonly post: (message: HostMessage) => void) {}

  start(model: ChatModel): void {
    this.stop();
    this.post({ type: 'snapshot', serial: ++this.serial, chat: model.snapshot() });
    this.unsubscribe = model.patched.on((patch) => {
      pushPatch(this.batch, patch);
      this.timer ??= setTimeout(() => this.flush(), FRAME_MS);
    });
  }

  stop(): void {
    this.unsubscribe?.();
    clearTimeout(this.timer);
    this.timer = this.unsubscribe = undefined;
    this.batch = [];
  }

  private flush(): void {
    this.timer = undefined;
    this.post({ type: 'patches', serial: ++this.serial, patches: this.batch.splice(0) });
  }
}
