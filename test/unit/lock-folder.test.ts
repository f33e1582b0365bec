import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withFolderLock } from '../../src/host/fs/lock-folder';
import { tempFolder } from '../support/files';

const options = { signal: new AbortController().signal, log: (line) => expect.unreachable(line) };

test('a second task waits for the first, even if that fails', async () => {
  const path = join(tempFolder(), 'folder');
  const events = [];
  let second: Promise<unknown>;
  const first = withFolderLock(path, options, async () => {
    await new Promise<void>((onWait) => {
      second = withFolderLock(path, { ...options, onWait }, async () => events.push('second'));
    });
    events.push('first');
    throw new Error('failed');
  });
  await expect(first).rejects.toThrow('failed');
  await second;
  expect(events).toEqual(['first', 'second']);
});

test('canceling the wait skips the task, and leaves the lock with its owner', async () => {
  const folder = tempFolder();
  const path = join(folder, 'folder');
  const controller = new AbortController();
  const canceling = { ...options, signal: controller.signal, onWait: () => controller.abort() };
  await withFolderLock(path, options, async () => {
    await expect(withFolderLock(path, canceling, async () => 'ran')).rejects.toThrow(/abort/);
    expect(readdirSync(folder)).toEqual(['folder.lock']);
  });
  expect(readdirSync(folder)).toEqual([]);
});

test('of two tasks that find a stale lock at once, the slower does not remove the lock of the other', async () => {
  const path = join(tempFolder(), 'folder');
  mkdirSync(`${path}.lock`);
  utimesSync(`${path}.lock`, 0, 0);
  // The library's own file system. The first removal is held until the other task runs or waits.
  const fs = createRequire(import.meta.resolve('proper-lockfile'))('graceful-fs');
  const { rmdir } = fs;
  const [held, overtaken, settled] = [1, 2, 3].map(() => {
    let resolve;
    const promise = new Promise((done) => (resolve = done));
    return { promise, resolve };
  });
  const spy = vi.spyOn(fs, 'rmdir').mockImplementationOnce((...args) => {
    held.resolve();
    void overtaken.promise.then(() => rmdir(...args));
  });
  onTestFinished(() => spy.mockRestore());
  const events = [];
  const slow = withFolderLock(path, { ...options, onWait: settled.resolve }, async () => {
    events.push('slow');
    settled.resolve();
  });
  await held.promise;
  await withFolderLock(path, { ...options, onWait: overtaken.resolve }, async () => {
    events.push('other starts');
    overtaken.resolve();
    await settled.promise;
    events.push('other ends');
  });
  await slow;
  expect(events).toEqual(['slow', 'other starts', 'other ends']);
});
