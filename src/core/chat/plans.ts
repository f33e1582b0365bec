// Agents keep one plan id for a whole session. Each turn gets its own row, so that a plan shows where it was worked on.
import type { Patch, ReadonlyChatState } from './patches';
import { startsTurn, type PlanRow } from './state';

export type PlanContent = Pick<PlanRow, 'entries' | 'markdown' | 'decision'>;

function idPrefix(chat: ReadonlyChatState, planId: string, parent?: string): string {
  return `${chat.rowId('plan', JSON.stringify(planId), parent)}@`;
}

export function putPlan(chat: ReadonlyChatState, planId: string, content: PlanContent, parent?: string): Patch {
  const message = parent ? undefined : chat.rows.findLast(startsTurn);
  const id = idPrefix(chat, planId, parent) + (message?.id ?? '');
  return { op: 'row', row: { kind: 'plan', id, parent, ...content } };
}

/** An agent may report a plan again, under another id, once the user has approved it. */
export function isAnsweredPlan(chat: ReadonlyChatState, markdown: string): boolean {
  const last = chat.rows.findLast((row) => startsTurn(row) || (row.kind === 'plan' && row.decision));
  return last?.kind === 'plan' && last.markdown === markdown;
}

/** Removes the latest version. Earlier turns keep theirs. */
export function removePlan(chat: ReadonlyChatState, planId: string, parent?: string): Patch[] {
  const prefix = idPrefix(chat, planId, parent);
  const row = chat.rows.findLast(({ id }) => id.startsWith(prefix));
  return row ? [{ op: 'remove', id: row.id }] : [];
}
