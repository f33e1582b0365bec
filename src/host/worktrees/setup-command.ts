import { stripVTControlCharacters } from 'node:util';
import { ProcessTree } from '../../acp/process/process-tree';
import { inSystemShell } from '../../acp/process/shell';
import type { Notice } from '../../core/chat/notices';
import type { Log } from '../../core/log';
import { inheritedEnvironment } from '../agents/endpoint';
import type { Worktree } from './record';

const TIMEOUT_MINUTES = 15;
const MAX_OUTPUT_CHARS = { logged: 7000, shown: 400 };

/** Resolves to a notice if it fails. Whatever it leaves running is ended. */
export async function runSetupCommand(
  command: string,
  { cwd, source }: Worktree,
  signal: AbortSignal,
  log: Log,
): Promise<Notice | undefined> {
  const env = { ...inheritedEnvironment(), SKILLET_SOURCE_FOLDER: source };
  const { file, args, shell } = inSystemShell(command);
  const tree = new ProcessTree(file, args, { cwd, env, shell }, log);
  tree.child.stdin.end();
  let output = '';
  for (const stream of [tree.child.stdout, tree.child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(-MAX_OUTPUT_CHARS.logged)));
  const timeout = AbortSignal.timeout(TIMEOUT_MINUTES * 60_000);
  for (const reason of [signal, timeout]) reason.addEventListener('abort', () => void tree.stop());
  const exit = await tree.exited;
  await tree.stop();
  if (exit.code === 0) return undefined;
  const ending = exit.code === undefined ? `was ended by ${exit.signal}` : `failed with exit code ${exit.code}`;
  const problem = timeout.aborted ? `was stopped after ${TIMEOUT_MINUTES} minutes` : ending;
  log(`The setup command in ${cwd} ${problem}: ${output}`);
  const lastOutput = stripVTControlCharacters(output).trim().slice(-MAX_OUTPUT_CHARS.shown);
  return {
    severity: 'warning',
    title: `The setup command ${exit.error ? 'could not be started' : problem}.`,
    description: exit.error?.message ?? (lastOutput ? `Its output ended with: ${lastOutput}` : undefined),
  };
}
