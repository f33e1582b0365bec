// Skills from `skillet mcp` in the editor, with scripted agents.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seriousViolations } from '../support/axe';
import { chooseAgents, comparisonOf } from '../support/compare';
import { skillEntry } from '../support/fake-agent';
import { write, writeSkill } from '../support/files';
import { initRepository } from '../support/review';
import { CLI } from '../support/sdk-client';
import { useEditor } from '../support/use-editor';

const CHIP = /^Skill team, handbook MCP server/;
const suite = useEditor(({ workspace }) => {
  const fields = 'description: Review a change with the checklist of the team.\nallowed-tools: Bash';
  writeSkill(workspace, 'team', 'served', fields);
  writeSkill(workspace, 'unlisted', 'served', 'description: Not offered\nuser-invocable: false');
  write(workspace, 'served/team/references/list.md', 'FIRST_LIST');
  const handbook = { command: process.execPath, args: [CLI, 'mcp', '${workspaceFolder}/served'] };
  const options = {
    commands: [skillEntry('team', writeSkill(workspace, 'team'))],
    capabilities: { prompt: { skill: { inline: {} } }, mcp: { stdio: {}, http: {} } },
  };
  write(workspace, '.vscode/mcp.json', JSON.stringify({ servers: { handbook, tracker: handbook } }));
  return { first: options, second: options };
});
const shoot = (name) => suite.editor.page.screenshot({ path: `test-results/mcp-skills-${name}.png` });
const lastPrompt = (id) => JSON.stringify(suite.agents[id].prompts.at(-1));

test('a chosen server gives marked chips, which are read and approved by keyboard', async () => {
  const { editor, agents } = suite;
  const { chat } = editor;
  await chat.ready();
  await editor.command('Skillet: Choose MCP Servers for Skills');
  await editor.choose('handbook');
  await shoot('servers');
  await editor.quickPick.getByRole('button', { name: 'OK' }).click();
  await chat.frame.getByRole('button', { name: CHIP }).waitFor();
  expect(JSON.parse(readFileSync(join(editor.workspace, '.vscode/settings.json'), 'utf8'))).toEqual({
    'skillet.mcpSkillServers': ['handbook'],
  });
  await expect
    .poll(() => agents.first.received.findLast(({ params }) => params?.mcpServers).params.mcpServers)
    .toContainEqual(expect.objectContaining({ name: 'skill-files' }));

  // A blank message, which Pi opens each session with, leaves the chips in place.
  agents.first.session.say('\n');
  agents.first.session.list([...agents.first.commands, skillEntry('later')]);
  await chat.frame.getByRole('button', { name: /^Skill later/ }).waitFor();

  await chat.type('Use $te');
  await chat.picker.getByRole('option', { name: /MCP server handbook/ }).waitFor();
  await shoot('picker');
  await chat.press('ArrowDown');
  await chat.press('Enter');
  await chat.box.getByRole('button', { name: CHIP }).waitFor();
  await shoot('draft');
  await chat.send('on this');
  await chat.permission.getByText('Another skill has the same name.').waitFor();
  expect(await seriousViolations(chat)).toEqual([]);
  await editor.setSidebarWidth(230);
  const isWarningWhole = (warning) =>
    warning.getBoundingClientRect().bottom <= warning.parentElement.getBoundingClientRect().bottom;
  await expect
    .poll(() => chat.permission.getByText(/^It can tell the agent to run commands/).evaluate(isWarningWhole))
    .toBe(true);
  await editor.setSidebarWidth(380);
  await chat.permission.getByRole('button', { name: CHIP }).press('Enter');
  await editor.shows('allowed-tools: Bash');
  await editor.page.keyboard.type('x');
  await editor.page.getByText('Cannot edit in read-only editor').first().waitFor();
  await shoot('approval');
  await chat.press('Shift+Alt+Y');
  await expect.poll(() => chat.focused()).toMatch(/^Permission/);
  await chat.press('3');
  await chat.frame.getByText('was not loaded: you did not approve it').first().waitFor();
  expect([await chat.draft(), agents.first.prompts]).toEqual(['Use [team handbook] on this', []]);
  await shoot('rejected');
});

test('the draft and a lasting approval outlast a reload, and a changed file asks again', async () => {
  const { editor } = suite;
  const { chat } = editor;
  await editor.reload();
  await chat.box.getByRole('button', { name: CHIP }).waitFor();
  await chat.send();
  await chat.button('Load Until It Changes').click();
  await chat.reply('Done.');
  expect(lastPrompt('first')).toMatch(/read_skill_file.*BODY_TEAM/);
  await editor.reload();
  await chat.log.getByRole('button', { name: CHIP }).waitFor();
  await chat.pick('$team', 'team');
  await chat.type('and $');
  await chat.picker.getByRole('option', { name: /MCP server handbook/ }).click();
  await chat.send('again');
  await expect.poll(() => lastPrompt('first')).toMatch(/"type":"skill".*handbook:team again/);
  await chat.reply('Done.');

  write(editor.workspace, 'served/team/references/list.md', 'OTHER_LIST');
  await chat.log.getByRole('button', { name: CHIP }).first().click();
  await editor.notification('has changed since it was sent').waitFor();
  await chat.send('$handbook:team third');
  await chat.permission.getByText('It has changed since you approved it.').waitFor();
  await shoot('changed');
  await chat.button('Load Until It Changes').click();
  await expect.poll(() => lastPrompt('first')).toContain('third');
});

test('a skill is loaded by its URI, opened from the Skills view, and its approval is forgotten', async () => {
  const { editor } = suite;
  const chat = await editor.freshChat();
  await editor.closeAllEditors();
  await editor.command('Skillet: Load MCP Skill by URI');
  await editor.answer('The URI of a skill', 'skill://missing');
  await editor.notification('skill://missing/SKILL.md cannot be loaded from the MCP server handbook').waitFor();
  await editor.command('Skillet: Load MCP Skill by URI');
  await editor.answer('The URI of a skill', 'skill://unlisted');
  await expect.poll(() => chat.draft()).toBe('[unlisted handbook] ');
  await editor.command('Skillet: Focus on Skills View', /Focus on Skills/);
  await editor.page.getByRole('treeitem', { name: /^Review a change|^team.*Review a change/ }).click();
  await editor.shows('allowed-tools: Bash');
  await shoot('view');

  await editor.command('Skillet: Forget MCP Skill Approvals');
  await editor.choose('team');
  await editor.quickPick.getByRole('button', { name: 'OK' }).click();
  await editor.command('Skillet: Forget MCP Skill Approvals');
  await editor.notification('No skill from an MCP server has a lasting approval.').waitFor();
});

test('a comparison asks in each column, and its chip opens the copy', async () => {
  const { editor } = suite;
  const { page, part, column } = comparisonOf(editor);
  await editor.closeAllEditors();
  initRepository(editor);
  await editor.command('Skillet: Compare Agents');
  await chooseAgents(editor, ['first', 'second']);
  await column('second').getByRole('button', { name: 'Load Once' }).waitFor();
  await shoot('compare');
  await column('first').getByRole('button', { name: 'Load Until It Changes' }).click();
  for (const name of ['first', 'second']) await part(name, 'Reply').getByText('Done.').waitFor();
  expect([lastPrompt('first'), lastPrompt('second')]).toEqual(Array(2).fill(expect.stringContaining('BODY_UNLISTED')));
  await page.frame
    .getByRole('button', { name: /^Skill unlisted, handbook/ })
    .first()
    .click();
  await editor.shows('BODY_UNLISTED');
});
