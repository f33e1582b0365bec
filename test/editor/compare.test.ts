import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seriousViolations } from '../support/axe';
import { chooseAgents, comparisonOf } from '../support/compare';
import { rpcError } from '../support/fake-agent';
import { write } from '../support/files';
import { git, initRepository } from '../support/review';
import { useEditor } from '../support/use-editor';

const suite = useEditor(
  ({ workspace }) => {
    write(workspace, 'src/total.ts', 'export const total = 1;\n');
    return {
      careful: {
        async onPrompt(session) {
          const call = {
            toolCallId: 'run',
            title: 'Run the tests',
            kind: 'execute',
            rawInput: { command: 'npm test' },
          };
          if ((await session.permission(call)) !== 'yes') return;
          write(session.process.cwd, 'src/total.ts', 'export const total = 2;\n');
          session.say('The total is **fixed**, in `src/total.ts`.\n\n- It was off by one\n- <b>No</b> test changed');
        },
      },
      hasty: {
        onPrompt(session) {
          write(session.process.cwd, 'src/total.ts', 'export const total = 3;\n');
          write(session.process.cwd, 'notes.md', 'HASTY_NOTES\n');
          session.say('Done, I think.');
        },
      },
      broken: { onPrompt: () => Promise.reject(rpcError(-32603, 'The model is overloaded')) },
    };
  },
  { settings: { 'skillet.compareCheckCommand': 'cat src/total.ts && grep -q 2 src/total.ts' } },
);
const NAMES = ['careful', 'hasty', 'broken'];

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

test('closing the tab loses nothing, a follow-up goes to all, and any two can be diffed', async () => {
  const { editor, agents } = suite;
  const { page, part, followUp } = comparisonOf(editor);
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
  await editor.command('Skillet: Show Comparison');
  await part('hasty', 'Changed files').getByRole('button', { name: 'total.ts src modified' }).click();
  await editor.shows('total = 1');
  await editor.command('Skillet: Show Comparison');
  await followUp.waitFor();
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
