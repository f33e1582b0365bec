import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read } from '../support/edits';
import { isAlive, tempFolder, write, writeSkill } from '../support/files';
import { Host } from '../support/host';
import { batchAgent, skillet } from './support';

test('run delivers a skill to a .cmd agent, prints the reply and ends the agent', async () => {
  const host = new Host();
  writeSkill(host.workspace, 'alpha');
  const agent = await host.fake({ version: 1 });
  const result = await skillet(
    ['run', '--skill', 'alpha', 'Hi', '--', batchAgent(host.home), agent.settings.args[1]],
    host.workspace,
  );
  expect([result, isAlive(agent.process.pid)]).toEqual([{ code: 0, stdout: 'Done.\n', stderr: '' }, false]);
  expect(JSON.stringify(agent.prompts)).toContain('BODY_ALPHA');
});

test('check accepts a skill as Notepad saves it, and names one that is broken', async () => {
  const folder = tempFolder();
  write(
    folder,
    'skills/good/SKILL.md',
    '---\r\nname: good\r\ndescription: Use it when asked to be good.\r\n---\r\nBody\r\n',
  );
  expect((await skillet(['check', '.\\skills'], folder)).code).toBe(0);
  write(folder, 'skills/bad/SKILL.md', '---\r\nname: bad\r\n---\r\nBody\r\n');
  expect(await skillet(['check', join(folder, 'SKILLS')], folder)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/bad[\\/]SKILL\.md.*description/),
  });
});

test('add, update and remove work on a folder with a drive letter', async () => {
  const [source, project] = [join(tempFolder(), 'My Skills'), tempFolder()];
  writeSkill(source, 'alpha', 'skills');
  write(project, '.claude/settings.json', '{}');
  const installed = join(project, '.agents/skills/alpha');
  const succeeds = async (...args) => expect(await skillet([...args, '--yes'], project)).toMatchObject({ code: 0 });
  await succeeds('add', source);
  expect(read(join(installed, 'SKILL.md'))).toContain('BODY_ALPHA');
  write(source, 'skills/alpha/references/guide.md', 'Guide');
  await succeeds('update', 'alpha');
  expect(read(join(installed, 'references/guide.md'))).toBe('Guide');
  await succeeds('remove', 'alpha');
  expect([installed, join(project, '.claude/skills/alpha')].filter(existsSync)).toEqual([]);
});

test('test runs a case on the demo agent, with a check command in cmd.exe', async () => {
  const folder = tempFolder();
  writeSkill(folder, 'alpha', '.');
  const evals = [{ id: 1, prompt: 'Use alpha', check: 'if "%OS%"=="Windows_NT" (exit 0) else (exit 1)' }];
  write(folder, 'alpha/evals/evals.json', JSON.stringify({ skill_name: 'alpha', evals }));
  expect(await skillet(['test', 'alpha', '--agent', 'demo', '--runs', '1', '--yes'], folder)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('passed'),
  });
});
