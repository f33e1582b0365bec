import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { chooseAgents, comparisonOf } from '../support/compare';
import { Editor } from '../support/editor';
import { write, writeSkill } from '../support/files';
import { MODEL_REPLY, ModelServer } from '../support/model-server';
import { realAgent } from '../support/real-agents';
import { git, initRepository } from '../support/review';

const AGENTS = ['claude', 'codex', 'opencode'];
let editor: Editor;
/** One for each agent, so that each acts differently on the same words. */
let models: ModelServer[];

beforeAll(async () => {
  editor = await Editor.start({ 'skillet.compareCheckCommand': 'grep codex result.txt' });
  models = await Promise.all(AGENTS.map(() => ModelServer.start()));
  const entries = AGENTS.map((name, index) => [name, realAgent(name, editor.profile.home, models[index].url)]);
  editor.changeSettings({ 'skillet.agents': Object.fromEntries(entries) });
  write(editor.workspace, 'result.txt', 'nobody\n');
  initRepository(editor);
  // It is not committed, and Codex does not load this folder.
  writeSkill(editor.workspace, 'house-style', '.claude/skills');
  await editor.open();
});

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await editor.page.screenshot({ path: 'test-results/compare-failed.png' });
});

afterAll(async () => {
  await editor.stop();
  for (const model of models) model.stop();
});

const worktreePaths = () => git(editor.workspace, 'worktree', 'list', '--porcelain').match(/(?<=^worktree ).*/gm);

/** The processes whose working folder is in this one, even if it has been deleted. */
function processesIn(folder: string) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  });
}

test('one message with a chip runs on three agents at once, one is applied, and nothing else is left', async () => {
  const { chat, workspace } = editor;
  const { page, column, part, status } = comparisonOf(editor);
  const workspaceState = () => [
    git(workspace, 'status', '--porcelain'),
    readFileSync(join(workspace, 'result.txt'), 'utf8'),
  ];
  const before = workspaceState();
  const [words] = AGENTS.map((name, index) => models[index].cue({ shell: `echo ${name} > result.txt` }));
  await chat.ready();
  await chat.pick('Use $house', 'house-style');
  await chat.type(words);
  await editor.command('Skillet: Compare Agents');
  await chooseAgents(editor, AGENTS);

  // All three are in the middle of a turn at the same time.
  for (const name of AGENTS) await status(name, 'Waiting for you', 120_000);
  expect(models.map((model) => model.sawAmong([words, 'BODY_HOUSE-STYLE', workspace]))).toEqual(
    AGENTS.map(() => [words, 'BODY_HOUSE-STYLE']),
  );
  await editor.page.screenshot({ path: 'test-results/compare-real-waiting.png' });
  for (const name of AGENTS)
    await column(name)
      .getByRole('group', { name: /^Permission/ })
      .getByRole('button', { name: /^(?:Yes|Allow)/ })
      .first()
      .click();
  for (const name of AGENTS) {
    await part(name, 'Reply').getByText(MODEL_REPLY).waitFor({ timeout: 90_000 });
    await part(name, 'Check')
      .getByText(name === 'codex' ? 'Passed' : 'Failed')
      .waitFor();
    await part(name, 'Changed files').getByRole('button', { name: 'result.txt modified +1 −1' }).waitFor();
    await part(name, 'Skills used').getByRole('button', { name: 'Skill house-style' }).waitFor();
  }
  await editor.page.screenshot({ path: 'test-results/compare-real-finished.png' });
  expect(workspaceState()).toEqual(before);
  const worktrees = worktreePaths().slice(1);
  expect(worktrees.map((path) => processesIn(path).length > 0)).toEqual([true, true, true]);

  await column('codex').getByRole('button', { name: 'Apply' }).click();
  await status('codex', 'Applied');
  expect(workspaceState()).toEqual([` M result.txt\n${before[0]}`, 'codex\n']);

  await page.button('Discard the Rest').click();
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click();
  await editor.page.locator('.tab', { hasText: 'Compare:' }).waitFor({ state: 'detached' });
  expect(worktreePaths()).toEqual([workspace]);
  expect(git(workspace, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main\n');
  expect([worktrees.filter(existsSync), worktrees.flatMap(processesIn)]).toEqual([[], []]);
  await chat.frame.getByRole('region', { name: 'Changed files' }).waitFor();
  expect([workspaceState()[1], editor.errors]).toEqual(['codex\n', []]);
}, 300_000);
