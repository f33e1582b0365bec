// The shape of a stored chat. A file can be damaged in any place, and what is read from it must be safe to draw.
import * as z from 'zod';
import type { Patch } from '../core/session/patches';
import type { SavedFields } from '../core/session/state';
import { draftSchema as draft } from './view-messages';

const text = z.string();
const maybe = text.optional();
const typed = (type: string, shape: z.ZodRawShape): z.ZodObject => z.object({ type: z.literal(type), ...shape });

const content = z.array(
  z.discriminatedUnion('type', [
    typed('text', { text }),
    z.object({ type: z.enum(['image', 'audio']), data: text, mimeType: text }),
    typed('resource_link', { uri: text, name: text }),
    typed('resource', { resource: z.object({ uri: text, text: maybe }) }),
    z.object({ type: z.enum(['skill', 'unknown']), name: text }),
    typed('diff', {
      changes: z.array(z.object({ operation: text, path: maybe, oldPath: maybe })),
      patch: maybe,
      texts: z.object({ before: text, after: text }).optional(),
    }),
    typed('terminal', { terminalId: text }),
    typed('session', { sessionId: text }),
  ]),
);

const base = { id: text, parent: maybe };
const row = z.discriminatedUnion('kind', [
  z.object({ ...base, kind: z.enum(['user', 'agent', 'thought']), content, draft: draft.optional() }),
  z.object({
    ...base,
    kind: z.literal('tool'),
    toolCallId: text,
    title: text,
    toolKind: text,
    status: text,
    content,
    locations: z.array(z.object({ path: text })),
  }),
  z.object({ ...base, kind: z.literal('terminal'), terminalId: text, command: maybe, output: text }),
  z.object({ ...base, kind: z.literal('notice'), severity: text, title: text, description: maybe }),
  z.object({
    ...base,
    kind: z.literal('plan'),
    entries: z.array(z.object({ content: text, status: text })),
    markdown: maybe,
  }),
  z.object({ ...base, kind: z.literal('compaction'), status: text, content }),
  z.object({ ...base, kind: z.literal('subagent'), sessionId: text, title: text, status: text }),
]);

const message = z.object({ id: text, draft });
const SAVED_FIELDS: Record<keyof SavedFields, z.ZodType> = {
  agentId: text,
  agentTitle: text,
  cwd: text,
  sessionId: maybe,
  imported: z.boolean().optional(),
  epoch: z.number(),
  title: maybe,
  renamed: z.boolean().optional(),
  draft,
  outgoing: message.optional(),
  queue: z.array(message),
  picks: z.record(text, z.union([text, z.boolean()])),
  usage: z
    .object({ used: z.number(), size: z.number(), cost: z.object({ amount: z.number(), currency: text }).optional() })
    .optional(),
  cursors: z.array(z.object({ id: text })).optional(),
  news: z.array(text).optional(),
};

export function isSaved(key: string): key is keyof SavedFields {
  return Object.hasOwn(SAVED_FIELDS, key);
}

export function isSoundField(key: string, value: unknown): boolean {
  return isSaved(key) && SAVED_FIELDS[key].safeParse(value).success;
}

const patch = z.discriminatedUnion('op', [
  z.object({
    op: z.literal('set'),
    fields: z
      .record(text, z.unknown())
      .refine((fields) => Object.entries(fields).every(([key, value]) => isSoundField(key, value))),
    unset: z.array(text.refine((key) => isSoundField(key, undefined))).optional(),
  }),
  z.object({ op: z.literal('row'), row }),
  z.object({ op: z.literal('append'), id: text, text }),
  z.object({ op: z.literal('remove'), id: text }),
]);

export function isSoundPatch(value: unknown): value is Patch {
  return patch.safeParse(value).success;
}
