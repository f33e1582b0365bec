import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import pRetry from 'p-retry';
import { logError, type Log } from '../../core/log';
import { getPath } from '../../core/values';

/** A lock that has not been refreshed for this long belongs to a window that was killed. */
const STALE_AFTER_MS = 10_000;
const RETRY_INTERVAL_MS = 200;

interface LockOptions {
  /** Cancels the wait for the lock. */
  signal: AbortSignal;
  log: Log;
  /** Called each time the folder is found locked. */
  onWait?: () => void;
}

/** Runs a task while holding a lock on a folder, which other windows respect. */
export async function withFolderLock<Result>(
  path: string,
  { signal, log, onWait }: LockOptions,
  task: () => Promise<Result>,
): Promise<Result> {
  const { default: lockfile } = await import('proper-lockfile');
  await mkdir(dirname(path), { recursive: true });
  const options = { realpath: false, stale: STALE_AFTER_MS, onCompromised: logError(log, `Keeping ${path} locked`) };
  const take = (): Promise<() => Promise<void>> =>
    lockfile.lock(path, { ...options, stale: Infinity, update: STALE_AFTER_MS / 2 }).catch(async () => {
      // Two windows that both found it stale would each remove it, and the second would remove the first's new lock.
      const release = await lockfile.lock(`${path}.takeover`, options);
      return lockfile.lock(path, options).finally(release);
    });
  let unlock: (() => Promise<void>) | undefined;
  try {
    // The retries built into proper-lockfile cannot be canceled, and also repeat permanent errors.
    await pRetry(async () => (unlock = await take()), {
      signal,
      retries: Infinity,
      factor: 1,
      minTimeout: RETRY_INTERVAL_MS,
      shouldRetry({ error }) {
        const isLocked = getPath(error, 'code') === 'ELOCKED';
        if (isLocked) onWait?.();
        return isLocked;
      },
    });
    return await task();
  } finally {
    await unlock?.().catch(logError(log, `Unlocking ${path}`));
  }
}
