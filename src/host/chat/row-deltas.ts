import { isDeepStrictEqual } from 'node:util';
import type { Patch } from '../../core/chat/patches';
import type { Row, ToolContent } from '../../core/chat/state';

/**
 * Leaves out of a row's patch the content that the receiver already has. Otherwise each image that joins a reply would
 * repeat all the earlier ones. It must see every patch that goes to one view or one file, in order.
 */
export class RowDeltas {
  /** The start of each row's content, as the receiver has it. */
  private readonly received = new Map<string, readonly ToolContent[]>();

  shorten(patch: Patch): Patch {
    const { received } = this;
    if (patch.op === 'remove') received.delete(patch.id);
    if (patch.op === 'append') {
      const content = received.get(patch.id);
      if (content?.at(-1)?.type === 'text') received.set(patch.id, content.slice(0, -1));
    }
    if (patch.op !== 'row' || !('content' in patch.row)) return patch;
    const { id, content } = patch.row;
    const before = received.get(id) ?? [];
    received.set(id, content);
    let kept = 0;
    while (kept < before.length && isDeepStrictEqual(before[kept], content[kept])) kept++;
    return kept === 0 ? patch : { op: 'row', row: { ...patch.row, content: content.slice(kept) } as Row, kept };
  }
}
