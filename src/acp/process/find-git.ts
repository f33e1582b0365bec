// Finds git in the places where VS Code's Source Control does.
import { execFile } from 'node:child_process';
import { win32 } from 'node:path';
import { promisify } from 'node:util';
import { getPath } from '../../core/values';
import { variableOf, type Environment } from './environment';
import { candidateFiles, isExecutable } from './find-command';

/** Until Apple's developer tools are installed, it opens a dialog that offers them. */
const APPLE_GIT = '/usr/bin/git';
const NO_DEVELOPER_TOOLS = 2;

let readGitPath = (): unknown => undefined;

/** Like `PATH`, the `git.path` setting applies to the whole process. It is a path or a list of paths. */
export function useGitPathSetting(read: () => unknown): void {
  readGitPath = read;
}

/** Git for Windows can be installed without being put on `PATH`. */
function installedOnWindows(env: Environment): string[] {
  const own = variableOf(env, 'LocalAppData');
  const shared = ['ProgramW6432', 'ProgramFiles(x86)', 'ProgramFiles'].map((name) => variableOf(env, name));
  return [...shared, own && win32.join(own, 'Programs')].flatMap((folder) =>
    folder ? win32.join(folder, 'Git', 'cmd', 'git.exe') : [],
  );
}

/** In order. None is relative to a workspace, and none is a batch file, which only a shell can run. */
export function gitCandidates(env: Environment, platform: NodeJS.Platform, setting = readGitPath()): string[] {
  const names = [setting, 'git']
    .flat()
    .filter((name) => typeof name === 'string')
    .filter((name) => win32.isAbsolute(name) || /^[^\\/]+$/.test(name));
  const files = names.flatMap((name) => candidateFiles(name, '/', env, platform));
  return platform === 'win32' ? [...files.filter((file) => /\.exe$/i.test(file)), ...installedOnWindows(env)] : files;
}

async function isPlaceholder(file: string): Promise<boolean> {
  if (process.platform !== 'darwin' || file !== APPLE_GIT) return false;
  return promisify(execFile)('/usr/bin/xcode-select', ['-p']).then(
    () => false,
    (error: unknown) => getPath(error, 'code') === NO_DEVELOPER_TOOLS,
  );
}

export async function findGit(env: Environment = process.env): Promise<string | undefined> {
  for (const file of gitCandidates(env, process.platform))
    if ((await isExecutable(file)) && !(await isPlaceholder(file))) return file;
  return undefined;
}
