import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import {
  ClientError,
  type ClientTerminals,
  type CreateTerminalRequest,
  type TerminalExitStatus,
  type TerminalOutput,
} from '../../acp/agent';
import { ProcessTree } from '../../acp/process/process-tree';
import { inAgentShell, withArguments } from '../../acp/process/shell';
import type { Log } from '../../core/log';
import { toLocalPath } from '../../core/paths';
import { commandLine } from '../../core/command-line';
import { subagentRowId } from '../../core/chat/state';
import type { Update } from '../../core/chat/update';
import { inheritedEnvironment } from '../agents/endpoint';
import type { AuditEvent } from './audit-log';
import type { ChatModel } from './model';

const TERMINAL_LIMITS = { running: 32, unreleased: 256, outputBytes: 4 * 1024 * 1024 };
/** What a shell reports for a program that it cannot find. */
const NOT_FOUND = 127;

/** The last bytes of some text, cut between characters. */
class OutputTail {
  truncated = false;
  private chunks: Buffer[] = [];
  private size = 0;

  constructor(private readonly limit: number) {}

  add(text: string): void {
    const chunk = Buffer.from(text);
    this.chunks.push(chunk);
    this.size += chunk.length;
    if (this.size > 2 * this.limit) this.text();
  }

  text(): string {
    const all = Buffer.concat(this.chunks);
    let start = Math.max(0, all.length - this.limit);
    while (((all[start] ?? 0) & 0xc0) === 0x80) start++;
    this.truncated ||= start > 0;
    this.chunks = [all.subarray(start)];
    this.size = all.length - start;
    return all.toString('utf8', start);
  }
}

interface Terminal {
  tree: ProcessTree;
  tail: OutputTail;
  exited: Promise<TerminalExitStatus>;
  exitStatus?: TerminalExitStatus;
}

/** `terminal/*`: commands run for an agent. The chat sees them as the same updates that a v2 agent would send. */
export class CommandTerminals implements ClientTerminals {
  private readonly terminals = new Map<string, Terminal>();

  constructor(
    private readonly model: ChatModel,
    private readonly update: (update: Update, subagent?: string) => void,
    private readonly audit: (event: AuditEvent) => void,
    private readonly log: Log,
  ) {}

  has(terminalId: string): boolean {
    return this.terminals.has(terminalId);
  }

  create({ sessionId, command, args = [], env = [], cwd, outputByteLimit }: CreateTerminalRequest): string {
    if ([...this.terminals.values()].filter(({ exitStatus }) => !exitStatus).length >= TERMINAL_LIMITS.running) {
      throw new ClientError('invalidRequest', `at most ${TERMINAL_LIMITS.running} terminals can run in one chat`);
    }
    if (this.terminals.size >= TERMINAL_LIMITS.unreleased)
      throw new ClientError(
        'invalidRequest',
        `at most ${TERMINAL_LIMITS.unreleased} terminals can wait to be released`,
      );
    const folder = (cwd && toLocalPath(cwd, this.model.fields.filesystem)) || this.model.fields.cwd;
    if (!existsSync(folder)) throw new ClientError('invalidParams', `the folder ${folder} does not exist`);
    // Agents send a whole shell line as `command`. With arguments, or as the path of a program, it is literal.
    const isLine = args.length === 0 && !(isAbsolute(command) && existsSync(command));
    const extra = Object.fromEntries(env.map(({ name, value }) => [name, value]));
    const run = isLine ? inAgentShell(command) : withArguments(command, args);
    const tree = new ProcessTree(
      run.file,
      run.args,
      {
        cwd: folder,
        shell: run.shell,
        env: { ...inheritedEnvironment(), PAGER: 'cat', ...extra },
      },
      this.log,
    );
    tree.child.stdin.end();

    const subagent = this.model.row(subagentRowId(sessionId)) && sessionId;
    const report = (update: Update): void => this.update(update, subagent);
    const terminalId = randomUUID();
    const line = isLine ? command : commandLine([command, ...args]);
    this.audit({ event: 'command', command: line, by: 'editor' });
    report({ sessionUpdate: 'terminal_update', terminalId, command: line, capabilities: { cancel: {} } });
    const tail = new OutputTail(Math.min(outputByteLimit ?? Infinity, TERMINAL_LIMITS.outputBytes));
    const print = (text: string): void => {
      tail.add(text);
      report({ sessionUpdate: 'terminal_output_chunk', terminalId, text });
    };
    for (const stream of [tree.child.stdout, tree.child.stderr]) stream.setEncoding('utf8').on('data', print);
    const exited = tree.exited.then(({ code, signal, error }) => {
      if (error) print(`${command} could not be run: ${error.message}\n`);
      terminal.exitStatus = { exitCode: error ? NOT_FOUND : (code ?? null), signal: signal ?? null };
      report({
        sessionUpdate: 'terminal_update',
        terminalId,
        exitStatus: terminal.exitStatus,
        capabilities: null,
      });
      return terminal.exitStatus;
    });
    const terminal: Terminal = { tree, tail, exited };
    this.terminals.set(terminalId, terminal);
    return terminalId;
  }

  output(terminalId: string): TerminalOutput {
    const { tail, exitStatus } = this.find(terminalId);
    return { output: tail.text(), truncated: tail.truncated, exitStatus };
  }

  waitForExit(terminalId: string): Promise<TerminalExitStatus> {
    return this.find(terminalId).exited;
  }

  async kill(terminalId: string): Promise<void> {
    const { tree, exited } = this.find(terminalId);
    await Promise.all([tree.stop(), exited]);
  }

  async release(terminalId: string): Promise<void> {
    await this.kill(terminalId);
    this.terminals.delete(terminalId);
  }

  async releaseAll(): Promise<void> {
    await Promise.all([...this.terminals.keys()].map((terminalId) => this.release(terminalId)));
  }

  private find(terminalId: string): Terminal {
    const terminal = this.terminals.get(terminalId);
    if (!terminal) throw new ClientError('resourceNotFound', `terminal ${terminalId}`);
    return terminal;
  }
}
