// The history that all chats and windows share while turns run: versions of files, and who was doing what. Each window
// appends to a file of its own and reads the others, so no lock is needed.
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, rmSync } from 'node:fs';
import { open, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { isAlive } from '../../acp/process/send-signal';
import { Emitter } from '../../core/emitter';
import { logError, type Log } from '../../core/log';
import type { Call, Reading } from '../../core/review/authors';
import type { Report } from '../../core/review/reports';
import { ignoreMissing } from '../fs/missing';
import type { Version } from './blob-store';
import { DAY_MS, RETENTION } from './record';
import { isOlderThan, listFolder } from './review-store';

/** The format is in the name, so that a window never reads a newer one. */
const SUFFIX = '.1.jsonl';
const HEARTBEAT_MS = 10_000;
/** A process id can be used again, so a live window also has to touch its file. */
const STALE_AFTER_MS = 6 * HEARTBEAT_MS;

export interface LoggedCall extends Call {
  type: 'call';
  id: string;
  /** For a command, the folders that it may change. */
  roots: readonly string[];
  /** For an edit, with local paths. */
  reports: readonly Report[];
}

export type LoggedReading = Omit<Reading, 'state'> & { type: 'reading'; path: string; version: Version };

/** A later event replaces an earlier one with the same `id`. */
export type Activity =
  | { type: 'turn'; id: string; roots: readonly string[]; isOpen: boolean }
  | { type: 'snapshot'; root: string; start: number; end: number }
  | LoggedCall
  | LoggedReading;

interface Source {
  offset: number;
  /** Its turns and calls that have not ended, by id. */
  open: Map<string, Activity>;
}

export class ActivityLog {
  /** From every window. It is replaced by an empty list only when no turn is open in this one. */
  events: Activity[] = [];
  /** This window has added an event. */
  readonly added = new Emitter<Activity>();
  /** This window's file. */
  name = '';
  private readonly sources = new Map<string, Source>();
  private readonly reads = new PQueue({ concurrency: 1 });
  private heartbeat?: NodeJS.Timeout;
  private users = 0;
  private lastTime = 0;

  constructor(
    readonly folder: string,
    private readonly log: Log,
  ) {}

  /** The folders of every open turn, as of the last `read`. */
  get openRoots(): (readonly string[])[] {
    return [...this.sources.values()].flatMap((source) =>
      [...source.open.values()].flatMap((event) => (event.type === 'turn' ? [event.roots] : [])),
    );
  }

  /** The time, and never the same twice, so that it also gives an order. */
  now(): number {
    return (this.lastTime = Math.max(Date.now(), this.lastTime + 0.001));
  }

  /** Keeps `events` until the returned function is called. */
  retain(): () => Promise<void> {
    this.users++;
    this.name ||= `${process.pid}-${randomUUID()}${SUFFIX}`;
    return async () => {
      await this.read().catch(logError(this.log, 'Reading the activity of other windows'));
      if (--this.users === 0 && this.openRoots.length === 0) this.reset();
    };
  }

  add(event: Activity): void {
    const path = join(this.folder, this.name);
    this.accept(this.name, event);
    try {
      if (!this.heartbeat) mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      this.heartbeat ??= setInterval(() => void this.touch(path), HEARTBEAT_MS).unref();
      appendFileSync(path, `${JSON.stringify(event)}\n`);
    } catch (error) {
      // This window still has the event.
      logError(this.log, 'Sharing activity with other windows')(error);
    }
    this.added.emit(event);
  }

  /** Takes in what the other windows have added. */
  read(): Promise<void> {
    return this.reads.add(async () => {
      const names = (await listFolder(this.folder)).filter((name) => name.endsWith(SUFFIX));
      for (const name of new Set([...names, ...this.sources.keys()])) if (name !== this.name) await this.readFile(name);
    });
  }

  /** Whether the window that writes this file is still running. */
  async isAlive(name: string | undefined): Promise<boolean> {
    if (!name || name === this.name) return Boolean(name);
    const stats = await stat(join(this.folder, name)).catch(ignoreMissing);
    return stats !== undefined && stats.mtimeMs > Date.now() - STALE_AFTER_MS && isAlive(Number.parseInt(name));
  }

  /** Deletes the files of windows that were killed, unless a turn may still be recovered from them. */
  async prune(isNeeded: (name: string) => boolean): Promise<void> {
    for (const name of await listFolder(this.folder)) {
      const isExpired = await isOlderThan(
        join(this.folder, name),
        Date.now() - (isNeeded(name) ? RETENTION.days : 1) * DAY_MS,
      );
      if (isExpired) await rm(join(this.folder, name), { force: true });
    }
  }

  private async touch(path: string): Promise<void> {
    await utimes(path, new Date(), new Date()).catch(logError(this.log, `Touching ${path}`));
    if (this.users === 0) await this.retain()();
  }

  private reset(): void {
    clearInterval(this.heartbeat);
    if (this.heartbeat) rmSync(join(this.folder, this.name), { force: true });
    [this.events, this.name, this.heartbeat] = [[], '', undefined];
    this.sources.clear();
  }

  private sourceOf(name: string): Source {
    const source = this.sources.get(name) ?? { offset: 0, open: new Map<string, Activity>() };
    this.sources.set(name, source);
    return source;
  }

  private accept(name: string, event: Activity): void {
    const source = this.sourceOf(name);
    this.events.push(event);
    if (event.type !== 'turn' && event.type !== 'call') return;
    if (event.type === 'turn' ? event.isOpen : event.end === undefined) source.open.set(event.id, event);
    else source.open.delete(event.id);
  }

  private async readFile(name: string): Promise<void> {
    const source = this.sourceOf(name);
    const file = await open(join(this.folder, name)).catch(ignoreMissing);
    let lastActive = Date.now();
    try {
      const { size = 0, mtimeMs = lastActive } = (await file?.stat()) ?? {};
      lastActive = mtimeMs;
      const unread = Buffer.alloc(Math.max(0, size - source.offset));
      await file?.read(unread, 0, unread.length, source.offset);
      const complete = unread.subarray(0, unread.lastIndexOf('\n') + 1);
      source.offset += complete.length;
      for (const line of complete.toString().split('\n').filter(Boolean))
        this.accept(name, JSON.parse(line) as Activity);
    } catch (error) {
      logError(this.log, `Reading ${name}`)(error);
    } finally {
      await file?.close();
    }
    if (source.open.size === 0 || (await this.isAlive(name))) return;
    // The agents of a window that was killed stop soon after it.
    for (const event of source.open.values())
      if (event.type === 'call') this.events.push({ ...event, end: Math.min(Date.now(), lastActive + HEARTBEAT_MS) });
    source.open.clear();
  }
}
