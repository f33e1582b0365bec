// What a comparison shows of one chat. Its size does not grow with the transcript.
import type { SkillChip } from '../chat/draft';
import { skillId } from '../skills/mcp-skill';
import { valueName } from '../chat/options';
import type { ReadonlyChatState } from '../chat/patches';
import { shownSkill, startsTurn, type ChatFields, type Cost, type NoticeRow, type Row } from '../chat/state';
import { oneLine, rowText } from '../chat/text';
import type { TurnResult } from '../chat/turn';
import type { LineCounts } from '../review/summary';
import type { CheckState } from './check';

export const MAX_REPLY_CHARS = 20_000;
export const MAX_LISTED_FILES = 100;
const MAX_ACTIVITY_CHARS = 160;
const MAX_NOTICES = 3;

export const STATUS_NAMES = {
  starting: 'Starting',
  working: 'Working',
  waiting: 'Waiting for you',
  stopping: 'Stopping',
  finished: 'Finished',
  stopped: 'Stopped',
  interrupted: 'Interrupted',
  failed: 'Failed',
  signedOut: 'Signed out',
} as const;
export type CandidateStatus = keyof typeof STATUS_NAMES;

export type Outcome = TurnResult['outcome'];

const STATUS_AFTER: Record<Outcome, CandidateStatus> = {
  completed: 'finished',
  stopped: 'stopped',
  withdrawn: 'stopped',
  interrupted: 'interrupted',
  failed: 'failed',
  rejected: 'failed',
};

/** The fields that the cards for requests and errors read. */
type CardFields = Pick<
  ChatFields,
  'agentId' | 'agentTitle' | 'cwd' | 'turn' | 'connection' | 'signInMessage' | 'requests' | 'pathContext' | 'filesystem'
>;

export interface ChatSummary {
  fields: CardFields;
  status: CandidateStatus;
  model?: string;
  /** What the agent is doing, while a turn runs. */
  activity?: string;
  /** The last thing that the agent said in the last turn, once that has ended. */
  reply?: { text: string; isTruncated: boolean };
  notices: Pick<NoticeRow, 'severity' | 'title' | 'description'>[];
  /** Those in the user's messages, and those that the model chose. */
  skills: SkillChip[];
  queuedCount: number;
  /** The totals of the turns that have ended. */
  durationMs: number;
  tokens?: number;
  cost?: Cost;
}

export interface FileSummary extends LineCounts {
  path: string;
  kind: string;
}

export interface ChangesSummary extends LineCounts {
  count: number;
  /** The first few. */
  files: FileSummary[];
}

export interface CandidateSummary extends ChatSummary {
  id: string;
  branch: string;
  chatId: string;
  name: string;
  /** How long the current turn has run. */
  runningMs?: number;
  /** Undefined until they have been listed. */
  changes?: ChangesSummary | { error: string };
  check?: CheckState;
  canSendAgain: boolean;
  isApplied: boolean;
}

/** `outcome` is that of the last turn. It is unknown if a reload cut the turn off. */
function statusOf({ requests, turn, connection, signInMessage }: ChatFields, outcome?: Outcome): CandidateStatus {
  if (turn === 'stopping' || turn === 'stuck') return 'stopping';
  if (requests.length > 0) return 'waiting';
  if (turn !== 'idle') return connection.phase === 'ready' ? 'working' : 'starting';
  if (signInMessage) return 'signedOut';
  if (connection.phase === 'failed' && outcome !== 'completed') return 'failed';
  return STATUS_AFTER[outcome ?? 'interrupted'];
}

function activityOf(row: Row | undefined, chat: ReadonlyChatState): string | undefined {
  if (row?.kind === 'thought') return 'Thinking';
  if (row?.kind === 'tool' || row?.kind === 'subagent')
    return oneLine(row.description ?? row.title, MAX_ACTIVITY_CHARS);
  if (row?.kind !== 'agent') return undefined;
  const end = rowText(row, chat).slice(-MAX_ACTIVITY_CHARS).trimEnd();
  return oneLine(end.slice(end.lastIndexOf('\n') + 1), MAX_ACTIVITY_CHARS);
}

function replyOf(rows: readonly Row[], chat: ReadonlyChatState): ChatSummary['reply'] {
  const last = rows.findLast((row) => row.kind === 'agent' && !row.isBetweenAgents && rowText(row, chat).trim());
  const text = last && rowText(last, chat);
  return text ? { text: text.slice(0, MAX_REPLY_CHARS), isTruncated: text.length > MAX_REPLY_CHARS } : undefined;
}

function skillsOf(rows: readonly Row[]): SkillChip[] {
  const skills = new Map<string, SkillChip>();
  const add = ({ name, path, mcp }: Omit<SkillChip, 'type'>): void => {
    const id = skillId({ name, mcp });
    if (!skills.get(id)?.path) skills.set(id, { type: 'skill', name, path, ...(mcp && { mcp }) });
  };
  for (const row of rows) {
    if (row.kind === 'user') for (const part of row.draft ?? []) if (part.type === 'skill') add(part);
    const used = row.kind === 'tool' && shownSkill(row);
    if (used) add(used);
  }
  return [...skills.values()];
}

function totalsOf(rows: readonly Row[]): Pick<ChatSummary, 'durationMs' | 'tokens' | 'cost'> {
  const totals: ReturnType<typeof totalsOf> = { durationMs: 0 };
  for (const row of rows) {
    if (row.kind !== 'turn' || row.parent) continue;
    totals.durationMs += row.durationMs ?? 0;
    if (row.tokens !== undefined) totals.tokens = (totals.tokens ?? 0) + row.tokens;
    if (row.cost) totals.cost = { ...row.cost, amount: (totals.cost?.amount ?? 0) + row.cost.amount };
  }
  return totals;
}

export function summarizeChat(chat: ReadonlyChatState, outcome?: Outcome): ChatSummary {
  const { rows, fields } = chat;
  const { agentId, agentTitle, cwd, turn, connection, signInMessage, requests, pathContext, filesystem } = fields;
  const start = rows.findLastIndex(startsTurn);
  const isShown = (row: Row): boolean => !row.parent && !row.isHidden;
  const latest = rows.slice(start + 1).filter(isShown);
  // A notice from connecting, such as that the chosen model is not available, is above the message.
  const notices = rows
    .slice(rows.findLastIndex((row, index) => index < start && row.kind === 'turn') + 1)
    .flatMap((row) => (row.kind === 'notice' && row.severity !== 'info' && isShown(row) ? [row] : []))
    .map(({ severity, title, description }) => ({ severity, title, description }));
  // The reason is not stored, so it is gone after a reload.
  const isUnexplained = outcome === 'rejected' && !signInMessage && connection.phase !== 'failed';
  const sendError = fields.sendError ?? (isUnexplained ? 'The message was not sent.' : undefined);
  if (sendError) notices.push({ severity: 'error', title: sendError, description: undefined });
  const model = fields.options.find(({ category }) => category === 'model');
  const lastTurn = rows.findLast((row) => row.kind === 'turn');
  return {
    fields: { agentId, agentTitle, cwd, turn, connection, signInMessage, requests, pathContext, filesystem },
    status: statusOf(fields, outcome),
    model: model ? valueName(model) : lastTurn?.model,
    ...(turn === 'idle'
      ? { reply: replyOf(latest, chat) }
      : {
          activity: activityOf(
            latest.findLast(({ kind }) => kind !== 'terminal'),
            chat,
          ),
        }),
    notices: notices.slice(-MAX_NOTICES),
    skills: skillsOf(rows),
    queuedCount: fields.queue.length,
    ...totalsOf(rows),
  };
}

export function summarizeChanges(files: readonly FileSummary[]): ChangesSummary {
  const sum = (side: keyof LineCounts): number => files.reduce((total, file) => total + file[side], 0);
  return { count: files.length, added: sum('added'), removed: sum('removed'), files: files.slice(0, MAX_LISTED_FILES) };
}

/** Whether Stop has something to stop. */
export function isBusy({ fields, check }: CandidateSummary): boolean {
  return fields.turn !== 'idle' || check?.outcome === 'running';
}
