import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agentEdit, change, NINE, read } from '../support/edits';
import { write } from '../support/files';
import { git, initRepository } from '../support/review';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(({ workspace }) => (initRepository({ workspace }), { agent: {}, writer: { version: 1 } }), {
  settings: { 'git.enabled': true },
});
const at = (name) => join(suite.editor.workspace, name);
const changedFiles = () => suite.editor.chat.frame.getByRole('region', { name: 'Changed files' });
const rows = async () =>
  (await changedFiles().getByRole('listitem').allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
const lens = (title) => suite.editor.page.locator('.codelens-decoration a:visible').filter({ hasText: title });
const editThreeLines = (text) => text.replace('1', 'one').replace('5', 'five').replace('9', 'nine');

async function chord(key) {
  await suite.editor.page.keyboard.press('ControlOrMeta+k');
  await suite.editor.page.keyboard.press(key);
}

test('hunks are kept and undone one by one, by lens and by key, also after a reload', async () => {
  write('', at('src/a.txt'), NINE);
  const { editor, chat } = await begin(suite, 'agent', (session) => {
    agentEdit(session, at('src/a.txt'), editThreeLines);
    agentEdit(session, at('new.txt'), () => 'new\n');
    write('', at('quiet.txt'), 'quiet\n');
    session.say('Edited.');
  });
  await chat.send('Edit');
  await expect.poll(rows).toEqual(['new.txt +1 −0', 'a.txt src +3 −3', 'quiet.txt +1 −0']);
  await changedFiles().getByText('a.txt').click();
  await editor.page.locator('.monaco-diff-editor .line-insert').first().waitFor();
  await editor.reload();
  await editor.page.locator('.monaco-diff-editor .line-insert').first().waitFor();
  await editor.page.screenshot({ path: 'test-results/review-diff.png' });
  await editor.closeAllEditors();

  await editor.openFile('src/a.txt');
  await expect.poll(() => lens('Undo').count()).toBe(3);
  await lens(/Show.Removed/)
    .nth(1)
    .click();
  await editor.page.locator('.review-widget').getByText('-5').waitFor();
  await editor.page.screenshot({ path: 'test-results/review-hunks.png' });
  await lens('Undo').first().click();
  await expect.poll(() => lens('Undo').count()).toBe(2);
  await editor.shows(/^1/);
  await editor.page.keyboard.press('PageUp');
  await chord(']');
  await editor.page.getByText('Ln 5, Col 1').waitFor();
  await chord('g');
  await expect.poll(rows).toContain('a.txt src +1 −1');
  await chord(']');
  await editor.page.getByText('Ln 9, Col 1').waitFor();
  await chord('b');
  await expect.poll(rows).toEqual(['new.txt +1 −0', 'quiet.txt +1 −0']);
  expect(read(at('src/a.txt'))).toBe(NINE.replace('5', 'five'));

  await chat.button('Review all').click();
  await editor.page.locator('.multiDiffEditor').getByText('quiet.txt').waitFor();
  await editor.command('Skillet: Undo All Changes');
  await expect.poll(rows).toEqual(['quiet.txt +1 −0']);
  await expect.poll(() => editor.page.locator('.multiDiffEditor').getByText('new.txt').count()).toBe(0);
  await chat.frame.getByRole('link', { name: 'Redo' }).click();
  await expect.poll(rows).toEqual(['new.txt +1 −0', 'quiet.txt +1 −0']);
  await chat.button('Undo new.txt').click();
  await chat.button('Undo quiet.txt').click();
  await editor.page
    .getByRole('dialog')
    .filter({ hasText: 'quiet.txt is unknown' })
    .getByRole('button', { name: 'Cancel' })
    .click();
  await editor.page.getByRole('dialog').filter({ hasText: 'quiet.txt is unknown' }).waitFor({ state: 'detached' });
  await editor.command('Skillet: Keep All Changes');
  await changedFiles().waitFor({ state: 'detached' });
  expect([read(at('new.txt')), read(at('quiet.txt'))]).toEqual([undefined, 'quiet\n']);
  await editor.closeAllEditors();
});

test.each(['before', 'after'])(
  "typing that began %s the agent's edit stays through an undo, and saves without a conflict",
  async (when) => {
    const name = `${when}.txt`;
    write('', at(name), NINE);
    const { editor, chat } = await begin(suite, 'agent', (session) =>
      agentEdit(session, at(name), (text) => text.replace('5', 'five')),
    );
    const type = async () => (await editor.openFile(name), editor.page.keyboard.type('mine '));
    if (when === 'before') await type();
    await chat.send('Edit');
    await expect.poll(rows).toHaveLength(1);
    if (when === 'after') await type();
    await lens(/Save.to.review.1.change/).waitFor();
    await chat.button(`Undo ${name}`).click();
    await chat.frame.getByRole('link', { name: 'Redo' }).waitFor();
    expect(read(at(name))).toBe(NINE);
    await editor.command('File: Save All Files');
    await expect.poll(() => read(at(name))).toBe(`mine ${NINE}`);
    await editor.saved();
    await editor.closeAllEditors();
  },
);

test('after a reload, an undo is merged into unsaved edits, also in a background tab', async () => {
  const names = ['behind.txt', 'front.txt'];
  const paths = names.map((name) => write('', at(name), NINE));
  const { editor, chat } = await begin(suite, 'agent', (session) => {
    for (const path of paths) agentEdit(session, path, (text) => text.replace('5', 'five'));
  });
  await chat.send('Edit');
  await expect.poll(rows).toHaveLength(2);
  for (const name of names) await editor.openFile(name).then(() => editor.page.keyboard.type('mine '));
  await expect.poll(() => editor.backups()).toBe(2);
  await editor.reload();
  await expect.poll(() => editor.page.locator('.tab.dirty').count()).toBe(2);
  await editor.chat.button('Undo all').click();
  await editor.chat.frame.getByRole('link', { name: 'Redo' }).waitFor();
  await editor.command('File: Save All Files');
  await expect.poll(() => paths.map(read)).toEqual([`mine ${NINE}`, `mine ${NINE}`]);
  await editor.saved();
  await editor.closeAllEditors();
});

test('unsaved typing on a line that the agent changes is shown beside its version, and nothing is saved', async () => {
  const path = write('', at('both.txt'), NINE);
  const { editor, chat } = await begin(suite, 'agent', (session) =>
    agentEdit(session, path, (text) => text.replace('1', 'one')),
  );
  await editor.openFile('both.txt');
  await editor.page.keyboard.type('mine ');
  await chat.send('Edit');
  await lens(/Save.to.review/).click();
  await editor.notification('conflict with a change on disk').waitFor();
  expect(read(path)).toBe(NINE.replace('1', 'one'));
  await lens(/Accept.Both/).click();
  await lens(/Save.to.review/).click();
  await expect.poll(() => read(path)).toBe(NINE.replace('1', 'mine 1\none'));
  await editor.closeAllEditors();
});

test("what the user types and saves while the agent works is not the agent's, and a conflict asks first", async () => {
  const [byCommand, byWrite] = ['command.txt', 'write.txt'].map((name) => write('', at(name), NINE));
  const crlf = write('', at('crlf.txt'), 'a\r\nb\r\n');
  const { editor, chat } = await begin(suite, 'writer', async (session) => {
    session.tool('sed', { title: 'Run sed', kind: 'execute', status: 'in_progress' });
    await session.request('fs/read_text_file', { path: byWrite });
    await editor.openFile('command.txt');
    await editor.page.keyboard.type('saved ');
    await editor.page.keyboard.press('ControlOrMeta+s');
    await editor.page.locator('.tab.dirty').waitFor({ state: 'detached' });
    await expect.poll(() => read(byCommand)).toContain('saved');
    await editor.openFile('write.txt');
    change(byCommand, '9', 'nine');
    session.tool('sed', { status: 'completed' });
    await editor.page.keyboard.type('typed ');
    await editor.shows(/typed.1/);
    await session.request('fs/write_text_file', { path: byWrite, content: NINE.replace('9', 'nine') });
    await session.request('fs/write_text_file', { path: crlf, content: 'a\nb\n' });
    session.say('Edited.');
  });
  await chat.send('Edit');
  await chat.reply('Edited.');
  await expect.poll(rows).toEqual(['crlf.txt +2 −2', 'write.txt +1 −1', 'command.txt +1 −1']);
  change(byCommand, 'nine', 'nine, and mine');
  await changedFiles()
    .getByRole('img', { name: /^Conflict/ })
    .waitFor();
  await chat.button('Undo all').click();
  await editor.page
    .getByRole('dialog')
    .filter({ hasText: 'Conflict in command.txt' })
    .getByRole('button', { name: 'Undo Anyway' })
    .click();
  await expect
    .poll(() => [byCommand, byWrite, crlf].map(read))
    .toEqual([`saved ${NINE}`, `typed ${NINE}`, 'a\r\nb\r\n']);
  // Focus moves while the dialog closes and the undo ends, which would close the palette.
  await chat.frame.getByRole('link', { name: 'Redo' }).waitFor();
  await editor.activeTab.click();
  await editor.page.locator('.monaco-editor.focused').waitFor();
  await editor.closeAllEditors();
});

test('comments collect as chips, survive a reload, follow their lines and go to the agent together', async () => {
  write('', at('notes.txt'), NINE);
  const { editor, agent, chat } = await begin(
    suite,
    'agent',
    (session) => (agentEdit(session, at('notes.txt'), editThreeLines), session.say('Edited.')),
  );
  const { page } = editor;
  const comment = async (line, text) => {
    // The command is offered only if the line could take a comment when the cursor moved there.
    await page.locator('.editor-instance .comment-range-glyph').first().waitFor();
    await page.locator('.editor-instance .view-line').getByText(line, { exact: true }).last().click();
    await editor.command('Comments: Add Comment on Current Selection');
    await page.locator('.review-widget .comment-form .monaco-editor.focused').waitFor();
    await page.keyboard.type(text);
    await page
      .locator('.review-widget')
      .getByRole('button', { name: 'Add to Message' })
      .locator('visible=true')
      .click();
    await expect.poll(() => chat.draft()).toContain(text);
  };
  await chat.send('Edit');
  await chat.button(/^This turn changed 1 file/).click();
  await page.locator('.multiDiffEditor').getByText('five').waitFor();
  await editor.closeAllEditors();
  await changedFiles().getByText('notes.txt').click();
  await page.locator('.monaco-diff-editor .line-insert').first().waitFor();
  await comment('nine', 'Too long');
  await editor.closeAllEditors();
  await editor.openFile('notes.txt');
  await comment('five', 'Use a digit');
  await comment('one', 'Never mind');
  await page.screenshot({ path: 'test-results/review-comments.png' });
  const unwanted = page.locator('.review-comment').filter({ hasText: 'Never mind' });
  await unwanted.hover();
  await unwanted.getByRole('button', { name: 'Delete Comment' }).click();
  await expect.poll(() => chat.draft()).toBe('[notes.txt: Too long] [notes.txt: Use a digit] ');

  await editor.reload();
  await page.locator('.review-comment').getByText('Use a digit').waitFor();
  change(at('notes.txt'), /^/, 'new\nlines\n');
  agent.onPrompt = (session) => session.say('Noted.');
  await editor.chat.send('please');
  await editor.chat.reply('Noted.');
  expect(JSON.stringify(agent.prompts.at(-1))).toMatch(
    /notes\.txt, line 11:\\n```\\nnine\\n```\\nToo long.*notes\.txt, line 7:\\n```\\nfive\\n```\\nUse a digit/,
  );
  await page.locator('.review-comment').first().waitFor({ state: 'detached' });
  await editor.closeAllEditors();
});

test("one action stages the chat's changes, and the agent drafts the message", async () => {
  const { editor, agent, chat } = await begin(suite, 'agent', (session) =>
    agentEdit(session, at('staged.txt'), () => 'new\n'),
  );
  await chat.send('Edit');
  await chat.button('Stage for commit').click();
  await editor.page.getByText('Staged Changes', { exact: true }).waitFor();
  expect(git(editor.workspace, 'diff', '--cached', '--name-only')).toBe('staged.txt\n');
  agent.onPrompt = (session) => session.say('```\nAdd the staged file\n```');
  await editor
    .notification("Staged this chat's changes in 1 file")
    .getByRole('button', { name: 'Draft Message' })
    .click();
  await editor.page
    .locator('.scm-editor')
    .getByText(/Add.the.staged.file/)
    .waitFor();
  await editor.page.screenshot({ path: 'test-results/review-commit.png' });
  expect(JSON.stringify(agent.prompts.at(-1))).toContain('+new');
  git(editor.workspace, 'commit', '-m', 'Add');
  await editor.showChat();
  await changedFiles().waitFor({ state: 'detached' });
});

test('a rewind shows first what will change, can be undone, and can put the message back to edit', async () => {
  const { editor, chat } = await begin(suite, 'agent', (session, [{ text }]) => {
    agentEdit(session, at('c.txt'), (content) => `${content}${text}\n`);
    write('', at(`${text}.out`), '');
    session.say(`Did ${text}.`);
  });
  for (const text of ['first', 'second']) {
    await chat.send(text);
    await chat.reply(`Did ${text}.`);
  }
  await chat.button('Rewind to before this message').last().click();
  await editor.quickPick.getByText('The conversation will be rewound too').waitFor();
  const checkboxes = () =>
    editor.quickPick
      .locator('.monaco-list-row')
      .evaluateAll((all) =>
        all.map((row) => `${row.querySelector('.label-name').textContent} ${row.getAttribute('aria-checked')}`),
      );
  await expect.poll(checkboxes).toEqual(['c.txt true', 'second.out false']);
  await editor.quickPick.locator('.quick-input-titlebar .codicon-diff').click();
  await editor.page.locator('.multiDiffEditor').getByText('c.txt').waitFor();
  await editor.page.screenshot({ path: 'test-results/rewind.png' });
  await editor.quickPick.getByRole('button', { name: 'OK' }).click();
  await chat.log.getByText('The agent starts a new session').waitFor();
  expect([read(at('c.txt')), read(at('second.out'))]).toEqual(['first\n', '']);
  await chat.frame.getByRole('link', { name: 'Undo Rewind' }).click();
  await expect.poll(() => read(at('c.txt'))).toBe('first\nsecond\n');

  await chat.button('Edit and send again').first().click();
  await editor.quickPick.getByText('The conversation will be rewound too').waitFor();
  await editor.quickPick.getByRole('button', { name: 'OK' }).click();
  await expect.poll(() => chat.draft()).toBe('first');
  expect([read(at('c.txt')), await chat.log.getByText('Did first').count()]).toEqual([undefined, 0]);
});
