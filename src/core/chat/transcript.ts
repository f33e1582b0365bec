// The conversation so far, for a session that has to continue it.
import { shortPath } from '../paths';
import { authorFinder } from './authors';
import type { Attachment } from './draft';
import type { ReadonlyChatState } from './patches';
import type { Row, ToolRow } from './state';
import { oneLine, rowText, userDraft } from './text';
import { displayPath, toolStatus } from './tool-summary';

const MAX_CHARS = 200_000;
export const MAX_MESSAGE_CHARS = 20_000;
const MAX_TITLE_CHARS = 200;
const SPEAKERS: Partial<Record<Row['kind'], string>> = {
  user: 'User',
  plan: 'Plan',
  question: 'Question to the user',
  compaction: 'Summary',
};

export interface Conversation {
  text: string;
  /** The rows that it has, and those that did not fit. */
  kept: Row[];
  dropped: Row[];
  /** How many of the kept ones are cut short. */
  cutCount: number;
}

export function cutShort(text: string): string {
  return text.length > MAX_MESSAGE_CHARS ? `${text.slice(0, MAX_MESSAGE_CHARS)}\n[The rest is left out]` : text;
}

export function attachmentsOf(row: Row, chat: ReadonlyChatState): Attachment[] {
  if (row.kind !== 'user') return [];
  return [...userDraft(row, chat).filter((part) => part.type === 'attachment'), ...(row.context ? [row.context] : [])];
}

/** A file can be read again, but text that was captured cannot. */
function describeAttachment(
  { kind, label, path, lines, text, comment, mimeType }: Attachment,
  chat: ReadonlyChatState,
): string {
  const place =
    path && (kind === 'file' || !mimeType)
      ? shortPath(path, chat.fields.pathContext) + (lines ? `:${lines.join('-')}` : '')
      : label;
  return [`[Attached: ${place}]`, text, comment?.body].filter(Boolean).join('\n');
}

/** Some agents' titles name no file. */
function toolTitle({ title, locations, content }: ToolRow, chat: ReadonlyChatState): string {
  const paths = [...locations, ...content.flatMap((item) => (item.type === 'diff' ? item.changes : []))];
  const names = new Set(paths.flatMap(({ path }) => (path ? displayPath(chat, path) : [])));
  return [title, ...[...names].filter((name) => !title.includes(name))].join(' ');
}

function entryOf(row: Row, chat: ReadonlyChatState, agentName: (row: Row) => string): string | undefined {
  if (row.parent || row.isHidden) return undefined;
  if (row.kind === 'tool')
    return `[Tool call, ${toolStatus(row, chat)}: ${oneLine(toolTitle(row, chat), MAX_TITLE_CHARS)}]`;
  if (row.kind === 'subagent') return `[Subagent, ${row.status}: ${oneLine(row.title, MAX_TITLE_CHARS)}]`;
  if (row.kind === 'notice')
    return row.code === 'turnFailed' ? `[${oneLine(rowText(row, chat), MAX_TITLE_CHARS)}]` : undefined;
  const speaker = row.kind === 'agent' ? agentName(row) : SPEAKERS[row.kind];
  const text = speaker && rowText(row, chat).trim();
  const attachments = attachmentsOf(row, chat).map((attachment) => describeAttachment(attachment, chat));
  return text ? [`${speaker}:`, text, ...attachments].join('\n') : undefined;
}

/** Of a long conversation, it keeps the first message, then the user's latest ones, then the latest of the rest. */
export function conversation(chat: ReadonlyChatState, rows: readonly Row[] = chat.rows): Conversation {
  const hasSeveralAgents = chat.rows.some(({ kind }) => kind === 'handover');
  const authorOf = authorFinder(chat);
  const agentName = (row: Row): string => (hasSeveralAgents ? `Assistant (${authorOf(row)})` : 'Assistant');
  const entries = rows.flatMap((row) => {
    const whole = entryOf(row, chat, agentName);
    return whole ? { row, text: cutShort(whole), isCut: whole.length > MAX_MESSAGE_CHARS, isKept: false } : [];
  });
  let size = 0;
  const keep = (candidates: typeof entries, limit: number): void => {
    for (const entry of candidates.filter(({ isKept }) => !isKept).reverse()) {
      if (size + entry.text.length > limit) return;
      size += entry.text.length + 2;
      entry.isKept = true;
    }
  };
  keep(entries.slice(0, 1), MAX_CHARS);
  keep(
    entries.filter(({ row }) => row.kind === 'user'),
    MAX_CHARS / 2,
  );
  keep(entries, MAX_CHARS);

  let gap = 0;
  const texts = entries.flatMap(({ text, isKept }, index) => {
    gap = isKept ? 0 : gap + 1;
    if (isKept) return text;
    return entries[index + 1]?.isKept === false ? [] : `[${gap} messages and tool calls are left out]`;
  });
  const kept = entries.filter(({ isKept }) => isKept);
  return {
    text: texts.join('\n\n'),
    kept: kept.map(({ row }) => row),
    dropped: entries.filter(({ isKept }) => !isKept).map(({ row }) => row),
    cutCount: kept.filter(({ isCut }) => isCut).length,
  };
}

export function transcriptBefore(chat: ReadonlyChatState, rowId: string): string {
  const preface =
    'This conversation continues from an earlier session, which is below. You were the assistant. The output of tool calls is left out.';
  return `${preface}\n\n${conversation(chat, chat.rows.slice(0, chat.indexOf(rowId))).text}`;
}
