import { shortPath } from '../../core/paths';
import { edited, reversal, type FileState, type Hunk } from '../../core/review/compare';
import type { ChangedFile } from '../../core/review/summary';
import { reasonOf } from '../../core/values';
import type { ChatModel } from '../chat/model';
import type { ChatServices } from '../chat/services';
import {
  absorb,
  describe,
  following,
  idOf,
  inspect,
  isOutstanding,
  originOf,
  undo,
  type Inspection,
  type UndoContext,
  type UndoOutcome,
} from './changes';
import { writeState } from './disk';
import { KEPT, type Change, type RecordedTurn, type ReviewRecord } from './review-store';
import { DAY_MS } from './snapshots';
import { TurnRecorder } from './turn-recorder';

const MOST_NAMED = 30;

export interface RewindPlan {
  files: ChangedFile[];
  caveat?: string;
}

export function hunkKey({ from, to, original }: Hunk): string {
  return `${from}-${to}-${original.join('').length}`;
}

/** One chat's changes to files: recording them turn by turn, and keeping, undoing or rewinding them. */
export class Review {
  /** Settles when all that was asked for so far is done. */
  settled: Promise<unknown> = Promise.resolve();
  /** Set while a turn runs. */
  recorder?: TurnRecorder;
  private record: ReviewRecord = { pending: [], turns: [] };

  constructor(
    private readonly model: ChatModel,
    private readonly sessionRoots: () => readonly string[],
    private readonly services: ChatServices,
  ) {
    this.inBackground(async () => {
      this.record = await services.reviews.load(model.fields.id);
      const { open } = this.record;
      if (open) await this.take(await new TurnRecorder(open, model, this.roots, services, true).finish());
    });
    model.patched.on((patch) => {
      if (patch.op === 'row' && patch.row.kind === 'tool') this.recorder?.noteTool(patch.row);
      if (patch.op !== 'set') return;
      if (patch.fields.turn === 'idle') this.endTurn();
      if (patch.fields.connection?.phase === 'ready' && model.fields.filesystem.shared)
        for (const root of this.roots) services.snapshots.open(root).catch(() => undefined);
    });
  }

  /** Resolves when the message may go. A failure to record never holds it back. */
  async beginTurn(messageId: string): Promise<void> {
    this.endTurn();
    const recorder = (this.recorder = new TurnRecorder(
      { messageId, startedAt: Date.now(), starts: [] },
      this.model,
      this.roots,
      this.services,
    ));
    this.inBackground(async () => {
      await recorder.start();
      await this.save({ open: recorder.turn, isJustRewound: undefined });
    }, 'quietly');
    await this.settled;
  }

  /** Looks at the files again. */
  refresh(): void {
    this.inBackground(() => Promise.resolve());
  }

  /** The outstanding changes of one file, the agent's first. */
  async inspect(path: string): Promise<Inspection[]> {
    const changes = this.record.pending
      .filter((change) => change.path === path)
      .sort((a, b) => Number(b.isReported) - Number(a.isReported));
    return (await Promise.all(changes.map((change) => inspect(change, this.services.reviews)))).filter(isOutstanding);
  }

  /** A row's file without its change, and with it. With `messageId`, the row is one of that rewind's plan. */
  async sides(id: string, messageId?: string): Promise<{ before: FileState; after: FileState }> {
    const all = messageId ? await this.changesSince(messageId) : this.record.pending;
    const [own, origin] = await Promise.all(
      this.select([id], all).map((change) => inspect(change, this.services.reviews)),
    );
    return { before: (origin ?? own)?.baseline, after: own?.current };
  }

  keep(ids: readonly string[]): Promise<void> {
    return this.inOrder(() => this.drop(this.select(ids)));
  }

  undo(ids: readonly string[], mayOverwrite = false): Promise<UndoOutcome> {
    return this.whileIdle(async () => {
      const outcome = await undo(
        this.select(ids),
        this.context(() => mayOverwrite),
      );
      await this.drop(outcome.undone);
      this.tellAgent('The user undid the changes to', outcome.writes);
      return outcome;
    });
  }

  keepHunk(id: string, key: string): Promise<void> {
    return this.inOrder(async () => {
      const { change, hunks, hunk, after } = await this.findHunk(id, key);
      const others = edited(
        after,
        hunks.flatMap((other) => (other === hunk ? [] : other.undoing)),
      );
      await this.replace(change, {
        before: await this.services.reviews.put({ ...others, mode: change.before?.mode ?? after.mode }),
      });
    });
  }

  /** The caller has asked the user first, if the hunk is a conflict. */
  undoHunk(id: string, key: string): Promise<void> {
    return this.whileIdle(async () => {
      const { change, hunk, after, current } = await this.findHunk(id, key);
      if (this.services.editor.isUnsaved(change.path)) throw new Error('Save the file first: it has unsaved edits.');
      const stored = await this.services.reviews.put(edited(after, hunk.undoing));
      await writeState(change.path, edited(current, [reversal(hunk)]), this.roots);
      await this.replace(change, { after: stored });
      this.tellAgent('The user undid some of the changes to', [change]);
    });
  }

  /** What going back to before a message would change. Changes that were kept count too. */
  planRewind(messageId: string): Promise<RewindPlan> {
    return this.whileIdle(async () => {
      const turns = this.turnsSince(messageId);
      const caveat = turns.includes(undefined)
        ? 'Some of these turns have no snapshot, so their changes stay.'
        : turns.find((turn) => turn?.caveat)?.caveat;
      return { files: await describe(await this.changesSince(messageId), this.services.reviews), caveat };
    });
  }

  /** `overwriting` names the chosen rows that the plan showed as conflicts. */
  rewind(messageId: string, ids: readonly string[], overwriting: readonly string[]): Promise<UndoOutcome> {
    return this.whileIdle(async () => {
      const { reviews } = this.services;
      const all = await this.changesSince(messageId);
      const agreed = new Set(this.select(overwriting, all));
      const outcome = await undo(
        this.select(ids, all),
        this.context((change) => agreed.has(change)),
      );
      const rewound = new Set(outcome.undone.map(idOf));
      const later = new Set(this.turnsSince(messageId));
      const older = new Set(this.record.turns.flatMap((turn) => (later.has(turn) ? [] : turn.changes.map(idOf))));
      const affected = this.record.pending.filter((change) => rewound.has(idOf(change)));
      // What earlier turns did to these files is still pending.
      const left: Change[] = [];
      for (const change of affected.filter((one) => older.has(idOf(one))))
        left.push(await following(change, outcome.writes, reviews));
      const rewinds = [...(this.record.rewinds ?? []), { writes: outcome.writes, pending: affected }].slice(
        -KEPT.rewinds,
      );
      await this.save({
        pending: [...this.record.pending.filter((change) => !affected.includes(change)), ...left],
        ...(outcome.writes.length > 0 && { rewinds, isJustRewound: true }),
      });
      return outcome;
    });
  }

  /** Resolves to undefined if there is no rewind to undo. What cannot be put back yet stays on record. */
  undoRewind(mayOverwrite = false): Promise<UndoOutcome | undefined> {
    return this.whileIdle(async () => {
      const { rewinds = [], pending, isJustRewound } = this.record;
      const rewind = rewinds.at(-1);
      if (!rewind) return undefined;
      const outcome = await undo(
        rewind.writes,
        this.context(() => mayOverwrite),
      );
      const paths = new Set(outcome.undone.map(({ path }) => path));
      const writes = rewind.writes.filter(({ path }) => !paths.has(path));
      const ids = new Set(pending.map(idOf));
      const back = rewind.pending
        .filter(({ path }) => paths.has(path))
        .map((change) => ({
          ...change,
          ...(ids.has(idOf(change)) && outcome.writes.find(({ path }) => path === change.path)),
          isReported: change.isReported,
        }));
      const left = [...rewinds.slice(0, -1), ...(writes.length > 0 ? [{ ...rewind, writes }] : [])];
      await this.save({
        pending: await absorb(pending, back, this.services.reviews),
        rewinds: left,
        isJustRewound: isJustRewound && writes.length > 0,
      });
      this.tellAgent('The user undid a rewind, which brought back the later state of', outcome.writes);
      return outcome;
    });
  }

  /** After a rewind, the review goes on in the fork. */
  async handOver(heir: Review): Promise<void> {
    await this.inOrder(async () => {
      const { turns, ...rest } = this.record;
      await heir.inOrder(() =>
        heir.save({ ...rest, turns: turns.filter(({ messageId }) => heir.model.row(messageId)) }),
      );
      await this.save({ pending: [], rewinds: [], isJustRewound: undefined });
    });
  }

  /** It goes with the next message. */
  tellAgent(what: string, changes: readonly Change[]): void {
    const { places, news = [] } = this.model.fields;
    const names = changes.slice(0, MOST_NAMED).map(({ path }) => shortPath(path, places));
    const more = changes.length > MOST_NAMED ? ` and ${changes.length - MOST_NAMED} more files` : '';
    if (changes.length > 0) this.model.set({ news: [...new Set([...news, `${what} ${names.join(', ')}${more}.`])] });
  }

  private get roots(): string[] {
    return this.sessionRoots().filter((root) => this.services.editor.roots().includes(root));
  }

  private context(mayOverwrite: UndoContext['mayOverwrite']): UndoContext {
    const { reviews, editor } = this.services;
    return { store: reviews, roots: editor.roots(), isUnsaved: (path) => editor.isUnsaved(path), mayOverwrite };
  }

  private endTurn(): void {
    const { recorder } = this;
    this.recorder = undefined;
    if (recorder) this.inBackground(async () => this.take(await recorder.finish()));
  }

  private async take(turn: RecordedTurn): Promise<void> {
    const { reviews } = this.services;
    const pending: Change[] = [];
    for (const change of await absorb(this.record.pending, turn.changes, reviews))
      if (isOutstanding(await inspect(change, reviews))) pending.push(change);
    // A message that the agent refused was no turn.
    const turns = [...this.record.turns, turn].filter(
      ({ messageId, endedAt }) => this.model.row(messageId) && endedAt > Date.now() - KEPT.days * DAY_MS,
    );
    await this.save({ pending, turns: turns.slice(-KEPT.turns), open: undefined });
  }

  /** One for each message from this one on, or undefined where a turn was not recorded. */
  private turnsSince(messageId: string): (RecordedTurn | undefined)[] {
    const turns = new Map(this.record.turns.map((turn) => [turn.messageId, turn]));
    const rows = this.model.rows.slice(this.model.indexOf(messageId) ?? Infinity);
    return rows.filter(({ kind, parent }) => kind === 'user' && !parent).map(({ id }) => turns.get(id));
  }

  private changesSince(messageId: string): Promise<Change[]> {
    return absorb(
      [],
      this.turnsSince(messageId).flatMap((turn) => turn?.changes ?? []),
      this.services.reviews,
    );
  }

  /** A rename's row stands for both of its halves. */
  private select(ids: readonly string[], all = this.record.pending): Change[] {
    const wanted = new Set(ids);
    return [
      ...new Set(
        all
          .filter((change) => wanted.has(idOf(change)))
          .flatMap((change) => [change, originOf(change, all) ?? []].flat()),
      ),
    ];
  }

  private async findHunk(
    id: string,
    key: string,
  ): Promise<{
    change: Change;
    hunks: Hunk[];
    hunk: Hunk;
    after: NonNullable<FileState>;
    current: NonNullable<FileState>;
  }> {
    const [change] = this.select([id]);
    const { hunks = [], current } = change ? await inspect(change, this.services.reviews) : {};
    const [hunk, after] = [hunks.find((one) => hunkKey(one) === key), await this.services.reviews.get(change?.after)];
    if (!change || !hunk || !after || !current)
      throw new Error('The file has changed since it was shown. Look at it again.');
    return { change, hunks, hunk, after, current };
  }

  private async replace(change: Change, sides: Partial<Change>): Promise<void> {
    const changed = { ...change, ...sides };
    if (!isOutstanding(await inspect(changed, this.services.reviews))) return this.drop([change]);
    await this.save({ pending: this.record.pending.map((other) => (other === change ? changed : other)) });
  }

  private drop(changes: readonly Change[]): Promise<void> {
    const gone = new Set(changes);
    return this.save({ pending: this.record.pending.filter((change) => !gone.has(change)) });
  }

  private save(update: Partial<ReviewRecord>): Promise<void> {
    this.record = { ...this.record, ...update };
    return this.services.reviews.save(this.model.fields.id, this.record);
  }

  private async publish(): Promise<void> {
    const { pending, turns, isJustRewound } = this.record;
    const files = await describe(pending, this.services.reviews);
    const review = {
      files,
      caveat: files.length > 0 ? turns.at(-1)?.caveat : undefined,
      isJustRewound,
    };
    if (JSON.stringify(review) !== JSON.stringify(this.model.fields.review)) this.model.set({ review });
  }

  private inOrder<Result>(task: () => Promise<Result>, how?: 'quietly'): Promise<Result> {
    const result = this.settled
      .then(task)
      .finally(() => (how && !this.model.fields.review.isJustRewound ? undefined : this.publish()));
    this.settled = result.catch(() => undefined);
    return result;
  }

  private inBackground(task: () => Promise<void>, how?: 'quietly'): void {
    this.settled = this.inOrder(task, how).catch((error: unknown) =>
      this.model.notifyOnce({
        severity: 'warning',
        title: 'Changes to files could not be recorded.',
        description: reasonOf(error),
      }),
    );
  }

  /** An undo under a working agent would cross its edits. */
  private whileIdle<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.model.fields.turn === 'idle'
      ? this.inOrder(task)
      : Promise.reject(new Error('Wait for the turn to end, or stop it, before you undo changes.'));
  }
}
