import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project';
import { savedTurn } from '../../src/core/evals/saved-turn';
import { copyTurnInputs } from '../../src/host/evals/turn-inputs';
import { text } from '../support/drafts';
import { agentEdit } from '../support/edits';
import { skillEntry } from '../support/fake-agent';
import { tempFolder, write, writeSkill } from '../support/files';
import { ask, skillNames } from '../support/host';
import { project } from '../support/review';
import { CLI } from '../support/sdk-client';

const check = (cwd, ...args) => spawnSync(process.execPath, [CLI, 'check', ...args], { cwd, encoding: 'utf8' });

test('skillet check reports the problems of test files, and skips the results beside a skill', () => {
  const folder = tempFolder();
  writeSkill(folder, 'notes', '.', 'description: Writes the notes for a release');
  writeSkill(folder, 'clean-workspace', '.', 'description: Removes what the build left');
  write(folder, 'notes-workspace/skill-snapshot/SKILL.md', 'Not valid');
  write(folder, 'notes/evals/evals.json', '{"evals": [\n  {"prompt": "a", "files": ["gone.csv"], "check": "true"}\n]}');
  write(folder, 'notes/eval_queries.json', '[]');
  const { status, stdout } = check(folder);
  expect(stdout.replaceAll('\\', '/').split('\n')).toEqual([
    "notes/evals/evals.json:2:29: error: gone.csv does not exist in the skill's folder. [test-input]",
    'notes/eval_queries.json:1:1: warning: The file has no tests. [test-empty]',
    '2 skills: 1 error, 1 warning, 0 hints',
    '',
  ]);
  expect(status).toBe(1);
  expect(check(folder, 'notes-workspace').stdout).toContain('[no-frontmatter]');
});

test("the example's tests pass on the demo with no other option, and the baseline does worse", () => {
  const folder = tempFolder();
  cpSync(join(ROOT, 'example/.agents/skills'), folder, { recursive: true });
  const options = {
    cwd: folder,
    encoding: 'utf8',
    env: { ...process.env, HOME: folder, USERPROFILE: folder },
  } as const;
  const result = spawnSync(process.execPath, [CLI, 'test', 'release-notes', '--agent', 'demo', '--runs', '1'], options);
  expect(result).toMatchObject({ status: 0, stdout: expect.stringMatching(/pass rate 100% \(\+50%\)[^]*3 passed/) });
});

test("a saved turn has its reply, its skill, and its files as they were before the agent's edits", async () => {
  let skill;
  const files = { 'a.txt': 'before', 'docs/b.md': 'b' };
  const { agent, chat, at } = await project(files, {}, {}, ({ workspace }) => {
    skill = dirname(writeSkill(workspace, 'notes'));
    write(skill, 'evals/files/a.txt', "another case's");
  });
  agent.session.list([skillEntry('notes', join(skill, 'SKILL.md'))]);
  await expect.poll(() => skillNames(chat)).toContain('notes');
  const attach = (label, kind = 'file') => ({ type: 'attachment', kind, label, path: at(label) });
  agent.onPrompt = (session) => {
    agentEdit(session, at('a.txt'), () => 'after');
    agentEdit(session, at('docs/answer.md'), () => 'the answer');
    session.say('Edited.');
  };
  const terminal = { type: 'attachment', kind: 'terminal', label: 'Terminal', text: 'FAIL' };
  await ask(chat, [
    { type: 'skill', name: 'notes' },
    text(' Edit '),
    attach('a.txt'),
    attach('docs', 'folder'),
    terminal,
  ]);
  const { rowId } = savedTurn(chat.state);
  agent.onPrompt = (session) => session.say('Later.');
  await ask(chat, 'Again');
  expect(savedTurn(chat.state)).toMatchObject({ reply: 'Later.', skills: [] });

  const turn = savedTurn(chat.state, rowId);
  expect(turn).toMatchObject({ reply: 'Edited.', skills: [{ localPath: join(skill, 'SKILL.md') }] });
  turn.attachments.push(attach('missing.txt') as any);
  for (const _time of ['first', 'second']) {
    const inputs = await copyTurnInputs(chat, turn, skill);
    expect(inputs.files.map((name) => `${name} ${readFileSync(join(skill, name), 'utf8')}`)).toEqual([
      'evals/files/a-2.txt before',
      'evals/files/docs/b.md b',
      'evals/files/terminal.txt FAIL',
    ]);
    expect(inputs.skipped).toEqual(['missing.txt was left out: it no longer exists.']);
  }
});
