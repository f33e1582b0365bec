import { createHash } from 'node:crypto';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import type { Attachment } from '../../core/chat/draft';
import { countLines, PASTED_TEXT_TYPE } from '../../core/chat/pasted-text';
import { MAX_ATTACHMENT_BYTES } from '../../core/chat/view';
import { escapeRegExp, pluralize } from '../../core/values';
import { fileAttachment, MEDIA_TYPES } from '../chat/attachments';
import { ignoreMissing } from '../fs/missing';

/** A chip that was cut from one chat can be pasted into another for this long. */
const IDLE_MS = 24 * 60 * 60 * 1000;

/**
 * Pasted and dropped data has no path. It is kept as a file, so that a draft stays small and survives a reload.
 * Each chat has a folder here. Format 1 kept the files at the top, and a fork uses those of its source.
 */
export class AttachmentStore {
  constructor(private readonly folder: string) {}

  /** `data` is base64. */
  async add(chatId: string, name: string, mimeType: string, data: string): Promise<Attachment> {
    const bytes = Buffer.from(data, 'base64');
    if (bytes.length > MAX_ATTACHMENT_BYTES)
      throw new Error(`${name} is larger than the limit of ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB.`);
    const isPastedText = mimeType === PASTED_TEXT_TYPE;
    const extension = isPastedText
      ? '.txt'
      : ([...MEDIA_TYPES].find(([, type]) => type === mimeType)?.[0] ?? /\.\w{1,10}$/.exec(name)?.[0] ?? '');
    const path = join(this.folder, chatId, createHash('sha256').update(bytes).digest('hex').slice(0, 32) + extension);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, bytes, { mode: 0o600 });
    if (isPastedText)
      return { ...fileAttachment(path, `${name} (${pluralize(countLines(bytes.toString()), 'line')})`), mimeType };
    const attachment = fileAttachment(path, name);
    const isBinary =
      attachment.kind === 'file' && (mimeType === 'application/pdf' || bytes.subarray(0, 8000).includes(0));
    return isBinary ? { ...attachment, kind: 'binary', mimeType: mimeType || undefined } : attachment;
  }

  /** Deletes the files that a chat added or used, except those that other chats use. The texts are stored chats. */
  async delete(chatId: string, chatText: string, otherTexts: AsyncIterable<string>): Promise<void> {
    const own = join(this.folder, chatId);
    const added = ((await readdir(own).catch(ignoreMissing)) ?? []).map((name) => join(own, name));
    const unused = new Set([...added, ...this.pathsIn(chatText)]);
    for await (const text of unused.size > 0 ? otherTexts : [])
      for (const path of this.pathsIn(text)) unused.delete(path);
    for (const path of unused) await rm(path, { force: true });
    for (const folder of new Set([own, ...[...unused].map((path) => dirname(path))])) {
      const isEmpty = folder !== this.folder && (await readdir(folder).catch(ignoreMissing))?.length === 0;
      if (isEmpty) await rm(folder, { recursive: true, force: true });
    }
  }

  /** The chats whose folders have not changed for a day. */
  async idleChatIds(): Promise<string[]> {
    const ids: string[] = [];
    for (const name of (await readdir(this.folder).catch(ignoreMissing)) ?? []) {
      const stats = await stat(join(this.folder, name)).catch(ignoreMissing);
      if (stats?.isDirectory() && stats.mtimeMs < Date.now() - IDLE_MS) ids.push(name);
    }
    return ids;
  }

  /** It searches the JSON as text, so that it also works on a chat that is damaged or in a newer format. */
  private pathsIn(json: string): string[] {
    const inJson = (text: string): string => escapeRegExp(JSON.stringify(text).slice(1, -1));
    const path = new RegExp(
      String.raw`${inJson(this.folder + sep)}(?:[\w-]+${inJson(sep)})?[\da-f]{32}(?:\.\w{1,10})?(?=\\?")`,
      'g',
    );
    return [...json.matchAll(path)].map(([found]) => JSON.parse(`"${found}"`) as string);
  }
}
