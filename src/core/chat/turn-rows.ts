// Finds the rows of a turn.
import type { ReadonlyChatState } from './patches';
import { startsTurn, type PlanRow, type Row } from './state';

function isBoundary(row: Row): boolean {
  return startsTurn(row) || row.kind === 'handover' || (row.kind === 'turn' && !row.parent);
}

/** The rows of the turn that ends before `end`, without the user's message. */
export function turnRows({ rows }: ReadonlyChatState, end = rows.length): Row[] {
  let start = end;
  while (start > 0 && !isBoundary(rows[start - 1] as Row)) start--;
  return rows.slice(start, end);
}

/** The agent's own todo list in the turn that is running. */
export function currentTodos(chat: ReadonlyChatState): PlanRow | undefined {
  if (chat.fields.turn === 'idle') return undefined;
  return turnRows(chat).findLast((row): row is PlanRow => row.kind === 'plan' && !row.parent && row.entries.length > 0);
}
