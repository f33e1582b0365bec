/** For display only. The quoting is not safe for a shell. */
export function commandLine(args: readonly string[]): string {
  return args.map((arg) => (/^[\w@%+=:,./-]+$/.test(arg) ? arg : JSON.stringify(arg))).join(' ');
}

/** Splits at spaces outside quotes. Backslashes are kept, for Windows paths. */
export function splitCommandLine(line: string): string[] {
  return (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((arg) => arg.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

/** The reverse of `splitCommandLine`, for a line that the user edits. */
export function joinCommandLine(args: readonly string[]): string {
  return args.map((arg) => (/^[^\s"']+$/.test(arg) ? arg : `"${arg.replaceAll('"', `"'"'"`)}"`)).join(' ');
}

/** Reads a line as people type it in a shell, where `NAME=value` before the program sets a variable. */
export function parseCommand(line: string): { command?: string; args: string[]; env: Record<string, string> } {
  const words = splitCommandLine(line);
  const assignmentAt = (index: number): string[] | null => /^([a-z_]\w*)=(.*)$/is.exec(words[index] ?? '');
  const env: Record<string, string> = {};
  let index = words[0] === 'env' && assignmentAt(1) ? 1 : 0;
  for (let found; (found = assignmentAt(index)); index++) {
    const [, name = '', value = ''] = found;
    env[name] = value.replace(/\$([A-Z_]+)\b|\$\{(\w+)\}/g, (whole, bare?: string, braced?: string) =>
      // A key may contain a dollar sign.
      braced?.match(/^[A-Z_\d]+$/) || (bare && (whole === value || /^(?:PATH|HOME)$/.test(bare)))
        ? `\${env:${bare ?? braced}}`
        : whole,
    );
  }
  return { command: words[index], args: words.slice(index + 1), env };
}
