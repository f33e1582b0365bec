/** The command line is invalid. */
export class UsageError extends Error {}

/** Control characters other than the tab, and the Unicode controls that reorder text. */
const CONTROL = /(?!\t)[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

/** File names and contents must not control the terminal. These escapes are also valid inside a JSON string. */
function escapeControls(line: string): string {
  return line.replace(CONTROL, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function printLines(lines: readonly string[], stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(lines.map((line) => `${escapeControls(line)}\n`).join(''));
}

export function printError(message: string): void {
  process.stderr.write(`skillet: ${escapeControls(message)}\n`);
}
