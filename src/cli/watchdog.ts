// Run on Windows by a watchdog's shell, after Skillet was killed. It ends what one of Skillet's children had started.
import { setTimeout as delay } from 'node:timers/promises';
import { sendSignal } from '../acp/process/send-signal';
import { descendantsIn, listProcesses, WATCHED_PROCESS_VARIABLE } from '../acp/process/windows-processes';

/** An agent's input has closed too, so it may be saving its work. */
const GRACE_MS = 1000;

async function endTree(root: number): Promise<void> {
  await delay(GRACE_MS);
  for (const { pid } of descendantsIn(await listProcesses(), root, process.ppid))
    sendSignal(pid, 'SIGKILL', console.error);
}

const root = Number(process.env[WATCHED_PROCESS_VARIABLE]);
if (root > 0) void endTree(root);
