import type { ReadonlyChatState } from './patches';
import type { Row } from './state';

/** Finds the title of the agent that the chat was with at a row. It is valid until the chat's agent changes. */
export function authorFinder(chat: ReadonlyChatState): (row: Row) => string {
  const handovers = chat.rows.filter((row) => row.kind === 'handover');
  const indexOf = ({ id }: Row): number => chat.indexOf(id) ?? 0;
  return (row) => handovers.find((handover) => indexOf(handover) > indexOf(row))?.from ?? chat.fields.agentTitle;
}
