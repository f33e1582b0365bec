import { logError, type Log } from '../../core/log';
import { getPath } from '../../core/values';

export function sendSignal(pid: number, name: NodeJS.Signals, log: Log): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    const hasExited = getPath(error, 'code') === 'ESRCH';
    if (!hasExited) logError(log, `Sending ${name} to process ${pid}`)(error);
  }
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return getPath(error, 'code') === 'EPERM';
  }
}
