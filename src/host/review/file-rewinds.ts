import { startsTurn } from '../../core/chat/state';
import type { ChangedFile } from '../../core/review/summary';
import type { ChatModel } from '../chat/model';
import { ChangeList, wholeEntry, type Entry } from './change-list';
import type { UndoOutcome } from './operations';
import type { RecordedTurn, ReviewRecord, StoredStep } from './record';
import type { ReviewState } from './review-state';
import { undoTargets } from './undo';

export interface RewindPlan {
  files: ChangedFile[];
  caveat?: string;
}

/** Takes the files back to how they were at a message. */
export class FileRewinds {
  constructor(
    private readonly model: ChatModel,
    private readonly state: ReviewState,
  ) {}

  /** What going back to before a message would change. Changes that were kept count too. */
  plan(messageId: string): Promise<RewindPlan> {
    return this.state.runWhileIdle(async () => {
      const record = await this.state.read();
      const messages = this.model.rows.slice(this.model.indexOf(messageId) ?? Infinity).filter(startsTurn);
      const turns = messages.map(({ id }) => record.turns.find((turn) => turn.messageId === id));
      const caveat = turns.includes(undefined)
        ? 'Some of these turns have no snapshot, so their changes will remain.'
        : turns.find((turn) => turn?.caveat)?.caveat;
      return { files: (await this.newList().list(this.entries(record, messageId))).map(({ file }) => file), caveat };
    });
  }

  /** `overwriting` names the chosen rows that the plan showed as conflicts. */
  apply(messageId: string, ids: readonly string[], overwriting: readonly string[]): Promise<UndoOutcome> {
    return this.state.operate(async (record, refusals) => {
      const [list, entries, wanted] = [this.newList(), this.entries(record, messageId), new Set(ids)];
      const rows = (await list.list(entries)).filter(({ id }) => wanted.has(id));
      // Choosing a row of unknown authorship is the consent to undo it.
      const agreed = new Set([
        ...overwriting,
        ...rows.filter(({ file }) => !file.isByAgent && !file.hasConflict).map(({ id }) => id),
      ]);
      return {
        request: { kind: 'rewind' },
        targets: undoTargets(rows, entries, { list, kind: 'rewind', mayOverwrite: (id) => agreed.has(id), refusals }),
      };
    });
  }

  /** The review continues in the fork, whose agent knows nothing of the turns that were rewound. */
  async shareWith(fork: FileRewinds, rewoundPaths: readonly string[]): Promise<void> {
    const rewound = new Set(rewoundPaths);
    await fork.state.run(async () => {
      await fork.state.share(this.state);
      await fork.state.update((record) => {
        const untold = (record.untold[this.model.fields.id] ?? []).filter(({ path }) => !rewound.has(path));
        return { ...record, untold: { ...record.untold, [fork.model.fields.id]: untold } };
      });
    });
  }

  /**
   * Undoing these gives the files at that message. The turns before it in this chat are made again if they were rewound,
   * and every other turn is undone, also one in a chat that an earlier rewind left behind.
   */
  entries(record: ReviewRecord, messageId: string): Entry[] {
    const index = this.model.indexOf(messageId) ?? Infinity;
    const isEarlier = (turn: RecordedTurn): boolean =>
      turn.messageId === '' || (this.model.indexOf(turn.messageId) ?? Infinity) < index;
    const turns = new Map(record.turns.map((turn) => [turn.id, isEarlier(turn)]));
    const stepsIn = (areEarlier: boolean): StoredStep[] =>
      record.steps.filter(
        (step) => turns.get(step.turnId ?? '') === areEarlier && (step.removedBy === 'rewind') === areEarlier,
      );
    return [
      ...stepsIn(true)
        .reverse()
        .map((step) => ({ step, before: step.after, after: step.before, isExact: true })),
      ...stepsIn(false).map(wholeEntry),
    ];
  }

  private newList(): ChangeList {
    return new ChangeList(this.state.dependencies.store.blobs);
  }
}
