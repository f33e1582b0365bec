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
