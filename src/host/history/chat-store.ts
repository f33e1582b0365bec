import { copyFile, readdir, readFile, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import PQueue from 'p-queue';
import { PASTED_TEXT_TYPE } from '../../core/chat/pasted-text';
import type { ChatState } from '../../core/chat/patches';
import { oneLine, rowText } from '../../core/chat/text';
import { addNotice } from '../../core/chat/notices';
import { logError, type Log } from '../../core/log';
import { escapeRegExp, errorMessage } from '../../core/values';
import { ignoreMissing } from '../fs/missing';
import type { ReviewStore } from '../review/review-store';
import type { AttachmentStore } from './attachment-store';
import { parseChatFile } from './chat-file';
import {
  cacheSummary,
  mentionsAttachment,
  readCachedSummary,
  readSummary,
  summaryOf,
  summaryPath,
  type ChatSummary,
} from './chat-summary';
import type { FileVersion } from './chat-writer';

const MAX_OPEN_FILES = 16;
/** Files without a summary are read whole for a listing only if they are this small together. */
const MAX_UNSUMMARIZED_BYTES = 16 * 1024 * 1024;

interface ChatFile extends FileVersion {
  updatedAt: number;
}

export interface StoredChat extends ChatSummary, ChatFile {
  id: string;
  /** Only the ends of a file without a summary were read, so its title or session may be an earlier one. */
  isPartial?: boolean;
}

function idOf(path: string): string {
  return basename(path).replace(/\..*/, '');
}

async function fileAt(path: string): Promise<ChatFile | undefined> {
  const stats = await stat(path).catch(ignoreMissing);
  return stats && { path, size: stats.size, updatedAt: stats.mtimeMs };
}

function findInRows(state: ChatState, pattern: RegExp): RegExpExecArray | undefined {
  for (const row of state.rows) {
    const match = pattern.exec(rowText(row, state));
    if (match) return match;
  }
  return undefined;
}

/** The chats on disk, from every window and workspace. */
export class ChatStore {
  private readonly summaries = new Map<string, StoredChat>();

  constructor(
    readonly folder: string,
    private readonly attachments: AttachmentStore,
    private readonly reviews: Pick<ReviewStore, 'delete'>,
    private readonly log: Log,
  ) {}

  /** Newest first. It reads a few kilobytes of each chat, and nothing of one that it has listed before. */
  async list(): Promise<StoredChat[]> {
    const queue = new PQueue({ concurrency: MAX_OPEN_FILES });
    const chats = new Map<string, StoredChat | undefined>();
    // A chat that another window rewrites in the meantime moves to a new file.
    for (let hasMoved = true; hasMoved;) {
      const names = new Set(await this.names());
      const paths = this.pathsOf([...names]).filter((path) => !chats.has(path));
      await queue.addAll(
        paths.map(
          (path) => async () => chats.set(path, await this.summarize(path, names.has(summaryPath(basename(path))))),
        ),
      );
      hasMoved = paths.some((path) => !chats.get(path));
    }
    const partial = [...chats.values()].flatMap((chat) => (chat?.isPartial ? chat : []));
    if (partial.reduce((sum, { size }) => sum + size, 0) <= MAX_UNSUMMARIZED_BYTES)
      for (const chat of partial) await this.read(chat, 'fields');
    for (const path of this.summaries.keys()) if (!chats.get(path)) this.summaries.delete(path);
    return [...chats.values()].filter((chat) => chat !== undefined).sort((a, b) => b.updatedAt - a.updatedAt);
  }

  /** The newest file of a chat. */
  async pathOf(id: string): Promise<string | undefined> {
    const files = await Promise.all(this.pathsOf(await this.names(), `${id}.`).map(fileAt));
    return files.filter((file) => file !== undefined).sort((a, b) => b.updatedAt - a.updatedAt)[0]?.path;
  }

  async load(path: string, id = idOf(path)): Promise<{ state: ChatState; version: FileVersion }> {
    const bytes = await readFile(path);
    const { state, damaged } = parseChatFile(id, bytes.toString('utf8'));
    if (damaged > 0) {
      // The next write replaces the file, and somebody may still want to repair it.
      await copyFile(path, `${path}.damaged`).catch(logError(this.log, `Keeping a copy of ${path}`));
      const description = `${damaged} of its records could not be read. The rest is shown.`;
      state.apply(addNotice(state, { severity: 'warning', title: 'This stored chat is damaged.', description }));
    }
    return { state, version: { path, size: bytes.length } };
  }

  /** The chats that hold the text, each with the text around it. After an abort, no further chat is read. */
  async *search(query: string, signal?: AbortSignal): AsyncGenerator<{ chat: StoredChat; excerpt: string }> {
    const pattern = new RegExp(escapeRegExp(query.trim()).replace(/\s+/g, '\\s+'), 'i');
    for (const chat of await this.list()) {
      if (signal?.aborted) return;
      const state = await this.read(chat);
      const match = state && (findInRows(state, pattern) ?? (await this.findInPastes(state, pattern, signal)));
      if (match) yield { chat, excerpt: oneLine(match.input.slice(Math.max(0, match.index - 30)), 140) };
    }
  }

  /** Deletes a chat's file, and all that belongs to it. A chat that was never saved has no path. */
  async delete(id: string, listedPath: string | undefined): Promise<void> {
    // Another window may have moved the chat to a new file since it was listed.
    const hasMoved = listedPath !== undefined && !(await stat(listedPath).catch(ignoreMissing));
    const path = hasMoved ? await this.pathOf(id) : listedPath;
    const text = (path && (await readFile(path, 'utf8').catch(ignoreMissing))) ?? '';
    for (const file of path ? [path, summaryPath(path)] : []) await rm(file, { force: true });
    this.summaries.delete(path ?? '');
    // Another window may have continued the chat in a copy, which has the same id and needs the same files.
    if (await this.pathOf(id)) return;
    for (const name of await this.names())
      if (name.startsWith(`${id}.`)) await rm(join(this.folder, name), { force: true });
    await this.reviews.delete(id);
    await this.attachments.delete(id, text, this.texts());
  }

  /** Deletes the attachments of chats that were closed without ever being saved. */
  async prune(chatExists: (id: string) => Promise<boolean>): Promise<void> {
    for (const id of await this.attachments.idleChatIds())
      if (!(await chatExists(id))) await this.attachments.delete(id, '', this.texts());
  }

  /** A large paste is part of its message, but is kept in a file. */
  private async findInPastes(
    state: ChatState,
    pattern: RegExp,
    signal?: AbortSignal,
  ): Promise<RegExpExecArray | undefined> {
    for (const part of state.rows.flatMap((row) => (row.kind === 'user' && row.draft) || [])) {
      if (signal?.aborted) break;
      if (part.type !== 'attachment' || part.mimeType !== PASTED_TEXT_TYPE || !part.path) continue;
      const text = await readFile(part.path, 'utf8')
        .catch(ignoreMissing)
        .catch(logError(this.log, `Reading ${part.path}`));
      const match = pattern.exec(text ?? '');
      if (match) return match;
    }
    return undefined;
  }

  /** The stored chats that may use an attachment. */
  private async *texts(): AsyncGenerator<string> {
    const seen = new Set<string>();
    // A chat that is rewritten in the meantime moves to a new file.
    for (let chats = await this.list(); chats.length > 0;) {
      for (const { path, mayHaveAttachments = true } of chats) {
        seen.add(path);
        if (mayHaveAttachments) yield (await readFile(path, 'utf8').catch(ignoreMissing)) ?? '';
      }
      chats = (await this.list()).filter(({ path }) => !seen.has(path));
    }
  }

  private async names(): Promise<string[]> {
    return (await readdir(this.folder).catch(ignoreMissing)) ?? [];
  }

  private pathsOf(names: string[], prefix = ''): string[] {
    return names
      .filter((name) => name.startsWith(prefix) && name.endsWith('.jsonl'))
      .map((name) => join(this.folder, name));
  }

  /** Undefined if the file is gone. */
  private async summarize(path: string, hasCachedSummary: boolean): Promise<StoredChat | undefined> {
    const file = await fileAt(path);
    if (!file) return undefined;
    const known = this.summaries.get(path);
    if (known?.updatedAt === file.updatedAt && known.size === file.size) return known;
    const id = idOf(path);
    try {
      const cached = hasCachedSummary ? await readCachedSummary(path, file.size) : undefined;
      const read = cached
        ? { summary: cached, isPartial: false }
        : await readSummary(path, file.size).catch(ignoreMissing);
      if (!read) return undefined;
      const chat = { id, ...file, ...read.summary, isPartial: read.isPartial };
      this.summaries.set(path, chat);
      return chat;
    } catch (error) {
      return { id, ...file, title: errorMessage(error), agentId: '', agentTitle: '', cwd: '', sessions: [] };
    }
  }

  /** Reads a listed chat whole. If its summary was partial, that is corrected in place, and kept for later listings. */
  private async read(chat: StoredChat, only?: 'fields'): Promise<ChatState | undefined> {
    const { id, path } = chat;
    try {
      const bytes = await readFile(path);
      const text = bytes.toString('utf8');
      const { state } = parseChatFile(id, text, only);
      if (chat.isPartial) {
        const summary = summaryOf(state.fields, mentionsAttachment(text));
        Object.assign(chat, summary, { isPartial: false });
        await cacheSummary(path, bytes.length, summary).catch(logError(this.log, `Keeping the summary of ${path}`));
      }
      return state;
    } catch (error) {
      logError(this.log, `Reading ${path}`)(error);
      return undefined;
    }
  }
}
