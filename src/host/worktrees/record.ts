// What is stored of a worktree. It is in the home folder, because uninstalling an extension deletes its storage.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { logError, type Log } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import { withFolderLock } from '../fs/lock-folder';
import { isMissing } from '../fs/missing';
import { writeAtomically } from '../fs/write-atomically';

const FORMAT = 1;
const LOCK_TIMEOUT_MS = 120_000;

export interface Worktree {
  id: string;
  /** Its root. */
  path: string;
  /** The source folder's counterpart in it. */
  cwd: string;
  branch: string;
  /** The workspace folder that it was made from. */
  source: string;
  /** A commit of the workspace as it was, uncommitted changes included. */
  base: string;
  /** The commit that the workspace was at. It is `base`, or its parent. */
  head: string;
  createdAt: number;
}

const text = z.string();
const application = z.object({
  /** The worktree's file. Undefined if it was deleted. */
  entry: z.object({ mode: text, id: text }).optional(),
  /** The workspace's file before. */
  replaced: z.object({ blob: text, mode: z.number() }).optional(),
  /** Where and when it was written, by which its step in a review is found. */
  path: text.default(''),
  at: z.number().default(0),
  hasConflict: z.boolean().optional(),
  /** Undefined while it is pending. */
  result: z.enum(['kept', 'undone']).optional(),
});
const schema = z.object({
  format: z.literal(FORMAT),
  id: text,
  path: text,
  cwd: text,
  branch: text,
  source: text,
  base: text,
  head: text,
  /** The real path of the checkout that holds `source`. */
  sourceRoot: text,
  /** The repository's common git folder, which outlasts a source that is itself a worktree. */
  gitFolder: text,
  createdAt: z.number(),
  /** Each name ends with a slash. */
  submodules: z.array(z.object({ name: text, base: text })),
  /** Each file's applied versions, in order. */
  applied: z.array(z.tuple([text, z.array(application)])),
  /** The entries that trust it in agents' settings. */
  trustEntries: z.array(z.object({ file: text, keys: z.array(z.union([text, z.number()])) })),
  /** `creating` remains if the window was killed then. */
  phase: z.enum(['creating', 'created', 'setUp']),
});

export type Application = z.infer<typeof application>;
export type WorktreeRecord = Omit<z.infer<typeof schema>, 'format'>;

/** Every window reads the same files, so nothing is cached. */
export class WorktreeRecords {
  constructor(
    readonly folder: string,
    private readonly log: Log,
  ) {}

  get(id: string): WorktreeRecord | undefined {
    const path = this.fileOf(id);
    try {
      const record = schema.parse(JSON.parse(readFileSync(path, 'utf8')));
      if (record.id !== id) throw new Error('it describes another worktree');
      return record;
    } catch (error) {
      return isMissing(error) ? undefined : logError(this.log, `Reading ${path}`)(error);
    }
  }

  /** Whether a path is in a worktree, or in one that was removed. */
  includes(path: string): boolean {
    return Boolean(segmentsBelow(this.folder, path)?.length);
  }

  /** The worktree that a path is in. */
  at(path: string): WorktreeRecord | undefined {
    const [id] = segmentsBelow(this.folder, path) ?? [];
    return id === undefined ? undefined : this.get(id);
  }

  /** The newest is first. */
  list(): WorktreeRecord[] {
    return (existsSync(this.folder) ? readdirSync(this.folder) : [])
      .filter((name) => name.endsWith('.json'))
      .flatMap((name) => this.get(basename(name, '.json')) ?? [])
      .sort((a, b) => b.createdAt - a.createdAt);
  }

  /** Holds the worktree itself, and the list of the files that were copied into it. */
  folderOf(id: string): string {
    return join(this.folder, id);
  }

  async add(record: WorktreeRecord): Promise<void> {
    await mkdir(this.folderOf(record.id), { recursive: true, mode: 0o700 });
    // The home folder may be a repository.
    await writeFile(join(this.folder, '.gitignore'), '*\n');
    await this.save(record);
  }

  save(record: WorktreeRecord): Promise<void> {
    return writeAtomically(this.fileOf(record.id), JSON.stringify({ ...record, format: FORMAT }));
  }

  /** Runs a task while no other window can change or remove the worktree. Undefined means that it has been removed. */
  withLock<Result>(id: string, task: (record: WorktreeRecord | undefined) => Promise<Result>): Promise<Result> {
    const options = { signal: AbortSignal.timeout(LOCK_TIMEOUT_MS), log: this.log };
    return withFolderLock(this.fileOf(id), options, () => task(this.get(id)));
  }

  update(id: string, change: (record: WorktreeRecord) => Partial<WorktreeRecord>): Promise<void> {
    return this.withLock(id, async (record) => record && this.save({ ...record, ...change(record) }));
  }

  async delete(id: string): Promise<void> {
    await rm(this.fileOf(id), { force: true });
  }

  private fileOf(id: string): string {
    return join(this.folder, `${basename(id)}.json`);
  }
}
