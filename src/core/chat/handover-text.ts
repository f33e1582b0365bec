// What an agent that takes over a chat is told. It is built from the transcript alone.
import { shortPath } from '../paths';
import type { ChangedFile } from '../review/summary';
import { pluralize } from '../values';
import { needsOwnBlock } from '../skills/routes';
import { missedRows } from './handover';
import type { ReadonlyChatState } from './patches';
import type { HandoverRow, PlanRow, Row } from './state';
import { oneLine, rowText } from './text';
import { attachmentsOf, conversation, cutShort } from './transcript';

const MAX_FILES = 200;

export interface HandoverText extends Pick<HandoverRow, 'included' | 'leftOut'> {
  text: string;
}

export interface Changes {
  /** Those that the turns in the handover changed. */
  files: readonly ChangedFile[];
  /** The paths in which the user has undone a change from any turn. */
  undone: readonly string[];
}

function preface({ from, sinceId }: HandoverRow): string {
  const name = oneLine(from, 80);
  const start = sinceId
    ? `Since your last turn, the user has continued this conversation with another agent (${name}). Below is what you missed.`
    : `You are taking over this conversation from another agent (${name}), in the same folder. Below is what happened so far.`;
  return `${start} The output of tool calls is left out, so read a file before you rely on it. Do not repeat work that is done.`;
}

function fileLine({ path, kind, movedFrom, lines }: ChangedFile, chat: ReadonlyChatState): string {
  const short = (file: string): string => shortPath(file, chat.fields.pathContext);
  const facts = [movedFrom ? `renamed from ${short(movedFrom)}` : kind, lines && `+${lines.added} -${lines.removed}`];
  return `- ${short(path)} (${facts.filter(Boolean).join(', ')})`;
}

function counted(count: number, noun: string, rest = ''): string[] {
  return count > 0 ? [pluralize(count, noun) + rest] : [];
}

function isMessage({ kind }: Row): boolean {
  return kind === 'user' || kind === 'agent';
}

/** Covers the rows before `endId`. */
export function handoverText(
  chat: ReadonlyChatState,
  handover: HandoverRow,
  { files, undone }: Changes,
  endId?: string,
): HandoverText {
  const rows = missedRows(chat, handover.sinceId, endId).filter(({ parent }) => !parent);
  const plans = rows.filter((row): row is PlanRow => row.kind === 'plan');
  const plan = plans.findLast(({ markdown }) => markdown);
  const todos = plans.findLast(({ entries }) => entries.length > 0);
  const isOwnSection = (row: Row): boolean => row.kind === 'plan' && (row === plan || row.markdown === undefined);
  const { text, kept, dropped, cutCount } = conversation(
    chat,
    rows.filter((row) => !isOwnSection(row)),
  );
  const decision = plan?.decision && `, which the user ${plan.decision === 'allowed' ? 'approved' : 'rejected'}`;
  const listed = files.slice(0, MAX_FILES);
  const sections = [
    ['The conversation', text],
    [`The latest plan${decision ?? ''}`, plan && cutShort(rowText(plan, chat))],
    ['The todo list', todos && cutShort(rowText(todos, chat))],
    ['Changed files', listed.map((file) => fileLine(file, chat)).join('\n')],
    [
      'Files in which the user has undone changes',
      undone
        .slice(0, MAX_FILES)
        .map((path) => `- ${shortPath(path, chat.fields.pathContext)}`)
        .join('\n'),
    ],
  ].flatMap(([title, body]) => (body ? `## ${title}\n\n${body}` : []));
  const countOf = (list: readonly Row[], kind: Row['kind']): number => list.filter((row) => row.kind === kind).length;
  const media = rows.flatMap((row) => attachmentsOf(row, chat)).filter(needsOwnBlock);
  return {
    text: [preface(handover), ...sections].join('\n\n'),
    included: [
      ...counted(kept.filter(isMessage).length, 'message'),
      ...(plan ? ['the plan'] : []),
      ...counted(todos?.entries.length ?? 0, 'todo'),
      ...counted(listed.length, 'changed file'),
      ...(undone.length > 0 ? ['what you undid'] : []),
    ],
    leftOut: [
      ...counted(dropped.filter(isMessage).length, 'earlier message'),
      ...counted(countOf(dropped, 'tool'), 'earlier tool call'),
      ...counted(cutCount, 'long message').map((messages) => `the end of ${messages}`),
      ...counted(countOf(kept, 'tool'), 'tool call').map((calls) => `the output of ${calls}`),
      ...counted(countOf(kept, 'subagent'), 'subagent').map((subagents) => `the steps of ${subagents}`),
      ...(countOf(rows, 'thought') > 0 ? ['thinking'] : []),
      ...counted(media.length, 'attachment', ' other than text'),
      ...counted(files.length - listed.length, 'more changed file'),
    ],
  };
}
