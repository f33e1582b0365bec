import { createHash } from 'node:crypto';
import { readdir, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { findGit } from '../../acp/process/find-git';
import type { EditorPort } from '../editor-port';
import { logError, type Log } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import { ignoreMissing } from '../fs/missing';
import { WorkspaceTooLargeError } from './git';
import { DAY_MS } from './record';
import { RootSnapshots } from './root-snapshots';

/** Finding out that a folder is too large is slow, and a message waits for it. */
const TOO_LARGE_RETRY_MS = 10 * 60 * 1000;
const MAX_UNUSED_DAYS = 30;

/** The snapshot stores of a window's workspace folders. */
export class Snapshots {
  private readonly roots = new Map<string, Promise<RootSnapshots>>();

  constructor(
    private readonly folder: string,
    private readonly editor: Pick<EditorPort, 'showProgress'>,
    /** The snapshots that turns in any window have started from. */
    private readonly treesInUse: () => Promise<string[]>,
    private readonly log: Log,
  ) {}

  /** Takes the folder's first snapshot, which reads every file. If that fails, it rejects, and a later call tries again. */
  open(root: string): Promise<RootSnapshots> {
    const known = this.roots.get(root);
    if (known) return known;
    const opened = this.prepare(root);
    this.roots.set(root, opened);
    opened.catch((error: unknown) => {
      if (error instanceof WorkspaceTooLargeError)
        setTimeout(() => this.roots.delete(root), TOO_LARGE_RETRY_MS).unref();
      else this.roots.delete(root);
    });
    return opened;
  }

  async isIgnored(root: string, path: string): Promise<boolean> {
    return (await this.create(root)).files.isIgnored(path);
  }

  /** The files below a folder that are not ignored. */
  async filesIn(root: string, folder: string): Promise<string[]> {
    const { names } = await (await this.create(root)).files.list();
    return names.flatMap((list) => list.map((name) => join(root, name))).filter((path) => segmentsBelow(folder, path));
  }

  /** For a folder that is about to be deleted. */
  async delete(root: string): Promise<void> {
    await Promise.allSettled([this.roots.get(root)]);
    this.roots.delete(root);
    await rm(this.storeOf(root), { recursive: true, force: true });
  }

  /** Deletes the stores of folders that have not been opened for a month. */
  async prune(): Promise<void> {
    for (const name of (await readdir(this.folder).catch(ignoreMissing)) ?? []) {
      const store = join(this.folder, name);
      const usedAt = (await stat(store).catch(ignoreMissing))?.mtimeMs ?? Date.now();
      if (usedAt < Date.now() - MAX_UNUSED_DAYS * DAY_MS) await rm(store, { recursive: true, force: true });
    }
  }

  private storeOf(root: string): string {
    return join(this.folder, createHash('sha256').update(root).digest('hex').slice(0, 16));
  }

  private async create(root: string): Promise<RootSnapshots> {
    const program = await findGit();
    if (!program) throw new Error('git was not found');
    return new RootSnapshots(program, this.storeOf(root), root, dirname(this.folder), this.log);
  }

  private async prepare(root: string): Promise<RootSnapshots> {
    const snapshots = await this.create(root);
    const first = snapshots.take();
    this.editor.showProgress(`Skillet: taking a snapshot of ${basename(root)}`, first);
    await first;
    await snapshots.prune(await this.treesInUse()).catch(logError(this.log, `Pruning the snapshots of ${root}`));
    return snapshots;
  }
}
