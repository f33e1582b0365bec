// Working on a skill's tests over time: more cases, partial runs, the report, and copies of the skill.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { write, writeSkill } from '../support/files';
import { skillTestsOf } from '../support/skill-tests';
import { begin, useEditor } from '../support/use-editor';

const CASES = 'skills/notes/evals/evals.json';
const FIRST = { id: 1, prompt: 'Publish', check: 'exit 1' };
const asSaved = (...evals) => JSON.stringify({ evals }, null, '\t').replaceAll('\n', '\r\n');
const saved = (id, prompt) => ({ id, prompt, expected_output: 'Done.', files: [], assertions: [] });

const suite = useEditor(({ workspace }) => {
  writeSkill(workspace, 'notes', 'skills');
  write(workspace, CASES, asSaved(FIRST));
  write(workspace, '.gitignore', 'dist\n');
  cpSync(join(workspace, 'skills/notes'), join(workspace, 'dist/built'), { recursive: true });
  execFileSync('git', ['init', '--quiet'], { cwd: workspace });
  return { writer: {} };
});
const at = (path) => join(suite.editor.workspace, path);
const shoot = (name) => suite.editor.page.screenshot({ path: `test-results/skill-tests-${name}.png` });

test('a saved turn keeps CRLF and tabs, and leaves unsaved edits unsaved', async () => {
  const { editor, chat } = await begin(suite, 'writer');
  const save = async (prompt, count) => {
    await chat.send(prompt);
    await chat.button('Save as Test Case').nth(count).press('Enter');
    await editor.pickByKeys('notes');
  };
  await save('Second', 0);
  await editor.notification('Added case 2').waitFor();
  expect(readFileSync(at(CASES), 'utf8')).toBe(asSaved(FIRST, saved(2, 'Second')));
  await editor.page.keyboard.press('ControlOrMeta+End');
  await editor.page.keyboard.insertText(' ');
  await save('Third', 1);
  await editor.notification('Added case 3 to notes. The file is not saved yet.').waitFor();
  expect(readFileSync(at(CASES), 'utf8')).toBe(asSaved(FIRST, saved(2, 'Second')));
  await editor.command('File: Save', /^File: Save$/);
  await editor.saved();
  expect(readFileSync(at(CASES), 'utf8')).toBe(`${asSaved(FIRST, saved(2, 'Second'), saved(3, 'Third'))} `);
});

test('a cell says why it did not pass, and keeps its result when another test runs alone', async () => {
  const { editor, agents } = suite;
  const { answer, cell, results } = skillTestsOf(editor);
  agents.writer.onPrompt = async (session) => {
    await session.permission({ toolCallId: 'edit', title: 'Write', kind: 'edit' });
    write(session.process.cwd, 'NOTES.md', 'Notes\n');
    session.say('Done.');
  };
  await editor.command('Skillet: Run Skill Tests');
  await editor.choose('Demo');
  await editor.page.keyboard.press('Enter');
  await editor.quickPick.getByPlaceholder('grades assertions').waitFor();
  await editor.choose('None');
  await answer('Run');
  await results.button('Run All').waitFor({ timeout: 90_000 });
  expect(await cell('Publish').innerText()).toMatch(/Failed[^]*1 request rejected/);
  expect(await cell('Second').innerText()).toMatch(/Not graded[^]*grader/);

  await editor.page.getByRole('tab', { name: /^evals\.json/ }).click();
  await editor.page.locator('.monaco-editor.focused[data-uri$="evals.json"]').waitFor();
  await editor.page.keyboard.press('ControlOrMeta+Home');
  await editor.page.locator('.testing-run-glyph').first().click();
  await answer('Run');
  await results.frame.getByRole('status').getByText('2 failed · 4 earlier results').waitFor({ timeout: 60_000 });
  await editor.reload();
  expect(await cell('Second').innerText()).toMatch(/Not graded\s+from /);
  expect(await cell('Publish').innerText()).not.toContain('from ');
  await shoot('earlier');
}, 180_000);

test('the HTML report opens as a page, and its links lead to the runs', async () => {
  const { editor } = suite;
  const { results } = skillTestsOf(editor);
  await results.frame.getByRole('link', { name: 'HTML Report' }).press('Enter');
  await editor.activeTab.getByText('Report: notes').waitFor();
  const report = editor.page
    .frameLocator('iframe.webview:not([src*="purpose="]) >> nth=1')
    .frameLocator('#active-frame');
  await report.getByRole('heading', { name: 'Tests of notes' }).click();
  await shoot('report');
  const header = report.getByRole('columnheader').first();
  expect(await header.evaluate((node) => getComputedStyle(node).backgroundColor)).toBe('rgb(24, 24, 24)');
  await editor.page.setViewportSize({ width: 1280, height: 450 });
  await report.getByRole('link', { name: 'Failed' }).last().press('Enter');
  const heading = report.getByRole('heading', { name: /^Demo/ });
  await expect.poll(() => heading.evaluate((node) => node.getBoundingClientRect().bottom < innerHeight)).toBe(true);
  await editor.page.setViewportSize({ width: 1280, height: 800 });
  await editor.closeAllEditors();
});

test('copies in an ignored folder are not listed, and a skill that is moved is followed', async () => {
  const { editor } = suite;
  const { item } = skillTestsOf(editor);
  await editor.command('Testing: Focus on Test Explorer View');
  await item(/^notes/).waitFor();
  cpSync(at('skills/notes'), at('dist/later'), { recursive: true });
  cpSync(at('skills/notes'), at('skills/copy'), { recursive: true });
  await item(/^copy/).waitFor();
  renameSync(at('skills/copy'), at('skills/moved'));
  await item(/^moved/).waitFor();
  await item(/^copy/).waitFor({ state: 'detached' });
  expect(await item(/^(built|later)/).count()).toBe(0);
});
