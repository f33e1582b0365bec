import { randomUUID } from 'node:crypto';
import { closeSync, constants, mkdirSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PatchBatch } from '../../core/chat/patch-batch';
import { set, type Patch, type ReadonlyChatState } from '../../core/chat/patches';
import { ignoreMissing } from '../fs/missing';
import { writeAtomicallySync } from '../fs/write-atomically';
import { CHAT_FORMAT } from './chat-file';
import { savedFieldsOf } from './chat-schema';
import { mentionsAttachment, summaryLine, summaryPath, TAIL_BYTES } from './chat-summary';
import { PatchSerializer } from './patch-serializer';

const WRITE_DELAY_MS = 200;
/** A write blocks the thread, so during a burst of rows it waits, and the view gets them first. */
const BURST = { rows: 100, maxWaitMs: 1000 };
/** `contentSize` counts text only once it is taken, and a fast agent could fill the memory during the delay. */
const MAX_PENDING_CHARS = 4_000_000;
/** After a failure the whole chat must be written, so each attempt waits twice as long as the last. */
const RETRY_DELAY_MS = { first: 1000, max: 60_000 };
/** A file is rewritten once it is this much larger than twice the chat. */
const MAX_EXCESS_SIZE = 1024 * 1024;
/** Opening a chat changes these. That must not make it the newest, nor take its file from another window. */
const BOOKKEEPING_FIELDS = new Set(['epoch', 'usage', 'sessionId', 'additionalRoots']);

export interface FileVersion {
  path: string;
  size: number;
}

interface OwnFile {
  path: string;
  /** In characters. */
  size: number;
  headerSize: number;
  mayHaveAttachments: boolean;
  /** The last summary in the file, and the bytes from its start to the end of the file. */
  summary: string;
  tailBytes: number;
}

/**
 * Writes one open chat. It appends only to a file that it made itself, so two windows never write the same file.
 * If both continue one chat, each keeps its own copy.
 */
export class ChatWriter {
  private readonly pending = new PatchBatch();
  private timer?: NodeJS.Timeout;
  private pendingRows = 0;
  private pendingChars = 0;
  private scheduledAt = 0;
  private serializer = new PatchSerializer();
  private own?: OwnFile;
  /** Set while writing fails. */
  private retry?: { timer: NodeJS.Timeout; delayMs: number };
  private isClosed = false;
  /** Earlier files that are still to be deleted. On Windows, another program may have one open. */
  private readonly outdated = new Set<FileVersion>();

  constructor(
    private readonly folder: string,
    private readonly chat: ReadonlyChatState,
    private readonly isWorthKeeping: () => boolean,
    private readonly onError: (error: unknown) => void,
    private loaded?: FileVersion,
  ) {
    // A fork, or a chat that was given a draft, has content from the start.
    if (!loaded) this.schedule();
  }

  get path(): string | undefined {
    return this.own?.path ?? this.loaded?.path;
  }

  get contentSize(): number {
    return this.serializer.contentSize;
  }

  record(patch: Patch): void {
    const saved = patch.op === 'set' ? savedFieldsOf(patch.fields) : undefined;
    const keys = saved && Object.keys(saved);
    if (keys?.length === 0 || this.isClosed) return;
    this.pending.add(saved ? set(saved) : patch);
    if (!(this.loaded && keys?.every((key) => BOOKKEEPING_FIELDS.has(key)))) this.schedule();
    const isInBurst = patch.op === 'row' && ++this.pendingRows % BURST.rows === 0;
    if (isInBurst && performance.now() - this.scheduledAt < BURST.maxWaitMs - WRITE_DELAY_MS) this.timer?.refresh();
    if (patch.op === 'append' && (this.pendingChars += patch.text.length) > MAX_PENDING_CHARS)
      queueMicrotask(() => this.writeIfWorking());
    // A message that has left the composer must survive a kill.
    if (saved?.outgoing ?? (!this.retry && saved?.queue)) queueMicrotask(() => this.flush());
  }

  flush(): void {
    const { retry } = this;
    if (this.isClosed || (!this.timer && !retry)) return;
    clearTimeout(retry?.timer);
    try {
      const text = this.takePending();
      if (!this.isWorthKeeping()) this.removeFiles();
      else if (retry || !this.append(text)) this.rewrite();
      this.retry = undefined;
    } catch (error) {
      const delayMs = retry ? Math.min(2 * retry.delayMs, RETRY_DELAY_MS.max) : RETRY_DELAY_MS.first;
      this.retry = { timer: setTimeout(() => this.flush(), delayMs).unref(), delayMs };
      if (!retry) this.onError(error);
    }
  }

  /** Writes what is pending, and nothing after that. */
  close(): void {
    this.flush();
    this.isClosed = true;
    this.removeOutdated();
  }

  private schedule(): void {
    if (this.timer) return;
    [this.pendingRows, this.scheduledAt] = [0, performance.now()];
    this.timer = setTimeout(() => this.writeIfWorking(), WRITE_DELAY_MS);
  }

  /** Until the next attempt, patches are only counted, so that the limit on a chat's size still holds. */
  private writeIfWorking(): void {
    if (this.retry) this.takePending();
    else this.flush();
  }

  private takePending(): string {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.pendingChars = 0;
    return this.pending
      .take()
      .map((patch) => this.serializer.serialize(patch))
      .join('');
  }

  private append(patches: string): boolean {
    const { own } = this;
    if (!own || own.size > 2 * (own.headerSize + this.contentSize) + MAX_EXCESS_SIZE) return false;
    let file: number;
    try {
      file = openSync(own.path, constants.O_WRONLY | constants.O_APPEND);
    } catch (error) {
      // Another window has continued this chat and replaced the file.
      return ignoreMissing(error) ?? false;
    }
    try {
      own.mayHaveAttachments ||= mentionsAttachment(patches);
      const summary = summaryLine(this.chat.fields, own.mayHaveAttachments);
      const tailBytes = own.tailBytes + Buffer.byteLength(patches);
      const needsSummary = summary !== own.summary || tailBytes >= TAIL_BYTES;
      const text = needsSummary ? patches + summary : patches;
      writeFileSync(file, text);
      own.size += text.length;
      own.summary = summary;
      own.tailBytes = needsSummary ? Buffer.byteLength(summary) : tailBytes;
      return true;
    } finally {
      closeSync(file);
    }
  }

  private rewrite(): void {
    this.serializer = new PatchSerializer();
    const header = JSON.stringify({ format: CHAT_FORMAT, fields: savedFieldsOf(this.chat.fields) });
    const content = `${header}\n${this.chat.rows.map((row) => this.serializer.serialize({ op: 'row', row })).join('')}`;
    const mayHaveAttachments = mentionsAttachment(content);
    const summary = summaryLine(this.chat.fields, mayHaveAttachments);
    const text = content + summary;
    const path = join(this.folder, `${this.chat.fields.id}.${randomUUID().slice(0, 8)}.jsonl`);
    mkdirSync(this.folder, { recursive: true });
    writeAtomicallySync(path, text);
    this.removeFiles();
    this.own = {
      path,
      size: text.length,
      headerSize: header.length,
      mayHaveAttachments,
      summary,
      tailBytes: Buffer.byteLength(summary),
    };
  }

  private removeFiles(): void {
    const { own, loaded } = this;
    if (own) this.outdated.add({ path: own.path, size: statSync(own.path, { throwIfNoEntry: false })?.size ?? 0 });
    if (loaded) this.outdated.add(loaded);
    this.own = this.loaded = undefined;
    this.removeOutdated();
  }

  private removeOutdated(): void {
    for (const file of this.outdated) {
      try {
        // If it has grown since we read it, another window has added to it, and that must be kept.
        if (statSync(file.path, { throwIfNoEntry: false })?.size === file.size)
          for (const path of [summaryPath(file.path), file.path]) rmSync(path, { force: true });
        this.outdated.delete(file);
      } catch {
        // The chat is saved in its new file, so this only costs space until the next attempt.
      }
    }
  }
}
