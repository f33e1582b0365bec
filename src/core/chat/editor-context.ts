// The active file or selection, which goes with a message without being attached.
import { findSkill } from '../skills/catalog';
import { draftText, trimDraft, type Attachment, type Draft, type SkillChip } from './draft';
import type { ReadonlyChatState } from './patches';

function isSamePlace(a: Attachment, b: Attachment): boolean {
  return a.path === b.path && a.uri === b.uri && a.cell === b.cell && String(a.lines) === String(b.lines);
}

/** What the agent will have been told last, when it gets the next message. */
function lastContext({ fields, rows }: ReadonlyChatState): Attachment | undefined {
  const queued = fields.isQueuePaused ? undefined : fields.queue.findLast(({ context }) => context);
  const row = rows.findLast((other) => other.kind === 'handover' || (other.kind === 'user' && other.context));
  return queued?.context ?? (row?.kind === 'user' ? row.context : undefined);
}

export function wasContextSent(context: Attachment, chat: ReadonlyChatState): boolean {
  const last = sessionKeepsContext(chat) ? lastContext(chat) : undefined;
  return last !== undefined && isSamePlace(last, context) && last.text === context.text;
}

/** A new session gets the earlier messages without their attachments. */
function sessionKeepsContext({ fields }: ReadonlyChatState): boolean {
  return !fields.needsTranscript || fields.turn !== 'idle';
}

/** Whether the context adds anything to this message. A command would take it for its arguments. */
export function isContextUseful(context: Attachment, draft: Draft, { fields }: ReadonlyChatState): boolean {
  if (draftText(trimDraft(draft)).startsWith(fields.catalog.syntax.commandPrefix)) return false;
  if (context.text === undefined && !fields.filesystem.shared) return false;
  const covers = (other: Attachment): boolean =>
    context.lines ? isSamePlace(other, context) : other.path === context.path;
  // A click on a skill's chip opens its file, which the chip already stands for.
  const isItsFile = (chip: SkillChip): boolean =>
    !context.lines && (chip.path ?? findSkill(fields.catalog, chip)?.path) === context.path;
  return !draft.some(
    (part) => (part.type === 'attachment' && covers(part)) || (part.type === 'skill' && isItsFile(part)),
  );
}

/** Some agents make a title of the whole first prompt. They may cut it anywhere. */
export function hasContextLead(title: string): boolean {
  return /\s(?:Selected|Open) in the(?: editor|\s?\w*\W*$)/.test(title);
}

/** The words that introduce it to the agent. */
export function contextLead({ lines }: Attachment): string {
  return `\n\n${lines ? 'Selected' : 'Open'} in the editor: `;
}
