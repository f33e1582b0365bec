// The active file or selection, which goes with a message without being attached.
import { findSkill } from '../skills/catalog';
import { startsLikeCommand } from '../skills/syntax';
import type { Attachment, Draft, SkillChip } from './draft';
import type { ReadonlyChatState } from './patches';
import type { ChatFields, QueuedMessage, Row } from './state';

function isSamePlace(a: Attachment, b: Attachment): boolean {
  return a.path === b.path && a.uri === b.uri && a.cell === b.cell && String(a.lines) === String(b.lines);
}

/** After a command such as /compact, an error or a change of agent, the model may not have what it was sent. */
function mayLoseContext(row: Row, { catalog }: ChatFields): boolean {
  if (row.kind === 'user') return startsLikeCommand(row.draft ?? [], catalog);
  return row.kind === 'handover' || row.kind === 'compaction' || (row.kind === 'notice' && row.severity === 'error');
}

/** `ahead` are the messages that are on their way to the agent. */
export function wasContextSent(
  context: Attachment,
  { fields, rows }: ReadonlyChatState,
  ahead: readonly QueuedMessage[] = [],
): boolean {
  const row = rows.findLast((other) => (other.kind === 'user' && other.context) || mayLoseContext(other, fields));
  const last = ahead.findLast((message) => message.context)?.context ?? (row?.kind === 'user' && row.context);
  return !fields.needsTranscript && last ? isSamePlace(last, context) && last.text === context.text : false;
}

/** It is decided when the message goes, since those queued before it may have been removed. */
export function withoutSentContext(
  message: QueuedMessage,
  chat: ReadonlyChatState,
  ahead?: readonly QueuedMessage[],
): QueuedMessage {
  return message.context && wasContextSent(message.context, chat, ahead) ? { ...message, context: undefined } : message;
}

export function contextFile({ path, uri, label }: Attachment): string {
  return path ?? uri ?? label;
}

export function isLeftOut(context: Attachment, { leftOutFiles = [] }: ChatFields): boolean {
  return leftOutFiles.includes(contextFile(context));
}

/** Whether the context adds anything to this message. A command would take it for its arguments. */
export function isContextUseful(context: Attachment, draft: Draft, { fields }: ReadonlyChatState): boolean {
  if (startsLikeCommand(draft, fields.catalog)) return false;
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
