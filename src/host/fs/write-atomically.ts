// A reader, a crash or a power failure sees the old content or the new, never a part of either.
import { randomUUID } from 'node:crypto';
import { closeSync, fsyncSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { open, rm, symlink } from 'node:fs/promises';
import stubbornFs from 'stubborn-fs';

const PRIVATE_MODE = 0o600;
/**
 * A move waits as long as VS Code's does, because scanning a download takes time. A file that is being replaced may be
 * open in another program for hours. The synchronous retry is a busy loop that blocks the extension host.
 */
const RENAME_TIMEOUT_MS = { move: 60_000, replace: 2000, sync: 500 };

export interface WriteOptions {
  /** The exact mode, whatever the umask. By default only the user can read and write the file. */
  mode?: number;
  /** Must be on the same file system. The default is `<path>.<random>.part`. */
  temporaryPath?: string;
  /** False skips the sync to disk, for a cache that is rebuilt if a power failure damages it. */
  flush?: boolean;
}

/**
 * On Windows, a virus scanner or an indexer that has the file open makes a rename fail briefly with EPERM, EACCES or
 * EBUSY. Elsewhere those errors are permanent.
 */
function retryFor(timeoutMs: number): { timeout: number } {
  return { timeout: process.platform === 'win32' ? timeoutMs : 0 };
}

function defaultTemporaryPath(path: string): string {
  return `${path}.${randomUUID().slice(0, 8)}.part`;
}

export function renameWithRetry(from: string, to: string, timeoutMs = RENAME_TIMEOUT_MS.move): Promise<void> {
  return stubbornFs.retry.rename(retryFor(timeoutMs))(from, to);
}

export function renameWithRetrySync(from: string, to: string): void {
  stubbornFs.retry.renameSync(retryFor(RENAME_TIMEOUT_MS.sync))(from, to);
}

export async function writeAtomically(
  path: string,
  content: string | Buffer,
  { mode, temporaryPath = defaultTemporaryPath(path), flush = true }: WriteOptions = {},
): Promise<void> {
  const file = await open(temporaryPath, 'wx', PRIVATE_MODE);
  try {
    try {
      await file.writeFile(content);
      if (mode !== undefined) await file.chmod(mode);
      if (flush) await file.sync();
    } finally {
      await file.close();
    }
    await renameWithRetry(temporaryPath, path, RENAME_TIMEOUT_MS.replace);
  } catch (error) {
    await rm(temporaryPath, { force: true });
    throw error;
  }
}

/** Replaces whatever is at `path` with a symbolic link. */
export async function symlinkAtomically(path: string, target: Buffer, temporaryPath: string): Promise<void> {
  await symlink(target, temporaryPath);
  try {
    await renameWithRetry(temporaryPath, path, RENAME_TIMEOUT_MS.replace);
  } catch (error) {
    await rm(temporaryPath, { force: true });
    throw error;
  }
}

/** For a chat's file, which must be on disk before its message is sent. */
export function writeAtomicallySync(path: string, content: string): void {
  const temporaryPath = defaultTemporaryPath(path);
  const descriptor = openSync(temporaryPath, 'wx', PRIVATE_MODE);
  try {
    try {
      writeFileSync(descriptor, content);
      // `writeFileSync` ignores its `flush` option when the content is a string.
      fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    renameWithRetrySync(temporaryPath, path);
  } catch (error) {
    rmSync(temporaryPath, { force: true });
    throw error;
  }
}
