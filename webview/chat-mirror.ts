import { ChatState } from '../src/core/chat/patches';
import type { HostMessage } from '../src/core/chat/view';
import { requestSnapshot } from './host';
import { applyPatch } from './transcript/parts';

/** A copy of one of the host's chats, built from a snapshot and the patches that follow it. */
export class ChatMirror {
  chat?: ChatState;
  /** Undefined after a missed batch of patches, until the next snapshot. */
  private serial?: number;

  receive(message: Extract<HostMessage, { type: 'snapshot' | 'patches' }>): void {
    if (message.type === 'snapshot') {
      [this.serial, this.chat] = [message.serial, new ChatState(message.chat)];
    } else if (this.chat && this.serial !== undefined) {
      this.serial = message.serial === this.serial + 1 ? message.serial : undefined;
      if (this.serial === undefined) return requestSnapshot();
      for (const patch of message.patches) applyPatch(this.chat, patch);
    }
  }
}
