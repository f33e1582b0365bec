import { spawn } from 'node:child_process';
import { access, constants, stat } from 'node:fs/promises';
import { basename, delimiter, posix, win32 } from 'node:path';
import { variableOf, withoutEditorVariables, type Environment } from './environment';

export type { Environment };

const SHELL_TIMEOUT_MS = 10_000;
/** A daemon started by an rc file can keep the shell's output open after the shell exits. */
const OUTPUT_CLOSE_TIMEOUT_MS = 300;

export async function isExecutable(path: string): Promise<boolean> {
  try {
    await access(path, constants.X_OK);
    return (await stat(path)).isFile();
  } catch {
    // Missing, or not accessible to this user.
    return false;
  }
}

/** On Windows an entry may be in quotes, and can then hold a semicolon. */
function foldersOnPath(env: Environment, platform: NodeJS.Platform): string[] {
  const path = variableOf(env, 'PATH') ?? '';
  if (platform !== 'win32') return path.split(':');
  return (path.match(/(?:"[^"]*"|[^;])+/g) ?? []).map((entry) => entry.replaceAll('"', '').trim());
}

/** The files that a command may refer to, in order. A bare name is never looked up in the workspace. */
export function candidateFiles(command: string, cwd: string, env: Environment, platform: NodeJS.Platform): string[] {
  const paths = platform === 'win32' ? win32 : posix;
  const folders = /[\\/]/.test(command)
    ? [cwd]
    : foldersOnPath(env, platform).filter((folder) => paths.isAbsolute(folder));
  const extensions = (variableOf(env, 'PATHEXT') || '.COM;.EXE;.BAT;.CMD').toLowerCase().split(';').filter(Boolean);
  const needsExtension =
    platform === 'win32' && !extensions.some((extension) => command.toLowerCase().endsWith(extension));
  return folders.flatMap((folder) =>
    (needsExtension ? extensions : ['']).map((extension) => paths.resolve(folder, command + extension)),
  );
}

export async function findOnPath(command: string, cwd: string, env: Environment): Promise<string | undefined> {
  for (const file of candidateFiles(command, cwd, env, process.platform)) if (await isExecutable(file)) return file;
  return undefined;
}

/** The options that make a shell read the user's rc files and run a line. */
export function loginOptions(shell: string): string[] {
  if (/^t?csh$/.test(basename(shell))) return ['-ic'];
  return /^pwsh(?:-preview)?$/.test(basename(shell)) ? ['-Login', '-Command'] : ['-i', '-l', '-c'];
}

/** Version managers add to `PATH` in an interactive rc file, which an editor started from a launcher never ran. */
function readShellPath(env: Environment): Promise<string | undefined> {
  const marker = '__SKILLET_PATH__';
  const program = env.SHELL || '/bin/sh';
  return new Promise((settle) => {
    const shell = spawn(program, [...loginOptions(program), `echo ${marker}; printenv PATH; echo ${marker}`], {
      // VS Code sets this when it does the same, and rc files check it before they start tmux or ask a question.
      env: { ...withoutEditorVariables(env), VSCODE_RESOLVING_ENVIRONMENT: '1' },
      cwd: env.HOME,
      // A session of its own keeps an interactive shell away from the terminal that started the editor.
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
      timeout: SHELL_TIMEOUT_MS,
      killSignal: 'SIGKILL',
    });
    let output = '';
    shell.stdout.setEncoding('utf8').on('data', (text: string) => {
      output += text;
      const [, path, after] = output.split(marker);
      if (after !== undefined) settle(path?.trim());
    });
    // Without a working shell there is no second PATH, and the caller reports that the command was not found.
    shell.on('error', () => settle(undefined));
    shell.on('close', () => settle(undefined));
    shell.on('exit', () => setTimeout(() => settle(undefined), OUTPUT_CLOSE_TIMEOUT_MS));
  });
}

/** The file to run, and the environment in which it was found. */
export async function findCommand(
  command: string,
  cwd: string,
  env: Environment,
): Promise<{ file: string; env: Environment } | undefined> {
  const direct = await findOnPath(command, cwd, env);
  if (direct) return { file: direct, env };
  const shellEnv = command.includes('/') ? env : await withShellPath(env);
  const file = await findOnPath(command, cwd, shellEnv);
  return file ? { file, env: shellEnv } : undefined;
}

export async function withShellPath(env: Environment): Promise<Environment> {
  const shellPath = process.platform === 'win32' ? undefined : await readShellPath(env);
  return shellPath ? { ...env, PATH: `${shellPath}${delimiter}${env.PATH ?? ''}` } : env;
}
