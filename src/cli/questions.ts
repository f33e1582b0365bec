import { createInterface } from 'node:readline';
import { revealInLine } from '../core/install/hidden-text';

let lines: AsyncIterator<string> | undefined;

/** Resolves to the next line of input, or to undefined if the input has ended. */
export async function ask(
  question: string,
  signal: AbortSignal,
  output: NodeJS.WriteStream = process.stdout,
): Promise<string | undefined> {
  signal.throwIfAborted();
  output.write(`${revealInLine(question)} `);
  // The terminal itself edits the line, and turns Ctrl+C into a signal.
  lines ??= createInterface({ input: process.stdin, terminal: false })[Symbol.asyncIterator]();
  let onAbort = (): void => undefined;
  const aborted = new Promise<undefined>((resolve) => (onAbort = () => resolve(undefined)));
  signal.addEventListener('abort', onAbort);
  const next = await Promise.race([lines.next(), aborted]);
  signal.removeEventListener('abort', onAbort);
  if (!process.stdin.isTTY || next?.done !== false) output.write('\n');
  signal.throwIfAborted();
  return next?.done === false ? next.value.trim() : undefined;
}

export function isYes(answer: string | undefined): boolean {
  return /^y(?:es)?$/i.test(answer ?? '');
}
