// A watchdog ends a process tree if Skillet itself is killed. It is a shell that waits for its input to close.
import { spawn, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { logError, type Log } from '../../core/log';
import { systemProgram, WATCHED_PROCESS_VARIABLE } from './windows-processes';

const POSIX_SCRIPT = 'read group || exit; read _; sleep 1; kill -TERM "-$group"; sleep 1; kill -KILL "-$group"';
const WINDOWS_SCRIPT = `set /p ${WATCHED_PROCESS_VARIABLE}=& set /p SKILLET_END=& "%SKILLET_NODE%" "%SKILLET_SCRIPT%"`;

/** Node has Windows end its own children when it dies, but not theirs, such as the agent behind a `.cmd` file. */
function spawnShell(): ChildProcess {
  const options = { detached: true, stdio: ['pipe' as const, 'ignore' as const, 'ignore' as const] };
  if (process.platform !== 'win32') return spawn('/bin/sh', ['-c', POSIX_SCRIPT], options);
  return spawn(systemProgram('cmd.exe'), ['/d', '/v:off', '/s', '/c', `"${WINDOWS_SCRIPT}"`], {
    ...options,
    // Windows cannot delete a folder that a process works in.
    cwd: systemProgram('.'),
    windowsHide: true,
    windowsVerbatimArguments: true,
    env: {
      ...process.env,
      ELECTRON_RUN_AS_NODE: '1',
      SKILLET_NODE: process.execPath,
      SKILLET_SCRIPT: join(__dirname, 'watchdog.js'),
    },
  });
}

/** Start it before the tree: on Windows, nothing older than the watchdog is ended. */
export class Watchdog {
  private readonly shell?: ChildProcess;

  constructor(log: Log) {
    const onError = logError(log, 'Starting the process watchdog');
    try {
      this.shell = spawnShell().on('error', onError);
    } catch (error) {
      // Node throws if a policy blocks cmd.exe, and the program can run without a watchdog.
      onError(error);
    }
    // A write fails only if the shell did not start, which is logged above.
    this.shell?.stdin?.on('error', () => undefined);
  }

  watch(root: number): void {
    this.shell?.stdin?.write(`${root}\n`);
  }

  stop(): void {
    this.shell?.kill('SIGKILL');
  }
}
