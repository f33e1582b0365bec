import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { ROOT } from '../../scripts/lib/project';
import { PUPPET } from '../support/fake-agent';
import { isAlive, tempFolder, write } from '../support/files';

export const CLI = join(ROOT, 'dist', 'cli.js');

/** A batch file that acts as the fake agent whose port is its first argument, as one that npm installs does. */
export const PUPPET_BATCH = `@echo off\r\n"${process.execPath}" "${PUPPET}" %*\r\n`;

export const batchAgent = (folder) => write(folder, 'Program Files (x86)/my agent.cmd', PUPPET_BATCH);

/** Keeps a file open without sharing it, as an editor or a virus scanner does. Resolves to a function that closes it. */
export async function lock(path) {
  const exclusive = 0x10000000;
  const file = await open(path, exclusive);
  onTestFinished(() => file.close());
  return () => file.close();
}

/** A failed test leaves no process behind. */
export function endAfterTest(...pids) {
  onTestFinished(() => pids.filter(isAlive).forEach((pid) => process.kill(pid)));
}

/** A script that never ends by itself, and `started`, which resolves to its process id once it runs. */
export async function endlessScript() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const report = `require('net').connect(${(server.address() as any).port}, '127.0.0.1').end(String(process.pid))`;
  const script = write(tempFolder(), 'endless.cjs', `${report}; setTimeout(() => {}, 120_000);`);
  const started = once(server, 'connection').then(async ([socket]) => Number((await once(socket, 'data'))[0]));
  return { script, started };
}

export function skillet(args, cwd): Promise<{ code: number; stdout: string; stderr: string }> {
  const env = { ...process.env, USERPROFILE: tempFolder() };
  return new Promise((resolve) =>
    execFile(process.execPath, [CLI, ...args], { cwd, env }, (error: any, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ).stdin.end(),
  );
}
