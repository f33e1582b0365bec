import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentEdit, NINE, read } from '../support/edits';
import { write } from '../support/files';
import { git, initRepository } from '../support/review';
import { useEditor } from '../support/use-editor';

const suite = useEditor((editor) => {
  for (const name of ['src/a.txt', 'src/b.txt']) write(editor.workspace, name, NINE);
  initRepository(editor);
  return { agent: {} };
});

test('a chat works in a worktree, and is applied with a conflict and discarded', async () => {
  const { editor, agents } = suite;
  const { chat, page, workspace } = editor;
  const bar = chat.frame.getByRole('group', { name: 'Worktree' });
  const changed = chat.frame.getByRole('region', { name: 'Changed files' });
  await editor.command('Skillet: New Chat in Worktree');
  await bar.waitFor();
  await chat.ready();
  const { cwd } = agents.agent.calls('session/new').at(-1);
  agents.agent.onPrompt = (session) => {
    for (const name of ['src/a.txt', 'src/b.txt'])
      agentEdit(session, join(cwd, name), (text) => text.replace('5', 'agent'));
    agentEdit(session, join(cwd, 'src/created.txt'), () => 'CREATED\n');
    session.say('See `src/created.txt`.');
  };
  await chat.send('Change the fifth line');
  await chat.reply('See');
  await chat.log.getByRole('link', { name: 'src/created.txt' }).last().click();
  await editor.shows('CREATED');
  await page.keyboard.type('TYPED ');
  await chat.box.click();
  await chat.pick('@creat', 'created.txt');
  expect(git(workspace, 'status', '--short')).toBe('');

  write(workspace, 'src/a.txt', NINE.replace('5', 'user'));
  await bar.getByRole('link', { name: 'Apply' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Save and Apply' }).click();
  await chat.log.getByText('Conflict in a.txt').waitFor();
  expect(read(join(workspace, 'src/created.txt'))).toBe('TYPED CREATED\n');
  await editor.shows('<<<<<<< Workspace');
  await changed.getByRole('button', { name: 'Undo workspace/src/a.txt' }).click();
  await expect.poll(() => read(join(workspace, 'src/a.txt'))).toBe(NINE.replace('5', 'user'));

  await chat.button('Worktree actions').click();
  await editor.choose('Discard…');
  const dialog = page.locator('.monaco-dialog-box');
  await dialog.getByText('The changes to a.txt were not applied').waitFor();
  await dialog.getByRole('button', { name: 'Discard' }).click();
  await expect.poll(() => [existsSync(cwd), git(workspace, 'branch')]).toEqual([false, '* main\n']);
  await bar.waitFor({ state: 'detached' });
  await changed.getByRole('button', { name: 'Undo all' }).click();
  await expect.poll(() => git(workspace, 'status', '--short')).toBe(' M src/a.txt\n');
});
