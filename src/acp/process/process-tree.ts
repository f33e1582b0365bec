import { execFile, spawn as spawnPlain, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import spawn from 'cross-spawn';
import { logError, type Log } from '../../core/log';
import { getPath, groupBy } from '../../core/values';
import type { Environment } from './find-command';

/** In total, well under the five seconds that the editor gives an extension to shut down. */
const EXIT_TIMEOUT_MS = { endOfInput: 500, terminate: 1000 };
/** A surviving grandchild can keep the pipes open forever. */
const OUTPUT_CLOSE_TIMEOUT_MS = 300;
const isWindows = process.platform === 'win32';

/** For Linux. A process may have exited since the listing, or be hidden from this user. */
async function readOfEachProcess(file: string): Promise<[number, string][]> {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  return Promise.all(
    pids.map(async (pid) => [Number(pid), await readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '')]),
  );
}

/** Each process as `[pid, parent]`. Slim Linux images have no `ps`. */
async function processTable(): Promise<number[][]> {
  if (process.platform !== 'linux') {
    const { stdout } = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=']);
    return stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  }
  const stats = await readOfEachProcess('stat');
  return stats.map(([pid, stat]) => [pid, Number(stat.slice(stat.lastIndexOf(')')).split(' ')[2])]);
}

async function descendantsOf(root: number, log: Log): Promise<number[]> {
  const table = await processTable().catch(logError(log, 'Listing child processes'));
  const children = groupBy(table ?? [], ([, parent]) => String(parent));
  const found = [root];
  for (const pid of found) found.push(...(children.get(String(pid)) ?? []).flatMap(([child]) => child ?? []));
  return found.slice(1);
}

function sendSignal(pid: number, name: NodeJS.Signals, log: Log): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    const hasExited = getPath(error, 'code') === 'ESRCH';
    if (!hasExited) logError(log, `Sending ${name} to process ${pid}`)(error);
  }
}

/** Each process with a text that holds its environment. */
async function environments(): Promise<[number, string][]> {
  if (process.platform === 'darwin') {
    const { stdout } = await promisify(execFile)('ps', ['-AEww', '-o', 'pid=,command='], { maxBuffer: Infinity });
    return stdout.split('\n').map((line) => [Number.parseInt(line), line]);
  }
  return process.platform === 'linux' ? readOfEachProcess('environ') : [];
}

/** Ends those that inherited this variable, even a daemon that is in no tree any more. Windows cannot tell which did. */
export async function killMarked(name: string, value: string, log: Log): Promise<void> {
  for (const [pid, text] of (await environments().catch(logError(log, 'Listing processes'))) ?? [])
    if (text.includes(`${name}=${value}`)) sendSignal(pid, 'SIGKILL', log);
}

/** Kills the process group if Skillet itself is killed: the pipe closes, and `read` returns. Windows needs no help. */
function startWatchdog(group: number, log: Log): () => void {
  const script = 'read _; sleep 1; kill -TERM "-$0"; sleep 1; kill -KILL "-$0"';
  const watchdog = spawnPlain('/bin/sh', ['-c', script, String(group)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watchdog.on('error', logError(log, 'Starting the process watchdog'));
  return () => watchdog.kill('SIGKILL');
}

export interface Exit {
  code?: number;
  signal?: string;
  /** Why the process could not be started. */
  error?: Error;
}

/** A child process that is stopped together with all its descendants. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  /** Settles once the process has exited and its output has been read. */
  readonly exited: Promise<Exit>;
  private readonly stopWatchdog?: () => void;
  private stopping?: Promise<void>;

  constructor(
    file: string,
    args: readonly string[],
    options: { cwd: string; env: Environment; shell?: boolean },
    private readonly log: Log,
  ) {
    this.child = spawn(file, args, {
      ...options,
      detached: !isWindows,
      windowsHide: true,
    }) as ChildProcessWithoutNullStreams;
    // A write fails only if the process has exited or closed its input, and `exited` reports the outcome.
    this.child.stdin.on('error', () => undefined);
    if (this.child.pid && !isWindows) this.stopWatchdog = startWatchdog(this.child.pid, log);
    this.exited = new Promise((resolve) => {
      this.child.on('error', (error) => resolve({ error }));
      this.child.on('exit', (code, name) => {
        const finish = (): void => resolve({ code: code ?? undefined, signal: name ?? undefined });
        this.child.on('close', finish);
        setTimeout(finish, OUTPUT_CLOSE_TIMEOUT_MS);
      });
    });
  }

  /** Some agents stop only when their input ends and others only on a signal, and a plain kill orphans their children. */
  stop(): Promise<void> {
    return (this.stopping ??= this.terminate());
  }

  private async terminate(): Promise<void> {
    const { pid, exitCode, signalCode } = this.child;
    if (!pid) return;
    const isRunning = exitCode === null && signalCode === null;
    const descendants = isRunning && !isWindows ? await descendantsOf(pid, this.log) : [];
    if (isWindows) {
      // `taskkill` can find the tree only while the parent is running.
      if (isRunning)
        await promisify(execFile)('taskkill', ['/pid', String(pid), '/T', '/F']).catch(
          logError(this.log, `Stopping process ${pid}`),
        );
      return;
    }
    if (this.child.stdin.writable) {
      this.child.stdin.end();
      await Promise.race([this.exited, delay(EXIT_TIMEOUT_MS.endOfInput)]);
    }
    for (const target of [-pid, ...descendants]) sendSignal(target, 'SIGTERM', this.log);
    await Promise.race([this.exited, delay(EXIT_TIMEOUT_MS.terminate)]);
    for (const target of [-pid, ...descendants]) sendSignal(target, 'SIGKILL', this.log);
    this.stopWatchdog?.();
    await this.exited;
  }
}
