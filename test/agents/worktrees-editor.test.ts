import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Editor } from '../support/editor';
import { read } from '../support/edits';
import { write } from '../support/files';
import { MODEL_REPLY, ModelServer } from '../support/model-server';
import { realAgent } from '../support/real-agents';
import { git, initRepository } from '../support/review';

const AGENTS = ['codex', 'claude'];
let editor: Editor;
let model: ModelServer;

beforeAll(async () => {
  [editor, model] = await Promise.all([Editor.start(), ModelServer.start()]);
  const agents = Object.fromEntries(AGENTS.map((name) => [name, realAgent(name, editor.profile.home, model.url)]));
  editor.changeSettings({ 'skillet.agents': agents });
  write(editor.workspace, 'notes.txt', 'SELECTED_LINE\n');
  initRepository(editor);
  await editor.open();
});

afterAll(async () => {
  await editor.stop();
  model.stop();
});

test.each(AGENTS)('%s: a chat in a worktree gets a selection, and is applied after a reload', async (name) => {
  const [chat, file] = [await editor.freshChat(name), `${name}.txt`];
  const bar = chat.frame.getByRole('group', { name: 'Worktree' });
  await editor.command('Skillet: New Chat in Worktree');
  await bar.waitFor();
  await chat.ready();
  await editor.openFile('notes.txt');
  await editor.page.keyboard.press('Control+A');
  await chat.button(/^Editor context: notes.txt:1/).waitFor();
  await chat.box.click();
  await chat.send(model.cue({ shell: `echo made > ${file}` }));
  await chat.permission
    .getByRole('button', { name: /^(Allow|Yes)/ })
    .first()
    .click({ timeout: 90_000 });
  await chat.reply(MODEL_REPLY, 90_000);
  expect(model.sawAmong(['SELECTED_LINE', editor.workspace])).toEqual(['SELECTED_LINE']);
  await chat.button(`Undo ${file}`).waitFor();
  expect(read(join(editor.workspace, file))).toBeUndefined();

  await editor.reload();
  await bar.waitFor();
  await editor.command('Skillet: Apply Worktree Changes');
  await chat.button(`Keep workspace/${file}`).click();
  expect(read(join(editor.workspace, file))).toBe('made\n');
  await editor.command('Skillet: Discard Worktree…');
  await editor.page.locator('.monaco-dialog-box').getByRole('button', { name: 'Discard' }).click();
  await expect.poll(() => git(editor.workspace, 'branch')).toBe('* main\n');
  expect(editor.errors).toEqual([]);
});
