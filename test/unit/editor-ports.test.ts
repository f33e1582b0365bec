// What the test editor cannot show: a desktop's remote window, and a workspace that may set `git.path`.
import { expect, test, vi } from 'vitest';
import { droppedUri } from '../../src/editor/chat/attachments';
import { readGitPath } from '../../src/editor/ports/git-path';

const editor = vi.hoisted(() => ({ env: {}, gitPath: {} as Record<string, string> }));
vi.mock('vscode', () => {
  const uri = (parts) => ({ ...parts, with: (change) => uri({ ...parts, ...change }) });
  const inspect = (section, key) => (`${section}.${key}` === 'git.path' ? editor.gitPath : {});
  return {
    env: editor.env,
    UIKind: { Desktop: 'desktop', Web: 'web' },
    Uri: { parse: (text) => uri({ scheme: new URL(text).protocol.slice(0, -1), path: new URL(text).pathname }) },
    workspace: {
      getConfiguration: (section) => ({
        get: (key) => Object.values(inspect(section, key)).at(-1),
        inspect: (key) => inspect(section, key),
      }),
    },
  };
});

test.each(['/user/git', undefined])("git.path is the user's value (%s), whatever the workspace sets", (globalValue) => {
  editor.gitPath = { globalValue, workspaceValue: '/workspace/git', workspaceFolderValue: '/folder/git' };
  expect(readGitPath()).toBe(globalValue);
});

test.each([
  ['a local window', undefined, 'desktop', 'file'],
  ['a remote window', 'ssh-remote', 'desktop', 'vscode-local'],
  ['code-server', 'localhost:8080', 'web', 'file'],
])('a file that is dropped in %s is read from the machine that it is on', (_window, remoteName, uiKind, scheme) => {
  Object.assign(editor.env, { remoteName, uiKind });
  expect(['file:///me/a.txt', 'vscode-remote://host/srv/b.txt'].map(droppedUri)).toMatchObject([
    { scheme, path: '/me/a.txt' },
    { scheme: 'vscode-remote', path: '/srv/b.txt' },
  ]);
});
