import type { Patch } from '../../core/chat/patches';
import type { ToolContent } from '../../core/chat/state';
import { RowDeltas } from '../chat/row-deltas';

/** Turns patches into the lines of one chat file, and counts the chat's size, since this is where that is known. */
export class PatchSerializer {
  /** About the characters in the chat's current rows. Content that was replaced or removed does not count. */
  contentSize = 0;
  private readonly rowSizes = new Map<string, number>();
  private readonly itemSizes = new WeakMap<ToolContent, number>();
  private readonly deltas = new RowDeltas();

  serialize(patch: Patch): string {
    const short = this.deltas.shorten(patch);
    const line = `${JSON.stringify(short)}\n`;
    if (patch.op === 'set') return line;
    const id = patch.op === 'row' ? patch.row.id : patch.id;
    const before = this.rowSizes.get(id) ?? 0;
    let after = patch.op === 'row' ? line.length : patch.op === 'append' ? before + patch.text.length : 0;
    if (short.op === 'row' && patch.op === 'row' && 'content' in patch.row)
      for (const item of patch.row.content.slice(0, short.kept ?? 0)) after += this.sizeOf(item);
    this.rowSizes.set(id, after);
    this.contentSize += after - before;
    return line;
  }

  private sizeOf(item: ToolContent): number {
    const size = this.itemSizes.get(item) ?? JSON.stringify(item).length;
    this.itemSizes.set(item, size);
    return size;
  }
}
