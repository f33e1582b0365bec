import { expect, test } from 'vitest';
import { skillEntry } from '../support/fake-agent';
import { PNG, write } from '../support/files';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(({ workspace }) => {
  write(workspace, 'a.txt', 'KEEP THIS');
  return { agent: { commands: ['fetch-docs', 'write-tests', 'attempt'].map((name) => skillEntry(name)) } };
});

test('Enter sends a word that only resembles a skill, and Tab or an arrow key picks the skill', async () => {
  const { agent, chat } = await begin(suite, 'agent');
  const messages = ['look in /etc', 'cd /test', 'echo $temp', 'the price is in $', 'ask @zzzq'];
  for (const message of messages) {
    await chat.send(message);
    await expect.poll(() => agent.prompts.at(-1)).toEqual([{ type: 'text', text: message }]);
  }
  for (const keys of [['Tab'], ['ArrowDown', 'Enter']]) {
    await chat.type('run /test');
    for (const key of keys) await chat.press(key);
  }
  expect(await chat.draft()).toBe('run [write-tests] run [write-tests] ');
});

test('a double click on Send does not stop, one on Remove removes one, and a paused queue waits', async () => {
  const { agent, chat } = await begin(suite, 'agent', (session, [{ text }]) =>
    text === 'Long' ? session.cancelled : session.say(`Did ${text}.`),
  );
  const { mouse } = suite.editor.page;
  const queued = chat.frame.getByRole('list', { name: 'Queued messages' }).getByRole('listitem');
  const doubleClick = async (button, replacement) => {
    await button.click();
    await replacement();
    await mouse.down({ clickCount: 2 });
    await mouse.up({ clickCount: 2 });
  };
  await chat.type('Long');
  await doubleClick(chat.button('Send'), () => chat.button('Stop').waitFor());
  for (const message of ['one', 'two', 'three']) await chat.send(message);
  await expect.poll(() => queued.count()).toBe(3);
  await doubleClick(chat.button('Remove').last(), () => expect.poll(() => queued.count()).toBe(2));
  expect(agent.calls('session/cancel')).toEqual([]);

  await chat.button('Stop').click();
  await chat.frame.getByText('The queue is paused').waitFor();
  await chat.send('other');
  await chat.reply('Did other.');
  expect(await queued.count()).toBe(2);
  await chat.frame.getByRole('link', { name: 'Resume' }).click();
  await chat.reply('Did two.');
  expect(agent.prompts.slice(-3).map(([{ text }]) => text)).toEqual(['other', 'one', 'two']);
});

test('a message waits for an image that was pasted just before Enter', async () => {
  const { agent, chat } = await begin(suite, 'agent');
  await chat.type('See ');
  await chat.box.evaluate(
    (box, bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], 'a.png', { type: 'image/png' }));
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      box.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter', bubbles: true, cancelable: true }));
    },
    [...Buffer.from(PNG, 'base64')],
  );
  await chat.reply('Done.');
  expect([agent.prompts.at(-1).map(({ type }) => type), await chat.draft()]).toEqual([['text', 'image'], '']);
});

test('a large paste becomes an attachment, and reaches the agent as text', async () => {
  const { editor, agent, chat } = await begin(suite, 'agent');
  const log = Array.from({ length: 30_000 }, (_, index) => `línea ${index}`).join('\n');
  await editor.page.evaluate((text) => navigator.clipboard.writeText(text), log);
  await chat.type('See ');
  await chat.press('ControlOrMeta+v');
  await expect.poll(() => chat.draft()).toBe('See [Pasted text (30,000 lines)] ');
  await chat.send('please');
  await chat.reply('Done.');
  expect(JSON.stringify(agent.prompts.at(-1)).includes(JSON.stringify(log).slice(1, -1))).toBe(true);
});

test('after a model is picked, typing goes to the message box and not into the open file', async () => {
  const { editor, agent, chat } = await begin(suite, 'agent');
  const options = ['Small', 'Large'].map((value) => ({ value, name: value }));
  const option = {
    configId: 'model',
    name: 'Model',
    category: 'model',
    type: 'select',
    currentValue: 'Small',
    options,
  };
  // The agent never answers, and focus must not wait for it.
  agent.handlers['session/set_config_option'] = () => new Promise(() => {});
  agent.session.update({ sessionUpdate: 'config_option_update', configOptions: [option] });
  await editor.openFile('a.txt');
  await chat.button('Model: Small').click();
  await editor.choose('Large');
  await expect.poll(() => chat.focused()).toBe('Message');
  await editor.page.keyboard.type('typed');
  expect([await chat.draft(), await editor.page.locator('.tab.dirty').count()]).toEqual(['typed', 0]);
});
