import * as z from 'zod';
import { ATTACHMENT_KINDS } from '../../core/chat/draft';
import { MAX_PATHS_PER_CHECK, QUEUE_ACTIONS, VIEW_COMMANDS, type ViewMessage } from '../../core/chat/view';

const text = z.string();
const count = z.number().int().nonnegative();
export const skillChipSchema = z.object({
  type: z.literal('skill'),
  name: text,
  path: text.optional(),
  localPath: text.optional(),
  mcp: z.object({ server: text, uri: text }).optional(),
});
export const attachmentSchema = z.object({
  type: z.literal('attachment'),
  kind: z.enum(ATTACHMENT_KINDS),
  label: text,
  path: text.optional(),
  uri: text.optional(),
  cell: count.optional(),
  lines: z.tuple([count, count]).optional(),
  text: text.optional(),
  mimeType: text.optional(),
  comment: z
    .object({
      id: text,
      body: text,
      above: z.array(text),
      below: z.array(text),
      isOnEarlierVersion: z.boolean().optional(),
    })
    .optional(),
});
export const draftSchema = z.array(
  z.discriminatedUnion('type', [z.object({ type: z.literal('text'), text }), skillChipSchema, attachmentSchema]),
);
const answer = z.discriminatedUnion('action', [
  z.object({ action: z.literal('choose'), optionId: text }),
  z.object({
    action: z.literal('accept'),
    values: z.record(text, z.union([text, z.number(), z.boolean(), z.array(text)])).optional(),
  }),
  z.object({ action: z.enum(['decline', 'cancel']) }),
]);

const action = z.discriminatedUnion('type', [
  z.object({ type: z.literal('draft'), draft: draftSchema }),
  z.object({
    type: z.literal('send'),
    draft: draftSchema,
    context: attachmentSchema.optional(),
    steers: z.boolean().optional(),
    rejects: text.optional(),
  }),
  z.object({ type: z.literal('updateQueued'), id: text, draft: draftSchema, isFinal: z.boolean() }),
  z.object({ type: z.literal('setComment'), id: text, chip: attachmentSchema.optional() }),
  z.object({
    type: z.enum([
      'stop',
      'retry',
      'retryTurn',
      'resumeQueue',
      'restart',
      'trustFolder',
      'dismissDistrust',
      'pickAgent',
      'pickFolder',
      'select',
      'focused',
      'openPlan',
      'close',
      'attachFiles',
    ]),
  }),
  z.object({ type: z.literal('answer'), requestId: text, answer, reason: text.optional() }),
  z.object({ type: z.literal('queued'), id: text, action: z.enum(QUEUE_ACTIONS) }),
  z.object({ type: z.literal('pickOption'), optionId: text.optional() }),
  z.object({ type: z.enum(['cancelWork', 'openOutput', 'openHandover']), rowId: text }),
  z.object({ type: z.literal('leaveOutSkill'), name: text }),
  z.object({ type: z.literal('toggleContext'), file: text }),
  z.object({ type: z.literal('openSkill'), chip: skillChipSchema }),
  z.object({ type: z.literal('openAttachment'), attachment: attachmentSchema }),
  z.object({ type: z.literal('openLink'), href: text }),
  z.object({ type: z.literal('openPath'), path: text, line: count.optional() }),
  z.object({ type: z.literal('openDiff'), source: text, index: count }),
  z.object({
    type: z.literal('review'),
    action: z.enum(['open', 'keep', 'undo', 'redo', 'commit']),
    id: text.optional(),
  }),
  z.object({ type: z.literal('openTurnChanges'), turnId: text }),
  z.object({ type: z.literal('rewind'), rowId: text, how: z.enum(['restore', 'edit']) }),
  z.object({ type: z.enum(['copy', 'insertAtCursor']), text }),
  z.object({ type: z.literal('insertIntoTerminal'), text, language: text }),
  z.object({ type: z.literal('findMentions'), query: text }),
  z.object({ type: z.literal('attachData'), name: text, mimeType: text, data: text, placeholder: text.optional() }),
  z.object({ type: z.literal('attachUris'), uris: z.array(text) }),
  z.object({ type: z.literal('command'), command: z.enum(VIEW_COMMANDS), argument: text.optional() }),
]);

const message: z.ZodType<ViewMessage> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('action'), chatId: text, action }),
  z.object({ type: z.literal('checkPaths'), chatId: text, paths: z.array(text).max(MAX_PATHS_PER_CHECK) }),
]);

/** A webview shows what agents wrote, so what it sends is checked like any other input. */
export function readViewMessage(raw: unknown): ViewMessage | undefined {
  return message.safeParse(raw).data;
}
