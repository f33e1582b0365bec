import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitText, recentCommits, uncommittedChanges } from '../../src/host/chat/git-attachments';
import { isIgnored } from '../../src/host/fs/ignored-files';
import { IS_WINDOWS, tempFolder, write } from '../support/files';
import { git } from '../support/review';

function repository(files) {
  const folder = tempFolder();
  git(folder, 'init');
  for (const [name, content] of Object.entries<string>(files)) write(folder, name, content);
  return folder;
}

function commit(folder, subject) {
  git(folder, 'add', '--all');
  git(folder, 'commit', '-m', subject);
}

test('a file counts as ignored if git ignores it or its name is one for secrets', async () => {
  const expected = {
    'a.ts': false,
    '.env.example': false,
    '.env.local': true,
    id_rsa: true,
    'out/a [1].js': true,
    'sub/local.json': true,
  };
  const folder = repository({ '.gitignore': '\uFEFFout/\r\n', 'sub/.gitignore': 'local.json' });
  const results = Object.keys(expected).map(async (name) => [name, await isIgnored(write(folder, name, ''))]);
  expect(Object.fromEntries(await Promise.all(results))).toEqual(expected);
  expect(await isIgnored(write(tempFolder(), '.env', ''))).toBe(true);
});

test.skipIf(IS_WINDOWS)('a link to an ignored file counts as ignored', async () => {
  const folder = repository({ '.gitignore': 'private.txt', 'private.txt': '' });
  symlinkSync('private.txt', join(folder, 'link.txt'));
  expect(await isIgnored(join(folder, 'link.txt'))).toBe(true);
});

test('uncommitted changes are the staged, unstaged and new ones, without the content of secrets', async () => {
  const folder = repository({ '.gitignore': '*.log', 'a.txt': 'a\n', 'sub/b.txt': 'b\n' });
  expect(await uncommittedChanges(folder)).toContain('+a');
  commit(folder, 'First');
  expect(await uncommittedChanges(folder)).toBe('There are no uncommitted changes.');
  write(folder, 'a.txt', 'STAGED\n');
  git(folder, 'add', 'a.txt');
  for (const [name, word] of Object.entries({
    'sub/b.txt': 'UNSTAGED',
    'né w.txt': 'NEW',
    'x.log': 'LOG',
    '.env': 'KEY',
  }))
    write(folder, name, `${word}\n`);
  expect((await uncommittedChanges(join(folder, 'sub'))).match(/^\+[A-Z]+$/gm)).toEqual([
    '+STAGED',
    '+UNSTAGED',
    '+NEW',
  ]);
});

test('a commit is listed and read with its message and patch, and a folder without a repository says so', async () => {
  const folder = repository({ 'a.txt': 'CONTENT\n' });
  expect(await recentCommits(folder)).toEqual([]);
  commit(folder, 'Add a file');
  const [{ id, subject }] = await recentCommits(folder);
  expect([subject, await commitText(folder, id)]).toEqual([
    'Add a file',
    expect.stringMatching(/Add a file[^]*\+CONTENT/),
  ]);
  await expect(uncommittedChanges(tempFolder())).rejects.toThrow('is not in a git repository');
});

test('a committed file with a name for secrets is left out of the changes and of a commit', async () => {
  const folder = repository({ 'sub/.env': 'OLD_SECRET', 'a.txt': 'old' });
  commit(folder, 'First');
  for (const name of ['sub/.env', 'a.txt']) write(folder, name, `NEW ${name}`);
  const [changes, first] = [await uncommittedChanges(folder), await commitText(folder, 'HEAD')];
  expect([changes.match(/NEW .*/g), first.match(/OLD_SECRET|\+old/g)]).toEqual([['NEW a.txt'], ['+old']]);
  expect(changes).toContain('[sub/.env is left out');
});
