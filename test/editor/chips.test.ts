import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { skill, text } from '../support/drafts';
import { commandEntry, rpcError, skillEntry } from '../support/fake-agent';
import { write, writeSkill } from '../support/files';
import { SkillServer } from '../support/skill-server';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(
  ({ workspace }) => {
    const [alpha, beta, deleted] = ['alpha', 'beta', 'deleted'].map((name) =>
      skillEntry(name, writeSkill(workspace, name)),
    );
    writeSkill(workspace, 'mapped');
    rmSync(deleted.path);
    write(workspace, 'notes.txt', '');
    const commands = [
      alpha,
      beta,
      deleted,
      skillEntry('built-in'),
      skillEntry('html5-home'),
      commandEntry('compact', { input: { type: 'text', hint: 'what to keep' } }),
    ];
    const boxed = [skillEntry('mapped', '/box/.agents/skills/mapped/SKILL.md')];
    return {
      inline: { commands },
      leading: { commands, capabilities: { prompt: { skill: {} } } },
      boxed: { commands: boxed, settings: { pathMappings: [{ agent: '/box', local: '${workspaceFolder}' }] } },
      remote: { commands: boxed, settings: { sharedFilesystem: false } },
    };
  },
  { settings: { 'skillet.editorContext': false } },
);

test('two picked skills reach an inline agent in place, show once, and open their files', async () => {
  const { editor, agent, chat } = await begin(suite, 'inline', (session) => {
    session.update({ sessionUpdate: 'agent_message', messageId: 'm', content: [skill('alpha'), text('Done.')] });
  });
  await chat.pick('Use $alp', 'alpha');
  await chat.pick('then /be', 'beta');
  await chat.frame.getByText('alpha, beta: Sent as a skill block').waitFor();
  await chat.send('please');
  await chat.reply('Done.');
  expect(agent.prompts.at(-1)).toEqual([text('Use '), skill('alpha'), text(' then '), skill('beta'), text(' please')]);
  expect(await chat.log.getByRole('button', { name: /^Skill / }).allInnerTexts()).toEqual(['alpha', 'beta']);
  expect(await editor.activeTab.count()).toBe(0);

  await chat.log.getByRole('button', { name: 'Skill beta' }).click();
  await editor.shows('BODY_BETA');
  await chat.pick('@alp', /^alpha.*About/);
  await chat.box.getByRole('button', { name: /^Skill alpha/ }).click();
  await editor.shows('BODY_ALPHA');
  expect(await editor.activeTab.innerText()).toContain('SKILL.md');
});

test('the picker lists skills apart from commands, with description and location', async () => {
  const { agent, chat } = await begin(suite, 'inline');
  const groups = () => chat.picker.getByRole('group').evaluateAll((all) => all.map((group) => group.ariaLabel));
  for (const [keys, expected] of [
    ['/', ['Skills', 'Commands']],
    ['a /', ['Skills']],
    ['$', ['Skills']],
    ['@', ['Files', 'Skills', 'Context']],
  ] as const) {
    await chat.type(keys);
    await expect.poll(async () => new Set(await groups())).toEqual(new Set(expected));
    expect(await chat.picker.getByRole('option', { name: /^alpha/ }).innerText()).toMatch(
      /alpha\s+\.agents\/skills\s+About alpha/,
    );
    await chat.press('Escape');
    await chat.picker.waitFor({ state: 'detached' });
    await chat.press('ControlOrMeta+a');
    await chat.press('Backspace');
  }
  await chat.pick('/comp', '/compact');
  await chat.frame.getByText('what to keep').waitFor();
  await chat.send('all');
  await chat.reply('Done.');
  expect(agent.prompts.at(-1)).toEqual([text('/compact all')]);
});

test('a chip is atomic, and survives undo, redo, cut and paste', async () => {
  const { editor, chat } = await begin(suite, 'inline');
  const after = async (key, expected) => {
    await chat.press(key);
    // The pause is part of the input: it starts a new undo step. It also lets VS Code replay the key, which must not
    // happen, and which has no event to wait for.
    await editor.page.waitForTimeout(600);
    expect(await chat.draft()).toBe(expected);
  };
  await chat.pick('Use $alpha', 'alpha');
  await after('Backspace', 'Use [alpha]');
  await after('Backspace', 'Use ');
  await after('ControlOrMeta+z', 'Use [alpha]');
  await after('ControlOrMeta+Shift+z', 'Use ');
  await after('ControlOrMeta+z', 'Use [alpha]');
  await chat.press('ControlOrMeta+a');
  await after('ControlOrMeta+x', '');
  expect(await editor.clipboard()).toBe('Use $alpha');
  await after('ControlOrMeta+v', 'Use [alpha]');
  await after('Shift+Enter', 'Use [alpha]\n');
  await after('ControlOrMeta+v', 'Use [alpha]\nUse [alpha]');
});

test('only a deliberate choice makes a chip', async () => {
  const { editor, agent, chat } = await begin(suite, 'inline');
  await editor.page.evaluate(() => navigator.clipboard.writeText('pasted $alpha'));
  await chat.box.focus();
  await chat.press('ControlOrMeta+v');
  await expect.poll(() => chat.draft()).toBe('pasted $alpha');
  await chat.send(' `see $alpha ` typed $beta, $HOME and $5');
  await chat.reply('Done.');
  expect(agent.prompts.at(-1)).toEqual([
    text('pasted $alpha `see $alpha ` typed '),
    skill('beta'),
    text(', $HOME and $5'),
  ]);
});

test('Enter during composition neither sends nor picks, and a chip survives it', async () => {
  const { editor, agent, chat } = await begin(suite, 'inline');
  const sent = agent.prompts.length;
  const devtools = await editor.page.context().newCDPSession(editor.page);
  const compose = async (reading, result, whileComposing = async () => {}) => {
    await devtools.send('Input.imeSetComposition', {
      text: reading,
      selectionStart: reading.length,
      selectionEnd: reading.length,
    });
    await whileComposing();
    await devtools.send('Input.dispatchKeyEvent', {
      type: 'rawKeyDown',
      key: 'Enter',
      code: 'Enter',
      windowsVirtualKeyCode: 229,
    });
    await devtools.send('Input.insertText', { text: result });
  };
  await chat.pick('$alpha', 'alpha');
  await chat.press('Backspace');
  await compose('にほん', '日本');
  await chat.type('$');
  await compose('b', 'b', () => chat.picker.waitFor());
  await expect.poll(() => chat.draft()).toBe('[alpha]日本$b');
  expect(agent.prompts).toHaveLength(sent);
});

test('a new list updates the open picker and flags a removed chip, which is not sent', async () => {
  const { agent, chat } = await begin(suite, 'inline');
  const sent = agent.prompts.length;
  await chat.pick('$alpha', 'alpha');
  await chat.type('$');
  await chat.picker.getByRole('option', { name: /^beta/ }).waitFor();
  agent.session.list([skillEntry('gamma')]);
  await expect.poll(() => chat.picker.getByRole('option').allInnerTexts()).toEqual([expect.stringMatching(/^gamma/)]);
  await chat.box.getByRole('button', { name: /^Skill alpha\. This agent does not currently offer/ }).waitFor();
  await chat.press('Tab');
  await chat.press('Enter');
  await chat.frame.getByRole('alert').getByText('does not currently offer the skill alpha').waitFor();
  expect([await chat.draft(), agent.prompts.length]).toEqual(['[alpha] [gamma] ', sent]);
});

test('without inline, a second skill warns and is sent as instructions, unless that is turned off', async () => {
  const { editor, agent, chat } = await begin(suite, 'leading');
  await chat.pick('Use $alpha', 'alpha');
  await chat.pick('then $beta', 'beta');
  await chat.frame.getByText("beta: Sent as instructions, which skips the agent's own activation").waitFor();
  editor.setWorkspaceSettings({ 'skillet.sendSkillsAsInstructions': false });
  await chat.frame.getByText('sending skills as instructions is turned off').waitFor();
  editor.setWorkspaceSettings({ 'skillet.sendSkillsAsInstructions': true });
  await chat.frame.getByText('beta: Sent as instructions').waitFor();
  await chat.send();
  await chat.reply('Done.');
  expect(agent.prompts.at(-1)).toEqual([
    skill('alpha'),
    text(expect.stringMatching(/^Use alpha then beta\n[^]*BODY_BETA/)),
  ]);
  expect(await chat.log.innerText()).not.toContain('BODY_BETA');
});

test("an invalid params error shows the agent's reason and restores the draft", async () => {
  const { agent, chat } = await begin(suite, 'leading');
  agent.handlers['session/prompt'] = () => Promise.reject(rpcError(-32602, 'alpha is disabled'));
  await chat.frame.getByRole('button', { name: 'Skill alpha, add to the message' }).click();
  await chat.send('now');
  await chat.frame.getByRole('alert').getByText('The agent rejected this message: alpha is disabled').waitFor();
  await expect.poll(() => chat.draft()).toBe('[alpha] now');
  await chat.button('Stop').waitFor({ state: 'detached' });
  expect(await chat.frame.getByRole('alert').count()).toBe(1);
  await chat.type('!');
  await chat.frame.getByRole('alert').waitFor({ state: 'detached' });
});

test('a chip opens through pathMappings, or says why not and offers its path', async () => {
  const clickChip = async (id, name) => {
    const { chat } = await begin(suite, id);
    await chat.pick(`$${name}`, name);
    await chat.box.getByRole('button').click();
  };
  const { editor } = suite;
  await clickChip('boxed', 'mapped');
  await editor.shows('BODY_MAPPED');
  await clickChip('remote', 'mapped');
  await editor.notification('does not share its files').getByRole('button', { name: 'Copy Path' }).click();
  await expect.poll(() => editor.clipboard()).toBe('/box/.agents/skills/mapped/SKILL.md');
  await clickChip('inline', 'deleted');
  await editor.notification('SKILL.md does not exist').getByRole('button', { name: 'Copy Path' }).click();
  await clickChip('inline', 'built-in');
  await editor.notification('did not provide a file for the skill built-in').waitFor();
});

test("a skill's name and description stay text", async () => {
  const { editor, agent, chat } = await begin(suite, 'inline');
  const name = '<b>x</b>[go](command:workbench.action.quit)';
  agent.session.list([{ ...skillEntry(name), description: '<img src="x">' }]);
  await chat.type('$');
  await chat.picker.getByRole('option', { name: '<img src="x">' }).click();
  expect([await chat.draft(), await chat.frame.locator('b, img[src]').count()]).toEqual([`[${name}] `, 0]);
  await chat.box.getByRole('button').click();
  await editor.notification('<b>x</b>').waitFor();
  expect(await editor.notification('<b>x</b>').locator('.notification-list-item-message a').count()).toBe(0);
});

test('the built-in demo accepts a bundled skill and shows what it received', async () => {
  const chat = await suite.editor.freshChat('Demo');
  await chat.ready();
  await chat.pick('Try $code-rev', 'code-review');
  await chat.send('here');
  await chat.reply('words');
  expect(await chat.log.getByRole('cell').allInnerTexts()).toEqual([
    'text',
    'Try',
    'skill',
    'code-review',
    'text',
    'here',
  ]);
  await chat.log.getByRole('link', { name: 'code-review/SKILL.md' }).click();
  await suite.editor.shows('Find the change');
});

test("an MCP server's skill is a marked chip, which opens a copy and is sent once it is approved", async () => {
  const server = await SkillServer.start();
  server.add('team');
  const { editor, agent, chat } = await begin(suite, 'remote');
  editor.setWorkspaceSettings({
    'skillet.mcpServers': { docs: { url: server.url } },
    'skillet.mcpSkillServers': ['docs'],
  });
  await chat.pick('Use $tea', 'team MCP server docs');
  await chat.send();
  await chat.permission.waitFor();
  expect(server.reads).toEqual([]);
  await chat.button('Load Once').click();
  await chat.reply('Done.');
  expect(JSON.stringify(agent.prompts.at(-1))).toContain('SERVED_TEAM');
  await chat.log.getByRole('button', { name: 'Skill team, docs MCP server' }).click();
  await editor.shows('SERVED_TEAM');
});
