import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { installFolderName } from '../../core/install/lock-entry';
import { parseGitSource } from '../../core/install/source';
import type { Log } from '../../core/log';
import { baseName } from '../../core/paths';
import { errorMessage } from '../../core/values';

/** A chat that starts waits this long for a library's first download. A later one reaches it like any new skill. */
const FIRST_USE_WAIT_MS = 10_000;

/** The libraries in `skillet.skillFolders` that are git URLs. Each is fetched once, and after that only on request. */
export class GitLibraries {
  /** By URL, for those that have no copy yet. */
  readonly states = new Map<string, { isFetching: boolean; message: string }>();
  private readonly downloads = new Map<string, Promise<void>>();
  private readonly firstAttempts = new Map<string, Promise<void>>();
  private readonly controller = new AbortController();

  constructor(
    private readonly root: string,
    private readonly env: NodeJS.ProcessEnv,
    private readonly log: Log,
    private readonly onChanged: (folder: string) => Promise<void>,
  ) {}

  /** Where a library's files are, once it has been fetched. */
  folderOf(url: string): string {
    const id = createHash('sha256').update(url).digest('hex').slice(0, 16);
    const name = baseName(parseGitSource(url).url.replace(/\/?\.git$/, ''));
    return join(this.root, id, installFolderName(name));
  }

  /** Fetches those that have no copy. Resolves when each one's first attempt is over, or has taken too long to wait for. */
  async fetchMissing(urls: readonly string[]): Promise<void> {
    for (const url of urls.filter((other) => !existsSync(this.folderOf(other)))) {
      const download = this.downloads.get(url) ?? this.fetch(url);
      if (!this.firstAttempts.has(url))
        this.firstAttempts.set(url, Promise.race([download, setTimeout(FIRST_USE_WAIT_MS, undefined, { ref: false })]));
    }
    await Promise.all(urls.flatMap((url) => this.firstAttempts.get(url) ?? []));
  }

  async shutDown(): Promise<void> {
    this.controller.abort();
    await Promise.all(this.downloads.values());
  }

  private fetch(url: string): Promise<void> {
    const { env, log, controller } = this;
    this.states.set(url, { isFetching: true, message: `Fetching the library ${url}…` });
    const download = import('./library-copy')
      .then(({ fetchLibrary }) => fetchLibrary(url, this.folderOf(url), { env, log, signal: controller.signal }))
      .then(
        () => this.states.delete(url),
        (error: unknown) => {
          const message = `The library ${url} is not available. ${errorMessage(error)}`;
          this.states.set(url, { isFetching: false, message });
          log(message);
        },
      )
      .then(async () => {
        this.downloads.delete(url);
        if (!controller.signal.aborted) await this.onChanged(this.folderOf(url));
      });
    this.downloads.set(url, download);
    return download;
  }
}
