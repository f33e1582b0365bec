import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { shown, skill, text } from '../support/drafts';
import { INLINE, skillEntry } from '../support/fake-agent';
import { isAlive, write } from '../support/files';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(({ workspace }) => {
  write(workspace, 'notes.txt', 'Notes');
  const handlers = { 'session/delete': () => ({}) };
  return {
    one: { commands: [skillEntry('alpha')], capabilities: { prompt: INLINE, fork: {}, delete: {} }, handlers },
    two: { version: 1 },
  };
});
const tab = (chat, name) => chat.frame.getByRole('navigation', { name: 'Open chats' }).getByRole('button', { name });
const badge = () =>
  suite.editor.page
    .locator('.activitybar')
    .getByRole('tab', { name: /^Skillet/ })
    .locator('.badge-content');

test('chats run at once on two agents, and a hidden one notifies when it needs input or finishes', async () => {
  let release;
  const { editor, chat } = await begin(suite, 'one', async (session) => {
    await new Promise((resolve) => (release = resolve));
    session.say(`You said ${await session.permission({ toolCallId: 't', title: 'Deploy' })}.`);
    await new Promise((resolve) => (release = resolve));
  });
  await chat.send('First job');
  await begin(suite, 'two');
  await chat.send('Second job');
  await chat.reply('Done.');
  await tab(chat, 'First job (one), working').waitFor();

  release();
  await tab(chat, 'First job (one), waiting for you').waitFor();
  await expect.poll(() => badge().innerText()).toBe('1');
  await editor.notification('one needs your input in "First job"').getByRole('button', { name: 'Show Chat' }).click();
  await chat.button('Go ahead').click();
  await chat.log.getByText('You said yes.').waitFor();
  await tab(chat, /^Second job/).click();
  await chat.log.getByText('Second job').waitFor();
  release();
  await editor.notification('one has finished').waitFor();
  await tab(chat, 'First job (one), unread').click();
  await badge().waitFor({ state: 'hidden' });
  await chat.waitForFocus();
  await editor.command('Notifications: Clear All Notifications');
});

test('queued messages can be edited in place, reordered, removed and sent now, and Up recalls prompts', async () => {
  const { editor, agent, chat } = await begin(suite, 'one', (session, [{ text: message }]) =>
    message === 'slow' ? session.cancelled : session.say(`Got ${message}.`),
  );
  for (const message of ['slow', 'edit me', 'remove me', 'last', 'second', 'urgent']) await chat.send(message);
  await chat.type('My draft');
  const queued = (message) => chat.frame.getByRole('listitem').filter({ hasText: message });
  await queued('remove me').getByRole('button', { name: 'Remove' }).click();
  await queued('edit me').getByRole('button', { name: 'Edit' }).click();
  await expect.poll(() => chat.draft()).toBe('edit me');
  await editor.page.keyboard.type(' twice');
  await chat.press('Enter');
  await queued('last').getByRole('button', { name: 'Edit' }).click();
  await editor.page.keyboard.type(' and not this');
  await chat.press('Escape');
  expect(await chat.draft()).toBe('My draft');
  await queued('second').getByRole('button', { name: 'Remove' }).press('Alt+ArrowUp');
  await expect
    .poll(() => queued('').allInnerTexts())
    .toEqual(['edit me twice', 'second', 'last', 'urgent'].map((words) => expect.stringMatching(`^${words}\\s+\\d`)));
  expect(await chat.focused()).toBe('Remove');
  await queued('urgent').getByRole('button', { name: 'Stop and Send' }).click();
  await chat.reply('Got last.');
  expect(agent.prompts.slice(-5).map(shown)).toEqual(['slow', 'urgent', 'edit me twice', 'second', 'last']);
  await chat.waitForFocus();
  for (const key of ['ControlOrMeta+a', 'Backspace']) await chat.press(key);
  for (const [key, expected] of [
    ['ArrowUp', 'last'],
    ['ArrowUp', 'second'],
    ['ArrowDown', 'last'],
    ['ArrowDown', ''],
  ]) {
    await chat.press(key);
    expect(await chat.draft()).toBe(expected);
  }
});

test('a turn goes on while the view is hidden', async () => {
  const { editor, agent, chat } = await begin(suite, 'one', (session) => session.cancelled.then(() => 'end_turn'));
  const work = (from, to) => {
    for (let index = from; index < to; index++)
      agent.session.tool(`t${index}`, { title: `Step ${index}`, status: 'completed' });
  };
  await chat.send('Long job');
  await expect.poll(() => shown(agent.prompts.at(-1))).toBe('Long job');
  work(0, 100);
  await chat.log.getByText('Step 99').waitFor();
  await editor.command('View: Show Explorer');
  work(100, 200);
  agent.session.say(`${'Many words. '.repeat(500)}The end.`);
  agent.session.cancel();
  await editor.notification('has finished in "Long job"').getByRole('button', { name: 'Show Chat' }).click();
  await chat.reply('The end.');
  await chat.waitForFocus();
  await editor.command('Skillet: Find in Chat');
  await chat.frame.getByRole('textbox', { name: 'Find in chat' }).fill('Step ');
  await chat.frame.getByText('1 of 200').waitFor();
  await chat.button('Close find').click();
});

test('an agent that ignores Stop is offered a restart', async () => {
  const { chat } = await begin(suite, 'two', (session) => (session.say('Busy'), new Promise(() => {})));
  await chat.send('Stubborn');
  await chat.log.getByText('Busy').waitFor();
  await chat.button('Stop').click();
  await chat.button('Restart Agent').click();
  await chat.reply('The agent has lost the context of the messages above.');
});

test("history merges the agent's sessions, searches content, and chats can be renamed, forked, exported and deleted", async () => {
  const { editor, agent, chat } = await begin(suite, 'one', (session) => session.say('A periwinkle grows.'));
  await chat.send('Flowers');
  await chat.reply('periwinkle');
  await editor.command('Skillet: Rename Chat');
  await editor.quickPick.getByText('Name this chat').waitFor();
  await editor.quickPick.locator('input[type="text"]').fill('Botany');
  await editor.page.keyboard.press('Enter');
  await chat.button('Close Botany').click();
  await tab(chat, /^Botany/).waitFor({ state: 'detached' });

  await editor.command('Skillet: Show History');
  await editor.quickPick.getByPlaceholder('Search chats').fill('PERIWINKLE');
  await editor.quickPick.getByText('A periwinkle grows.').click();
  await chat.log.getByText('A periwinkle grows.').waitFor();
  await chat.waitForFocus();
  await editor.command('Skillet: Export Chat as Markdown');
  await editor.shows(/#.Botany.*##.You.*Flowers.*periwinkle/);
  await editor.revertAndCloseEditor();
  await editor.command('Skillet: Fork Chat');
  await tab(chat, /^Botany \(fork\)/).waitFor();
  await expect.poll(() => agent.calls('session/fork')).toHaveLength(1);
  await chat.waitForFocus();
  await editor.command('Skillet: Delete Chat');
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await expect.poll(() => agent.calls('session/delete')).toEqual([{ sessionId: agent.session.id }]);
  await chat.waitForFocus();

  agent.handlers['session/list'] = ({ cursor }) =>
    cursor
      ? { sessions: [{ sessionId: 'theirs', cwd: editor.workspace, title: 'From the terminal' }] }
      : { sessions: [], nextCursor: 'more' };
  agent.handlers['session/resume'] = ({ sessionId }, process) => {
    const response = agent.open(process, sessionId);
    for (const content of [text('Earlier '), skill('alpha')])
      agent.session.update({ sessionUpdate: 'user_message_chunk', messageId: 'm', content });
    return response;
  };
  await editor.command('Skillet: Show History');
  await editor.quickPick.getByText('From the terminal').waitFor();
  expect(await editor.quickPick.innerText()).not.toContain('(fork)');
  await editor.choose('From the terminal');
  await chat.log.getByText('Earlier').waitFor();
  expect(await chat.log.getByRole('button', { name: 'Skill alpha' }).count()).toBe(1);
});

test('drafts stay with their chats through a switch, an editor tab and a reload, which ends the agent', async () => {
  const { editor, agent, chat } = await begin(suite, 'one');
  await chat.send('In a tab');
  await chat.reply('Done.');
  await chat.type('tab draft');
  await editor.command('Skillet: Move Chat to Editor');
  await expect.poll(() => editor.chatInTab.draft()).toBe('tab draft');
  await editor.chatInTab.waitForFocus();

  await begin(suite, 'one');
  await chat.send('In the sidebar');
  await chat.reply('Done.');
  await chat.pick('Use $alpha', 'alpha');
  await chat.pick('on @notes', 'notes.txt');
  await tab(chat, /^Botany/).click();
  await expect.poll(() => chat.draft()).toBe('');
  await tab(chat, /^In the sidebar/).click();
  await expect.poll(() => chat.draft()).toBe('Use [alpha] on [notes.txt] ');

  const pidFile = write(editor.workspace, 'pid', '');
  agent.process.order({ harden: pidFile });
  await expect.poll(() => readFileSync(pidFile, 'utf8')).not.toBe('');
  const pids = [agent.process.pid, Number(readFileSync(pidFile, 'utf8'))];
  expect(pids.map(isAlive)).toEqual([true, true]);
  await chat.waitForFocus();
  await editor.reload();
  expect(await chat.draft()).toBe('Use [alpha] on [notes.txt] ');
  expect(await chat.log.getByRole('article').allInnerTexts()).toEqual(['In the sidebar', 'Done.']);
  await expect.poll(() => editor.chatInTab.draft()).toBe('tab draft');
  await expect.poll(() => pids.map(isAlive)).toEqual([false, false]);
  await chat.send();
  await expect.poll(() => agent.prompts.at(-1).map(({ type }) => type)).toEqual(['text', 'skill', 'text', 'resource']);
});
