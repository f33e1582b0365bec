// Records one turn as it runs.
import { setTimeout as delay } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { AgentProfile } from '../../core/agents/profile';
import type { ReadonlyChatState } from '../../core/chat/patches';
import { logError, type Log } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import { USER } from '../../core/review/authors';
import { isSame } from '../../core/review/compare';
import { rollBack } from '../../core/review/replay-reports';
import { fragmentsBetween, reportsOf } from '../../core/review/reports';
import type { LoggedCall } from './activity-log';
import type { BlobStore } from './blob-store';
import { workspacePath } from './disk';
import type { FileHistory } from './file-history';
import type { RecordedTurn, ReviewRecord, StoredStep, TurnStart } from './record';
import type { Snapshots } from './snapshots';
import { ToolCalls } from './tool-calls';
import { TurnObserver } from './turn-observer';
import { TurnSteps } from './turn-steps';

/** After an update, the next waits this many times as long as it took, so that updates hardly slow the agent. */
const PAUSE = { factor: 15, minMs: 100, maxMs: 3000 };
/** Starting git blocks this thread, which first has to send the end of the reply to the window. */
const LAST_SNAPSHOT_DELAY_MS = 20;

export interface RecorderDependencies {
  chat: ReadonlyChatState;
  roots: readonly string[];
  profile: () => AgentProfile;
  history: FileHistory;
  snapshots: Snapshots;
  blobs: BlobStore;
  /** Changes the stored record, and updates the list. */
  save: (change: (record: ReviewRecord) => ReviewRecord) => Promise<void>;
  log: Log;
}

/** What the user has already kept or undone stays as it is, whatever is learned later. */
function withSteps(record: ReviewRecord, turnId: string, changed: ReadonlyMap<string, StoredStep[]>): StoredStep[] {
  const settledUntil = new Map<string, number>();
  const isAffected = (step: StoredStep): boolean => step.turnId === turnId && changed.has(step.path);
  for (const step of record.steps)
    if (isAffected(step) && (step.kept ?? step.partlyKept ?? step.removedBy)) settledUntil.set(step.path, step.at);
  const isSettled = ({ path, at }: StoredStep): boolean => at <= (settledUntil.get(path) ?? 0);
  return [
    ...record.steps.filter((step) => !isAffected(step) || isSettled(step)),
    ...[...changed.values()].flat().filter((step) => !isSettled(step)),
  ];
}

export class TurnRecorder {
  readonly calls: ToolCalls;
  private readonly observer: TurnObserver;
  private readonly steps: TurnSteps;
  private readonly updates = new PQueue({ concurrency: 1 });
  private readonly releaseActivity: () => Promise<void>;
  private readonly stopListening: (() => void)[];
  private started: Promise<void> = Promise.resolve();
  private eventsRead = 0;
  private needsSnapshot = false;
  private notBefore = 0;
  private timer?: NodeJS.Timeout;
  private isEnding = false;

  /** `open` is given for a turn that was cut off. */
  constructor(
    readonly turn: Pick<RecordedTurn, 'id' | 'messageId'>,
    private readonly dependencies: RecorderDependencies,
    open?: TurnStart,
  ) {
    const { chat, roots, profile, history, snapshots, blobs, log } = dependencies;
    const { activity } = history;
    this.releaseActivity = activity.retain();
    this.observer = new TurnObserver(
      open ?? { startedAt: Date.now(), starts: [], owner: activity.name },
      snapshots,
      history,
      log,
    );
    this.steps = new TurnSteps(turn.id, chat.fields.id, this.observer, blobs, !this.isShared);
    this.calls = new ToolCalls(chat, {
      turnId: turn.id,
      roots,
      profile,
      now: () => activity.now(),
      onCall: (call) => this.onCall(call),
      log,
    });
    this.stopListening = [
      activity.added.on(({ type }) => type !== 'snapshot' && this.schedule(false)),
      history.diskChanged.on((path) => roots.some((root) => segmentsBelow(root, path)) && this.schedule(true)),
    ];
  }

  /** Resolves when the message may be sent. `since` is set for a turn that may have been under way from then. */
  start(previous: Promise<unknown>, since?: number): Promise<void> {
    const { roots, history } = this.dependencies;
    history.activity.add({ type: 'turn', id: this.turn.id, roots: this.isShared ? roots : [], isOpen: true });
    const captured = new Promise<void>((resolve) => {
      this.started = previous.then(() => this.observer.start(this.isShared ? roots : [], resolve, since));
    });
    void this.updates.add(() =>
      this.started
        .then(() => this.save(new Map()))
        .catch(logError(this.dependencies.log, 'Recording the start of a turn')),
    );
    return captured;
  }

  /** Takes the edits of a turn that was cut off from the transcript, if its window left no log. */
  async recover(): Promise<void> {
    const { chat, history } = this.dependencies;
    await history.activity.read();
    if (history.activity.events.some((event) => event.type === 'turn' && event.id === this.turn.id)) return;
    for (const row of chat.rows.slice(chat.indexOf(this.turn.messageId) ?? Infinity))
      if (row.kind === 'tool' && row.status === 'completed' && reportsOf(row).length > 0) this.calls.update(row);
  }

  /** Runs a write that the agent asked the editor to make. `base` is the text that the agent started from. */
  async recordWrite(localPath: string, base: string, content: string, write: () => Promise<void>): Promise<void> {
    const { chat, history, roots, log } = this.dependencies;
    const path = await workspacePath(localPath, roots);
    const before = await history.read(path).catch(logError(log, `Reading ${path}`));
    const start = history.activity.now();
    const wasSaved = await history.writeAsAgent(localPath, write);
    try {
      const after = await history.read(path);
      // An agent may send what it has already written itself. Its tool call reports that, and others' edits may be in it.
      if (before && isSame(before.state, after.state)) return await history.add(path, after);
      const reports = [
        { path, operation: before?.state ? 'modify' : 'add', fragments: fragmentsBetween(base, content) },
      ];
      // Saving a document also saved what the user had typed.
      const typed = wasSaved && before?.state ? rollBack(after.state, reports, before.state.mode) : false;
      if (before) await history.add(path, before);
      if (typed !== false) await history.add(path, { state: typed, seenAt: start, author: USER });
      await history.add(path, { ...after, author: wasSaved && typed === false ? undefined : chat.fields.id });
      const times = { start, end: after.seenAt, isAnnounced: true, isFailed: false };
      await this.onCall({
        type: 'call',
        id: `${this.turn.id}/write ${start}`,
        author: chat.fields.id,
        ...times,
        roots: [],
        reports,
      });
    } catch (error) {
      logError(log, `Recording the write to ${path}`)(error);
    }
  }

  /** Reads the files as the turn left them. The next turn waits only for this. */
  async observeEnd(): Promise<void> {
    this.isEnding = true;
    clearTimeout(this.timer);
    for (const stop of this.stopListening) stop();
    this.calls.endAll();
    const pause = this.observer.turn.starts.length > 0 && delay(LAST_SNAPSHOT_DELAY_MS);
    await Promise.all([this.started, this.calls.settled, this.dependencies.history.settled, pause]);
    await this.updates.add(() => this.observer.observe(true));
    await this.takeEvents();
  }

  /** Stores the turn as ended. Call it after `observeEnd`. */
  async finish(): Promise<void> {
    const { activity } = this.dependencies.history;
    try {
      await this.save(await this.steps.changed(), true);
    } finally {
      activity.add({ type: 'turn', id: this.turn.id, roots: [], isOpen: false });
      await this.releaseActivity();
    }
  }

  /** Why the list may be incomplete. */
  get caveat(): string | undefined {
    const { observer, dependencies } = this;
    const [failure] = observer.failures.values();
    const reason = this.isShared
      ? dependencies.roots.length === 0
        ? 'no folder is open'
        : failure
      : 'the agent does not share your files';
    return reason ? `Only what the agent reported is listed, because ${reason}.` : observer.caveat;
  }

  /** The user would expect everything to be recorded, and it was not. */
  get isIncomplete(): boolean {
    return this.observer.failures.size > 0 || this.observer.caveat !== undefined;
  }

  private get isShared(): boolean {
    return this.dependencies.chat.fields.filesystem.shared;
  }

  private async onCall(call: LoggedCall): Promise<void> {
    if (!this.isShared) {
      this.steps.accept(call);
      return this.schedule(false);
    }
    this.dependencies.history.activity.add(call);
    if (call.roots.length > 0 && call.end !== undefined) this.schedule(true);
    await Promise.all([...new Set(call.reports.map(({ path }) => path))].map((path) => this.observer.readNamed(path)));
  }

  private schedule(needsSnapshot: boolean): void {
    const { history, log } = this.dependencies;
    this.needsSnapshot ||= needsSnapshot;
    // Beside another turn, a late snapshot could not tell whose command made a change.
    const isUrgent = needsSnapshot && history.activity.openRoots.length > 1;
    if (this.isEnding || this.updates.size > 0 || (this.timer && !isUrgent)) return;
    clearTimeout(this.timer);
    const run = (): void => {
      this.timer = undefined;
      void this.updates.add(() => this.update().catch(logError(log, 'Updating the changed files')));
    };
    this.timer = setTimeout(run, isUrgent ? 0 : Math.max(0, this.notBefore - Date.now()));
  }

  private async update(): Promise<void> {
    if (this.isEnding) return;
    const [startedAt, needsSnapshot] = [Date.now(), this.needsSnapshot];
    // Until it is known how long this takes.
    this.notBefore = startedAt + PAUSE.maxMs;
    this.needsSnapshot = false;
    if (needsSnapshot) await this.observer.observe();
    await this.takeEvents();
    const changed = await this.steps.changed();
    if (changed.size > 0) await this.save(changed);
    this.notBefore = Date.now() + Math.min(PAUSE.maxMs, Math.max(PAUSE.minMs, PAUSE.factor * (Date.now() - startedAt)));
    if (!this.timer) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.schedule(false);
  }

  private async takeEvents(): Promise<void> {
    if (!this.isShared) return;
    const { activity } = this.dependencies.history;
    await activity.read();
    for (const event of activity.events.slice(this.eventsRead)) this.steps.accept(event);
    this.eventsRead = activity.events.length;
  }

  private save(changed: ReadonlyMap<string, StoredStep[]>, isEnded = false): Promise<void> {
    const turn = {
      ...this.turn,
      endedAt: Date.now(),
      caveat: this.caveat,
      open: isEnded ? undefined : this.observer.turn,
    };
    return this.dependencies.save((record) => {
      const index = record.turns.findIndex(({ id }) => id === turn.id);
      return {
        ...record,
        turns: index < 0 ? [...record.turns, turn] : record.turns.with(index, turn),
        steps: withSteps(record, turn.id, changed),
      };
    });
  }
}
