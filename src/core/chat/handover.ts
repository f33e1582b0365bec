// Moves a chat to another agent. What that agent is told is in handover-text.ts.
import { EMPTY_CATALOG, portableChip } from '../skills/catalog';
import { skillId } from '../skills/mcp-skill';
import type { SkillChip } from './draft';
import { set, type Patch, type ReadonlyChatState } from './patches';
import { shownSkill, type EarlierAgent, type HandoverRow, type Row, type SavedFields } from './state';
import { userDraft } from './text';

export type ChatSession = Required<Pick<SavedFields, 'agentId' | 'sessionId'>>;
export type NextAgent = Pick<SavedFields, 'agentId' | 'agentTitle' | 'configValues'>;

/** The chat's session with each of its agents. */
export function sessionsOf({ earlierAgents = [], ...current }: SavedFields): ChatSession[] {
  return [current, ...earlierAgents].flatMap(({ agentId, sessionId }) => (sessionId ? { agentId, sessionId } : []));
}

/** The handover that goes with the next message. */
export function pendingHandover({ rows }: Pick<ReadonlyChatState, 'rows'>): HandoverRow | undefined {
  const last = rows.findLast((row) => row.kind === 'handover');
  return last?.sentText === undefined ? last : undefined;
}

/** The rows that the agent has not seen, until the row `endId`. */
export function missedRows(chat: ReadonlyChatState, sinceId: string | undefined, endId = ''): Row[] {
  return chat.rows.slice(chat.indexOf(sinceId ?? ''), chat.indexOf(endId));
}

/** Those that the user or the model chose, with the latest last. */
function skillsIn(rows: readonly Row[], chat: ReadonlyChatState): SkillChip[] {
  const chips = rows.flatMap((row): SkillChip[] => {
    if (row.parent) return [];
    if (row.kind === 'user') return userDraft(row, chat).filter((part) => part.type === 'skill');
    const skill = row.kind === 'tool' && shownSkill(row);
    return skill ? [{ type: 'skill', name: skill.name, path: skill.path }] : [];
  });
  return chips
    .filter((chip, index) => chips.findLastIndex((other) => skillId(other) === skillId(chip)) === index)
    .map((chip) => portableChip(chip, chat.fields.catalog, chat.fields.filesystem));
}

export function handoverRow(
  chat: ReadonlyChatState,
  row: Pick<HandoverRow, 'id' | 'fromId' | 'from' | 'to' | 'sinceId'>,
  endId?: string,
): HandoverRow {
  const skills = skillsIn(missedRows(chat, row.sinceId, endId), chat);
  return { ...row, kind: 'handover', skills, unsentSkills: [], included: [], leftOut: [] };
}

/** A handover that no message has followed is replaced, so that trying several agents leaves one divider. */
export function handoverPatches(chat: ReadonlyChatState, next: NextAgent): Patch[] {
  const {
    agentId,
    agentTitle,
    sessionId,
    configValues,
    defaultValues,
    usage,
    needsTranscript,
    earlierAgents = [],
  } = chat.fields;
  const pending = pendingHandover(chat);
  const isUnused = pending && !missedRows(chat, pending.id).some(({ kind }) => kind === 'user');
  const { id, fromId, from } = isUnused
    ? pending
    : { id: chat.newRowId('handover'), fromId: agentId, from: agentTitle };
  const left: EarlierAgent = {
    agentId,
    sessionId: needsTranscript ? undefined : sessionId,
    leftAtId: pending?.sinceId ?? id,
    configValues,
    defaultValues,
    usage,
  };
  const earlier = earlierAgents.find((other) => other.agentId === next.agentId);
  const sinceId = earlier?.sessionId && earlier.leftAtId;
  const needsRow = !isUnused || fromId !== next.agentId;
  return [
    { op: 'remove', id },
    ...(needsRow
      ? [{ op: 'row', row: handoverRow(chat, { id, fromId, from, to: next.agentTitle, sinceId }) } as const]
      : []),
    set({
      ...next,
      earlierAgents: [...earlierAgents.filter((other) => other !== earlier), left],
      sessionId: earlier?.sessionId,
      needsTranscript: sinceId ? undefined : true,
      configValues: earlier?.configValues ?? next.configValues,
      defaultValues: earlier?.defaultValues,
      usage: sinceId ? earlier.usage : undefined,
      // The new agent would name the chat after the text that it is handed.
      renamed: true,
      catalog: EMPTY_CATALOG,
      options: [],
      suggestions: [],
      imported: undefined,
      cursors: undefined,
      canSteer: undefined,
      rateLimit: undefined,
      sendError: undefined,
      signInMessage: undefined,
      distrustMessage: undefined,
    }),
  ];
}

/** Whether the current session began at or after this message, and so cannot be forked before it. */
export function isAtOrBeforeHandover(chat: ReadonlyChatState, messageId: string): boolean {
  const before = chat.rows
    .slice(0, chat.indexOf(messageId))
    .findLast(({ kind }) => kind === 'user' || kind === 'handover');
  return before?.kind === 'handover' || missedRows(chat, messageId).some(({ kind }) => kind === 'handover');
}

/** The rows of a fork that ends before `index`. It stays with the chat's current agent, in a new session. */
export function rowsForNewSession(chat: ReadonlyChatState, index: number): Row[] {
  const rows = chat.rows.slice(0, index);
  const last = rows.findLast(({ kind }) => kind === 'user' || kind === 'handover');
  const crossed = last?.kind === 'handover' ? last : chat.rows.slice(index).find((row) => row.kind === 'handover');
  if (!crossed) return rows;
  const { id, fromId, from } = crossed;
  const own = rows.filter((row) => row !== crossed);
  if (fromId === chat.fields.agentId) return own;
  return [...own, handoverRow(chat, { id, fromId, from, to: chat.fields.agentTitle }, chat.rows[index]?.id)];
}
