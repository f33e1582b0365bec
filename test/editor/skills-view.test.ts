import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLAUDE, CODEX } from '../support/catalogs';
import { text } from '../support/drafts';
import { commandEntry } from '../support/fake-agent';
import { write, writeSkill } from '../support/files';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(
  ({ workspace, profile }) => {
    for (const folder of ['.agents/skills', '.claude/skills'])
      writeSkill(workspace, 'alpha', folder, 'description: About alpha\nargument-hint: <ticket>');
    writeSkill(workspace, 'idle', '.claude/skills');
    write(workspace, '.claude/settings.json', '{ "skillOverrides": { "idle": "off" } }');
    writeSkill(profile.home, 'mine');
    writeSkill(profile.home, 'alpha', '.gemini/skills', 'description: My own');
    writeSkill(workspace, 'colon', undefined, 'description: a: b');
    writeSkill(workspace, 'quiet', undefined, 'description: d\nuser-invocable: false');
    writeSkill(workspace, 'stray', '.gemini/skills');
    return {
      codex: {
        name: CODEX,
        capabilities: {},
        commands: ['$alpha', '$mine', 'review'].map((name) =>
          commandEntry(name, { description: `About ${name.slice(1)}` }),
        ),
      },
      claude: {
        name: CLAUDE,
        capabilities: {},
        commands: [commandEntry('alpha', { description: 'About alpha (project)' })],
      },
      gemini: { name: 'gemini-cli', version: 1 },
    };
  },
  {
    settings: { 'skillet.editorContext': false },
    async open(editor) {
      await editor.page.setViewportSize({ width: 1280, height: 1500 });
      await editor.open();
      await editor.setSidebarWidth(520);
      await editor.command('Skillet: Focus on Skills View');
      await editor.page.getByRole('tree', { name: 'Skills' }).waitFor();
      await editor.page.locator('.sidebar .monaco-sash.horizontal:not(.disabled)').hover();
      await editor.page.mouse.down();
      await editor.page.mouse.move(300, 700, { steps: 3 });
      await editor.page.mouse.up();
    },
  },
);
const rows = () => suite.editor.page.getByRole('tree', { name: 'Skills' }).getByRole('treeitem');
const row = (label) => rows().filter({ hasText: label });
const expand = (label) => row(label).locator('.monaco-tl-twistie').click();

async function fromMenu(label, item) {
  await row(label).first().click({ button: 'right' });
  await suite.editor.page.getByRole('menuitem', { name: item, exact: true }).hover();
  await suite.editor.page.keyboard.press('Enter');
}

const labels = async () => (await rows().allInnerTexts()).map((label) => label.replace(/\s+/g, ' ').trim());
const picture = (name) => suite.editor.page.screenshot({ path: `test-results/${name}.png` });

test('skills are grouped by folder, with the agents that have each, and only the current agent is started', async () => {
  await expect
    .poll(labels)
    .toEqual([
      '.agents/skills3',
      'alphacodex, claude',
      'coloncodex: not listed · no agent',
      'quietcodex: model-only · codex',
      '.claude/skills2',
      'alphacodex, claude',
      'idlecodex: folder not read · no agent',
      '.gemini/skills1',
      'straycodex: folder not read · no agent',
      '~/.agents/skills1',
      'minecodex, gemini',
      '~/.gemini/skills1',
      'alphacodex: shadowed · gemini',
    ]);
  await expand(/^mine/);
  await row('codexcommand (confirmed)').waitFor();
  await row('claudeinstructions (predicted) · folder not read').waitFor();
  await row('geminiloaded (predicted)').waitFor();
  await picture('skills-view');
  await expand(/^mine/);
  expect([suite.agents.claude, suite.agents.gemini].map((agent) => agent.calls('initialize'))).toEqual([[], []]);
});

test('a skill opens, and goes into the chat, where skills with the same name stay distinct', async () => {
  const { editor, agents } = suite;
  await row(/^mine/).click();
  await editor.shows('BODY_MINE');
  await editor.page
    .locator('.codelens-decoration')
    .getByText(/claude:.instructions.\(predicted/)
    .waitFor();
  await picture('skill-lenses');
  await fromMenu(/^alphacodex/, 'Insert into Chat');
  await expect.poll(() => editor.chat.draft()).toBe('[alpha] ');
  await fromMenu('shadowed', 'Insert into Chat');
  await editor.chat.frame.getByText('alpha: Sent as instructions').waitFor();
  await editor.chat.send();
  await editor.chat.reply('Done.');
  expect(agents.codex.prompts).toEqual([
    [text(expect.stringMatching(/^\$alpha alpha\n\n<skill name="alpha" location=".*\/home\/\.gemini/))],
  ]);
});

test('a skill is revealed in the Explorer', async () => {
  const { editor } = suite;
  await fromMenu(/^alphacodex/, 'Reveal');
  await editor.page
    .getByRole('tree', { name: 'Files Explorer' })
    .getByRole('treeitem', { name: 'SKILL.md', selected: true })
    .waitFor();
  await editor.command('Skillet: Focus on Skills View');
});

test('the offered fixes work, and a new skill appears by itself', async () => {
  const { editor } = suite;
  const read = (path) => readFileSync(join(editor.workspace, path), 'utf8');
  await expand(/^colon/);
  await row('"description" has a colon and needs quotes.').waitFor();
  await row('Add the quotes').click();
  await expect.poll(() => read('.agents/skills/colon/SKILL.md')).toContain('\ndescription: "a: b"\n');
  await expand(/^colon/);

  await expand(/^idle/);
  await row('It is turned off in .claude/settings.json.').waitFor();
  await row('Turn it on').click();
  await row('claudecommand (predicted)').waitFor();
  await row('Link it into .agents/skills').first().dblclick();
  await row(/^idle.*needs a restart/).waitFor();
  await expand(/^idle/);
  expect(await editor.page.locator('.notification-list-item').allInnerTexts()).toEqual([]);

  await fromMenu(/^stray/, 'Make Skill Available to All Agents');
  await editor.page.locator('.notification-list-item').getByText('stray was added to').waitFor();
  for (const folder of ['.agents', '.claude'])
    expect(realpathSync(join(editor.workspace, folder, 'skills/stray'))).toBe(
      join(editor.workspace, '.gemini/skills/stray'),
    );

  writeSkill(editor.workspace, 'fresh');
  await row(/^fresh.*needs a restart/).waitFor();
});

test("the agent's own copy is picked, with its hint, and a skill that the model chose is a chip that opens", async () => {
  const { editor, agent, chat } = await begin(suite, 'claude', (session) => {
    session.tool('call', { title: 'Load skill: alpha', status: 'completed', rawInput: { skill: 'alpha' } });
    session.say('Done.');
  });
  const hover = 'About alpha\n\nLocation: .claude/skills\nArguments: <ticket>\nAbout 8 tokens when used';
  await editor.closeAllEditors();
  await chat.pick('$alp', 'alpha <ticket> .claude/skills');
  await chat.frame.getByText('alpha <ticket>', { exact: true }).waitFor();
  await chat.send('12');
  await chat.reply('Done.');
  expect(agent.prompts).toEqual([[text('/alpha 12')]]);
  const chips = chat.log.getByRole('button', { name: 'Skill alpha' });
  expect(await chips.evaluateAll((all) => all.map((chip) => chip.getAttribute('title')))).toEqual([hover, hover]);
  expect(await chat.log.innerText()).toMatch(/Used\s+alpha\s+Done\./);
  await chips.last().click();
  await editor.shows('BODY_ALPHA');
  await picture('used-skill');
});

test('a chat says that its agent does not trust the folder, and trusts it when asked', async () => {
  const { editor, agent, chat } = await begin(suite, 'gemini');
  const note = chat.frame.getByText('gemini does not trust this folder.');
  await note.waitFor();
  await picture('folder-trust');
  await chat.frame.getByRole('link', { name: 'Trust Folder…' }).click();
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Trust Folder' }).click();
  await expect.poll(() => agent.calls('initialize')).toHaveLength(2);
  await chat.ready();
  await row(/^fresh(?!gemini:)/).waitFor();
  expect(await note.count()).toBe(0);
  expect(JSON.parse(readFileSync(join(editor.profile.home, '.gemini/trustedFolders.json'), 'utf8'))).toEqual({
    [editor.workspace]: 'TRUST_FOLDER',
  });
});

test('a skill is installed from a folder after its preview, and its row shows the source and removes it', async () => {
  const { editor } = suite;
  writeSkill(editor.workspace, 'fetched', 'vendor', 'description: Hidden\u200B here');
  await editor.command('Skillet: Install Skill');
  await editor.quickPick.getByPlaceholder('Enter owner/repo').fill('./vendor');
  await editor.choose('Install from ./vendor');
  await editor.shows('Hidden<U+200B>');
  await editor.choose('Install in This Project');
  await row('fetched./vendor').waitFor();
  expect(readFileSync(join(editor.workspace, '.claude/skills/fetched/SKILL.md'), 'utf8')).toContain('BODY_FETCHED');
  await fromMenu('fetched./vendor', 'Remove Skill…');
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await row('fetched').first().waitFor({ state: 'detached' });
});
