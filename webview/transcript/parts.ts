// Splits a message into parts that are rendered separately: the pieces of its Markdown, its images and its links.
import type { ChatState, ViewPatch } from '../../src/core/chat/patches';
import type { Content, PlanRow, Row, ToolContent } from '../../src/core/chat/state';
import { MarkdownPieces, type Piece } from '../markdown/pieces';

export type MessagePart = { piece: Piece; index: number; pieces: MarkdownPieces } | { content: Content };

const piecesByText = new WeakMap<ToolContent, MarkdownPieces>();

function piecesOf(item: Content): MarkdownPieces | undefined {
  if (item.type !== 'text') return undefined;
  const pieces = piecesByText.get(item) ?? new MarkdownPieces().append(item.text);
  piecesByText.set(item, pieces);
  return pieces;
}

/** Appended text goes straight to its message's pieces. Slicing it from the whole text would copy that on every frame. */
export function applyPatch(chat: ChatState, patch: ViewPatch): void {
  if (patch.op !== 'append') return chat.apply(patch);
  const lastItem = (): ToolContent | undefined => {
    const row = chat.row(patch.id);
    return row && 'content' in row ? row.content.at(-1) : undefined;
  };
  const before = lastItem();
  chat.apply(patch);
  const [pieces, after] = [before && piecesByText.get(before), lastItem()];
  if (pieces && after) piecesByText.set(after, pieces.append(patch.text));
}

const planTexts = new WeakMap<PlanRow, Content[]>();

/** What a row shows as Markdown. */
function contentOf(row: Row): readonly Content[] {
  if (row.kind === 'agent' || row.kind === 'thought' || row.kind === 'compaction') return row.content;
  if (row.kind !== 'plan' || row.markdown === undefined) return [];
  const content = planTexts.get(row) ?? [{ type: 'text', text: row.markdown }];
  planTexts.set(row, content);
  return content;
}

export function countParts(row: Row): number {
  return contentOf(row).reduce((sum, item) => sum + (piecesOf(item)?.count ?? 1), 0);
}

export function partAt(row: Row, position: number): MessagePart | undefined {
  let index = position;
  for (const item of contentOf(row)) {
    const pieces = piecesOf(item);
    if (index < (pieces?.count ?? 1))
      return pieces ? { piece: pieces.at(index) as Piece, index, pieces } : { content: item };
    index -= pieces?.count ?? 1;
  }
  return undefined;
}
