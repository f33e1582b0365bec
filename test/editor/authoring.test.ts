import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project';
import { write, writeSkill } from '../support/files';
import { skillTestsOf } from '../support/skill-tests';
import { useEditor } from '../support/use-editor';

const suite = useEditor(
  ({ profile }) => {
    writeSkill(profile.home, 'deploy', 'team');
    return {};
  },
  { settings: { 'skillet.skillFolders': ['~/team'] } },
);
const problems = async () =>
  (await suite.editor.page.locator('.markers-panel .marker-message-details-container').allInnerTexts()).map((text) =>
    text.replace(/\s+/g, ' '),
  );

async function goTo(position) {
  await suite.editor.command('Go to Line/Column...');
  await suite.editor.quickPick.locator('input[type="text"]').fill(`:${position}`);
  await suite.editor.page.keyboard.press('Enter');
}

async function quickFix(title) {
  const { page } = suite.editor;
  await page.keyboard.press('ControlOrMeta+.');
  await page.locator('.action-widget .monaco-list-row.focused').waitFor();
  while (!(await page.locator('.action-widget .monaco-list-row.focused').innerText()).includes(title))
    await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
}

test('from New Skill, through a diagnostic and its quick fix, to a chip that runs', async () => {
  const { editor } = suite;
  const { page, chat } = editor;
  await editor.command('View: Toggle Problems');
  await page.locator('.markers-panel').waitFor();
  await editor.command('Skillet: New Skill');
  await editor.quickPick.getByText('In the library team').waitFor();
  await editor.choose('In this project, for all agents');
  await editor.answer('Enter a name', 'Triage');
  await editor.quickPick.getByText('A name may').waitFor();
  await editor.quickPick.locator('.quick-input-box input').fill('triage');
  await editor.quickPick.getByText('A name may').waitFor({ state: 'hidden' });
  await page.keyboard.press('Enter');
  await editor.answer('Describe what it does', 'Sorts the reports in the tracker');
  await page
    .locator('.codelens-decoration')
    .filter({ hasText: /About.\d+.tokens.*Demo.has.it/ })
    .waitFor();
  await chat.frame.getByRole('button', { name: /^Skill triage/ }).waitFor();
  expect(await problems()).toEqual([]);
  await expect.poll(() => existsSync(join(editor.workspace, '.claude/skills/triage/SKILL.md'))).toBe(true);

  await goTo('3:99');
  await page.keyboard.type(' like #12');
  await expect.poll(problems).toEqual([expect.stringMatching(/YAML cuts "description".*Ln 3, Col 52/)]);
  await page.screenshot({ path: 'test-results/authoring.png' });
  await quickFix('Quote the value');
  await expect.poll(problems).toEqual([]);
  // A click is lost while the lenses are redrawn after the edit.
  await page
    .locator('.codelens-decoration')
    .getByText(/12.when.not/)
    .waitFor();
  await page
    .locator('.codelens-decoration')
    .getByText(/Try.in.Chat/)
    .click();
  await expect.poll(() => chat.draft()).toBe('[triage] ');
  expect(readFileSync(join(editor.workspace, '.agents/skills/triage/SKILL.md'), 'utf8')).toContain(
    'description: "Sorts the reports in the tracker like #12"',
  );
  await chat.send();
  await chat.reply('triage/SKILL.md');
});

test('a problem that the editor reports too shows once, and keeps its quick fix', async () => {
  const { editor } = suite;
  write(editor.workspace, '.agents/skills/old/guide.md', '');
  write(
    editor.workspace,
    '.agents/skills/old/SKILL.md',
    '---\nname: new\ndescription: Fixes the report called #12\n\n---\n[a](missing.md)\n',
  );
  await editor.openFile('.agents/skills/old/SKILL.md');
  const count = async (pattern) => (await problems()).filter((problem) => pattern.test(problem)).length;
  await expect.poll(() => count(/YAML cuts/)).toBe(1);
  await expect.poll(problems).toContainEqual(expect.stringContaining('should match the folder name'));
  await expect.poll(() => Promise.all([count(/folder/), count(/missing\.md/)])).toEqual([1, 1]);
  await goTo('2:8');
  await quickFix('Rename the folder');
  await expect.poll(() => existsSync(join(editor.workspace, '.agents/skills/new/guide.md'))).toBe(true);
  await expect.poll(() => count(/folder/)).toBe(0);
});

test('two missing fields show once each, although the editor reports only the first', async () => {
  const { editor } = suite;
  write(editor.workspace, '.agents/skills/bare/SKILL.md', '---\nlicense: MIT\n---\n');
  await editor.openFile('.agents/skills/bare/SKILL.md');
  await expect
    .poll(async () => (await problems()).filter((problem) => problem.includes('Ln 1, Col 1')).sort())
    .toEqual([expect.stringContaining('Skill must provide a name'), expect.stringContaining('has no "description"')]);
  await editor.openFile('.agents/skills/new/SKILL.md');
});

test("fields have hover and completion, and links complete to the skill's own files", async () => {
  const { editor } = suite;
  const { page } = editor;
  await goTo('4:1');
  await editor.command('Trigger Suggest');
  const suggestions = page.locator('.suggest-widget .monaco-list-row .label-name');
  await suggestions.getByText('allowed-tools').waitFor();
  const labels = await suggestions.allInnerTexts();
  expect(labels).toContain('argument-hint');
  expect(labels).toEqual([...new Set(labels)]);
  await page.keyboard.press('Escape');
  await page.keyboard.type('when_');
  await editor.command('Trigger Suggest');
  await page.locator('.suggest-widget').getByText('to_use').waitFor();
  await page.keyboard.press('Enter');
  await goTo('4:2');
  await editor.command('Show or Focus Hover');
  await page.locator('.monaco-hover').getByText('Read by Claude, Qwen Code.').waitFor();
  await goTo('7:1');
  await page.keyboard.type('[b](');
  await page.locator('.suggest-widget').getByText('guide.md').first().waitFor();
  await editor.revertAndCloseEditor();
});

test('the Skills view confirms that the agent has the library', async () => {
  const { editor } = suite;
  await editor.command('Skillet: Focus on Skills View');
  const tree = editor.page.getByRole('tree', { name: 'Skills' });
  await tree.getByRole('treeitem').first().waitFor();
  await editor.page.keyboard.press('End');
  await tree.getByText('1 · library').waitFor();
  await tree.getByRole('treeitem').filter({ hasText: 'About deploy' }).locator('.monaco-tl-twistie').click();
  await expect
    .poll(
      async () => (
        await editor.page.keyboard.press('ArrowRight'),
        tree.locator('.monaco-list-row.focused').innerText()
      ),
    )
    .toContain('skill (confirmed)');
});

test("the example's tests pass on the demo, the baseline does worse, and a cell opens its transcript", async () => {
  const { editor } = suite;
  const { lens, dialog, answer, cell, results } = skillTestsOf(editor);
  const skill = '.agents/skills/release-notes';
  cpSync(join(ROOT, 'example', skill), join(editor.workspace, skill), { recursive: true });
  await editor.openFile(`${skill}/SKILL.md`);
  await lens('Run Tests').click();
  await editor.quickPick.getByRole('checkbox', { name: 'Demo', checked: true }).first().waitFor();
  await editor.page.keyboard.press('Enter');
  await editor.quickPick.getByPlaceholder('grades assertions').waitFor();
  await editor.choose('Demo');
  await dialog.getByText('Start 8 runs and 2 gradings?').waitFor();
  await answer('Run');
  await results.frame.getByRole('status').getByText('3 passed').waitFor({ timeout: 60_000 });
  expect(await cell('The demo reads').innerText()).toMatch(/pass rate\s+100%\s+\+50%[^]*model-graded/);
  await cell('The demo reads').getByRole('button', { name: 'Open Transcript' }).press('Enter');
  await editor.page.getByRole('tab', { name: /transcript\.md/ }).waitFor();
});
