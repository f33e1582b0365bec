import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { Draft } from '../../core/chat/draft';
import { logError, type Log } from '../../core/log';
import { draftSchema } from '../chat/view-messages';
import { ignoreMissing } from '../fs/missing';
import { writeAtomically } from '../fs/write-atomically';

const FORMAT = 1;

const candidateSchema = z.object({
  worktreeId: z.string(),
  chatId: z.string(),
  agentId: z.string(),
  /** The agent's title, and the model if one was chosen. */
  name: z.string(),
  /** The config options that its chat starts with, if not those last picked for the agent. */
  configValues: z.record(z.string(), z.union([z.string(), z.boolean()])).optional(),
  /** How the last turn ended. */
  outcome: z.enum(['completed', 'stopped', 'failed', 'interrupted', 'rejected', 'withdrawn']).optional(),
  /** The last message did not reach the model, and is back in the chat's draft. */
  isUnsent: z.boolean().optional(),
  isApplied: z.boolean().optional(),
  check: z
    .object({
      outcome: z.enum(['passed', 'failed', 'timedOut', 'stopped', 'error']),
      exitCode: z.number().optional(),
      durationMs: z.number(),
      output: z.string(),
    })
    .optional(),
});
const recordSchema = z.object({
  format: z.literal(FORMAT),
  createdAt: z.number(),
  messages: z.array(draftSchema),
  checkCommand: z.string(),
  followUpDraft: z.string(),
  candidates: z.array(candidateSchema),
});

export type CandidateRecord = z.infer<typeof candidateSchema>;
export interface ComparisonRecord extends Omit<z.infer<typeof recordSchema>, 'format' | 'messages'> {
  id: string;
  messages: Draft[];
}

/** One file for each comparison. The chats and the worktrees are stored by their owners. */
export class ComparisonStore {
  /** The latest version of each record that waits to be written. Undefined deletes it. */
  private readonly pending = new Map<string, ComparisonRecord | undefined>();
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly folder: string,
    private readonly log: Log,
  ) {}

  /** A file that is damaged, or in a newer format, is skipped and left as it is. */
  async readAll(): Promise<ComparisonRecord[]> {
    const names = (await readdir(this.folder).catch(ignoreMissing)) ?? [];
    const ids = names.flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? []);
    const records = await Promise.all(
      ids.map((id) => this.read(id).catch(logError(this.log, `Reading the comparison ${id}`))),
    );
    return records.flatMap((record) => record ?? []).sort((a, b) => a.createdAt - b.createdAt);
  }

  save(record: ComparisonRecord): void {
    this.schedule(record.id, record);
  }

  delete(id: string): void {
    this.schedule(id, undefined);
  }

  /** Settles when all changes so far are on disk. */
  flush(): Promise<void> {
    return this.writing;
  }

  private pathOf(id: string): string {
    return join(this.folder, `${id}.json`);
  }

  private async read(id: string): Promise<ComparisonRecord> {
    return { ...recordSchema.parse(JSON.parse(await readFile(this.pathOf(id), 'utf8'))), id };
  }

  private schedule(id: string, record: ComparisonRecord | undefined): void {
    if (!this.pending.has(id))
      this.writing = this.writing.then(() => this.write(id)).catch(logError(this.log, 'Saving a comparison'));
    this.pending.set(id, record);
  }

  private async write(id: string): Promise<void> {
    const record = this.pending.get(id);
    this.pending.delete(id);
    if (!record) return rm(this.pathOf(id), { force: true });
    await mkdir(this.folder, { recursive: true });
    await writeAtomically(this.pathOf(id), JSON.stringify({ ...record, format: FORMAT }));
  }
}
