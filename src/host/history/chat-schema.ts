// The shape of a stored chat. A file can be damaged anywhere, and what is read from it must be safe to render.
import * as z from 'zod';
import type { Patch } from '../../core/chat/patches';
import type { ChatFields, SavedFields } from '../../core/chat/state';
import { attachmentSchema, draftSchema as draft, skillChipSchema } from '../chat/view-messages';

const text = z.string();
const optionalText = text.optional();
const typed = (type: string, shape: z.ZodRawShape): z.ZodObject => z.object({ type: z.literal(type), ...shape });

const content = z.array(
  z.discriminatedUnion('type', [
    typed('text', { text }),
    z.object({ type: z.enum(['image', 'audio']), data: text, mimeType: text }),
    typed('resource_link', { uri: text, name: text }),
    typed('resource', { resource: z.object({ uri: text, text: optionalText }) }),
    z.object({ type: z.enum(['skill', 'unknown']), name: text }),
    typed('diff', {
      changes: z.array(z.object({ operation: text, path: optionalText, oldPath: optionalText })),
      patch: optionalText,
      texts: z.object({ before: text, after: text }).optional(),
    }),
    typed('terminal', { terminalId: text }),
    typed('session', { sessionId: text }),
  ]),
);

const optionalNumber = z.number().optional();
const cost = z.object({ amount: z.number(), currency: text }).optional();
const context = attachmentSchema.optional();
const base = { id: text, parent: optionalText };
const row = z.discriminatedUnion('kind', [
  z.object({
    ...base,
    kind: z.literal('handover'),
    fromId: text,
    from: text,
    to: text,
    sinceId: optionalText,
    skills: z.array(skillChipSchema),
    unsentSkills: z.array(text),
    included: z.array(text),
    leftOut: z.array(text),
    sentText: optionalText,
  }),
  z.object({ ...base, kind: z.enum(['user', 'agent', 'thought']), content, draft: draft.optional(), context }),
  z.object({
    ...base,
    kind: z.literal('tool'),
    toolCallId: text,
    title: text,
    toolKind: text,
    status: text,
    content,
    locations: z.array(z.object({ path: text })),
    description: optionalText,
    exitCode: optionalNumber,
    durationMs: optionalNumber,
    skill: z
      .object({
        name: text,
        description: text,
        location: text,
        path: optionalText,
        hint: optionalText,
        tokens: optionalNumber,
      })
      .optional(),
  }),
  z.object({ ...base, kind: z.literal('terminal'), terminalId: text, command: optionalText, output: text }),
  z.object({ ...base, kind: z.literal('notice'), severity: text, title: text, description: optionalText }),
  z.object({
    ...base,
    kind: z.literal('plan'),
    entries: z.array(z.object({ content: text, status: text })),
    markdown: optionalText,
  }),
  z.object({
    ...base,
    kind: z.literal('question'),
    message: text,
    answers: z.array(z.object({ question: text, answer: text })),
    outcome: z.enum(['answered', 'declined', 'canceled']),
  }),
  z.object({
    ...base,
    kind: z.literal('turn'),
    agentTitle: text,
    model: optionalText,
    durationMs: optionalNumber,
    tokens: optionalNumber,
    cost,
  }),
  z.object({ ...base, kind: z.literal('compaction'), status: text, content }),
  z.object({ ...base, kind: z.literal('subagent'), sessionId: text, title: text, status: text }),
]);

const message = z.object({ id: text, draft, context });
const configValues = z.record(text, z.union([text, z.boolean()]));
const usage = z.object({ used: z.number(), size: z.number(), cost }).optional();
const SAVED_FIELDS: Record<keyof SavedFields, z.ZodType> = {
  agentId: text,
  agentTitle: text,
  cwd: text,
  additionalRoots: z.array(text),
  worktree: z.object({ id: text, branch: text, source: text }).optional(),
  sessionId: optionalText,
  imported: z.boolean().optional(),
  epoch: z.number(),
  title: optionalText,
  renamed: z.boolean().optional(),
  draft,
  turn: z.enum(['idle', 'sending', 'running', 'stopping', 'stuck']),
  outgoing: message.optional(),
  queue: z.array(message),
  configValues,
  defaultValues: configValues.optional(),
  usage,
  cursors: z.array(z.object({ id: text })).optional(),
  pendingContext: z.array(text).optional(),
  needsTranscript: z.boolean().optional(),
  leftOutFiles: z.array(text).optional(),
  mcpSkills: z
    .array(
      z.object({
        server: text,
        serverId: text,
        entry: z.object({
          uri: text,
          frontmatter: z.object({ name: text, description: text }),
          resources: z.array(z.object({ uri: text, size: z.number(), digest: text })),
        }),
      }),
    )
    .optional(),
  earlierAgents: z
    .array(
      z.object({
        agentId: text,
        sessionId: optionalText,
        leftAtId: text,
        configValues,
        defaultValues: configValues.optional(),
        usage,
      }),
    )
    .optional(),
};

function isSaved(key: string): key is keyof SavedFields {
  return Object.hasOwn(SAVED_FIELDS, key);
}

export function savedFieldsOf(fields: Partial<ChatFields>): Partial<SavedFields> {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => isSaved(key)));
}

export function isValidField(key: string, value: unknown): boolean {
  return isSaved(key) && SAVED_FIELDS[key].safeParse(value).success;
}

const patch = z.discriminatedUnion('op', [
  z.object({
    op: z.literal('set'),
    fields: z
      .record(text, z.unknown())
      .refine((fields) => Object.entries(fields).every(([key, value]) => isValidField(key, value))),
    unset: z.array(text.refine((key) => isValidField(key, undefined))).optional(),
  }),
  z.object({ op: z.literal('row'), row, kept: z.int().positive().optional() }),
  z.object({ op: z.literal('append'), id: text, text }),
  z.object({ op: z.literal('remove'), id: text }),
]);

export function isValidPatch(value: unknown): value is Patch {
  return patch.safeParse(value).success;
}
