import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { withoutEditorVariables, withProxy, withUniqueNames } from '../../src/acp/process/environment';
import { candidateFiles, loginOptions } from '../../src/acp/process/find-command';
import { gitCandidates } from '../../src/acp/process/find-git';
import { dialectOf, inAgentShell, inSystemShell } from '../../src/acp/process/shell';
import { descendantsIn, parseProcessTable, survivorsIn } from '../../src/acp/process/windows-processes';
import { ancestorsOf, fileUri, joinPath, segmentsBelow, shortPath } from '../../src/core/paths';
import { profileMcpFile } from '../../src/host/mcp/profile-file';
import { isSameSpelling } from '../../src/host/review/disk';
import { forRemoteWindow } from '../../src/host/settings/remote-window';
import { readSettings } from '../../src/host/settings/settings';
import { tempFolder, write } from '../support/files';

describe('the environment', () => {
  test("a program gets none of the editor's own variables, but can still open a browser and ask for a git password", () => {
    const kept = { PATH: '/bin', ELECTRON_MIRROR: 'm', VSCODE_IPC_HOOK_CLI: 's', VSCODE_GIT_IPC_HANDLE: 'g' };
    const own = ['ELECTRON_RUN_AS_NODE', 'VSCODE_PID', 'VSCODE_IPC_HOOK', 'VSCODE_ESM_ENTRYPOINT', 'SNAP', 'SNAP_DATA'];
    expect(withoutEditorVariables({ ...kept, ...Object.fromEntries(own.map((name) => [name, '1'])) })).toEqual(kept);
  });

  test('NODE_OPTIONS comes back from where `code` put it on macOS', () => {
    expect(withoutEditorVariables({ VSCODE_NODE_OPTIONS: '--use-system-ca' })).toEqual({
      NODE_OPTIONS: '--use-system-ca',
    });
  });

  test('http.proxy replaces the proxy of the environment, unless http.proxySupport is off', () => {
    const [env, proxy] = [{ https_proxy: 'old', NO_PROXY: 'kept' }, 'http://proxy.test'];
    expect(withProxy(env, { proxy, noProxy: [] })).toMatchObject({
      https_proxy: proxy,
      HTTP_PROXY: proxy,
      NO_PROXY: 'kept',
    });
    expect(withProxy(env, { proxy, noProxy: ['a', 'b'] })).toMatchObject({ NO_PROXY: 'a,b', no_proxy: 'a,b' });
    expect([withProxy(env, { proxy, proxySupport: 'off' }), withProxy(env, { proxy: '' })]).toEqual([env, env]);
  });

  test('on Windows the last spelling of a name wins', () => {
    expect(withUniqueNames({ PATH: 'old', OS: 'x', Path: 'new' })).toEqual({ Path: 'new', OS: 'x' });
  });

  test.each([
    ['/bin/zsh', ['-i', '-l', '-c']],
    ['/bin/tcsh', ['-ic']],
    ['/usr/local/bin/pwsh', ['-Login', '-Command']],
  ])('%s is asked for its PATH with %j', (shell, options) => expect(loginOptions(shell)).toEqual(options));
});

describe('finding a program', () => {
  test('Windows reads quoted and network entries of Path, and never looks in the workspace', () => {
    const env = { Path: '"C:\\Program Files\\a;b";.;;bin;\\\\server\\tools', PathExt: '.CMD;' };
    expect(candidateFiles('agent', 'C:\\ws', env, 'win32')).toEqual([
      'C:\\Program Files\\a;b\\agent.cmd',
      '\\\\server\\tools\\agent.cmd',
    ]);
  });

  test('git.path comes first, and is never relative to a workspace', () => {
    expect(gitCandidates({ PATH: '/usr/bin' }, 'darwin', ['/opt/homebrew/bin/git', './git', 7, ''])).toEqual([
      '/opt/homebrew/bin/git',
      '/usr/bin/git',
    ]);
    expect(gitCandidates({ PATH: '/usr/bin' }, 'linux', null)).toEqual(['/usr/bin/git']);
  });

  test('on Windows, git is also looked for where its installer puts it', () => {
    const env = { Path: 'C:\\bin', PROGRAMFILES: 'C:\\Program Files', LOCALAPPDATA: 'C:\\Local' };
    expect(gitCandidates(env, 'win32', 'D:\\Git\\bin\\git')).toEqual([
      'D:\\Git\\bin\\git.exe',
      'C:\\bin\\git.exe',
      'C:\\Program Files\\Git\\cmd\\git.exe',
      'C:\\Local\\Programs\\Git\\cmd\\git.exe',
    ]);
  });
});

describe("the shell of an agent's line", () => {
  test.each([
    ['source .venv/Scripts/activate && pytest', 'bash'],
    ['[[ -f a ]] && ls -la /c/Users 2>/dev/null', 'bash'],
    ['git log --format=%H%n%an && date +%Y%m%d', 'bash'],
    [String.raw`grep -E 'a\.b' "C:\src\a.txt" | sed 's/ Get-Item /x/'`, 'bash'],
    ['curl -H Content-Type:text/plain localhost', 'bash'],
    ["cat > a.ps1 <<'END'\nGet-Item $env:TEMP\nEND", 'bash'],
    [String.raw`source .venv/Scripts/activate && grep -r main\.ts .`, 'bash'],
    [String.raw`cd src && [[ $name =~ a\.b ]]`, 'bash'],
    ['grep main\\.ts list\nnpm test', 'bash'],
    ['dir=src; ls $dir', 'bash'],
    ['curl "localhost/caf%C3%A9" | head', 'bash'],
    ['echo %CD%\n', 'cmd'],
    ['dir', 'cmd'],
    ['Get-ChildItem -Recurse | Select-Object Name', 'powershell'],
    ['$env:CI = "1"; npm test', 'powershell'],
    ['$files = ls; $files.Count', 'powershell'],
    [String.raw`& "C:\Program Files\a.exe"`, 'powershell'],
    ['echo %PATH%', 'cmd'],
    ['cd /d D:/work && npm test', 'cmd'],
    [String.raw`type src\main.ts`, 'cmd'],
    ['set CI=1&& npm test 2>nul', 'cmd'],
  ])('%s is written for %s', (line, dialect) => expect(dialectOf(line)).toBe(dialect));

  const windows = (...files) => ({
    platform: 'win32' as const,
    env: { Path: 'C:\\Windows\\System32;C:\\Git\\cmd;C:\\pwsh', SystemRoot: 'C:\\Windows' },
    exists: (file) => ['C:\\Windows\\System32\\bash.exe', ...files].includes(file),
  });

  test("Windows uses Git's bash and never WSL's, or else cmd.exe", () => {
    const withGit = windows('C:\\Git\\cmd\\git.exe', 'C:\\Git\\bin\\bash.exe');
    expect(inAgentShell('ls', withGit)).toEqual({ file: 'C:\\Git\\bin\\bash.exe', args: ['-c', 'ls'] });
    for (const invocation of [inAgentShell('ls', windows()), inSystemShell('ls', withGit)])
      expect(invocation).toEqual({ file: 'ls', args: [], shell: true });
  });

  test('Windows prefers PowerShell 7 to its own', () => {
    expect([windows('C:\\pwsh\\pwsh.exe'), windows()].map((machine) => inAgentShell('Get-Date', machine).file)).toEqual(
      ['C:\\pwsh\\pwsh.exe', 'C:\\Windows\\System32\\WindowsPowerShell\\v1.0\\powershell.exe'],
    );
  });

  test('macOS uses bash whatever the login shell is, and a system without bash uses sh', () => {
    const env = { PATH: '/opt/homebrew/bin:/bin', SHELL: '/opt/homebrew/bin/fish' };
    const shellWith = (bash) => inAgentShell('ls', { platform: 'darwin', env, exists: (file) => file === bash }).file;
    expect([shellWith('/bin/bash'), shellWith('')]).toEqual(['/bin/bash', '/bin/sh']);
  });
});

describe('a process tree on Windows', () => {
  // 20 is older than the process that now has its parent's id, and so is 50.
  const table = parseProcessTable(
    '\r\nParentProcessId ProcessId\r\n--------------- ---------\r\n' +
      ['30 20', '1 25', '1 30', '30 40', '60 50', '40 60', '20 70'].map((row) => `      ${row}\r\n`).join(''),
  );

  const ids = (entries) => entries.map(({ pid }) => pid);

  test('leaves out a process whose parent only had the same id', () => {
    expect(ids(descendantsIn(table, 30))).toEqual([40, 60]);
  });

  test('is found after its root has ended only with a process that started just before it', () => {
    const rest = table.filter(({ pid }) => pid !== 30);
    expect([descendantsIn(rest, 30, 25), descendantsIn(rest, 30)].map(ids)).toEqual([[40, 60], []]);
  });

  test("leaves out the children of a program that has since been given the root's id", () => {
    const later = parseProcessTable(['1 25', '30 40', '2 30', '30 80', '40 90'].join('\n'));
    expect([descendantsIn(later, 30, 25), descendantsIn(table, 30, 25)].map(ids)).toEqual([
      [40, 90],
      [40, 60],
    ]);
  });

  test("leaves out a program that was given a child's id while the root was stopping", () => {
    expect(ids(survivorsIn(parseProcessTable('2 40\n40 60'), descendantsIn(table, 30)))).toEqual([60]);
  });
});

describe('paths', () => {
  test("a network share and WSL's share are roots of their own, in any case", () => {
    const share = '\\\\wsl.localhost\\Ubuntu';
    expect(segmentsBelow(`${share}\\home`, '\\\\WSL.LOCALHOST\\ubuntu\\home\\a.ts')).toEqual(['a.ts']);
    expect(ancestorsOf(`${share}\\home`)).toEqual([`${share}\\home`, share]);
    expect(fileUri(`${share}\\a b`)).toBe('file://wsl.localhost/Ubuntu/a%20b');
  });

  test('another drive is outside the workspace', () => {
    const context = { roots: ['c:\\work'], home: 'C:\\Users\\me' };
    expect(['C:\\Work\\a.ts', 'D:\\work\\a.ts'].map((path) => shortPath(path, context))).toEqual([
      'a.ts',
      'D:\\work\\a.ts',
    ]);
    expect(joinPath('c:\\work', 'D:/skills')).toBe('D:\\skills');
  });

  test('on macOS, two spellings of an accent or a case may name one file', () => {
    const spellings = ['/Users/me/cafe\u0301', '/Users/me/cafe'];
    expect(spellings.map((path) => isSameSpelling('/Users/me/Caf\u00e9', path))).toEqual([true, false]);
  });
});

describe('a remote window', () => {
  const installed = { title: 'Pan', command: '/missing/installed/pan', args: ['acp'], env: {} };
  const settingsFor = (values) => {
    const provided = new Map([['pan', installed]]);
    return forRemoteWindow(
      readSettings((key) => values[key], { home: '/home', env: {} }, provided),
      provided,
    );
  };

  test.each(['/opt/missing/bin/agent', 'Q:\\Tools\\agent.cmd'])('does not start %s, and says why', (command) => {
    const agents = { local: { command }, byName: { command: 'npx' }, here: { command: process.execPath } };
    const settings = settingsFor({ agents, defaultAgent: 'local' });
    expect([settings.defaultAgent, ...settings.agents.keys()]).toEqual(['byName', 'byName', 'here', 'pan', 'local']);
    expect(settings.agents.get('local')).toEqual({ problem: expect.stringContaining('is not on the remote machine') });
    expect(settings.agents.get('here')).toMatchObject({ command: process.execPath });
  });

  test("does not start a script that is not there, and leaves a container's paths alone", () => {
    const { agents, defaultAgent } = settingsFor({
      agents: {
        local: { name: 'Mine', command: 'node', args: ['--no-warnings', 'Q:\\agent\\main.js'] },
        docker: { command: 'docker', args: ['run', 'image', 'node', '/missing/main.js'] },
        here: { command: 'node', args: [import.meta.filename, '/missing/log.js'] },
      },
    });
    expect([defaultAgent, ...agents.keys()]).toEqual(['docker', 'docker', 'here', 'pan', 'local']);
    expect(agents.get('local')).toEqual({ title: 'Mine', problem: expect.stringContaining('main.js is not on the') });
  });

  test('uses the agent that is installed there under the same name', () => {
    const { agents } = settingsFor({ agents: { pan: { command: '/opt/missing/pan', args: ['--local'] } } });
    expect(agents.get('pan')).toMatchObject(installed);
  });
});

test.each([
  ['its own profile', 'file:///c%3A/own', 'profiles/-1a/mcp.json'],
  ["a profile that shares the default's servers", 'file:///shared', 'mcp.json'],
  ['the default profile', 'file:///default', 'mcp.json'],
  ['no folder', undefined, 'mcp.json'],
])('a window with %s reads the right mcp.json', async (_case, workspace, expected) => {
  const user = tempFolder();
  const workspaces = { 'file:///c%3A/own': '-1a', 'file:///shared': '2b', 'file:///default': '__default__profile__' };
  const userDataProfiles = [{ location: '-1a' }, { location: '2b', useDefaultFlags: { mcp: true } }];
  write(user, 'globalStorage/storage.json', JSON.stringify({ userDataProfiles, profileAssociations: { workspaces } }));
  expect(await profileMcpFile({ globalStorage: join(user, 'globalStorage', 'skillet'), workspace })).toBe(
    join(user, expected),
  );
});
