// The arithmetic of showing only a stretch of a transcript. A row has any number of parts, and none if it is hidden.

export interface Spot {
  row: number;
  part: number;
}

export interface Layout {
  rowCount: number;
  partCount(row: number): number;
  /** A part is at least this many one-line rows high. */
  weight(spot: Spot): number;
}

export const TOP: Spot = { row: 0, part: 0 };

export function order(a: Spot, b: Spot): number {
  return a.row - b.row || a.part - b.part;
}

export function stepBack(layout: Layout, from: Spot, size: number): Spot {
  let { row, part } = from;
  for (let left = size; left > 0; left -= layout.weight({ row, part: --part })) {
    while (part === 0) {
      if (row === 0) return TOP;
      part = layout.partCount(--row);
    }
  }
  return { row, part };
}

/** The parts from `start` that fill `size`. `next` is the first part left out. */
export function spotsFrom(layout: Layout, start: Spot, size: number): { spots: Spot[]; next?: Spot } {
  const spots: Spot[] = [];
  let left = size;
  for (let { row } = start; row < layout.rowCount; row++) {
    for (let part = row === start.row ? start.part : 0, count = layout.partCount(row); part < count; part++) {
      if (left <= 0) return { spots, next: { row, part } };
      left -= layout.weight({ row, part });
      spots.push({ row, part });
    }
  }
  return { spots };
}
