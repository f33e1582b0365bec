// A comparison's longer flows, with scripted agents.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chooseAgents, comparisonOf } from '../support/compare';
import { NAMES, useComparedAgents } from '../support/compared-agents';
import { git, initRepository } from '../support/review';

const suite = useComparedAgents();

test('closing the tab loses nothing, a follow-up goes to all, and any two can be diffed', async () => {
  const { editor, agents } = suite;
  const { page, part, followUp } = comparisonOf(editor);
  initRepository(editor);
  await editor.chat.type('Fix the total');
  await editor.command('Skillet: Compare Agents');
  await chooseAgents(editor, NAMES);
  await page.button('Go ahead').click();
  await part('careful', 'Check').getByText('Passed').waitFor();
  await followUp.fill('Explain it');
  await editor.closeAllEditors();
  await editor.command('Skillet: Show Comparison');
  await expect.poll(() => followUp.inputValue()).toBe('Explain it');
  for (const name of NAMES) agents[name].onPrompt = (session, [{ text }]) => session.say(`${name} got ${text}`);
  await followUp.press('Enter');
  for (const name of NAMES) await part(name, 'Reply').getByText(`${name} got Explain it`).waitFor();

  await page.button('Diff Two…').click();
  await editor.choose('careful ↔ hasty');
  await editor.shows('HASTY_NOTES');
  await editor.shows('total = 2');
  await editor.page.screenshot({ path: 'test-results/compare-diff.png' });
  await editor.page.locator('.tab', { hasText: 'Compare:' }).click();
  await part('hasty', 'Changed files').getByRole('button', { name: 'total.ts src modified' }).click();
  await editor.shows('total = 1');
  await editor.page.locator('.tab', { hasText: 'Compare:' }).click();
  await followUp.click();
});

test('after a reload, one result is applied as a review, and discarding the rest closes the tab', async () => {
  const { editor } = suite;
  const { page, column, part, status } = comparisonOf(editor);
  await editor.reload();
  await part('careful', 'Check').getByText('Passed').waitFor();
  await column('careful').getByRole('button', { name: 'Apply' }).click();
  await status('careful', 'Applied');
  await editor.chat.frame.getByRole('region', { name: 'Changed files' }).waitFor();
  await editor.page.screenshot({ path: 'test-results/compare-applied.png' });

  await page.button('Discard the Rest').click();
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click();
  await editor.page.locator('.tab', { hasText: 'Compare:' }).waitFor({ state: 'detached' });
  await editor.chat.frame.getByRole('region', { name: 'Changed files' }).waitFor();
  expect(readFileSync(join(editor.workspace, 'src/total.ts'), 'utf8')).toBe('export const total = 2;\n');
  expect(git(editor.workspace, 'branch', '--format=%(refname:short)')).toBe('main\n');
});
