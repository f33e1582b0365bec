import { appendFileSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Log } from '../../core/log';
import { errorMessage } from '../../core/values';
import { renameWithRetrySync } from '../fs/write-atomically';

const FORMAT = 1;
const MAX_FILE_BYTES = 5 * 1024 * 1024;

export type AuditEvent =
  | { event: 'permission'; title: string; command?: string; paths?: string[]; answer: string }
  | { event: 'write'; path: string; by: 'editor' | 'agent' }
  | { event: 'command'; command: string; by: 'editor' | 'agent'; status?: string };

/** What was allowed, written and run for agents: one JSON object on a line, in a file that all windows share. */
export class AuditLog {
  constructor(
    readonly path: string,
    private readonly log: Log,
  ) {}

  record(source: { agent: string; chat: string }, event: AuditEvent, mask: (text: string) => string): void {
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      if ((statSync(this.path, { throwIfNoEntry: false })?.size ?? 0) > MAX_FILE_BYTES)
        renameWithRetrySync(this.path, `${this.path}.old`);
      const entry = {
        time: new Date().toISOString(),
        agent: source.agent,
        ...event,
        chat: source.chat,
        format: FORMAT,
      };
      const line = JSON.stringify(entry, (_key, value: unknown) => (typeof value === 'string' ? mask(value) : value));
      appendFileSync(this.path, `${line}\n`, { mode: 0o600 });
    } catch (error) {
      this.log(`The audit log cannot be written: ${errorMessage(error)}`);
    }
  }
}
