import { expect, onTestFinished, test } from 'vitest';
import { Editor } from '../support/editor';
import { FakeAgent } from '../support/fake-agent';
import { write } from '../support/files';

test('an untrusted workspace starts nothing and supplies no agent, until it is trusted', async () => {
  const [editor, mine, theirs] = await Promise.all([
    Editor.start({ 'security.workspace.trust.startupPrompt': 'never' }, { asksForTrust: true }),
    FakeAgent.start(),
    FakeAgent.start(),
  ]);
  onTestFinished(async () => {
    await editor.stop();
    for (const agent of [mine, theirs]) agent.stop();
  });
  editor.changeSettings({ 'skillet.agents': { mine: mine.settings } });
  write(
    editor.workspace,
    '.vscode/settings.json',
    JSON.stringify({ 'skillet.agents': { theirs: theirs.settings }, 'skillet.defaultAgent': 'theirs' }),
  );
  await editor.open();
  const { chat } = editor;
  await chat.frame.getByText('This workspace is not trusted').waitFor();
  await chat.send('Hello');
  await chat.button('Agent: mine').click();
  await expect
    .poll(() => editor.quickPick.locator('.label-name').allInnerTexts())
    .toEqual(['mine', 'Demo', 'Add an Agent…', 'Manage Agents…']);
  await editor.page.keyboard.press('Escape');
  expect([mine.processes, theirs.processes, await chat.draft()]).toEqual([[], [], 'Hello']);

  await chat.button('Manage Trust').click();
  await editor.page
    .getByRole('button', { name: /^Trust/ })
    .first()
    .click();
  await chat.frame.getByRole('heading', { name: 'Chat with theirs' }).waitFor();
  expect(await chat.draft()).toBe('Hello');
});
