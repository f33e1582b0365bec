// Every write of Skillet's own is stored before it is made. So it can be reversed, and finished after a kill.
import { randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { logError, type Log } from '../../core/log';
import { isText, type FileState } from '../../core/review/compare';
import { errorMessage } from '../../core/values';
import type { EditorPort } from '../editor-port';
import { isSameVersion, versionOf, type BlobStore } from './blob-store';
import { countNewFolders, readState, writeState } from './disk';
import type { FileHistory } from './file-history';
import type { Operation, ReviewRecord, Write } from './record';
import type { RecordFile, SaveRecord } from './record-file';
import { UNFINISHED_SUFFIX } from './review-store';

const MAX_EARLIER_VERSIONS = 20;

/** What one file should become. */
export interface Target {
  path: string;
  current: FileState;
  state: FileState;
  marks: Operation['marks'];
  newFolders?: number;
  /** The old name of a rename. The new one is removed only if that is restored. */
  originPath?: string;
}

export interface UndoOutcome {
  /** The files that were written. */
  paths: string[];
  /** The rows that were left as they are, because undoing them needs the user's consent. */
  conflicts: { id: string; path: string; isByAgent: boolean }[];
  failures: { path: string; reason: string }[];
}

export interface OperationDependencies {
  blobs: BlobStore;
  history: Pick<FileHistory, 'writeAsUser'>;
  documents: Pick<EditorPort, 'mergeUnsaved'>;
  log: Log;
}

export type OperationRequest = Pick<Operation, 'kind' | 'chatId' | 'roots' | 'reverses' | 'hasOverwritten'>;

function temporaryName({ id }: Operation): string {
  return `.skillet-${id.slice(0, 8)}`;
}

/** The record once these of the operation's writes are made. */
function finished(record: ReviewRecord, operation: Operation, done: readonly Write[]): ReviewRecord {
  const paths = new Set(done.map(({ path }) => path));
  const marks = operation.marks.filter(({ path }) => paths.has(path));
  const removals = new Map(marks.map(({ id, to }) => [id, to]));
  const writes = done.filter(({ before, after }) => !isSameVersion(before, after));
  const rest = <Item extends { path: string }>(items: Item[]): Item[] => items.filter(({ path }) => !paths.has(path));
  const isReversible =
    operation.kind !== 'apply' && writes.length > 0 && (!operation.reverses || operation.hasOverwritten === true);
  const operations = record.operations
    .map((other) =>
      other.id === operation.reverses ? { ...other, writes: rest(other.writes), marks: rest(other.marks) } : other,
    )
    .filter((other) => other.id !== operation.id && other.writes.length > 0);
  const untold = [
    ...(operation.kind === 'apply' ? [] : writes).map(({ path, before }) => ({ path, version: before })),
    ...(record.untold[operation.chatId ?? ''] ?? []),
  ];
  return {
    ...record,
    steps: record.steps.map((step) => (removals.has(step.id) ? { ...step, removedBy: removals.get(step.id) } : step)),
    operations: isReversible ? [...operations, { ...operation, writes, marks, isUnfinished: undefined }] : operations,
    offered: isReversible && !operation.reverses ? operation.id : record.offered,
    // For a file that is there twice, the version from before its first write counts.
    untold: {
      ...record.untold,
      [operation.chatId ?? '']: [...new Map(untold.map((entry) => [entry.path, entry])).values()],
    },
  };
}

export class Operations {
  constructor(private readonly dependencies: OperationDependencies) {}

  /** See `EditorPort.mergeUnsaved`. */
  mergeUnsaved({ steps, operations }: ReviewRecord, path: string): Promise<boolean> {
    const { blobs, documents } = this.dependencies;
    return documents.mergeUnsaved(path, async () => {
      const versions = [...steps, ...operations.flatMap(({ writes }) => writes)]
        .filter((write) => write.path === path)
        .flatMap(({ before, after }) => [before, after])
        .slice(-MAX_EARLIER_VERSIONS);
      const states = await Promise.all(versions.toReversed().map((version) => blobs.get(version)));
      return states.filter(isText).map(({ bytes }) => Buffer.from(bytes, 'latin1'));
    });
  }

  /** The caller holds the record's lock. */
  async perform(
    file: RecordFile,
    [record, save]: [ReviewRecord, SaveRecord],
    request: OperationRequest,
    targets: AsyncIterable<Target> | Iterable<Target>,
  ): Promise<Omit<UndoOutcome, 'conflicts'>> {
    const { blobs } = this.dependencies;
    const operation: Operation = {
      ...request,
      id: randomUUID(),
      at: Date.now(),
      writes: [],
      marks: [],
      isUnfinished: true,
    };
    for await (const { path, current, state, marks, newFolders, originPath } of targets) {
      const [before, after] = [await blobs.put(current, { flush: true }), await blobs.put(state)];
      operation.writes.push({
        path,
        before,
        after,
        originPath,
        newFolders: before ? newFolders : await countNewFolders(path, Infinity),
      });
      operation.marks.push(...marks);
    }
    if (operation.writes.length === 0) return { paths: [], failures: [] };
    // Deletions go first, because a file may need a new folder's path. Within them, the file that brought a folder goes last.
    operation.writes.sort(
      (a, b) => Number(Boolean(a.after)) - Number(Boolean(b.after)) || (a.newFolders ?? 0) - (b.newFolders ?? 0),
    );
    await writeFile(file.path + UNFINISHED_SUFFIX, '');
    const started = { ...record, operations: [...record.operations, operation] };
    await save(started);
    return this.carryOut(file, [started, save], operation);
  }

  /** Finishes what a killed window left half done. */
  recover(file: RecordFile): Promise<void> {
    return file.change(async (record, save) => {
      const operation = record.operations.find(({ isUnfinished }) => isUnfinished);
      if (!operation) return rm(file.path + UNFINISHED_SUFFIX, { force: true });
      for (const folder of new Set(operation.writes.map(({ path }) => dirname(path))))
        await rm(join(folder, temporaryName(operation)), { force: true }).catch(
          logError(this.dependencies.log, `Cleaning up in ${folder}`),
        );
      const { failures } = await this.carryOut(file, [record, save], operation);
      for (const { path, reason } of failures)
        this.dependencies.log(`An interrupted ${operation.kind} left ${path} as it is, because ${reason}.`);
    });
  }

  private async carryOut(
    file: RecordFile,
    [record, save]: [ReviewRecord, SaveRecord],
    operation: Operation,
  ): Promise<Omit<UndoOutcome, 'conflicts'>> {
    const [done, failures] = [new Map<string, Write>(), [] as UndoOutcome['failures']];
    const attempt = async (write: Write): Promise<boolean> => {
      try {
        await this.write(write, operation, record);
        return true;
      } catch (error) {
        failures.push({ path: write.path, reason: errorMessage(error) });
        return false;
      }
    };
    for (const write of operation.writes) if (await attempt(write)) done.set(write.path, write);
    for (const { path, before, after, originPath } of done.values())
      if (originPath && !done.has(originPath) && (await attempt({ path, before: after, after: before })))
        done.delete(path);
    await save(finished(record, operation, [...done.values()]));
    await rm(file.path + UNFINISHED_SUFFIX, { force: true });
    return {
      paths: [...done.values()].filter(({ before, after }) => !isSameVersion(before, after)).map(({ path }) => path),
      failures,
    };
  }

  private async write(
    { path, before, after, newFolders }: Write,
    operation: Operation,
    record: ReviewRecord,
  ): Promise<void> {
    const { blobs, history, log } = this.dependencies;
    const [current, state] = [await readState(path), await blobs.get(after)];
    if (isSameVersion(versionOf(current), after)) return;
    if (!isSameVersion(versionOf(current), before)) throw new Error('it changed in the meantime');
    const options = { roots: operation.roots ?? [], temporaryName: temporaryName(operation), newFolders };
    await history.writeAsUser(path, () => writeState(path, state, options));
    if (state) await this.mergeUnsaved(record, path).catch(logError(log, `Merging the unsaved edits of ${path}`));
  }
}
