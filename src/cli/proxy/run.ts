import { homedir } from 'node:os';
import type { Readable, Writable } from 'node:stream';
import PQueue from 'p-queue';
import { findOnPath } from '../../acp/process/find-command';
import { MAX_MESSAGE_BYTES, readLines } from '../../acp/transport/lines';
import { MAX_UNREAD_INPUT_BYTES, STOPPED_READING } from '../../acp/transport/stdio';
import { ProcessTree } from '../../acp/process/process-tree';
import { logError } from '../../core/log';
import { agentEnvironment } from '../../host/skills/agent-environment';
import { SkillIndex } from '../../host/skills/skill-index';
import { BackPressure } from './back-pressure';
import { Peer } from './peer';
import { Relay, type Frame } from './relay';
import { printError } from '../terminal';

/** Runs the agent on this process's standard input and output. Resolves to its exit code. */
export async function runProxy(command: string, args: string[]): Promise<number> {
  const file = await findOnPath(command, process.cwd(), process.env);
  if (!file) throw new Error(`The command "${command}" was not found.`);
  const agent = new ProcessTree(file, args, { cwd: process.cwd(), env: process.env }, printError);
  const stop = (): void => void agent.stop();
  const [toAgent, toClient] = [new Peer(agent.child.stdin), new Peer(process.stdout)];
  const program = { command, args, env: {} };
  const sendToAgent = (line: string): void => {
    const { stdin } = agent.child;
    if (!stdin.writable) return;
    toAgent.send(line);
    if (stdin.writableLength <= MAX_UNREAD_INPUT_BYTES) return;
    printError(STOPPED_READING);
    stdin.destroy();
    stop();
  };
  const relay = new Relay(
    sendToAgent,
    (line) => toClient.send(line),
    new SkillIndex(agentEnvironment(program, { home: homedir(), env: process.env, args: [] }), printError),
  );

  // Translating a message reads files, so one queue keeps all messages in order.
  const queue = new PQueue({ concurrency: 1 });
  const pipe = (
    input: Readable,
    waitsFor: Writable[],
    peer: Peer,
    handle: (frame: Frame) => Promise<void>,
  ): BackPressure => {
    const pressure = new BackPressure(input, waitsFor);
    readLines(
      input,
      MAX_MESSAGE_BYTES,
      (line) =>
        void queue
          .add(
            pressure.hold(async () => {
              for (const frame of peer.framesOf(line, relay.isTranslating)) await handle(frame);
            }),
          )
          .catch(logError(printError, 'Relaying a message')),
      () => {
        printError(`A message is longer than the limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB.`);
        input.destroy();
        stop();
      },
    );
    return pressure;
  };
  // The client is read even while the agent does not read, or the end of its input would go unnoticed.
  pipe(process.stdin, [process.stdout], toClient, (frame) => relay.fromClient(frame));
  const fromAgent = pipe(agent.child.stdout, [agent.child.stdin, process.stdout], toAgent, (frame) =>
    relay.fromAgent(frame),
  );
  agent.child.once('exit', () => fromAgent.release());
  agent.child.stderr.pipe(process.stderr);
  process.stdin.on('end', () => void queue.add(stop));
  // The client has disconnected.
  process.stdout.on('error', stop);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, stop);

  const { code, error } = await agent.exited;
  await Promise.all([queue.onIdle(), agent.stop()]);
  if (error) throw error;
  return code ?? 1;
}
