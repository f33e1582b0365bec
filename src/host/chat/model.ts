import { addToDraft, draftText, joinText, prependDraft, type Draft } from '../../core/chat/draft';
import { addNotice, type Notice } from '../../core/chat/notices';
import { ChatState, set, type Patch } from '../../core/chat/patches';
import type { ChatFields, ChatSnapshot } from '../../core/chat/state';
import type { TurnFields } from '../../core/chat/turn';
import { Emitter } from '../../core/emitter';
import { logError, type Log } from '../../core/log';
import { withoutComment } from '../../core/review/comments';

/** A chat's state on the host. Every change is a patch that views and the store can listen to. */
export class ChatModel extends ChatState {
  readonly patched: Emitter<Patch>;

  constructor(snapshot: ChatSnapshot, log: Log) {
    super(snapshot);
    this.patched = new Emitter(logError(log, 'Handling a change to a chat'));
  }

  commit(...patches: Patch[]): void {
    this.commitAll(patches);
  }

  /** For more patches than a call can take as arguments. */
  commitAll(patches: readonly Patch[]): void {
    for (const patch of patches) {
      this.apply(patch);
      this.patched.emit(patch);
    }
  }

  /** The omitted fields belong to the `TurnRunner`. */
  set(fields: Partial<Omit<ChatFields, keyof TurnFields>>): void {
    this.commit(set(fields));
  }

  notify(notice: Notice): void {
    this.commit(addNotice(this, notice));
  }

  /** For a notice that every reconnection would repeat. */
  notifyOnce(notice: Notice, scope: 'turn' | 'chat' = 'turn'): void {
    const start =
      scope === 'chat'
        ? 0
        : this.rows.findLastIndex((row) => row.kind === 'user' && row.id !== this.fields.outgoing?.id);
    const isRepeat = this.rows.some(
      (row, index) =>
        index >= start && row.kind === 'notice' && row.title === notice.title && row.description === notice.description,
    );
    if (!isRepeat) this.notify(notice);
  }

  /** The composer also reports a draft that we have just returned to it, and the error must outlast that. */
  setDraft(draft: Draft): void {
    this.set({ draft, ...(draftText(draft) !== draftText(this.fields.draft) && { sendError: undefined }) });
  }

  /** Also in a composer that shows it, which `setDraft` does not reach. */
  clearDraft(): void {
    this.set({ draft: [], insertion: { serial: this.fields.insertion.serial + 1, parts: [], at: 'all' } });
  }

  insertIntoDraft(parts: Draft, at: 'top' | 'cursor', placeholder?: string): void {
    const { draft, insertion, editedId } = this.fields;
    this.set({
      // While a queued message is edited, the cursor is in that message.
      draft: at === 'top' ? prependDraft(parts, draft) : editedId ? draft : addToDraft(draft, parts, placeholder),
      insertion: { serial: insertion.serial + 1, parts, at, placeholder },
    });
  }

  /** Removes a comment's chip from the draft, and adds `parts` at the cursor. */
  replaceComment(id: string, parts: Draft): void {
    const { draft, insertion } = this.fields;
    this.set({
      draft: joinText([...withoutComment(draft, id), ...parts]),
      insertion: { serial: insertion.serial + 1, parts, at: 'cursor', removedCommentId: id },
    });
  }

  /** Whether the agent has ever accepted a message in this chat. */
  get hasConversation(): boolean {
    const { outgoing } = this.fields;
    return this.rows.some((row) => row.kind === 'user' && row.id !== outgoing?.id);
  }
}
