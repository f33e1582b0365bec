// Makes an agent trust a run's folder for as long as the run lasts.
import { existsSync } from 'node:fs';
import { readFile, realpath, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Distrust } from '../../core/agents/discovery';
import type { Log } from '../../core/log';
import { getEntries } from '../../core/values';
import { withFolderLock } from '../fs/lock-folder';
import { ignoreMissing } from '../fs/missing';
import { writeAtomically } from '../fs/write-atomically';
import { readUserJson } from '../settings/user-json';
import { applySetting } from '../skills/apply-setting';
import { TEMP_PREFIX } from './run-folder';

const LOCK_TIMEOUT_MS = 30_000;

/** The files that runs are using, each as it was before the first of them. */
const originals = new Map<string, { bytes?: Buffer; values: unknown; runs: number }>();

/** An edit changes the file's layout, or creates the file. That is undone unless someone else changed a value. */
async function release(file: string): Promise<void> {
  const original = originals.get(file);
  if (!original || --original.runs > 0) return;
  originals.delete(file);
  if (!isDeepStrictEqual(await readUserJson(file), original.values ?? {})) return;
  if (!original.bytes) return rm(file);
  await writeAtomically(await realpath(file), original.bytes, { mode: (await stat(file)).mode & 0o777 });
}

export async function whileTrusted<Result>(
  distrust: Distrust | undefined,
  { home, log }: { home: string; log: Log },
  task: () => Promise<Result>,
): Promise<Result> {
  const cause = distrust?.cause;
  if (!cause || 'variable' in cause || !cause.edit) return task();
  const { file, edit } = cause;
  // Several runs, also of other windows, may change the file at once. Stopping must not keep an entry from being removed.
  const locked = (change: () => Promise<void>): Promise<void> =>
    withFolderLock(join(home, '.skillet', 'test-trust'), { signal: AbortSignal.timeout(LOCK_TIMEOUT_MS), log }, change);
  await locked(async () => {
    const bytes = await readFile(file).catch(ignoreMissing);
    // If the file is invalid, `applySetting` says so.
    const original = originals.get(file) ?? { bytes, values: await readUserJson(file).catch(() => undefined), runs: 0 };
    await applySetting(file, edit);
    originals.set(file, { ...original, runs: original.runs + 1 });
  });
  try {
    return await task();
  } finally {
    await locked(async () => {
      await applySetting(file, { keys: edit.keys, value: undefined });
      // These are from tests that were killed.
      for (const [folder] of getEntries(await readUserJson(file)))
        if (folder.includes(TEMP_PREFIX) && !existsSync(folder))
          await applySetting(file, { keys: [folder], value: undefined });
      await release(file);
    });
  }
}
