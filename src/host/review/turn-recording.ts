// Gives each of a chat's turns a recorder, whoever starts it, and recovers the turns that were cut off.
import { randomUUID } from 'node:crypto';
import type { AgentProfile } from '../../core/agents/profile';
import type { Patch } from '../../core/chat/patches';
import { startsTurn, type Row } from '../../core/chat/state';
import type { TurnEnd } from '../../core/chat/turn';
import { baseName } from '../../core/paths';
import { totalLines } from '../../core/review/summary';
import type { ChatModel } from '../chat/model';
import { ChangeList, wholeEntry, type Entry } from './change-list';
import { withoutExpired, type RecordedTurn, type ReviewRecord, type TurnStart } from './record';
import type { ReviewState } from './review-state';
import { TurnRecorder } from './turn-recorder';

/** An agent that starts a turn by itself may have been at work for a moment before it says so. */
const UNANNOUNCED_MS = 2000;
const MAX_NAMED_FILES = 3;

export function turnEntries({ steps }: ReviewRecord, turnId: string): Entry[] {
  return steps.filter((step) => step.turnId === turnId && step.isByAgent).map(wholeEntry);
}

function isTurnEnd({ kind }: Row): boolean {
  return kind === 'turn';
}

export class TurnRecording {
  /** Set while a turn runs. */
  recorder?: TurnRecorder;
  /** Settles when the last turn's files have been read. */
  private observed: Promise<unknown> = Promise.resolve();
  /** When the last turn ended, and whether the agent may have gone on with it. */
  private lastEnd = { at: 0, mayContinue: false };

  constructor(
    private readonly model: ChatModel,
    private readonly state: ReviewState,
    private readonly profile: () => AgentProfile,
  ) {}

  /** Resolves when the message may be sent. Without a message, the agent has started the turn. */
  begin(messageId?: string): Promise<void> {
    const { at, mayContinue } = this.lastEnd;
    const since = mayContinue ? at : Math.max(at, Date.now() - UNANNOUNCED_MS);
    const lastMessageId = this.model.rows.findLast(startsTurn)?.id ?? '';
    this.recorder = this.create({ id: randomUUID(), messageId: messageId ?? lastMessageId });
    return this.recorder.start(this.observed, messageId === undefined ? since : undefined);
  }

  onPatch(patch: Patch): void {
    if (patch.op === 'row' && patch.row.kind === 'tool') this.recorder?.calls.update(patch.row);
    if (patch.op === 'set' && patch.fields.requests) this.recorder?.calls.followPermissions();
  }

  end({ result }: TurnEnd): void {
    const { recorder } = this;
    this.recorder = undefined;
    if (!recorder) return;
    this.lastEnd = {
      at: Date.now(),
      mayContinue: result.outcome === 'interrupted' && result.cause === 'connectionLost',
    };
    const rowId = this.model.rows.findLast(isTurnEnd)?.id;
    const observed = recorder.observeEnd();
    this.observed = Promise.allSettled([observed]).then(() => (this.lastEnd.at = Date.now()));
    void this.state.runInBackground(() => this.finish(recorder, observed, rowId));
  }

  /** Finishes the turns of windows that were closed or killed. */
  async recover(): Promise<void> {
    for (const { id, messageId, open } of (await this.state.read()).turns) {
      if (!open || !this.model.row(messageId) || (await this.state.dependencies.history.activity.isAlive(open.owner)))
        continue;
      const recorder = this.create({ id, messageId }, open);
      await this.finish(
        recorder,
        recorder.recover().then(() => recorder.observeEnd()),
        this.model.rows.findLast(isTurnEnd)?.id,
      );
    }
  }

  private create(turn: Pick<RecordedTurn, 'id' | 'messageId'>, open?: TurnStart): TurnRecorder {
    const { model, state, profile } = this;
    const { history, snapshots, store, log } = state.dependencies;
    const save = async (change: (record: ReviewRecord) => ReviewRecord): Promise<void> => {
      await state.update((record) => ({ ...change(record), ...(!open && { offered: undefined }) }));
      state.refreshSoon();
    };
    return new TurnRecorder(
      turn,
      { chat: model, roots: state.roots, profile, history, snapshots, blobs: store.blobs, save, log },
      open,
    );
  }

  private async finish(recorder: TurnRecorder, observed: Promise<void>, rowId: string | undefined): Promise<void> {
    const { model, state } = this;
    const { id, messageId } = recorder.turn;
    await observed.finally(() => recorder.finish());
    if (recorder.isIncomplete)
      model.notifyOnce({
        severity: 'warning',
        title: 'Some changes may not have been recorded.',
        description: recorder.caveat,
      });
    const files = (
      await new ChangeList(state.dependencies.store.blobs, true).list(turnEntries(await state.read(), id))
    ).map(({ file }) => file);
    const names = files.slice(0, MAX_NAMED_FILES).map(({ path }) => baseName(path));
    const changes =
      rowId && files.length > 0 ? { rowId, count: files.length, names, lines: totalLines(files) } : undefined;
    const listed = new Set(state.rows.flatMap(({ path, origin }) => [path, origin?.path]));
    await state.update((record) => {
      // A message that the agent rejected has no row, and so no turn.
      const isRejected = messageId !== '' && !model.row(messageId);
      const turns = record.turns.flatMap((turn) => (turn.id !== id ? turn : isRejected ? [] : { ...turn, changes }));
      return withoutExpired({ ...record, turns }, Date.now(), ({ path }) => listed.has(path));
    });
  }
}
