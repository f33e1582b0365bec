import { afterAll, beforeAll, expect, test } from 'vitest';
import { Editor } from '../support/editor';
import { writeSkill } from '../support/files';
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
