import { readFile, stat } from 'node:fs/promises';
import PQueue from 'p-queue';
import type { Log } from '../../core/log';
import { getArray, getPath } from '../../core/values';
import { withFolderLock } from '../fs/lock-folder';
import { ignoreMissing } from '../fs/missing';
import { renameWithRetry, writeAtomically } from '../fs/write-atomically';
import { migrate, type Format1Record } from './format-1';
import { EMPTY_RECORD, RECORD_FORMAT, type ReviewRecord } from './record';

const LOCK_TIMEOUT_MS = 120_000;

export type SaveRecord = (record: ReviewRecord) => Promise<void>;

function parse(text: string, savedAt: number): ReviewRecord | undefined {
  let stored: unknown;
  try {
    stored = JSON.parse(text);
  } catch {
    // The caller reports it as damaged.
    return undefined;
  }
  const format = Number(getPath(stored, 'format'));
  if (format > RECORD_FORMAT) throw new Error("A newer version of Skillet stored this chat's changes.");
  const hasLists = (...keys: string[]): boolean => keys.every((key) => getArray(stored, key));
  if (format === 1) return hasLists('pending', 'turns') ? migrate(stored as Format1Record, savedAt) : undefined;
  return hasLists('steps', 'turns', 'operations') ? (stored as ReviewRecord) : undefined;
}

/** One record on disk, which several chats and windows may use. Each change starts from what is there. */
export class RecordFile {
  private cached?: { signature: string; record: ReviewRecord };
  private readonly queue = new PQueue({ concurrency: 1 });

  constructor(
    readonly path: string,
    private readonly log: Log,
  ) {}

  /** Returns the same object for as long as the file is unchanged. A damaged file is set aside, and this rejects once. */
  async read(): Promise<ReviewRecord> {
    const { signature, savedAt } = await this.stat();
    if (signature === undefined) return EMPTY_RECORD;
    if (this.cached?.signature === signature) return this.cached.record;
    const record = parse(await readFile(this.path, 'utf8'), savedAt);
    if (record) return (this.cached = { signature, record }).record;
    await renameWithRetry(this.path, `${this.path}.damaged`);
    throw new Error(`The record of this chat's changes is damaged, and was moved to ${this.path}.damaged.`);
  }

  /** Runs a task while no other chat or window can change the record. */
  change<Result>(task: (record: ReviewRecord, save: SaveRecord) => Promise<Result>): Promise<Result> {
    const save: SaveRecord = async (record) => {
      await writeAtomically(this.path, JSON.stringify({ ...record, format: RECORD_FORMAT }));
      this.cached = { signature: (await this.stat()).signature ?? '', record };
    };
    const locked = (): Promise<Result> =>
      withFolderLock(this.path, { signal: AbortSignal.timeout(LOCK_TIMEOUT_MS), log: this.log }, async () =>
        task(await this.read(), save),
      );
    return this.queue.add(locked, { throwOnTimeout: true });
  }

  update(change: (record: ReviewRecord) => ReviewRecord | Promise<ReviewRecord>): Promise<void> {
    return this.change(async (record, save) => {
      const changed = await change(record);
      if (changed !== record) await save(changed);
    });
  }

  private async stat(): Promise<{ signature?: string; savedAt: number }> {
    const stats = await stat(this.path).catch(ignoreMissing);
    return { signature: stats && `${stats.ino} ${stats.mtimeMs} ${stats.size}`, savedAt: stats?.mtimeMs ?? 0 };
  }
}
