// The SDK validates each update twice, against about thirty schemas in turn, which costs far more than handling it.
// These few shapes make up nearly all of a stream, and the SDK would not change them, so they can bypass it.
import * as z from 'zod';

const meta = { _meta: z.record(z.string(), z.unknown()).optional() };
const text = z.strictObject({ type: z.literal('text'), text: z.string() });
const chunk = z.strictObject({
  sessionUpdate: z.enum(['agent_message_chunk', 'agent_thought_chunk']),
  messageId: z.string(),
  content: text,
  ...meta,
});
const path = z.string().startsWith('/');
const textContent = z.strictObject({ type: z.literal('content'), content: text });
const terminalContent = z.strictObject({ type: z.literal('terminal'), terminalId: z.string() });
const toolCall = z.strictObject({
  sessionUpdate: z.literal('tool_call_update'),
  toolCallId: z.string(),
  name: z.string().optional(),
  title: z.string().optional(),
  kind: z.enum(['read', 'edit', 'delete', 'move', 'search', 'execute', 'think', 'fetch', 'other']).optional(),
  status: z.enum(['pending', 'in_progress', 'completed', 'failed']).optional(),
  content: z.array(z.discriminatedUnion('type', [textContent, terminalContent])).optional(),
  locations: z.array(z.strictObject({ path, line: z.uint32().optional() })).optional(),
  rawInput: z.unknown().optional(),
  rawOutput: z.unknown().optional(),
  ...meta,
});
const usage = z.strictObject({
  sessionUpdate: z.literal('usage_update'),
  used: z.uint32(),
  size: z.uint32(),
  cost: z.strictObject({ amount: z.number(), currency: z.string().regex(/^[A-Z]{3}$/) }).optional(),
  ...meta,
});
const terminal = z.strictObject({
  sessionUpdate: z.literal('terminal_update'),
  terminalId: z.string(),
  command: z.string().optional(),
  cwd: path.optional(),
  output: z.strictObject({ data: z.base64() }).optional(),
  exitStatus: z.strictObject({ exitCode: z.uint32().optional(), signal: z.null().optional() }).optional(),
});
const terminalOutput = z.strictObject({
  sessionUpdate: z.literal('terminal_output_chunk'),
  terminalId: z.string(),
  data: z.base64(),
});
const todo = z.strictObject({
  content: z.string(),
  status: z.enum(['pending', 'in_progress', 'completed']),
  priority: z.enum(['high', 'medium', 'low']),
});
const plan = z.strictObject({
  sessionUpdate: z.literal('plan_update'),
  plan: z.strictObject({ type: z.literal('items'), planId: z.string(), entries: z.array(todo) }),
});

const SCHEMAS = {
  1: z.discriminatedUnion('sessionUpdate', [
    chunk.partial({ messageId: true }),
    toolCall,
    toolCall.extend({ sessionUpdate: z.literal('tool_call'), title: z.string() }),
    usage,
  ]),
  2: z.discriminatedUnion('sessionUpdate', [chunk, toolCall, usage, terminal, terminalOutput, plan]),
};

const compiled: Partial<Record<1 | 2, z.ZodType>> = {};

export function isPlainUpdate(version: 1 | 2, update: unknown): boolean {
  return z.validate((compiled[version] ??= z.compile(SCHEMAS[version])), update);
}
