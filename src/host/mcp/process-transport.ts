import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import {
  deserializeMessage,
  serializeMessage,
  type JSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Environment } from '../../acp/process/find-command';
import { ProcessTree } from '../../acp/process/process-tree';
import { readLines } from '../../acp/transport/lines';
import type { Log } from '../../core/log';
import { MAX_SKILL_BYTES } from './skill-manifest';

/** JSON may need six characters for one byte of a file. */
const MAX_MESSAGE_CHARS = 7 * MAX_SKILL_BYTES;
const MAX_STDERR_LINE_CHARS = 64 * 1024;

/** A stdio MCP server. The SDK's own transport starts it twice, and leaves its children running, or all of it after a kill. */
export class ProcessTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: Transport['onclose'];
  /** Set once the server has ended. */
  exitReason?: string;
  /** The SDK recognizes a stdio transport by these two. */
  readonly pid?: number;
  readonly stderr: Readable;
  private readonly tree: ProcessTree;
  private tellingLine = '';

  constructor(
    { command, args, cwd, env }: { command: string; args: readonly string[]; cwd: string; env: Environment },
    private readonly log: Log,
  ) {
    this.tree = new ProcessTree(command, args, { cwd, env }, log);
    this.pid = this.tree.child.pid;
    this.stderr = this.tree.child.stderr;
  }

  start(): Promise<void> {
    const { stdout } = this.tree.child;
    const onOutput = (line: string): void => this.recordOutput(line);
    readLines(this.stderr, MAX_STDERR_LINE_CHARS, onOutput, onOutput);
    readLines(
      stdout,
      MAX_MESSAGE_CHARS,
      (line) => this.receive(line),
      () => {
        this.exitReason = 'the server sent a message that is too long';
        stdout.destroy();
        void this.close();
      },
    );
    void this.tree.exited.then(({ code, signal, error }) => {
      const how = error ? `could not be run: ${error.message}` : `exited with ${signal ?? `code ${code}`}`;
      this.exitReason ??= `the server ${how}${this.tellingLine && `, after it wrote: ${this.tellingLine}`}`;
      this.onclose?.();
    });
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.tree.child.stdin.write(serializeMessage(message));
    return Promise.resolve();
  }

  close(): Promise<void> {
    return this.tree.stop();
  }

  private receive(line: string): void {
    let message: JSONRPCMessage;
    try {
      message = deserializeMessage(line);
    } catch {
      // Some servers print a banner on stdout.
      return this.recordOutput(line);
    }
    this.onmessage?.(message);
  }

  /** A crash ends with a stack trace, so the last line that names an error says more than the last line. */
  private recordOutput(raw: string): void {
    const line = stripVTControlCharacters(raw).trim();
    if (!line) return;
    this.log(line);
    if (/error:/i.test(line) || !/error:/i.test(this.tellingLine)) this.tellingLine = line;
  }
}
