import { mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { mkdir, rmdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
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

test('of several tasks that find a stale lock at once, one runs at a time', async () => {
  const takeOver = async () => {
    const path = join(tempFolder(), 'folder');
    mkdirSync(`${path}.lock`);
    utimesSync(`${path}.lock`, 0, 0);
    // It fails if another task is running.
    const task = async () => {
      await mkdir(path);
      for (let count = 0; count < 20; count++) await stat(path);
      await rmdir(path);
    };
    const start = async (_item, index) => {
      for (let count = 0; count < index; count++) await stat(dirname(path));
      await withFolderLock(path, options, task);
    };
    return Promise.all(Array.from({ length: 5 }, start));
  };
  expect(await Promise.all(Array.from({ length: 30 }, takeOver))).toHaveLength(30);
});
