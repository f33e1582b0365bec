import { copyFile, readdir, readFile, rm, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { sessionsOf, type ChatSession } from '../../core/chat/handover';
import type { ChatState } from '../../core/chat/patches';
import { chatTitle, oneLine, rowText } from '../../core/chat/text';
import { addNotice } from '../../core/chat/notices';
import { logError, type Log } from '../../core/log';
import { escapeRegExp, errorMessage } from '../../core/values';
import { ignoreMissing } from '../fs/missing';
import type { ReviewStore } from '../review/review-store';
import type { AttachmentStore } from './attachment-store';
import { parseChatFile } from './chat-file';
import type { FileVersion } from './chat-writer';

export interface StoredChat {
  id: string;
  path: string;
  updatedAt: number;
  title: string;
  agentId: string;
  agentTitle: string;
  cwd: string;
  /** For a chat in a worktree, the workspace folder that it was made from. */
  source?: string;
  sessions: ChatSession[];
}

function idOf(path: string): string {
  return basename(path).replace(/\..*/, '');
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

  /** Newest first. */
  async list(): Promise<StoredChat[]> {
    const chats: StoredChat[] = [];
    for (const { path, updatedAt } of await this.files()) {
      const known = this.summaries.get(path);
      const chat = known?.updatedAt === updatedAt ? known : await this.summarize(path, updatedAt);
      this.summaries.set(path, chat);
      chats.push(chat);
    }
    return chats;
  }

  /** The newest file of a chat. */
  async pathOf(id: string): Promise<string | undefined> {
    return (await this.files(`${id}.`))[0]?.path;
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

  /** The chats that hold the text, each with the text around it. */
  async *search(query: string): AsyncGenerator<{ chat: StoredChat; excerpt: string }> {
    const pattern = new RegExp(escapeRegExp(query.trim()).replace(/\s+/g, '\\s+'), 'i');
    for (const chat of await this.list()) {
      const state = (await this.load(chat.path).catch(logError(this.log, `Searching ${chat.path}`)))?.state;
      for (const row of state?.rows ?? []) {
        const match = state && pattern.exec(rowText(row, state));
        if (!match) continue;
        yield { chat, excerpt: oneLine(match.input.slice(Math.max(0, match.index - 30)), 140) };
        break;
      }
    }
  }

  /** Deletes a chat's file, and all that belongs to it. A chat that was never saved has no path. */
  async delete(id: string, listedPath: string | undefined): Promise<void> {
    // Another window may have moved the chat to a new file since it was listed.
    const hasMoved = listedPath !== undefined && !(await stat(listedPath).catch(ignoreMissing));
    const path = hasMoved ? await this.pathOf(id) : listedPath;
    const text = (path && (await readFile(path, 'utf8').catch(ignoreMissing))) ?? '';
    if (path) await rm(path, { force: true });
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

  private async *texts(): AsyncGenerator<string> {
    const seen = new Set<string>();
    // A chat that is rewritten in the meantime moves to a new file.
    for (let files = await this.files(); files.length > 0;) {
      for (const { path } of files) {
        seen.add(path);
        yield (await readFile(path, 'utf8').catch(ignoreMissing)) ?? '';
      }
      files = (await this.files()).filter(({ path }) => !seen.has(path));
    }
  }

  private async names(): Promise<string[]> {
    return (await readdir(this.folder).catch(ignoreMissing)) ?? [];
  }

  private async files(prefix = ''): Promise<{ path: string; updatedAt: number }[]> {
    const names = (await this.names()).filter((name) => name.startsWith(prefix) && name.endsWith('.jsonl'));
    const files = await Promise.all(
      names.map(async (name) => {
        const path = join(this.folder, name);
        const stats = await stat(path).catch(ignoreMissing);
        return stats ? [{ path, updatedAt: stats.mtimeMs }] : [];
      }),
    );
    return files.flat().sort((a, b) => b.updatedAt - a.updatedAt);
  }

  private async summarize(path: string, updatedAt: number): Promise<StoredChat> {
    const id = idOf(path);
    try {
      const { fields } = parseChatFile(id, await readFile(path, 'utf8'), 'fields').state;
      const { agentId, agentTitle, cwd, worktree } = fields;
      return {
        id,
        path,
        updatedAt,
        title: chatTitle(fields),
        agentId,
        agentTitle,
        cwd,
        source: worktree?.source,
        sessions: sessionsOf(fields),
      };
    } catch (error) {
      return { id, path, updatedAt, title: errorMessage(error), agentId: '', agentTitle: '', cwd: '', sessions: [] };
    }
  }
}
