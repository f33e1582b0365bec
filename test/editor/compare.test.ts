import { expect, test } from 'vitest';
import { seriousViolations } from '../support/axe';
import { chooseAgents, comparisonOf } from '../support/compare';
import { NAMES, useComparedAgents } from '../support/compared-agents';
import { git, initRepository } from '../support/review';

const suite = useComparedAgents();

test('a comparison that cannot start says why, and its message stays in the chat', async () => {
  const { editor } = suite;
  await editor.command('Skillet: Compare Agents');
  await editor.answer('The message for each agent', 'Fix the total');
  await chooseAgents(editor, NAMES.slice(0, 2));
  await editor.notification(/git repository/).waitFor();
  expect(await editor.chat.draft()).toBe('Fix the total');
  await editor.command('Notifications: Clear All Notifications');
});

test('the columns show each result as it comes, and a request is answered by keyboard', async () => {
  const { editor } = suite;
  const { page, column, part, status } = comparisonOf(editor);
  initRepository(editor);
  await editor.command('Skillet: Compare Agents');
  await chooseAgents(editor, NAMES);
  await status('careful', 'Waiting for you');
  await part('hasty', 'Check').getByText('Failed · exit 1').waitFor();
  await part('hasty', 'Changed files').getByRole('link', { name: '2 files' }).waitFor();
  await column('broken').getByText('The model is overloaded').waitFor();
  expect(await editor.chat.draft()).toBe('');
  await editor.page.screenshot({ path: 'test-results/compare-waiting.png' });
  expect(await seriousViolations(page)).toEqual([]);

  await column('careful').getByRole('button', { name: 'Go ahead' }).press('Enter');
  await part('careful', 'Check').getByText('Passed').waitFor();
  expect(await page.focused()).toBe('careful');
  await page.frame.locator('[aria-live]').getByText('careful: Finished').waitFor({ state: 'attached' });
  expect(await part('careful', 'Reply').locator('strong, b').allInnerTexts()).toEqual(['fixed']);
  expect(git(editor.workspace, 'status', '--porcelain')).toBe('');

  await part('careful', 'Reply').getByRole('link', { name: 'src/total.ts' }).click();
  await editor.shows('total = 2');
});
