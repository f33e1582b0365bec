import PQueue from 'p-queue';
import type { Log } from '../../core/log';
import type { ReviewSummary } from '../../core/review/summary';
import { errorMessage } from '../../core/values';
import type { ChatModel } from '../chat/model';
import type { EditorPort } from '../editor-port';
import { PathWatcher } from '../fs/path-watcher';
import { ChangeList, pendingEntries, type Entry, type ListedRow } from './change-list';
import { Commits } from './commits';
import type { FileHistory } from './file-history';
import type { OperationRequest, Operations, Target, UndoOutcome } from './operations';
import { EMPTY_RECORD, type ReviewRecord, type StoredStep } from './record';
import type { RecordFile } from './record-file';
import type { ReviewStore } from './review-store';
import type { Snapshots } from './snapshots';
import type { Refusals } from './undo';

/** Git and editors change several files in a burst. */
const REFRESH_DELAY_MS = 100;

export interface ReviewDependencies {
  store: ReviewStore;
  snapshots: Snapshots;
  history: FileHistory;
  operations: Operations;
  documents: Pick<EditorPort, 'readText'>;
  getsSnapshots: (folder: string) => boolean;
  log: Log;
}

interface OperationPlan {
  request: Omit<OperationRequest, 'chatId' | 'roots'>;
  targets: AsyncIterable<Target> | Target[];
  /** New steps, which are stored together with the operation. */
  steps?: StoredStep[];
}

/** One chat's record of changes. Tasks on it run one at a time, and the chat shows the result of each. */
export class ReviewState {
  /** As of the last task. */
  record: ReviewRecord = EMPTY_RECORD;
  entries: Entry[] = [];
  rows: ListedRow[] = [];
  readonly list: ChangeList;
  private file: Promise<RecordFile>;
  private readonly commits: Commits;
  private readonly watcher: PathWatcher;
  private readonly queue = new PQueue({ concurrency: 1 });
  private timer?: NodeJS.Timeout;
  private isDisposed = false;

  constructor(
    private readonly model: ChatModel,
    readonly dependencies: ReviewDependencies,
  ) {
    const { store, log } = dependencies;
    this.list = new ChangeList(store.blobs);
    this.watcher = new PathWatcher(() => this.refreshSoon(), log);
    this.commits = new Commits(store.blobs, this.watcher, log);
    this.file = store.open(model.fields.id);
  }

  /** Settles when no task is running or waiting. */
  get settled(): Promise<void> {
    return this.queue.onIdle();
  }

  get roots(): string[] {
    const { cwd, additionalRoots } = this.model.fields;
    return [cwd, ...additionalRoots].filter(this.dependencies.getsSnapshots);
  }

  async read(): Promise<ReviewRecord> {
    return (await this.file).read();
  }

  async update(change: Parameters<RecordFile['update']>[0]): Promise<void> {
    await (await this.file).update(change);
  }

  /** From now on, this chat uses the other's record. */
  async share(other: ReviewState): Promise<void> {
    await this.dependencies.store.share(this.model.fields.id, await other.file);
    this.file = other.file;
  }

  /** Writes files in a way that can be reversed. `plan` gets the record as it is while no other window can change it. */
  operate(plan: (record: ReviewRecord, refusals: Refusals) => Promise<OperationPlan>): Promise<UndoOutcome> {
    return this.runWhileIdle(async () => {
      const { operations } = this.dependencies;
      const [file, refusals] = [await this.file, { conflicts: [], failures: [] } as Refusals];
      if ((await file.read()).operations.some(({ isUnfinished }) => isUnfinished)) await operations.recover(file);
      await this.keepCommitted();
      return file.change(async (record, save) => {
        const { request, targets, steps = [] } = await plan(record, refusals);
        const { id, worktree } = this.model.fields;
        const own = { ...request, chatId: id, roots: worktree ? [...this.roots, worktree.source] : this.roots };
        const extended = { ...record, steps: [...record.steps, ...steps] };
        const { paths, failures } = await operations.perform(file, [extended, save], own, targets);
        return { paths, conflicts: refusals.conflicts, failures: [...refusals.failures, ...failures] };
      });
    });
  }

  run<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.queue.add(() => task().finally(() => this.publish()), { throwOnTimeout: true });
  }

  /** A failure shows in the chat. */
  runInBackground(task: () => Promise<void> = () => Promise.resolve()): Promise<void> {
    return this.run(task).catch((error: unknown) => this.reportFailure(error));
  }

  reportFailure(error: unknown): void {
    this.model.notifyOnce({
      severity: 'warning',
      title: 'Changes to files could not be recorded.',
      description: errorMessage(error),
    });
  }

  /** An undo during a turn would conflict with the agent's edits. */
  runWhileIdle<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.model.fields.turn === 'idle'
      ? this.run(task)
      : Promise.reject(new Error('Wait for the turn to end, or stop it, before you undo changes.'));
  }

  refreshSoon(): void {
    if (this.isDisposed) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      // A waiting task publishes anyway.
      if (this.queue.size === 0) void this.runInBackground();
    }, REFRESH_DELAY_MS).unref();
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
    this.watcher.dispose();
  }

  async keepCommitted(): Promise<void> {
    const committed = await this.commits.find(await this.read());
    if (committed.size === 0) return;
    await this.update((record) => ({
      ...record,
      steps: record.steps.map((step) => {
        const { kept, partlyKept } = committed.get(step.id) ?? step;
        return committed.has(step.id) ? { ...step, kept: kept ?? step.kept, partlyKept } : step;
      }),
    }));
  }

  private async publish(): Promise<void> {
    // Another chat or window may change the record.
    this.watcher.watchPath((await this.file).path);
    await this.keepCommitted();
    const record = (this.record = await this.read());
    this.rows = await this.list.list((this.entries = pendingEntries(record)));
    const offered = record.operations.find(({ id }) => id === record.offered);
    const turns = record.turns.flatMap(({ id, changes }) =>
      changes && this.model.row(changes.rowId) ? { ...changes, turnId: id } : [],
    );
    const review: ReviewSummary = {
      files: this.rows.map(({ file }) => file),
      turns: turns.length > 0 ? turns : undefined,
      caveat: this.rows.length > 0 ? record.turns.at(-1)?.caveat : undefined,
      undone: offered && { kind: offered.kind === 'rewind' ? 'rewind' : 'undo', count: offered.writes.length },
    };
    if (JSON.stringify(review) !== JSON.stringify(this.model.fields.review)) this.model.set({ review });
  }
}
