// The arithmetic of showing only a stretch of a transcript. A row has any number of parts, and none if it is hidden.

export interface Spot {
  row: number;
  part: number;
}

/** Parts `from` up to `to` of one row. */
export interface Slice {
  row: number;
  from: number;
  to: number;
}

export interface Layout {
  rowCount: number;
  partCount(row: number): number;
}

export const TOP: Spot = { row: 0, part: 0 };

export function stepBack(layout: Layout, from: Spot, steps: number): Spot {
  let { row, part } = from;
  let left = steps;
  while (left > part) {
    if (row === 0) return TOP;
    left -= part;
    part = layout.partCount(--row);
  }
  return { row, part: part - left };
}

/** Up to `size` parts from `start`. `next` is the first part left out. */
export function slicesFrom(layout: Layout, start: Spot, size: number): { slices: Slice[]; next?: Spot } {
  const slices: Slice[] = [];
  let left = size;
  for (let row = start.row; row < layout.rowCount; row++) {
    const count = layout.partCount(row);
    const from = row === start.row ? start.part : 0;
    const to = Math.min(count, from + left);
    if (to > from) slices.push({ row, from, to });
    if (to < count) return { slices, next: { row, part: to } };
    left -= Math.max(0, to - from);
  }
  return { slices };
}
