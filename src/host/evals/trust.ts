// Makes an agent trust a run's folder for as long as the run lasts.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Distrust } from '../../core/agents/discovery';
import type { Log } from '../../core/log';
import { getEntries } from '../../core/values';
import { withFolderLock } from '../fs/lock-folder';
import { readUserJson } from '../settings/user-json';
import { applySetting } from '../skills/apply-setting';
import { TEMP_PREFIX } from './run-folder';

const LOCK_TIMEOUT_MS = 30_000;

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
  await locked(() => applySetting(file, edit));
  try {
    return await task();
  } finally {
    await locked(async () => {
      await applySetting(file, { keys: edit.keys, value: undefined });
      // These are from tests that were killed.
      for (const [folder] of getEntries(await readUserJson(file)))
        if (folder.includes(TEMP_PREFIX) && !existsSync(folder))
          await applySetting(file, { keys: [folder], value: undefined });
    });
  }
}
