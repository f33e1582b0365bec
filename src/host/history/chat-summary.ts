// What History shows of a stored chat, read from the ends of its file.
import { open, readFile } from 'node:fs/promises';
import * as z from 'zod';
import { sessionsOf } from '../../core/chat/handover';
import type { SavedFields } from '../../core/chat/state';
import { chatTitle } from '../../core/chat/text';
import { ignoreMissing } from '../fs/missing';
import { writeAtomically } from '../fs/write-atomically';
import { CHAT_FORMAT, parseChatFile, parseLine, SUMMARY_START } from './chat-file';

const HEAD_BYTES = 2048;
/** The writer keeps a summary within this many bytes of the end. */
export const TAIL_BYTES = 4096;

const summarySchema = z.object({
  title: z.string(),
  agentId: z.string(),
  agentTitle: z.string(),
  cwd: z.string(),
  /** For a chat in a worktree, the workspace folder that it was made from. */
  source: z.string().optional(),
  sessions: z.array(z.object({ agentId: z.string(), sessionId: z.string() })),
  /** If false, deleting another chat's attachments need not read this one. */
  mayHaveAttachments: z.boolean().optional(),
});
const lineSchema = z.object({ summary: summarySchema, format: z.number().max(CHAT_FORMAT) });
const cacheSchema = lineSchema.extend({ size: z.number() });

export type ChatSummary = z.infer<typeof summarySchema>;

/** The word is in each attachment's type, and in the path of each pasted one. */
export function mentionsAttachment(json: string): boolean {
  return json.includes('attachment');
}

export function summaryOf(fields: SavedFields, mayHaveAttachments?: boolean): ChatSummary {
  const { agentId, agentTitle, cwd, worktree } = fields;
  return {
    title: chatTitle(fields),
    agentId,
    agentTitle,
    cwd,
    source: worktree?.source,
    sessions: sessionsOf(fields),
    mayHaveAttachments,
  };
}

export function summaryLine(fields: SavedFields, mayHaveAttachments: boolean): string {
  return `${JSON.stringify({ summary: summaryOf(fields, mayHaveAttachments), format: CHAT_FORMAT })}\n`;
}

/** A file without a summary of its own gets one beside it. Adding to the file would make it look continued. */
export function summaryPath(path: string): string {
  return `${path}.summary`;
}

export function cacheSummary(path: string, size: number, summary: ChatSummary): Promise<void> {
  return writeAtomically(summaryPath(path), JSON.stringify({ summary, format: CHAT_FORMAT, size }), { flush: false });
}

export async function readCachedSummary(path: string, size: number): Promise<ChatSummary | undefined> {
  const text = await readFile(summaryPath(path), 'utf8').catch(ignoreMissing);
  const cached = cacheSchema.safeParse(parseLine(text ?? '')).data;
  return cached?.size === size ? cached.summary : undefined;
}

/**
 * Formats 1 to 4 have no summary, and a kill can cut one off. The fields then come from the first and last lines, and
 * `isPartial` says that the lines between them may hold a later title or session.
 */
export async function readSummary(path: string, size: number): Promise<{ summary: ChatSummary; isPartial: boolean }> {
  const file = await open(path);
  const read = async (position: number, length: number): Promise<Buffer> => {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  };
  const fieldsIn = (text: string): SavedFields => parseChatFile('', text, 'fields').state.fields;
  try {
    const tailStart = Math.max(0, size - TAIL_BYTES);
    const tail = await read(tailStart, size - tailStart);
    const lastLines = tail.toString().split('\n').slice(1);
    const stored = lineSchema.safeParse(parseLine(lastLines.findLast((line) => line.startsWith(SUMMARY_START)) ?? ''));
    if (stored.success) return { summary: stored.data.summary, isPartial: false };

    let head = Buffer.alloc(0);
    for (let end = HEAD_BYTES; end < tailStart; end *= 2) {
      head = Buffer.concat([head, await read(head.length, end - head.length)]);
      const text = head.toString();
      if (!text.includes('\n')) continue;
      const fields = fieldsIn(text.slice(0, text.lastIndexOf('\n') + 1) + lastLines.join('\n'));
      // Until the first message gives it a title, a file has only versions of the draft.
      if (fields.title !== undefined || text.includes('\n{"op":"row"'))
        return { summary: summaryOf(fields), isPartial: true };
    }
    const whole = Buffer.concat([head, await read(head.length, tailStart - head.length), tail]);
    return { summary: summaryOf(fieldsIn(whole.toString())), isPartial: false };
  } finally {
    await file.close();
  }
}
