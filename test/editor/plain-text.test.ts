import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { rpcError } from '../support/fake-agent';
import { writeSkill } from '../support/files';
import { begin, useEditor } from '../support/use-editor';

const MARKUP = '$(bug) $(ls -l) [x](command:workbench.action.showCommands)';

const suite = useEditor(({ workspace }) => {
  writeSkill(workspace, 'alpha');

  return { agent: {}, [MARKUP]: {} };
});

/** Checks that the markup is visible as typed, the given number of times, and made no icon or link. */
async function expectText(element: Locator, times = 1) {
  const visibleText = async () => (await element.textContent()).replaceAll('\u2060', '').replaceAll('\u00A0', ' ');
  await expect.poll(async () => (await visibleText()).split(MARKUP).length - 1).toBe(times);
  expect(await element.locator('.codicon-bug, a[href^="command:"]').count()).toBe(0);
}

test("an agent's option is text in every part of a quick pick", async () => {
  const { editor, agent, chat } = await begin(suite, 'agent');
  const options = [{ value: 'a', name: MARKUP, description: MARKUP }];
  const option = { configId: 'model', name: 'Model', category: 'model', type: 'select', currentValue: 'a', options };
  agent.session.update({ sessionUpdate: 'config_option_update', configOptions: [option] });
  await chat.button(/^Model: /).click();
  await expectText(editor.quickPick.locator('.quick-input-list'), 2);
  await editor.page.keyboard.press('Escape');
});

test("an agent's title for a chat is text in the history and in a dialog", async () => {
  const { editor, agent, chat } = await begin(suite, 'agent');
  await chat.send('Hello');
  await chat.reply('Done.');
  agent.session.update({ sessionUpdate: 'session_info_update', title: `Fix ${MARKUP}` });
  agent.session.say('Renamed.');
  await chat.reply('Renamed.');
  await editor.command('Skillet: Show History');
  await expectText(editor.quickPick.locator('.quick-input-list'));
  await editor.page.keyboard.press('Escape');
  await chat.waitForFocus();
  await editor.command('Skillet: Delete Chat');
  await expectText(editor.page.getByRole('dialog'));
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Cancel' }).click();
});

test("an agent's error is text when a command run from the palette fails", async () => {
  const { editor, agent, chat } = await begin(suite, 'agent');
  const { initialize } = agent.handlers;
  const authMethods = [{ methodId: 'web', type: 'agent', name: MARKUP, description: MARKUP }];
  agent.handlers.initialize = (...args) => ({ ...initialize(...args), authMethods });
  const started = agent.processes.length;
  await editor.command('Skillet: Restart Agent');
  await expect.poll(() => agent.processes.length).toBe(started + 1);
  await chat.ready();
  agent.handlers['auth/login'] = () => Promise.reject(rpcError(-32603, `No luck: ${MARKUP}`));
  await editor.command('Skillet: Sign In');
  await editor.quickPick.getByPlaceholder('Sign in to agent').waitFor();
  await expectText(editor.quickPick.locator('.quick-input-list'), 2);
  await editor.choose('ls -l');
  await expectText(editor.notification('No luck'));
});

test("an agent's name is text in a code lens", async () => {
  const { editor, chat } = await begin(suite, 'agent');
  await chat.button('Agent: agent').click();
  await editor.choose('ls -l');
  await chat.button(`Agent: ${MARKUP}`).waitFor();
  await chat.waitForFocus();
  await editor.openFile('.agents/skills/alpha/SKILL.md');
  await expectText(editor.page.locator('.codelens-decoration').filter({ hasText: 'Try in Chat' }));
});
