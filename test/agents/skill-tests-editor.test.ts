// Writing and running a skill's tests in the editor, with scripted agents and then real ones.
import { cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { seriousViolations } from '../support/axe';
import { Editor } from '../support/editor';
import { rpcError, skillEntry } from '../support/fake-agent';
import { isAlive, write, writeSkill } from '../support/files';
import { ModelServer } from '../support/model-server';
import { realAgent } from '../support/real-agents';
import { skillTestsOf } from '../support/skill-tests';
import { begin, useEditor } from '../support/use-editor';

const SKILL = '.agents/skills/notes';
const CASES = `${SKILL}/evals/evals.json`;

const suite = useEditor(({ workspace }) => {
  writeSkill(workspace, 'notes', undefined, 'description: Write the notes. Use when preparing a release.');
  write(workspace, 'commits.txt', 'Round the total\n');
  const signedOut = () => {
    throw rpcError(-32000, 'Authentication required');
  };
  return { writer: {}, grader: {}, locked: { handlers: { 'session/new': signedOut } } };
});
const read = (path) => readFileSync(join(suite.editor.workspace, path), 'utf8');
const shoot = (name) => suite.editor.page.screenshot({ path: `test-results/skill-tests-${name}.png` });
const testingTab = () => suite.editor.page.locator('.activitybar').getByRole('tab', { name: /^Testing/ });

/** With Alt, a click collapses or expands every level. */
async function expandTree() {
  const root = skillTestsOf(suite.editor).item(/^notes/);
  const toggle = () => root.locator('.monaco-tl-twistie').click({ modifiers: ['Alt'] });
  if ((await root.getAttribute('aria-expanded')) === 'true') await toggle();
  await toggle();
}

test('a lens creates starter files, and only then does the Testing view appear', async () => {
  const { editor } = suite;
  const { lens, item } = skillTestsOf(editor);
  await editor.openFile(`${SKILL}/SKILL.md`);
  await lens('Create Tests').waitFor();
  expect(await testingTab().count()).toBe(0);
  await lens('Create Tests').click();
  await editor.shows('"prompt": "Write the notes."');
  await editor.page.locator('.testing-run-glyph').first().waitFor();
  await testingTab().click();
  await expandTree();
  await item(/^Trigger: I need help with this: preparing a release/).waitFor();
  await shoot('starter');
  rmSync(join(editor.workspace, SKILL, 'evals/eval_queries.json'));
  await item(/^Trigger queries/).waitFor({ state: 'detached' });
});

test('the schema and the rules each report their problems once, and a file with an error does not run', async () => {
  const { editor } = suite;
  const problems = () => editor.page.locator('.markers-panel .marker-message-details-container').allInnerTexts();
  write(editor.workspace, CASES, '{"evals": [{"prompt": "a", "check": 1, "expected_output": "b", "files": ["none"]}]}');
  await editor.command('View: Toggle Problems');
  await expect
    .poll(problems)
    .toEqual([expect.stringContaining('none does not exist'), expect.stringContaining('Incorrect type')]);
  await editor.command('Skillet: Run Skill Tests');
  await editor.notification('The tests of notes cannot run. evals.json, line 1').waitFor();
  write(editor.workspace, CASES, '{\n\t"evals": [],\n\t"owner": "docs"\n}\n');
  await editor.shows('"owner"');
  await editor.command('View: Toggle Panel Visibility');
  await editor.command('Notifications: Clear All Notifications');
  await editor.closeAllEditors();
});

test('a turn is saved as a case of its skill, with its attachment', async () => {
  await suite.editor.showChat();
  const { editor, agent, chat } = await begin(suite, 'writer', (session) => session.say('The notes are ready.'));
  agent.session.list([skillEntry('notes', join(editor.workspace, SKILL, 'SKILL.md'))]);
  await chat.pick('$not', 'notes');
  await chat.pick('Summarize @commits', 'commits.txt');
  await chat.send();
  await chat.reply('The notes are ready.');
  await chat.button('Save as Test Case').press('Enter');
  await editor.notification('Added case 1 to notes, with 1 file').waitFor();
  await shoot('saved');
  const added = {
    id: 1,
    prompt: 'Summarize commits.txt',
    expected_output: 'The notes are ready.',
    files: ['evals/files/commits.txt'],
    assertions: [],
  };
  expect(read(CASES)).toBe(`${JSON.stringify({ evals: [added], owner: 'docs' }, null, '\t')}\n`);
  expect(read(`${SKILL}/evals/files/commits.txt`)).toBe('Round the total\n');

  await editor.closeAllEditors();
  await chat.send('Without a chip');
  await chat.button('Save as Test Case').nth(1).waitFor();
  await editor.command('Skillet: Save Last Turn as Test Case');
  await editor.pickByKeys('notes');
  await editor.notification('Added case 2').waitFor();
  expect(JSON.parse(read(CASES)).evals[1].prompt).toBe('Without a chip');
});

test('a run shows its number first, saves the skill, allows only the chosen kinds, and fills the table', async () => {
  const { editor, agents } = suite;
  const { lens, dialog, answer, cell, results, item } = skillTestsOf(editor);
  const check = 'node -e "fs.statSync(\'NOTES.md\')"';
  const evals = [{ prompt: 'Summarize', files: ['evals/files/commits.txt'], assertions: ['It is short'], check }];
  await editor.closeAllEditors();
  write(editor.workspace, CASES, JSON.stringify({ evals }));
  write(editor.workspace, `${SKILL}/eval_queries.json`, '[{"query": "Tag it", "should_trigger": false}]');
  agents.writer.onPrompt = async (session, prompt) => {
    const { cwd } = session.process;
    await session.permission({ toolCallId: 'run', title: 'Publish', kind: 'execute' });
    const choice = await session.permission({ toolCallId: 'edit', title: 'Write', kind: 'edit' });
    if (choice === 'yes' && JSON.stringify(prompt).includes('UNSAVED')) {
      write(cwd, 'NOTES.md', 'WRITTEN_NOTES\n');
      write(cwd, 'commits.txt', 'EDITED_INPUT\n');
    }
    session.say('Done.');
  };
  const grade = { number: 1, passed: true, evidence: 'It has <b>one</b> word.' };
  agents.grader.onPrompt = (session) => session.say(JSON.stringify({ assertion_results: [grade] }));
  await editor.openFile(`${SKILL}/SKILL.md`);
  await editor.page.keyboard.press('ControlOrMeta+End');
  await editor.page.keyboard.insertText('UNSAVED');
  await lens('Run Tests').click();
  await editor.choose('locked');
  await editor.page.keyboard.press('Enter');
  await editor.quickPick.getByPlaceholder('grades assertions').waitFor();
  await editor.choose('grader');
  await dialog.getByText('Start 10 runs and 4 gradings?').waitFor();
  await answer('Change Options…');
  await editor.choose('Allowed Requests');
  await editor.choose('edit');
  await editor.page.keyboard.press('Enter');
  await editor.choose('Runs of Each Test');
  await editor.answer('How often', '1');
  await editor.quickPick.getByText('Runs of Each Test').waitFor();
  await shoot('options');
  await editor.choose('Done');
  await dialog.getByText('Start 6 runs').waitFor();
  for (const text of ['cost money and are not sandboxed', 'those of kind edit', `$ ${check}`])
    expect(await dialog.innerText()).toContain(text);
  expect(existsSync(join(editor.workspace, `${SKILL}-workspace`))).toBe(false);
  await answer('Run');

  await results.button('Run All').waitFor({ timeout: 60_000 });
  expect(await cell('Summarize').innerText()).toMatch(/Passed\s+pass rate\s+100%\s+\+50%/);
  expect(await cell('Summarize', 1).innerText()).toMatch(/Error[^]*sign/i);
  expect(await cell('Tag it').innerText()).toContain('Not observed');
  await testingTab().click();
  await expandTree();
  await item(/^writer · pass rate 100% .* \(Passed\)/).waitFor();
  await expect.poll(() => item(/^(writer|locked) .*\(Errored\)/).count()).toBe(3);

  await cell('Summarize').getByRole('button', { name: 'Passed' }).press('Enter');
  const run = results.frame.getByRole('region', { name: 'Run 1 with the skill' });
  for (const text of ['model-graded', grade.evidence, 'Rejected a request of kind execute'])
    await run.getByText(text).waitFor();
});

test('the table is accessible in light, dark and high contrast', async () => {
  const { editor } = suite;
  const { results } = skillTestsOf(editor);
  for (const [theme, kind] of [
    ['Light Modern', 'light'],
    ['Default High Contrast', 'high-contrast'],
    ['Dark Modern', 'dark'],
  ]) {
    editor.setWorkspaceSettings({ 'workbench.colorTheme': theme });
    await results.frame.locator(`body[data-vscode-theme-kind="vscode-${kind}"]`).waitFor();
    await shoot(kind);
    expect(await seriousViolations(results)).toEqual([]);
  }
});

test('the latest table opens again, also after a reload, and a cell opens its diff', async () => {
  const { editor } = suite;
  const { cell } = skillTestsOf(editor);
  await editor.closeAllEditors();
  await editor.command('Skillet: Show Skill Test Results');
  await cell('Summarize').getByText('Passed').waitFor();
  await editor.showChat();
  await editor.reload();
  await cell('Summarize').getByRole('button', { name: 'Open Diff' }).press('Enter');
  await editor.shows('WRITTEN_NOTES');
  await editor.shows('EDITED_INPUT');
  await shoot('diff');
  await editor.closeAllEditors();
});

test('a button in the margin plans only its own test, and Cancel starts nothing', async () => {
  const { editor, agents } = suite;
  const { dialog, answer } = skillTestsOf(editor);
  const { length } = agents.writer.prompts;
  await editor.openFile(`${SKILL}/eval_queries.json`);
  await editor.page.locator('.testing-run-glyph').first().click();
  await dialog.getByText('Start 2 runs?').waitFor();
  await answer('Cancel');
  await editor.closeAllEditors();
  expect(agents.writer.prompts).toHaveLength(length);
});

test.each(['Stop', 'Cancel Test Run', 'Reload Window'])('%s ends every process of a test', async (how) => {
  const { editor, agents } = suite;
  const { answer, results } = skillTestsOf(editor);
  const running = [];
  agents.writer.onPrompt = (session) => new Promise(() => running.push(session.process));
  await editor.command('Skillet: Run Skill Tests');
  await answer('Run');
  await expect.poll(() => running.length).toBe(2);
  await expect.poll(() => results.frame.getByRole('button', { name: 'Running' }).count()).toBeGreaterThan(1);
  await shoot('running');
  if (how === 'Stop') await results.button('Stop').click();
  else if (how === 'Reload Window') await editor.reload();
  else await editor.command('Test: Cancel Test Run');
  await expect.poll(() => running.filter(({ pid }) => isAlive(pid))).toEqual([]);
  await expect.poll(() => running.filter(({ cwd }) => existsSync(cwd))).toEqual([]);
  if (how !== 'Reload Window') await results.frame.getByRole('status').getByText('stopped').waitFor();
  expect(running).toHaveLength(2);
});

test('an untrusted workspace runs nothing', async () => {
  const editor = await Editor.start({ 'security.workspace.trust.startupPrompt': 'never' }, { asksForTrust: true });
  onTestFinished(() => editor.stop());
  writeSkill(editor.workspace, 'notes');
  write(editor.workspace, CASES, JSON.stringify({ evals: [{ prompt: 'a', check: 'exit 0' }] }));
  await editor.open();
  await editor.command('Skillet: Run Skill Tests');
  await editor.notification('Trust this workspace first').waitFor();
  expect(await skillTestsOf(editor).dialog.count()).toBe(0);
});

test('without the chat, a linked skill is listed once, runs on real agents, and is followed when it moves', async () => {
  const [editor, model] = await Promise.all([Editor.start(), ModelServer.start()]);
  onTestFinished(async () => {
    await editor.stop();
    model.stop();
  });
  model.behavior = (request) => ({ say: request.includes('BODY_NOTES') ? 'SKILLED_REPLY' : 'A plain reply' });
  const agents = ['claude', 'codex'].map((name) => [name, realAgent(name, editor.profile.home, model.url)]);
  editor.changeSettings({ 'skillet.agents': Object.fromEntries(agents) });
  const at = (path) => join(editor.workspace, path);
  writeSkill(editor.workspace, 'notes');
  write(
    editor.workspace,
    CASES,
    JSON.stringify({ evals: [{ prompt: 'Go', assertions: ['The reply contains "SKILLED_REPLY"'] }] }),
  );
  cpSync(at(SKILL), at(`${SKILL}-workspace/skill-snapshot`), { recursive: true });
  mkdirSync(at('.claude/skills'), { recursive: true });
  symlinkSync(at(SKILL), at('.claude/skills/notes'), 'junction');
  const { page } = editor;
  const { item, answer, cell, results } = skillTestsOf(editor);
  await page.goto(`${editor.server.url}/?folder=${editor.workspace}`);
  await page
    .locator('.activitybar')
    .getByRole('tab', { name: /^Testing/ })
    .click({ timeout: 90_000 });
  await item(/^notes/).waitFor();
  await editor.command('Test: Run All Tests');
  await editor.choose('codex');
  await page.keyboard.press('Enter');
  await editor.quickPick.getByPlaceholder('grades assertions').waitFor();
  await editor.choose('Demo');
  await answer('Run');
  await results.button('Run All').waitFor({ timeout: 120_000 });
  await page.screenshot({ path: 'test-results/skill-tests-real.png' });
  for (const column of [0, 1])
    expect(await cell('Go', column).innerText()).toMatch(/Passed\s+pass rate\s+100%\s+\+100%/);
  expect(await page.locator('.test-explorer [role="treeitem"][aria-level="1"]').count()).toBe(1);
  await cell('Go').getByRole('button', { name: 'Open Transcript' }).click();
  await page
    .frameLocator('iframe.webview[src*="markdown"]')
    .frameLocator('#active-frame')
    .getByText('SKILLED_REPLY')
    .waitFor();
  await page.screenshot({ path: 'test-results/skill-tests-transcript.png' });

  renameSync(at(SKILL), at('.agents/skills/renamed'));
  await item(/^renamed/).waitFor();
  await item(/^notes/).waitFor({ state: 'detached' });
}, 240_000);
