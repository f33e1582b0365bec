import { lstat, mkdir, mkdtemp, realpath, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { logError } from '../../core/log';
import { ancestorsOf, segmentsBelow } from '../../core/paths';
import { errorMessage } from '../../core/values';
import { ignoreMissing } from '../fs/missing';
import { renameWithRetry } from '../fs/write-atomically';
import { linkSkill } from '../skills/link-skill';
import { writeFiles, type Files } from './files';
import type { InstallJob } from './source-tree';

const RECURSIVE = { recursive: true, force: true, maxRetries: 3 };

/** Changes to folders that are all undone if one fails. Each folder is written elsewhere, and renamed into place. */
export class Transaction {
  private readonly undoSteps: (() => Promise<unknown>)[] = [];
  private readonly stages: string[] = [];

  private constructor(private readonly signal: AbortSignal) {}

  static async run<Result>(
    { signal, log }: InstallJob,
    task: (transaction: Transaction) => Promise<Result>,
  ): Promise<Result> {
    const transaction = new Transaction(signal);
    try {
      const result = await task(transaction);
      for (const stage of transaction.stages) await rm(stage, RECURSIVE).catch(logError(log, `Removing ${stage}`));
      return result;
    } catch (error) {
      // Going on after a failed step would delete the only copy of what was there before.
      for (const undo of transaction.undoSteps.toReversed())
        await undo().catch((cause: unknown) => {
          const kept = transaction.stages.join(', ');
          throw new Error(
            `${errorMessage(error)} Undoing failed too (${errorMessage(cause)}). Earlier files are in ${kept}.`,
          );
        });
      throw error;
    }
  }

  async makeFolder(path: string): Promise<void> {
    const first = await mkdir(path, { recursive: true });
    // Windows answers with a prefix for long paths.
    const created = first
      ? ancestorsOf(path).filter((folder) => segmentsBelow(first.replace(/^\\\\\?\\/, ''), folder))
      : [];
    // It stays if another program has put something there since.
    for (const folder of created.toReversed()) this.undoSteps.push(() => rmdir(folder).catch(() => undefined));
  }

  async put(path: string, files: Files): Promise<void> {
    await this.makeFolder(dirname(path));
    const staged = join(await this.stageFor(path), 'new');
    await writeFiles(staged, files, this.signal);
    await this.remove(path);
    await this.move(staged, path);
  }

  /** Removes a folder, or a link but not its target. */
  async remove(path: string): Promise<void> {
    if (await lstat(path).catch(ignoreMissing)) await this.move(path, join(await this.stageFor(path), 'old'));
  }

  /** Nothing is at `into/name` yet. */
  async link(folder: string, into: string, name: string): Promise<'linked' | 'copied'> {
    await this.makeFolder(into);
    const result = await linkSkill(folder, into, name);
    this.undoSteps.push(() => rm(join(into, name), RECURSIVE));
    return result;
  }

  private async move(from: string, to: string): Promise<void> {
    this.signal.throwIfAborted();
    await renameWithRetry(from, to);
    this.undoSteps.push(() => renameWithRetry(to, from));
  }

  /** Beside the skills folder: on its file system, but where no agent looks. */
  private async stageFor(path: string): Promise<string> {
    const stage = await mkdtemp(join(dirname(await realpath(dirname(path))), '.skillet-'));
    this.stages.push(stage);
    this.undoSteps.push(() => rm(stage, RECURSIVE));
    return stage;
  }
}
