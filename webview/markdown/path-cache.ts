import { MAX_PATHS_PER_CHECK, type HostMessage, type PathKind } from '../../src/core/chat/view';

/** Collects the paths of many renders in one message, and skips most of those that are still streaming. */
const BATCH_DELAY_MS = 100;
/** Above this, the paths that are no longer on the page are forgotten. */
export const MAX_CACHED_PATHS = 2000;

export interface PathWatcher {
  readonly paths: readonly string[];
  onChange(): void;
}

/** What the host said about the paths on the page. An answer is used until a newer one replaces it. */
export class PathCache {
  private chatId?: string;
  private readonly kinds = new Map<string, PathKind>();
  private readonly asked = new Set<string>();
  private readonly watchers = new Set<PathWatcher>();
  private isScheduled = false;

  constructor(private readonly ask: (paths: string[]) => void) {}

  kindOf(path: string): PathKind | undefined {
    return this.kinds.get(path);
  }

  /** Call it again when the watcher's paths change. */
  watch(watcher: PathWatcher): void {
    this.watchers.add(watcher);
    if (watcher.paths.some((path) => !this.asked.has(path))) this.schedule();
  }

  unwatch(watcher: PathWatcher): void {
    this.watchers.delete(watcher);
  }

  /** Asks again about each path, because files may have been created or deleted. */
  refresh(): void {
    this.asked.clear();
    this.schedule();
  }

  onMessage(message: HostMessage): void {
    if (message.type === 'snapshot') {
      if (message.chat.fields.id !== this.chatId) this.kinds.clear();
      this.chatId = message.chat.fields.id;
      this.refresh();
    } else if (message.type === 'patches') {
      const mayChangePaths = message.patches.some(
        (patch) =>
          patch.op === 'set' &&
          (patch.fields.turn === 'idle' || patch.fields.review || patch.fields.filesystem || patch.fields.pathContext),
      );
      if (mayChangePaths) this.refresh();
    } else if (message.type === 'comparison') {
      this.chatId = message.overview.id;
    } else if (message.type === 'candidate') {
      if (message.summary.reply) this.refresh();
    } else if (message.type === 'pathKinds' && message.chatId === this.chatId) {
      const changed = new Map(message.kinds.filter(([path, kind]) => this.kinds.get(path) !== kind));
      for (const [path, kind] of changed) this.kinds.set(path, kind);
      for (const watcher of this.watchers) if (watcher.paths.some((path) => changed.has(path))) watcher.onChange();
    }
  }

  private schedule(): void {
    if (!this.isScheduled) setTimeout(() => this.sendBatch(), BATCH_DELAY_MS);
    this.isScheduled = true;
  }

  private sendBatch(): void {
    this.isScheduled = false;
    const shown = new Set([...this.watchers].flatMap(({ paths }) => paths));
    for (const known of [this.kinds, this.asked])
      if (known.size > MAX_CACHED_PATHS) for (const path of known.keys()) if (!shown.has(path)) this.forget(path);
    const unasked = [...shown].filter((path) => !this.asked.has(path));
    // The newest are at the end, where the user reads.
    const batch = unasked.slice(-MAX_PATHS_PER_CHECK);
    for (const path of batch) this.asked.add(path);
    if (batch.length > 0) this.ask(batch);
    if (unasked.length > batch.length) this.schedule();
  }

  private forget(path: string): void {
    this.kinds.delete(path);
    this.asked.delete(path);
  }
}
