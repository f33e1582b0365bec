import type { AgentProfile } from '../../core/agents/profile';
import type { TurnEnd, TurnStart } from '../../core/chat/turn';
import type { Event } from '../../core/emitter';
import { logError } from '../../core/log';
import { segmentsBelow, shortPath } from '../../core/paths';
import { isSame, reverseEdit, withEdits, type FileState } from '../../core/review/compare';
import { hunksOf, keepLines, presentSteps, type FileHunk } from '../../core/review/steps';
import type { ChangedFile } from '../../core/review/summary';
import { groupBy } from '../../core/values';
import type { ChatModel } from '../chat/model';
import { appliedSteps, type AppliedFile } from './applied-steps';
import { isSameVersion, versionOf } from './blob-store';
import { ChangeList, pendingEntries, rowsOf, type FileRow, type Inspection } from './change-list';
import { withKept } from './commits';
import { readState } from './disk';
import { FileRewinds } from './file-rewinds';
import type { UndoOutcome } from './operations';
import { isPending, type Operation, type ReviewRecord, type StoredStep } from './record';
import { repositoryRootOf } from './repository';
import { ReviewState, type ReviewDependencies } from './review-state';
import { stageChanges, type Staged } from './stage';
import { turnEntries, TurnRecording } from './turn-recording';
import { reverseTargets, undoTargets } from './undo';

const MAX_NAMED_FILES = 30;

/** Which list a row is from, if not the pending changes: a rewind's plan, or one turn's changes. */
export interface ListScope {
  messageId?: string;
  turnId?: string;
}

export interface ChatEvents {
  turnStarted: Event<TurnStart>;
  turnEnded: Event<TurnEnd>;
  profile: () => AgentProfile;
}

export function hunkKey({ from, to, original }: FileHunk): string {
  return `${from}-${to}-${original.join('').length}`;
}

/** One chat's changes to files: listing them, and keeping, undoing or staging them. */
export class Review {
  readonly rewinds: FileRewinds;
  private readonly state: ReviewState;
  private readonly turns: TurnRecording;
  private readonly stopListening: () => void;
  private markedTold?: Promise<void>;
  /** The rows of the last rewind or turn that was shown. */
  private shown?: { key: string; record: ReviewRecord; list: ChangeList; rows: ReturnType<ChangeList['list']> };

  constructor(
    private readonly model: ChatModel,
    { turnStarted, turnEnded, profile }: ChatEvents,
    private readonly dependencies: ReviewDependencies,
  ) {
    const { snapshots, history, log } = dependencies;
    const state = (this.state = new ReviewState(model, dependencies));
    const turns = (this.turns = new TurnRecording(model, state, profile));
    this.rewinds = new FileRewinds(model, state);
    void state.runInBackground(() => turns.recover());
    turnStarted.on(({ message }) => message ?? void turns.begin());
    turnEnded.on((end) => turns.end(end));
    model.patched.on((patch) => {
      turns.onPatch(patch);
      // The first snapshot reads every file, so it starts before the first message.
      if (patch.op === 'set' && patch.fields.connection?.phase === 'ready' && model.fields.filesystem.shared)
        for (const root of state.roots) snapshots.open(root).catch(logError(log, `Taking a snapshot of ${root}`));
    });
    // A deleted folder is reported without its files.
    this.stopListening = history.diskChanged.on(
      (changed) => state.entries.some(({ step }) => step.path.startsWith(changed)) && state.refreshSoon(),
    );
  }

  get settled(): Promise<void> {
    return this.state.settled;
  }

  /** Resolves when the message may be sent. A failure to record never holds it back. */
  beginTurn(messageId: string): Promise<void> {
    return this.turns.begin(messageId);
  }

  /** Runs a write that the agent asked the editor to make. `base` is the text that the agent last saw. */
  async recordWrite(
    path: string,
    base: string | undefined,
    content: string,
    write: () => Promise<void>,
  ): Promise<void> {
    const { recorder } = this.turns;
    if (!recorder) return write();
    // A file that cannot be read as text counts as new.
    await recorder.recordWrite(
      path,
      base ?? (await this.dependencies.documents.readText(path).catch(() => '')),
      content,
      write,
    );
  }

  /** Compares the changes with the files again. */
  refresh(): void {
    void this.state.runInBackground(() => this.turns.recover());
  }

  /** For the next message: the files that undos and rewinds have left different from what the agent last saw. */
  async noteForAgent(): Promise<string | undefined> {
    const { id, cwd, pathContext, worktree } = this.model.fields;
    const names: string[] = [];
    await this.markedTold;
    const record = await this.state.read().catch(logError(this.dependencies.log, "Reading a chat's changes"));
    for (const { path, version } of record?.untold[id] ?? []) {
      // An agent in a worktree has never seen the workspace's files.
      if (worktree && !segmentsBelow(repositoryRootOf(cwd) ?? cwd, path)) continue;
      const now = versionOf(await readState(path).catch(logError(this.dependencies.log, `Reading ${path}`)));
      if (!isSameVersion(now, version)) names.push(`${shortPath(path, pathContext)}${now ? '' : ' (now deleted)'}`);
    }
    const more = names.length > MAX_NAMED_FILES ? ` and ${names.length - MAX_NAMED_FILES} more` : '';
    return names.length > 0
      ? `The user undid or restored changes, so these files differ from when you last saw them: ${names.slice(0, MAX_NAMED_FILES).join(', ')}${more}.`
      : undefined;
  }

  /** The files in which the user has undone a change of the agent's. With `isWhole`, none of its changes remain. */
  undoneFiles(): { path: string; isWhole: boolean }[] {
    const byPath = groupBy(
      this.state.record.steps.filter(({ isByAgent }) => isByAgent),
      ({ path }) => path,
    );
    return [...byPath].flatMap(([path, steps]) =>
      steps.some(({ removedBy }) => removedBy === 'undo')
        ? { path, isWhole: steps.every(({ removedBy }) => removedBy) }
        : [],
    );
  }

  /** Call it when the agent has accepted a message that could carry the note. */
  markAgentTold(): void {
    const { id } = this.model.fields;
    this.markedTold = this.state
      .update((record) => (record.untold[id]?.length ? { ...record, untold: { ...record.untold, [id]: [] } } : record))
      .catch(logError(this.dependencies.log, "Updating a chat's changes"));
  }

  /** The listed changes of one file, the agent's first. A file that is kept or undone as a whole has no hunks. */
  async hunksIn(path: string): Promise<{ file: ChangedFile; hunks: FileHunk[] }[]> {
    const rows = this.state.rows.filter(({ file }) => file.path === path && !file.obstacle);
    return Promise.all(
      rows.map(async (row) => {
        const { steps, current } = await this.state.list.inspect(row);
        return { file: row.file, hunks: hunksOf(steps, current) };
      }),
    );
  }

  /** Brings a file's changes into its unsaved edits. Resolves to false if the user has a conflict to resolve. */
  async mergeUnsaved(path: string): Promise<boolean> {
    return this.dependencies.operations.mergeUnsaved(await this.state.read(), path);
  }

  async filesOfTurn(turnId: string): Promise<ChangedFile[]> {
    return (await (await this.rowsIn({ turnId })).rows).map(({ file }) => file);
  }

  /** A row's file without its change, and with it. */
  async sides(id: string, scope: ListScope = {}): Promise<{ before: FileState; after: FileState } | undefined> {
    const { list, rows } = (scope.messageId ?? scope.turnId) ? await this.rowsIn(scope) : this.state;
    const row = (await rows).find((other) => other.id === id);
    if (!row) return undefined;
    const own = await list.inspect(row);
    return { before: (row.origin ? await list.inspect(row.origin) : own).baseline, after: own.current };
  }

  keep(ids: readonly string[]): Promise<void> {
    return this.state.run(() => {
      const wanted = new Set(ids);
      // Only what was shown: the agent may have made another change since.
      const shown = this.state.rows
        .filter(({ id }) => wanted.has(id))
        .flatMap(({ entries, origin }) => [...entries, ...(origin?.entries ?? [])]);
      const keyOf = ({ path, at, isByAgent }: StoredStep): string => `${isByAgent} ${at} ${path}`;
      const kept = new Set(shown.map(({ step }) => keyOf(step)));
      return this.state.update((record) => ({
        ...record,
        steps: record.steps.map((step) =>
          isPending(step) && kept.has(keyOf(step)) ? { ...step, kept: 'kept' } : step,
        ),
      }));
    });
  }

  /** Without `mayOverwrite`, a row with a conflict or an unknown author is left as it is. */
  undo(ids: readonly string[], mayOverwrite = false): Promise<UndoOutcome> {
    const { list } = this.state;
    return this.state.operate(async (record, refusals) => {
      const [entries, wanted] = [pendingEntries(record), new Set(ids)];
      const rows = (await list.list(entries)).filter(({ id }) => wanted.has(id));
      return {
        request: { kind: 'undo' },
        targets: undoTargets(rows, entries, { list, kind: 'undo', mayOverwrite: () => mayOverwrite, refusals }),
      };
    });
  }

  keepHunk(id: string, key: string): Promise<void> {
    const { blobs } = this.dependencies.store;
    return this.state.run(() =>
      this.state.update(async (record) => {
        const { row, steps, current, hunk } = await this.findHunk(record, id, key);
        const changed = new Map<StoredStep, StoredStep>();
        for (const [index, before] of keepLines(steps, current, hunk).entries()) {
          const [entry, step] = [row.entries[index], steps[index]];
          if (entry && step && !isSame(before, step.before))
            changed.set(entry.step, await withKept(entry.step, before, step.after, 'kept', blobs));
        }
        return { ...record, steps: record.steps.map((step) => changed.get(step) ?? step) };
      }),
    );
  }

  /** The caller has asked the user first, if the hunk is a conflict or its author is unknown. */
  undoHunk(id: string, key: string): Promise<UndoOutcome> {
    return this.state.operate(async (record) => {
      const { row, steps, current, hunk } = await this.findHunk(record, id, key);
      const state = current && withEdits(current, [reverseEdit(hunk)]);
      const [isPresent, remains] = [presentSteps(steps, current), presentSteps(steps, state)];
      const marks = row.entries
        .filter((_entry, index) => isPresent[index] && !remains[index])
        .map(({ step }) => ({ id: step.id, path: row.path, from: undefined, to: 'undo' as const }));
      return { request: { kind: 'undo' }, targets: [{ path: row.path, current, state, marks }] };
    });
  }

  /** Reverses the last undo or rewind, or the last of one kind. Resolves to undefined if there is none. */
  async redo(mayOverwrite = false, kind?: Operation['kind']): Promise<UndoOutcome | undefined> {
    let last: Operation | undefined;
    const outcome = await this.state.operate((record, refusals) => {
      last = record.operations.findLast((operation) => operation.kind === (kind ?? operation.kind));
      const request = { kind: last?.kind ?? 'undo', reverses: last?.id, hasOverwritten: mayOverwrite };
      return Promise.resolve({
        request,
        targets: last ? reverseTargets(last, { list: this.state.list, mayOverwrite, refusals }) : [],
      });
    });
    return last && outcome;
  }

  /** Writes a worktree's changes to the workspace, where they are then pending. */
  apply(files: readonly AppliedFile[]): Promise<UndoOutcome> {
    return this.state.operate(async () => ({
      request: { kind: 'apply' },
      ...(await appliedSteps(files, this.dependencies.store.blobs)),
    }));
  }

  /** Stages this chat's changes in each repository that has some. */
  stage(): Promise<Staged[]> {
    return this.state.run(async () => {
      await this.state.keepCommitted();
      return stageChanges(await this.state.read(), this.state.list);
    });
  }

  /** Resolves when the last turn's changes are recorded. */
  dispose(): Promise<void> {
    this.stopListening();
    this.state.dispose();
    return this.settled;
  }

  private async rowsIn({ messageId = '', turnId }: ListScope): Promise<NonNullable<Review['shown']>> {
    const [record, key] = [await this.state.read(), `${messageId} ${turnId}`];
    if (this.shown?.key === key && this.shown.record === record) return this.shown;
    const list = new ChangeList(this.dependencies.store.blobs, turnId !== undefined);
    const entries = turnId ? turnEntries(record, turnId) : this.rewinds.entries(record, messageId);
    return (this.shown = { key, record, list, rows: list.list(entries) });
  }

  private async findHunk(
    record: ReviewRecord,
    id: string,
    key: string,
  ): Promise<Inspection & { row: FileRow; hunk: FileHunk }> {
    const row = rowsOf(pendingEntries(record)).find((other) => other.id === id);
    const inspection = row && (await this.state.list.inspect(row));
    const hunk = inspection && hunksOf(inspection.steps, inspection.current).find((other) => hunkKey(other) === key);
    if (!row || !inspection || !hunk) throw new Error('The file has changed since it was shown. Review it again.');
    return { ...inspection, row, hunk };
  }
}
