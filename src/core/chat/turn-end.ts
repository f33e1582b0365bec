// What the end of a turn leaves in the transcript.
import { addNotice, type Notice } from './notices';
import { valueName } from './options';
import type { Patch, ReadonlyChatState } from './patches';
import type { Cost, Row, TurnRow } from './state';
import { rowText } from './text';
import type { AgentStop, Disconnection, TurnEnd } from './turn';
import { turnRows } from './turn-rows';
import { isStopping, settleForegroundWork } from './work';

/** What was measured or reported during a turn. */
export interface TurnFacts extends Pick<TurnRow, 'model' | 'durationMs' | 'tokens'> {
  /** What the session had cost when the turn began, if that is known. */
  costBefore?: number;
}

const STOP_NOTICES = new Map<string, Notice>([
  ['cancelled', { severity: 'info', title: 'Stopped.' }],
  ['max_tokens', { severity: 'warning', title: "The reply was cut off at the model's length limit." }],
  ['max_turn_requests', { severity: 'warning', title: 'The agent reached its limit of steps for one turn.' }],
  ['refusal', { severity: 'warning', title: 'The agent declined to continue.' }],
]);

const INTERRUPTIONS: Record<Disconnection, string | undefined> = {
  exited: 'The agent exited.',
  connectionLost: 'The connection was lost, so the rest of the reply may be missing.',
  closed: 'The chat was closed.',
  agentStopped: 'The agent was stopped or restarted.',
  reloaded: 'The window was closed or reloaded, or another window is running this chat.',
  failed: undefined,
};

/** The rows with something to show that follow a message. */
export function replyTo(chat: ReadonlyChatState, messageId: string): Row[] {
  return chat.rows
    .slice((chat.indexOf(messageId) ?? chat.rows.length) + 1)
    .filter((row) => !('content' in row) || row.kind === 'tool' || row.content.length > 0);
}

function errorPatches(chat: ReadonlyChatState, { error, signInMessage }: AgentStop): Patch[] {
  // Agents also send the error as their last reply, for clients that would not show it.
  const last = turnRows(chat).findLast((row) => !row.parent);
  const reply = last?.kind === 'agent' ? rowText(last, chat).trim() : '';
  const repeated = last && error && reply.length > error.length / 2 && error.includes(reply) ? last : undefined;
  const notice: Notice = {
    severity: 'error',
    title: 'The turn ended with an error.',
    description: repeated ? reply : error && reply.includes(error) ? undefined : error,
    // A sign-in has its own card, and the message is back in the draft.
    code: signInMessage ? undefined : 'turnFailed',
  };
  return [...(repeated ? [{ op: 'row', row: { ...repeated, isHidden: true } } as const] : []), addNotice(chat, notice)];
}

/** Some agents end the turn as canceled when the user rejects a tool call, although nobody pressed Stop. */
function endedByRejection(chat: ReadonlyChatState): boolean {
  return !isStopping(chat) && turnRows(chat).some((row) => row.kind === 'tool' && row.permission === 'rejected');
}

function noticeFor(chat: ReadonlyChatState, { message, result }: TurnEnd): Notice | undefined {
  if (result.outcome === 'interrupted') {
    if (result.cause === 'resent') return undefined;
    return { severity: 'warning', title: 'The reply was interrupted.', description: INTERRUPTIONS[result.cause] };
  }
  if (!('stopReason' in result)) return undefined;
  const { outcome, stopReason } = result;
  if (result.isForReason || (stopReason === 'cancelled' && endedByRejection(chat))) return undefined;
  if (stopReason !== 'end_turn')
    return (
      STOP_NOTICES.get(stopReason) ?? { severity: 'info', title: `The agent stopped with the reason "${stopReason}".` }
    );
  if (outcome === 'stopped') return STOP_NOTICES.get('cancelled');
  const isEmpty = message && replyTo(chat, message.id).length === 0;
  return isEmpty ? { severity: 'info', title: 'The agent finished without a reply.', code: 'emptyTurn' } : undefined;
}

/** The agent reports the cost of the whole session, and may count from zero again after a restart. */
function costSince(before: number | undefined, now: Cost | undefined): Cost | undefined {
  if (!now || before === undefined) return undefined;
  const counted = before <= now.amount ? before : 0;
  return now.amount > counted ? { amount: now.amount - counted, currency: now.currency } : undefined;
}

function turnRow(chat: ReadonlyChatState, { costBefore, model, ...measured }: TurnFacts): TurnRow {
  const { agentTitle, options, usage } = chat.fields;
  const option = options.find(({ category }) => category === 'model');
  return {
    kind: 'turn',
    id: chat.newRowId('turn'),
    agentTitle,
    model: model ?? (option && valueName(option)),
    cost: costSince(costBefore, usage?.cost),
    ...measured,
  };
}

export function turnEndPatches(chat: ReadonlyChatState, end: TurnEnd, facts: TurnFacts = {}): Patch[] {
  const { message, result } = end;
  if (result.outcome === 'rejected' || result.outcome === 'withdrawn') return [];
  const hasFailed = 'stopReason' in result && result.stopReason === 'error';
  const notice = hasFailed ? undefined : noticeFor(chat, end);
  const notices = hasFailed ? errorPatches(chat, result) : notice ? [addNotice(chat, notice)] : [];
  const isSilent = !message && notices.length === 0 && turnRows(chat).length === 0;
  return [
    ...settleForegroundWork(chat, result.outcome === 'stopped' ? 'cancelled' : 'unfinished'),
    ...notices,
    ...(isSilent ? [] : [{ op: 'row', row: turnRow(chat, facts) } as const]),
  ];
}
