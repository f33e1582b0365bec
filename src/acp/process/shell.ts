// Chooses the shell for a command line. ACP does not say which one an agent's line is written for.
import { existsSync } from 'node:fs';
import { win32 } from 'node:path';
import { variableOf, type Environment } from './environment';
import { candidateFiles } from './find-command';
import { gitCandidates } from './find-git';
import { systemProgram, WINDOWS_POWERSHELL } from './windows-processes';

/** With `shell`, `file` is the line itself, and Node runs it in `cmd.exe` with the quoting that it needs. */
export interface Invocation {
  file: string;
  args: string[];
  shell?: boolean;
}

export interface Machine {
  platform: NodeJS.Platform;
  env: Environment;
  exists: (file: string) => boolean;
}

const QUOTED = /"[^"]*"|'[^']*'/g;
const SINGLE_QUOTED = /'[^']*'/g;
const POWERSHELL_VARIABLE = /\$(?:env:|PSVersionTable|LASTEXITCODE|null\b|_\.)/i;
/** A cmdlet, the call operator or an assignment, where a command starts. */
const POWERSHELL_COMMAND = /(?:^|[;|({\n]|&&)\s*(?:[A-Z][a-z]+(?:[A-Z][a-z]+)?-[A-Z][A-Za-z]+\b|\$\w+\s*=)|^\s*& /;
/** What only bash can run, whatever the paths in the line look like. `cmd.exe` would ignore a second line. */
const BASH_SYNTAX = /(?:^|[;&|(])\s*(?:source|export|\[\[?) |\/dev\/null|\$[({]|\n/;
/** In upper case and longer than one letter, unlike the placeholders of `date` and `git log`, and not a URL's escape. */
const CMD_VARIABLE = /%(?:CD|(?![A-F\d]{2}%)[A-Z_][A-Z\d_]+)%/;
const CMD_COMMAND =
  /(?:^|[&|(])\s*(?:(?:dir|del|copy|move|ren|findstr|if (?:not )?exist)(?![\w=-])|set \w+=)|>\s*nul\b/i;
/** Git Bash would turn a switch such as `/F` into a path, and drop the backslashes of a path. */
const WINDOWS_ARGUMENT = /\s\/[a-z](?=\s|$)|[\w.:]\\[\w.]/i;

/** Most agents' models write for bash, so that is assumed unless the line shows otherwise. */
export function dialectOf(line: string): 'bash' | 'powershell' | 'cmd' {
  const [bare, expanded] = [line.replace(QUOTED, '""'), line.replace(SINGLE_QUOTED, '""')];
  // The text of a here-document may be in any language.
  if (/<<-?\s*["\w]/.test(bare)) return 'bash';
  if (POWERSHELL_VARIABLE.test(expanded) || POWERSHELL_COMMAND.test(bare)) return 'powershell';
  if (BASH_SYNTAX.test(bare.trim())) return 'bash';
  return CMD_VARIABLE.test(expanded) || CMD_COMMAND.test(bare) || WINDOWS_ARGUMENT.test(bare) ? 'cmd' : 'bash';
}

function thisMachine(): Machine {
  return { platform: process.platform, env: process.env, exists: existsSync };
}

function find(name: string, { platform, env, exists }: Machine): string | undefined {
  return candidateFiles(name, '/', env, platform).find(exists);
}

/** The `bash` on `PATH` is usually WSL's, which has other programs and paths. */
function findGitBash({ env, exists }: Machine): string | undefined {
  const besideGit = (git: string): string[] =>
    ['..\\..', '..\\..\\..'].map((root) => win32.join(git, root, 'bin', 'bash.exe'));
  return gitCandidates(env, 'win32').filter(exists).flatMap(besideGit).find(exists);
}

/** For a line that a user wrote: bash, which runs what `sh` does and more, or `cmd.exe` on Windows. */
export function inSystemShell(line: string, machine = thisMachine()): Invocation {
  if (machine.platform === 'win32') return { file: line, args: [], shell: true };
  const bash = find('bash', machine);
  // Node's pipes are sockets, and bash reads .bashrc when its input is one.
  return bash ? { file: bash, args: ['--norc', '-c', line] } : { file: '/bin/sh', args: ['-c', line] };
}

export function inAgentShell(line: string, machine = thisMachine()): Invocation {
  const dialect = machine.platform === 'win32' && dialectOf(line);
  if (dialect === 'powershell') {
    const file = find('pwsh', machine) ?? systemProgram(WINDOWS_POWERSHELL, variableOf(machine.env, 'SystemRoot'));
    return { file, args: ['-NoProfile', '-NonInteractive', '-Command', line] };
  }
  const gitBash = dialect === 'bash' && findGitBash(machine);
  return gitBash ? { file: gitBash, args: ['-c', line] } : inSystemShell(line, machine);
}

/** Arguments are literal, except a line for `cmd.exe`, which does not understand the usual escape of a quote. */
export function withArguments(file: string, args: string[], platform = process.platform): Invocation {
  const line = args.at(-1);
  const isCmdLine = platform === 'win32' && /^cmd(?:\.exe)?$/i.test(win32.basename(file));
  return isCmdLine && line && /^(?:\/[ds] )*\/c$/i.test(args.slice(0, -1).join(' '))
    ? { file: line, args: [], shell: true }
    : { file, args };
}
