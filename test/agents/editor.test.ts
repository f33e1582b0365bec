import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { Editor } from '../support/editor';
import { write, writeSkill } from '../support/files';
import { MODEL_REPLY, ModelServer } from '../support/model-server';
import { realAgent, skillFolderOf } from '../support/real-agents';

const AGENTS = ['codex', 'claude'];
let editor: Editor;
let model: ModelServer;

beforeAll(async () => {
  [editor, model] = await Promise.all([Editor.start(), ModelServer.start()]);
  const agents = Object.fromEntries(AGENTS.map((name) => [name, realAgent(name, editor.profile.home, model.url)]));
  editor.changeSettings({ 'skillet.agents': agents });
  for (const name of AGENTS) writeSkill(editor.workspace, `for-${name}`, skillFolderOf(name));
  await editor.open();
});

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail')
    await editor.page.screenshot({ path: `test-results/${task.name.slice(0, 20)}.png` });
});

afterAll(async () => {
  await editor.stop();
  model.stop();
});

test.each(AGENTS)('%s: in the installed extension, a chip has no prefix, opens its file and runs', async (name) => {
  const body = `BODY_FOR-${name.toUpperCase()}`;
  const chat = await editor.freshChat(name);
  await chat.ready();
  await chat.pick(`Use $for-${name.slice(0, 3)}`, `for-${name}`);
  await chat.button(`Skill for-${name}. Sent as the agent's own command`).click();
  await editor.shows(body);

  await chat.box.click();
  await chat.press('End');
  await chat.send('please');
  await chat.reply(MODEL_REPLY, 90_000);
  expect(model.sawAmong([body])).toEqual([body]);
  expect(await chat.log.getByRole('article', { name: 'You' }).innerText()).toMatch(
    new RegExp(`^Use\\s+for-${name}\\s+please$`),
  );
  await editor.page.screenshot({ path: `test-results/${name}.png` });
  expect(editor.errors).toEqual([]);
});

test.each(AGENTS)(
  '%s: a task goes from prompt to review by keyboard, with a plan comment and a steer',
  async (name) => {
    const path = write(editor.workspace, `${name}.txt`, 'SELECTED_LINE\nold\n');
    const chat = await editor.freshChat(name);
    const { keyboard } = editor.page;
    const send = async (words, key = 'Enter') => {
      await expect.poll(() => chat.focused()).toBe('Message');
      await keyboard.type(words);
      await keyboard.press(key);
    };
    const answerWithKey = async (key) => {
      await chat.permission.waitFor();
      await keyboard.press('Shift+Alt+Y');
      await expect.poll(() => chat.focused()).toMatch(/^Permission/);
      await keyboard.press(key);
    };
    await chat.ready();
    await editor.openFile(`${name}.txt`);
    await keyboard.press('Shift+End');
    await chat.button(`Editor context: ${name}.txt:1`).waitFor();
    await keyboard.press('Shift+Alt+J');
    await chat.waitForFocus();

    // Codex's Plan mode is an option of its own.
    if (name === 'codex') {
      await chat.button('More options').press('Enter');
      await editor.pickByKeys('Collaboration');
      await editor.pickByKeys('Plan');
    } else {
      await keyboard.press('Shift+Alt+M');
      await chat.button(/^Mode: Accept/).waitFor();
      await keyboard.press('Shift+Alt+M');
    }
    await chat.button(/: Plan/).waitFor();
    await send(model.cue({ plan: '# The plan\n\n1. Keep the old line\n2. Add a test' }));
    await editor.plan.button('Comment on The plan').waitFor({ timeout: 90_000 });
    expect(model.sawAmong(['SELECTED_LINE'])).toEqual(['SELECTED_LINE']);
    await answerWithKey('Tab');
    await keyboard.press('Enter');
    await expect.poll(() => editor.plan.focused()).toBe('Comment on The plan');
    for (const key of ['ArrowDown', 'Enter']) await keyboard.press(key);
    await keyboard.type('Replace it with PERIWINKLE');
    await editor.page.screenshot({ path: `test-results/${name}-plan.png` });
    await keyboard.press('ControlOrMeta+Enter');
    await expect.poll(() => model.sawAmong(['PERIWINKLE', '> 1. Keep the old line'])).toHaveLength(2);
    await chat.reply(MODEL_REPLY);

    const steps = [1, 2, 3, 4, 5, 6].map((step) => `sleep 1; echo ${name}_STEP_${step}`);
    await send(model.cue({ plan: '# The new plan\n\n1. Replace the old line' }));
    await editor.plan.button('Comment on The new plan').waitFor();
    await answerWithKey('1');
    await chat.permission.waitFor({ state: 'detached' });
    await chat.reply(MODEL_REPLY);
    expect(await chat.log.getByRole('heading', { name: 'The new plan' }).count()).toBe(1);
    await send(model.cue({ steps }));
    await chat.log.getByText('exit 0').first().waitFor();
    await send(`${name}_STEER`, 'ControlOrMeta+Enter');
    await chat.log.getByRole('img', { name: 'Sent during the turn' }).waitFor();
    await editor.page.screenshot({ path: `test-results/${name}-steer.png` });
    await chat.reply(MODEL_REPLY, 90_000);
    expect(model.timesSeen(`${name}_STEER`)).toBe(1);
    expect(model.firstSaw(`${name}_STEER`)).toBeLessThan(model.firstSaw(`${name}_STEP_5`));

    await send(model.cue({ edit: path, from: 'old', to: 'new' }));
    await answerWithKey('1');
    await chat.button('Stop').waitFor({ state: 'detached' });
    await editor.page.locator('.codelens-decoration').getByText('Keep').waitFor();
    await keyboard.press('Shift+Alt+]');
    await editor.page.locator(`.monaco-editor.focused[data-uri$="${name}.txt"]`).waitFor();
    await editor.page.screenshot({ path: `test-results/${name}-review.png` });
    await keyboard.press('Shift+Alt+K');
    await chat.frame.locator('.review').waitFor({ state: 'detached' });
    expect([readFileSync(path, 'utf8'), await editor.page.locator('.tab.dirty').count(), await chat.draft()]).toEqual([
      'SELECTED_LINE\nnew\n',
      0,
      '',
    ]);
    expect(editor.errors).toEqual([]);
    await editor.closeAllEditors();
  },
  240_000,
);

test('a task that hits a rate limit on Claude continues on Codex with one click, and goes back', async () => {
  const path = write(editor.workspace, 'handed.txt', 'old\n');
  const chat = await editor.freshChat('claude');
  await chat.pick('$for-cl', 'for-claude');
  await chat.send(
    `for the MARIGOLD task. ${model.cue({ after: { edit: path, from: 'old', to: 'new' }, status: 429 })}`,
  );
  await chat.button('Yes').click({ timeout: 90_000 });
  await chat.button('Continue with codex').waitFor({ timeout: 90_000 });
  await editor.page.screenshot({ path: 'test-results/limit.png' });
  model.forgetCues();
  const timesAtFirst = model.timesSeen('MARIGOLD');
  await chat.button('Continue with codex').click();
  const divider = chat.log.getByRole('group', { name: 'Continued with codex' });
  await divider.getByText('1 changed file').waitFor();
  await divider.getByRole('link', { name: 'Preview' }).click();
  await editor.shows(/MARIGOLD.*handed\.txt.\(modified/);
  await editor.page.screenshot({ path: 'test-results/handover.png' });
  await chat.button('Continue the Task').click();
  await chat.reply(MODEL_REPLY, 90_000);
  expect(
    model.sawAmong(['MARIGOLD', 'BODY_FOR-CLAUDE', 'handed.txt (modified', 'You are a coding agent']),
  ).toHaveLength(4);
  await chat.frame.locator('.review').getByText('handed.txt').waitFor();

  await chat.button('Agent: codex').click();
  await editor.page.screenshot({ path: 'test-results/handover-picker.png' });
  await editor.choose('Continue with claude');
  await chat.waitForFocus();
  await chat.send('And ZINNIA?');
  await expect.poll(() => model.timesSeen('ZINNIA'), { timeout: 60_000 }).toBe(1);
  await chat.button('Stop').waitFor({ state: 'detached' });
  expect([model.timesSeen('MARIGOLD'), model.timesSeen('Assistant (codex)')]).toEqual([timesAtFirst, 1]);
  await editor.page.screenshot({ path: 'test-results/handover-back.png' });
  expect(editor.errors).toEqual([]);
}, 240_000);
