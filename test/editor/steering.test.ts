import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seriousViolations } from '../support/axe';
import { shown } from '../support/drafts';
import { INLINE, skillEntry } from '../support/fake-agent';
import { write } from '../support/files';
import { begin, useEditor } from '../support/use-editor';

const select = (configId, name, category, values) => ({
  configId,
  name,
  category,
  type: 'select',
  currentValue: values[0],
  options: values.map((value) => ({ value, name: value })),
});
const options = [
  select('mode', 'Mode', 'mode', ['Ask', 'bypass', 'Plan']),
  select('effort', 'Effort', 'thought_level', ['Low', 'High']),
];

const suite = useEditor(({ workspace }) => {
  write(workspace, 'a.txt', 'old\n');
  const initialize = () => ({
    protocolVersion: 2,
    info: { name: 'fake', version: '1' },
    capabilities: { session: { prompt: INLINE } },
    _meta: { steering: { supported: true } },
  });
  const setOption = ({ configId, value }) => {
    options.find((option) => option.configId === configId).currentValue = value;
    return { configOptions: options };
  };
  return {
    agent: {
      commands: [skillEntry('alpha')],
      setup: { configOptions: options },
      handlers: {
        initialize,
        '_session/steering': () => ({ outcome: 'injected' }),
        'session/set_config_option': setOption,
      },
    },
    planner: { name: 'claude-agent-acp' },
  };
});

/** The agent asks, and goes on working until it is stopped. Any other prompt gets a reply. */
async function asking(id, request) {
  const answers = [];
  const started = await begin(suite, id, async (session, [first]) => {
    if (first.text !== 'Work') return session.say('Next.');
    answers.push(await request(session));
    return session.cancelled;
  });
  await started.chat.send('Work');
  await started.chat.frame.locator('.request').waitFor();
  return { ...started, answers, keyboard: started.editor.page.keyboard };
}

const command = (session) =>
  session.permission({ toolCallId: 'a', title: 'Run', kind: 'execute', rawInput: { command: 'rm -r out' } });

async function focusRequest() {
  await suite.editor.page.keyboard.press('Shift+Alt+Y');
  await expect.poll(() => suite.editor.chat.focused()).toMatch(/^(?:Permission|Question)/);
}

async function stop() {
  await suite.editor.page.keyboard.press('Shift+Alt+X');
  await suite.editor.chat.button('Stop').waitFor({ state: 'detached' });
}

test('Enter queues and Ctrl+Enter or the button steers, and the settings change the keys', async () => {
  const { editor, agent, chat } = await begin(suite, 'agent', (session) => (session.say('Busy'), session.cancelled));
  const send = async (words, key) => (await chat.type(words), chat.press(key));
  await chat.send('Work');
  await chat.log.getByText('Busy').waitFor();
  await send('Queued', 'Enter');
  await send('Use $alpha', 'ControlOrMeta+Enter');
  await chat.log.getByRole('button', { name: 'Skill alpha' }).waitFor();
  await chat.type('Clicked');
  expect(await seriousViolations(chat)).toEqual([]);
  await chat.button('Steer').last().click();

  editor.setWorkspaceSettings({ 'skillet.enterDuringTurn': 'steer', 'skillet.enterInsertsNewLine': true });
  await chat.type('One');
  await chat.frame.getByText('Ctrl+Shift+Enter queues').waitFor();
  await chat.press('Enter');
  await send('Two', 'ControlOrMeta+Enter');
  await send('Queued too', 'ControlOrMeta+Shift+Enter');
  await expect
    .poll(() => agent.calls('_session/steering').map(({ prompt }) => shown(prompt)))
    .toEqual(['Use [alpha]', 'Clicked', 'One\nTwo']);
  await expect
    .poll(() => chat.frame.getByRole('list', { name: 'Queued messages' }).locator('.panel-text').allInnerTexts())
    .toEqual(['Queued', 'Queued too']);
  editor.setWorkspaceSettings({});
  await chat.type('x');
  await chat.frame.getByText(/^Enter queues/).waitFor();
  await stop();
});

test('a number answers a request that has focus, and is text in the message box or in a reason', async () => {
  const { agent, chat, answers, keyboard } = await asking('agent', command);
  await keyboard.type('1');
  await focusRequest();
  await keyboard.type('2 are wrong, and only 1 is right');
  expect([await chat.draft(), answers]).toEqual(['1', []]);
  await keyboard.press('Enter');
  await chat.reply('Next.');
  expect([answers, shown(agent.prompts.at(-1))]).toEqual([['no'], '2 are wrong, and only 1 is right']);

  await chat.waitForFocus();
  await keyboard.press('Backspace');
  await chat.send('Work');
  await chat.permission.waitFor();
  await keyboard.type('From the box');
  await chat.button('Reject and Send').waitFor();
  await keyboard.press('ControlOrMeta+Enter');
  await expect.poll(() => [answers, shown(agent.prompts.at(-1))]).toEqual([['no', 'no'], 'From the box']);

  await chat.button('Stop').waitFor({ state: 'detached' });
  await chat.send('Work');
  await chat.permission.waitFor();
  await keyboard.press('ControlOrMeta+k');
  await keyboard.press('y');
  await expect.poll(() => chat.focused()).toMatch(/^Permission/);
  await keyboard.press('2');
  await chat.waitForFocus();
  await expect.poll(async () => [answers.at(-1), await chat.draft()]).toEqual(['always', '']);
  await stop();
});

test('a half-filled form and the scroll position survive a switch of chats, and numbers finish the form', async () => {
  const choice = { type: 'string', enum: ['a', 'b'] };
  const { editor, chat, answers, keyboard } = await asking('agent', (session) => {
    session.say(Array.from({ length: 300 }, (_, index) => `Paragraph ${index}`).join('\n\n'));
    const properties = { first: choice, note: { type: 'string' }, second: choice };
    return session.request('elicitation/create', {
      mode: 'form',
      message: 'Which?',
      requestedSchema: { type: 'object', properties },
    });
  });
  const topOf = async (words) => Math.round((await chat.log.getByText(words, { exact: true }).boundingBox()).y);
  await chat.frame.getByRole('textbox', { name: 'note' }).fill('Kept');
  await chat.log.press('Home');
  await chat.log.getByText('Paragraph 40', { exact: true }).scrollIntoViewIfNeeded();
  const before = await topOf('Paragraph 40');
  await editor.freshChat();
  await focusRequest();
  await chat.frame.getByRole('button', { name: /^Close New chat/i }).click({ force: true });
  await focusRequest();
  await expect.poll(() => topOf('Paragraph 40')).toBe(before);
  await keyboard.type('21');
  await expect.poll(() => answers).toEqual([{ action: 'accept', content: { first: 'b', note: 'Kept', second: 'a' } }]);
  await stop();
});

test("a permission's diff has Allow and Reject in its title, and closes when answered", async () => {
  const path = join(suite.editor.workspace, 'a.txt');
  const diff = {
    type: 'diff',
    changes: [{ operation: 'modify', path }],
    patch: { format: 'git_patch', text: `--- a${path}\n+++ b${path}\n@@ -1 +1 @@\n-old\n+new\n` },
  };
  const edit = (session) => session.permission({ toolCallId: 'a', title: 'Edit', kind: 'edit', content: [diff] });
  const { editor, chat, answers } = await asking('agent', async (session) => [
    await edit(session),
    await edit(session),
    await edit(session),
  ]);
  const inTitle = (name) => editor.page.locator('.editor-actions').getByRole('button', { name });
  for (const button of [inTitle(/^Allow/), inTitle(/^Reject/), chat.button('Always')]) {
    await chat.permission.getByRole('button', { name: /^Open diff/i }).click();
    await inTitle(/^Allow/).waitFor();
    await button.click();
    await editor.activeTab.waitFor({ state: 'detached' });
    await chat.waitForFocus();
  }
  await expect.poll(() => answers).toEqual([['yes', 'no', 'always']]);
  await stop();
});

test('a plan opens rendered without taking focus, and its comments reach the agent, or it is approved', async () => {
  const plan = '# Pins\n\n1. Add a **field**\n2. Drop the tests <b>now</b>';
  const { editor, agent, chat, answers, keyboard } = await asking('planner', (session) =>
    session.permission({ toolCallId: 'a', title: 'Approve', kind: 'switch_mode', rawInput: { plan } }),
  );
  await editor.plan.frame.getByRole('heading', { name: 'Pins' }).waitFor();
  expect(await chat.focused()).toBe('Message');
  await editor.plan.button(/^Comment on 2\. Drop/).click();
  await keyboard.type('Keep all 3');
  await editor.plan.button('Send Comments').click();
  await chat.reply('Next.');
  await editor.activeTab.waitFor({ state: 'detached' });
  expect([answers, shown(agent.prompts.at(-1)).trim(), await chat.draft()]).toEqual([
    ['no'],
    'Comment on this part of the plan:\n> 2. Drop the tests <b>now</b>\n\nKeep all 3',
    '',
  ]);

  await chat.send('Work');
  await editor.plan.button('Go ahead').click();
  await editor.activeTab.waitFor({ state: 'detached' });
  await chat.waitForFocus();
  await expect.poll(() => answers).toEqual(['no', 'yes']);
  await stop();
});

test('a key cycles the modes, and an option shows in the toolbar while it is not the default', async () => {
  const { editor, chat } = await begin(suite, 'agent');
  for (const mode of ['Plan', 'Ask']) {
    await chat.press('Shift+Alt+M');
    await chat.button(`Mode: ${mode}`).waitFor();
  }
  expect([await chat.button(/^Effort/).count(), await chat.draft()]).toEqual([0, '']);
  await chat.button('More options').click();
  await editor.choose('Effort');
  await editor.choose('High');
  await chat.button('Effort: High').click();
  await editor.choose('Low');
  await chat.button(/^Effort/).waitFor({ state: 'detached' });
});

test("the sidebar's menu acts on the sidebar's chat while another is in an editor tab", async () => {
  const { editor, chat } = await begin(suite, 'agent');
  await chat.send('In the sidebar');
  await chat.reply('Done.');
  await editor.freshChat();
  await chat.send('In a tab');
  await chat.reply('Done.');
  await editor.command('Skillet: Move Chat to Editor');
  await editor.chatInTab.waitForFocus();
  await editor.chatInTab.type('x');
  await editor.page.locator('.part.sidebar .pane-header').first().hover();
  await editor.page
    .locator('.part.sidebar')
    .getByRole('button', { name: /^More Actions/ })
    .last()
    .click();
  await editor.chooseInMenu('Rename Chat…');
  await expect.poll(() => editor.quickPick.locator('.quick-input-box input').inputValue()).toBe('In the sidebar');
  await chat.press('Enter');
  await chat.waitForFocus();
});
