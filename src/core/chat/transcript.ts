// The conversation so far, for a new session that has to continue it.
import type { ReadonlyChatState } from './patches';
import type { Row } from './state';
import { oneLine, rowText } from './text';
import { toolStatus } from './tool-summary';

const MAX_CHARS = 200_000;
const MAX_MESSAGE_CHARS = 20_000;
const MAX_TOOL_TITLE_CHARS = 200;

function entryOf(row: Row, chat: ReadonlyChatState): string | undefined {
  if (row.parent || row.isHidden) return undefined;
  if (row.kind === 'tool') return `[Tool call, ${toolStatus(row, chat)}: ${oneLine(row.title, MAX_TOOL_TITLE_CHARS)}]`;
  const speaker = {
    user: 'User',
    agent: 'Assistant',
    plan: 'Plan',
    question: 'Question to the user',
    compaction: 'Summary',
  }[row.kind as string];
  const text = speaker && rowText(row, chat).trim();
  return text
    ? `${speaker}:\n${text.length > MAX_MESSAGE_CHARS ? `${text.slice(0, MAX_MESSAGE_CHARS)}\n[The rest is left out]` : text}`
    : undefined;
}

/** The rows before `end`. Of a long conversation, it keeps the first message and the latest ones. */
export function conversationText(chat: ReadonlyChatState, end?: number): string {
  const [first = '', ...rest] = chat.rows.slice(0, end).flatMap((row) => entryOf(row, chat) ?? []);
  let size = first.length;
  const omitted = rest.findLastIndex((entry) => (size += entry.length) > MAX_CHARS) + 1;
  return [
    first,
    ...(omitted > 0 ? [`[${omitted} messages and tool calls are left out]`] : []),
    ...rest.slice(omitted),
  ].join('\n\n');
}

export function transcriptBefore(chat: ReadonlyChatState, rowId: string): string {
  const preface =
    'This conversation continues from an earlier session, which is below. You were the assistant. The output of tool calls is left out.';
  return `${preface}\n\n${conversationText(chat, chat.indexOf(rowId))}`;
}
