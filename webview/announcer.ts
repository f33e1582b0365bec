import type { ChatState } from '../src/core/chat/patches';
import { startsTurn, type ChatFields } from '../src/core/chat/state';
import { oneLine, rowText } from '../src/core/chat/text';
import { requestName } from './panels/requests';

const MAX_ANNOUNCEMENT_CHARS = 1500;

/** What to announce to a screen reader after a change: a new request, or a finished reply. */
export function announcement(
  before: ChatFields,
  chat: ChatState,
  lastRowBefore: string | undefined,
): string | undefined {
  const { requests, turn, agentTitle } = chat.fields;
  const request = requests.find(({ id }) => !before.requests.some((earlier) => earlier.id === id));
  if (request) return oneLine(requestName(request), MAX_ANNOUNCEMENT_CHARS);

  const start = chat.rows.findLastIndex(startsTurn);
  // A quick turn can begin and end within one batch of patches.
  const hasEnded = turn === 'idle' && (before.turn !== 'idle' || start > (chat.indexOf(lastRowBefore ?? '') ?? -1));
  if (!hasEnded || chat.fields.sendError || chat.fields.connection.phase !== 'ready') return undefined;
  const replies = chat.rows
    .slice(start + 1)
    .filter((row) => (row.kind === 'agent' || row.kind === 'notice') && !row.parent && !row.isHidden);
  return oneLine(
    `${agentTitle}: ${replies.map((row) => rowText(row, chat).slice(0, MAX_ANNOUNCEMENT_CHARS)).join(' ') || 'Finished.'}`,
    MAX_ANNOUNCEMENT_CHARS,
  );
}
