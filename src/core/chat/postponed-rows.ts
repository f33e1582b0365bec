import type { Patch, ReadonlyChatState, ViewPatch } from './patches';
import type { Row } from './state';
import { isInProgress } from './work';

/** How many patches at each end of a batch are never postponed. The last ones fill a page. */
const KEPT = { first: 50, last: 150 };

/** Any other row may also show outside the transcript, or hold other rows. */
function canWait(row: Row): boolean {
  return row.kind === 'agent' || row.kind === 'thought' || (row.kind === 'tool' && !isInProgress(row.status));
}

/** Lets a view show the end of a burst before it has the middle, of which it first gets only the ids. */
export class PostponedRows {
  private readonly ids = new Set<string>();

  get count(): number {
    return this.ids.size;
  }

  /** What to send of a batch now. */
  shorten(patches: readonly Patch[]): ViewPatch[] {
    const sent: ViewPatch[] = [];
    for (const [index, patch] of patches.entries()) {
      if (patch.op === 'row' && index >= KEPT.first && index < patches.length - KEPT.last && canWait(patch.row)) {
        const last = sent.at(-1);
        if (last?.op === 'reserve') last.ids.push(patch.row.id);
        else sent.push({ op: 'reserve', ids: [patch.row.id] });
        this.ids.add(patch.row.id);
      } else if (patch.op !== 'append' || !this.ids.has(patch.id)) {
        if (patch.op === 'row' || patch.op === 'remove') this.ids.delete(patch.op === 'row' ? patch.row.id : patch.id);
        sent.push(patch);
      }
    }
    return sent;
  }

  /** The latest of the postponed rows, as they are now. So every patch of the chat must have been sent before them. */
  take(chat: ReadonlyChatState, count: number): Patch[] {
    return [...this.ids].slice(-count).flatMap((id): Patch[] => {
      const row = chat.row(id);
      this.ids.delete(id);
      return row ? [{ op: 'row', row }] : [];
    });
  }
}
