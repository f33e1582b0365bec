import { ProcessTree } from '../../acp/process/process-tree';
import { inSystemShell } from '../../acp/process/shell';
import { endOf } from '../../core/chat/output';
import type { CheckResult } from '../../core/compare/check';
import type { Log } from '../../core/log';
import { errorMessage } from '../../core/values';
import { inheritedEnvironment } from '../agents/endpoint';

export const CHECK_TIMEOUT_MS = 10 * 60_000;
export const MAX_CHECK_OUTPUT_CHARS = 100_000;

export interface CheckOptions {
  cwd: string;
  signal: AbortSignal;
  log: Log;
  timeoutMs?: number;
  env?: Record<string, string>;
}

/** Runs a command line in the shell. Resolves once the command and all that it started have ended. */
export async function runCheck(
  command: string,
  { cwd, signal, log, env, timeoutMs = CHECK_TIMEOUT_MS }: CheckOptions,
): Promise<CheckResult> {
  const startedAt = performance.now();
  let output = '';
  let endedBy: 'timedOut' | 'stopped' | undefined;
  const { file, args, shell } = inSystemShell(command);
  // Without `CI`, some test runners watch for changes and never exit.
  const tree = new ProcessTree(file, args, { cwd, env: { CI: 'true', ...inheritedEnvironment(), ...env }, shell }, log);
  tree.child.stdin.end();
  for (const stream of [tree.child.stdout, tree.child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (output = endOf(output + text, MAX_CHECK_OUTPUT_CHARS)));
  const end = (cause: typeof endedBy): void => {
    endedBy ??= cause;
    void tree.stop();
  };
  const onAbort = (): void => end('stopped');
  const timer = setTimeout(() => end('timedOut'), timeoutMs);
  signal.addEventListener('abort', onAbort);

  const { code, error } = await tree.exited;
  const durationMs = Math.round(performance.now() - startedAt);
  clearTimeout(timer);
  signal.removeEventListener('abort', onAbort);
  // It may have left a server running.
  await tree.stop();
  if (error) return { outcome: 'error', durationMs, output: errorMessage(error) };
  return { outcome: endedBy ?? (code === 0 ? 'passed' : 'failed'), exitCode: code, durationMs, output };
}
