import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import crossSpawn from 'cross-spawn';
import { logError, type Log } from '../../core/log';
import { groupBy } from '../../core/values';
import { withUniqueNames, type Environment } from './environment';
import { isAlive, sendSignal } from './send-signal';
import { Watchdog } from './watchdog';
import { descendantsIn, killTree, listProcesses, survivorsIn, type ListedProcess } from './windows-processes';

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
  private readonly watchdog: Watchdog;
  private stopping?: Promise<void>;

  constructor(
    file: string,
    args: readonly string[],
    options: { cwd: string; env: Environment; shell?: boolean },
    private readonly log: Log,
  ) {
    this.watchdog = new Watchdog(log);
    try {
      // On Windows, cross-spawn would report a shell's exit code 1 as a missing program.
      const start = options.shell ? spawn : crossSpawn;
      this.child = start(file, args, {
        ...options,
        env: isWindows ? withUniqueNames(options.env) : options.env,
        detached: !isWindows,
        windowsHide: true,
      }) as ChildProcessWithoutNullStreams;
    } catch (error) {
      this.watchdog.stop();
      throw error;
    }
    if (this.child.pid) this.watchdog.watch(this.child.pid);
    else this.watchdog.stop();
    // A write fails only if the process has exited or closed its input, and `exited` reports the outcome.
    this.child.stdin.on('error', () => undefined);
    this.exited = new Promise((resolve) => {
      this.child.on('error', (error) => resolve({ error }));
      this.child.on('exit', (code, name) => {
        // Windows may now give its id to any other process.
        if (isWindows) this.watchdog.stop();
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

  private get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  private async terminate(): Promise<void> {
    const { pid } = this.child;
    if (!pid) return;
    await (isWindows ? this.terminateOnWindows(pid) : this.terminateGroup(pid));
    this.watchdog.stop();
    await this.exited;
  }

  private async terminateGroup(pid: number): Promise<void> {
    const descendants = this.isRunning ? await descendantsOf(pid, this.log) : [];
    if (this.child.stdin.writable) await this.endInput(EXIT_TIMEOUT_MS.endOfInput);
    for (const target of [-pid, ...descendants]) sendSignal(target, 'SIGTERM', this.log);
    await Promise.race([this.exited, delay(EXIT_TIMEOUT_MS.terminate)]);
    for (const target of [-pid, ...descendants]) sendSignal(target, 'SIGKILL', this.log);
  }

  /** The end of its input is the only warning that a process can get, so it has the time for a signal as well. */
  private async terminateOnWindows(pid: number): Promise<void> {
    if (!this.isRunning) return;
    const list = async (): Promise<ListedProcess[]> =>
      (await listProcesses().catch(logError(this.log, 'Listing child processes'))) ?? [];
    const descendants: ListedProcess[] = [];
    if (this.child.stdin.writable) {
      // Once it has exited, nothing leads to what it left running.
      descendants.push(...descendantsIn(await list(), pid));
      await this.endInput(EXIT_TIMEOUT_MS.endOfInput + EXIT_TIMEOUT_MS.terminate);
    }
    if (this.isRunning)
      await killTree(pid).catch(async (error: unknown) => {
        logError(this.log, `Stopping process ${pid}`)(error);
        descendants.push(...descendantsIn(await list(), pid));
        this.child.kill();
      });
    // Most have ended by now, and Windows reuses an id within moments.
    if (descendants.some((entry) => isAlive(entry.pid)))
      for (const entry of survivorsIn(await list(), descendants)) sendSignal(entry.pid, 'SIGKILL', this.log);
  }

  private async endInput(timeoutMs: number): Promise<void> {
    this.child.stdin.end();
    await Promise.race([this.exited, delay(timeoutMs)]);
  }
}
