import { EventEmitter, on } from 'node:events';
import { stat } from 'node:fs/promises';
import { stripVTControlCharacters } from 'node:util';
import type { AnyMessage } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import { getPath } from '../../core/values';
import { findCommand, type Environment } from '../process/find-command';
import { ProcessTree, type Exit } from '../process/process-tree';
import { BatchResponder } from './batches';
import { MAX_MESSAGE_BYTES, parseBatch, parseMessage, readLines } from './lines';
import { secretsIn, type ProtocolLog } from './protocol-log';
import type { Transport } from './transport';

export interface Launch {
  command: string;
  args: readonly string[];
  /** The complete environment. Nothing is inherited. */
  env: Environment;
  cwd: string;
  /** The command is a script that needs `node` on its `PATH`. */
  needsNode?: boolean;
}

export const MAX_UNREAD_INPUT_BYTES = 2 * MAX_MESSAGE_BYTES;
export const STOPPED_READING = `The agent stopped reading its input, and more than ${MAX_UNREAD_INPUT_BYTES / 2 ** 20} MiB was waiting.`;
const MAX_STDERR_LINE_CHARS = 64 * 1024;
const OUTPUT_TAIL = { lines: 20, lineChars: 500 };

function describeExit({ code, signal, error }: Exit): string {
  if (error) return `The agent could not be run: ${error.message}`;
  return signal ? `The agent was terminated by ${signal}.` : `The agent exited with code ${code}.`;
}

async function isFolder(path: string): Promise<boolean> {
  try {
    return (await stat(path)).isDirectory();
  } catch (error) {
    const code = getPath(error, 'code');
    if (code === 'ENOENT' || code === 'ENOTDIR') return false;
    throw error;
  }
}

export async function findProgram({
  command,
  cwd,
  env,
  needsNode,
}: Launch): Promise<{ file: string; env: Environment }> {
  if (!(await isFolder(cwd))) throw new Error(`The folder ${cwd} does not exist.`);
  const envWithNode = needsNode ? (await findCommand('node', cwd, env))?.env : env;
  if (!envWithNode)
    throw new Error(
      'The agent needs Node.js, which was not found. Install it from https://nodejs.org, then try again.',
    );
  const found = await findCommand(command, cwd, envWithNode);
  if (found) return found;
  const problem = /[\\/]/.test(command)
    ? 'is missing or not executable'
    : "is not on the editor's PATH or your shell's";
  throw new Error(
    `The command "${command}" ${problem}. Install the agent, or give its full path in skillet.agents. "Skillet: Add Agent" can install one for you.`,
  );
}

/** Finds the program once, and returns a function that starts it. Negotiation may start it twice. */
export async function stdioTransport(launch: Launch, log: ProtocolLog): Promise<() => Transport> {
  const { args, cwd } = launch;
  log.addSecrets(secretsIn(launch.env, args));
  const { file, env } = await findProgram(launch);
  return () => {
    log.info(`Starting ${[file, ...args].join(' ')}`);
    return attach(new ProcessTree(file, args, { cwd, env }, log.info), log);
  };
}

function attach(tree: ProcessTree, log: ProtocolLog): Transport {
  const { stdin, stdout, stderr } = tree.child;
  /** The last lines of stderr, and of stdout that were not JSON-RPC. */
  const outputTail: string[] = [];
  let stopReason: string | undefined;
  const recordOutput = (channel: 'stdout' | 'stderr', line: string): void => {
    const text = (line.includes('\u001b') ? stripVTControlCharacters(line) : line).trimEnd();
    if (!text) return;
    log.record(channel, text);
    if (outputTail.push(text) > OUTPUT_TAIL.lines) outputTail.shift();
  };

  const batches = new BatchResponder((line) => {
    log.record('→', line);
    if (stdin.writable) stdin.write(`${line}\n`);
    if (stdin.writableLength <= MAX_UNREAD_INPUT_BYTES) return;
    stopReason = STOPPED_READING;
    stdin.destroy();
    void tree.stop();
  });

  // `on` pauses stdout while messages are queued, so an agent that floods it has to wait and memory use stays flat.
  const source = Object.assign(new EventEmitter(), {
    pause: () => tree.child.exitCode === null && stdout.pause(),
    resume: () => stdout.resume(),
  });
  const incoming = on(source, 'message', { close: ['end'], highWaterMark: 1 }) as AsyncIterator<
    [AnyMessage],
    undefined
  >;
  const onLine = (line: string): void => {
    const received = parseMessage(line) ?? parseBatch(line);
    if (!received) return recordOutput('stdout', line);
    log.record('←', line);
    for (const message of Array.isArray(received) ? batches.split(received) : [received])
      source.emit('message', message);
  };
  readLines(stdout, MAX_MESSAGE_BYTES, onLine, () => {
    stopReason = `The agent sent a message longer than the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB.`;
    stdout.destroy();
    void tree.stop();
  });
  const onStderr = (line: string): void => recordOutput('stderr', line);
  readLines(stderr, MAX_STDERR_LINE_CHARS, onStderr, onStderr);
  tree.child.on('exit', () => stdout.resume());
  // An agent that closes its output can never respond again.
  stdout.on('end', () => void tree.stop());

  const ended = tree.exited.then((exit) => {
    source.emit('end');
    void tree.stop();
    log.info(describeExit(exit));
    const detail = outputTail.map((line) => log.mask(line).slice(0, OUTPUT_TAIL.lineChars)).join('\n');
    return { reason: stopReason ?? describeExit(exit), detail: detail || undefined };
  });
  return {
    canReinitialize: true,
    send: (message) => batches.send(message),
    receive: async () => (await incoming.next()).value?.[0],
    ended,
    stop: () => tree.stop(),
  };
}
