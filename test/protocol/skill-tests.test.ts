import { execFile, execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { planTests } from '../../src/core/evals/plan';
import { readTests } from '../../src/host/evals/read-tests';
import { runTests } from '../../src/host/evals/run-tests';
import { whileTrusted } from '../../src/host/evals/trust';
import { SkillFileCache } from '../../src/host/skills/skill-file-cache';
import { scanFolder } from '../../src/host/skills/skill-scan';
import { readSettings } from '../../src/host/settings/settings';
import { commandEntry, FakeAgent, rpcError } from '../support/fake-agent';
import { IS_WINDOWS, isAlive, tempFolder, write, writeSkill } from '../support/files';
import { CLI } from '../support/sdk-client';

const COPY = '.agents/skills/poet/SKILL.md';
const QUERIES = [
  { query: 'Something else', should_trigger: false },
  { query: 'A haiku about ledgers', should_trigger: true },
];

function skill({ queries, evals }: any) {
  const [root, home] = [tempFolder(), tempFolder()];
  writeSkill(root, 'poet', '.', 'description: Writes haiku about ledgers');
  if (queries) write(root, 'poet/eval_queries.json', JSON.stringify(queries));
  if (evals) write(root, 'poet/evals/evals.json', JSON.stringify({ evals }));
  return { root, home, folder: join(root, 'poet') };
}

async function fake(onPrompt, command = 'help') {
  const agent = await FakeAgent.start({ onPrompt, commands: [commandEntry(command)] });
  onTestFinished(() => agent.stop());
  return agent;
}

async function run({ folder, home }, agents: Record<string, FakeAgent>, options = {}) {
  const entries = Object.fromEntries(Object.entries(agents).map(([id, agent]) => [id, agent.settings]));
  const settings = readSettings((key) => (key === 'agents' ? entries : undefined), { home, env: {} }, new Map());
  const { cases, queries } = await readTests(folder);
  const tests = { cases: cases?.tests, queries: queries?.tests };
  const plan = planTests({ name: 'poet', folder }, tests, { agents: ['agent'], runs: 1, ...options });
  return runTests(plan, { settings, home, version: '1', log: () => {} });
}

function cli({ root, home }, ...args) {
  const temp = tempFolder();
  const env = { PATH: process.env.PATH, HOME: home, USERPROFILE: home, TMPDIR: temp };
  let child;
  const ended = new Promise<any>((resolve) => {
    child = execFile(process.execPath, [CLI, 'test', ...args], { cwd: root, env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
  return Object.assign(ended, { child, temp });
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map(({ parentPath, name }) =>
      join(parentPath, name)
        .slice(folder.length + 1)
        .replaceAll('\\', '/'),
    )
    .sort();
const outcomes = ({ runs }) => runs.map(({ outcome }) => outcome);
const read = (session, path) =>
  session.tool('read', { title: 'Read', kind: 'read', status: 'completed', locations: [{ path }] });

test('a case runs with the skill and without it, sees no answers, and is checked and graded', async () => {
  const check = `"${process.execPath}" -e "require('fs').statSync('poem.txt'); require(process.env.SKILL_DIR + '/evals/evals.json')"`;
  const files = ['evals/files/data/in.txt', 'evals/files/old.txt'];
  const world = skill({
    evals: [{ prompt: 'Write', expected_output: 'ANSWER', assertions: ['RHYMES'], files, check }],
  });
  for (const name of [...files, 'scripts/run.sh']) write(world.folder, name, 'before');
  symlinkSync(join(world.folder, 'evals'), join(world.folder, 'linked'), 'junction');
  const seen = [];
  const agent = await fake((session) => {
    const { cwd } = session.process;
    seen.push(filesIn(cwd));
    if (existsSync(join(cwd, COPY))) {
      for (const name of ['poem.txt', 'data/in.txt']) write(cwd, name, 'A_POEM');
      rmSync(join(cwd, 'old.txt'));
    }
    session.say('Done.');
  });
  const grader = await fake((session, [{ text }]) =>
    session.say(JSON.stringify({ assertion_results: [{ number: 1, passed: text.includes('A_POEM'), evidence: 'E' }] })),
  );
  const { runs } = await run(world, { agent, grader }, { grader: 'grader', concurrency: 1 });

  expect(seen).toEqual([
    [COPY, '.agents/skills/poet/scripts/run.sh', 'data/in.txt', 'old.txt'],
    ['data/in.txt', 'old.txt'],
  ]);
  expect(agent.prompts.map((prompt) => JSON.stringify(prompt).match(/BODY_POET|ANSWER|RHYMES/g))).toEqual([
    ['BODY_POET'],
    null,
  ]);
  expect(runs).toMatchObject([
    { outcome: 'passed', check: { outcome: 'passed' }, grades: [{ passed: true }], tokens: undefined },
    { outcome: 'failed', check: { outcome: 'failed' }, grades: [{ passed: false }] },
  ]);
  const { before, after, changes, transcript } = runs[0].files;
  expect(changes.map(({ kind }) => kind)).toEqual(['modified', 'deleted', 'added']);
  expect([filesIn(before), filesIn(after)]).toEqual([
    ['data/in.txt', 'old.txt'],
    ['data/in.txt', 'poem.txt'],
  ]);
  expect(readFileSync(transcript, 'utf8')).toContain('Done.');
  expect([...agent.processes, ...grader.processes].filter(({ pid, cwd }) => isAlive(pid) || existsSync(cwd))).toEqual(
    [],
  );
});

test('an unknown agent passes a query only if some run shows that it reports the skill', async () => {
  const silent = await fake((session) => session.say('Done.'));
  const agent = await fake((session, [{ text }]) => {
    if (!text.includes('haiku')) return session.say('Done.');
    read(session, join(session.process.cwd, COPY));
    return session.cancelled;
  });
  const results = await run(skill({ queries: QUERIES }), { agent, silent }, { agents: ['agent', 'silent'] });
  expect(outcomes(results)).toEqual(['passed', 'notObserved', 'passed', 'notObserved']);
  expect(agent.calls('session/cancel')).toHaveLength(1);
});

test('only the skill and the named kinds are allowed, and never the answers', async () => {
  const world = skill({ queries: QUERIES.slice(1) });
  const answers = [];
  const agent = await fake(async (session) => {
    const ask = async (kind, more = {}) =>
      answers.push(await session.permission({ toolCallId: `${answers.length}`, title: kind, kind, ...more }));
    await ask('edit');
    await ask('edit', { locations: [{ path: join(world.folder, 'eval_queries.json') }] });
    await ask('execute', { rawInput: { command: `cat ${COPY}; rm x` } });
    await ask('read', { locations: [{ path: join(world.home, 'notes.md') }] });
    await ask('read', { locations: [{ path: join(session.process.cwd, COPY) }] });
  });
  const { runs } = await run(world, { agent }, { allowedKinds: ['edit'] });
  expect(answers).toEqual(['yes', 'no', 'no', 'no', 'yes']);
  expect(runs[0].rejected.map(({ kind }) => kind)).toEqual(['edit', 'execute', 'read']);
});

test("a run that reads the skill's own folder is an error", async () => {
  const world = skill({ queries: QUERIES.slice(1) });
  const agent = await fake((session) => read(session, join(world.folder, 'SKILL.md')));
  expect((await run(world, { agent })).runs).toMatchObject([
    { outcome: 'error', reason: expect.stringContaining(`looked into ${world.folder}`) },
  ]);
});

test("a run that reads another run's folder, or whose search quotes the answers, is an error", async () => {
  const world = skill({ queries: QUERIES });
  const text = `${join(world.folder, 'eval_queries.json')}:1:should_trigger`;
  const agent = await fake((session, [prompt]) =>
    prompt.text.includes('haiku')
      ? read(session, join(session.process.cwd, '../../skillet-run-other/project', COPY))
      : session.tool('search', {
          title: 'Search',
          kind: 'search',
          status: 'completed',
          content: [{ type: 'content', content: { type: 'text', text } }],
        }),
  );
  expect((await run(world, { agent })).runs.map(({ reason }) => reason)).toEqual([
    expect.stringContaining(`looked into ${world.folder}`),
    expect.stringContaining("looked into another run's folder"),
  ]);
});

test('a query that invokes the skill does not pass when the agent then reads it', async () => {
  const agent = await fake((session) => read(session, join(session.process.cwd, COPY)), 'poet');
  const world = skill({ queries: [{ query: '/poet A haiku', should_trigger: true }] });
  expect((await run(world, { agent })).runs).toMatchObject([
    { outcome: 'notObserved', reason: expect.stringContaining('as /poet') },
  ]);
});

test('a query that should not trigger does not pass by reaching a limit', async () => {
  const agent = await fake(async (session) => {
    await session.say('First I will');
    return 'max_tokens';
  });
  expect((await run(skill({ queries: QUERIES.slice(0, 1) }), { agent })).runs).toMatchObject([
    { outcome: 'notObserved', reason: expect.stringContaining('max_tokens') },
  ]);
});

test('a check cannot pass on the skill, and neither git nor a search for skills finds the results', async () => {
  const check = `"${process.execPath}" -e "require('fs').statSync('${COPY}')"`;
  const world = skill({ evals: [{ prompt: 'Write', check }] });
  const agent = await fake((session) => void writeSkill(session.process.cwd, 'made', '.'));
  const results = await run(world, { agent });
  expect(outcomes(results)).toEqual(['failed', 'failed']);
  const { after, changes } = results.runs[0].files;
  expect([filesIn(after), changes[0].path]).toEqual([['made/SKILL.saved.md'], 'made/SKILL.saved.md']);
  const log = () => {};
  const { files } = await scanFolder(
    { scope: 'project', path: world.root, hasLooseFiles: true },
    new SkillFileCache(log),
    log,
  );
  expect(files.map(({ realPath }) => realPath)).toEqual([join(world.folder, 'SKILL.md')]);
  const git = (...args) => execFileSync('git', args, { cwd: world.root, encoding: 'utf8', stdio: 'pipe' });
  git('init');
  expect(git('status', '--porcelain')).toBe('?? poet/\n');
});

test.skipIf(IS_WINDOWS)('a daemon that a run started ends with the test', async () => {
  const script = `const c = require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 30000)'], { detached: true, stdio: 'ignore' }); c.unref(); console.log(String(c.pid))`;
  const world = skill({ evals: [{ prompt: 'Write', check: `"${process.execPath}" -e "${script}"` }] });
  const { runs } = await run(world, { agent: await fake((session) => session.say('Done.')) });
  expect(outcomes({ runs })).toEqual(['passed', 'passed']);
  await expect.poll(() => runs.map(({ check }) => Number(check.output)).filter(isAlive)).toEqual([]);
});

test.each([undefined, '{"/a": true,   "/b":false}'])(
  'a trust file is as before once the last run ends: %s',
  async (text) => {
    const home = tempFolder();
    const file = text ? write(home, 'trust.json', text) : join(home, 'trust.json');
    const trusting = (folder, task) =>
      whileTrusted({ cause: { file, edit: { keys: [folder], value: true } } }, { home, log: () => {} }, task);
    const during = await trusting('/one', () => trusting('/two', async () => JSON.parse(readFileSync(file, 'utf8'))));
    expect(during).toMatchObject({ '/one': true, '/two': true });
    expect(existsSync(file) ? readFileSync(file, 'utf8') : undefined).toBe(text);
  },
);

test('a query that should not trigger does not pass by timing out', async () => {
  const agent = await fake((session) => session.cancelled);
  expect((await run(skill({ queries: QUERIES.slice(0, 1) }), { agent }, { timeoutMs: 100 })).runs).toMatchObject([
    { outcome: 'error', reason: expect.stringContaining('did not end within') },
  ]);
});

test('an installed copy that cannot be hidden is an error that names it', async () => {
  const world = skill({ evals: [{ prompt: 'Write', check: 'exit 0' }] });
  writeSkill(world.home, 'poet');
  const agent = await fake((session) => session.say('Done.'));
  expect((await run(world, { agent })).runs).toMatchObject([
    { outcome: 'passed' },
    { outcome: 'error', reason: expect.stringContaining(join(world.home, '.agents/skills/poet')) },
  ]);
  expect(agent.prompts).toHaveLength(1);
});

test('a signed-out agent is an error, and its other runs are not started', async () => {
  const agent = await fake(() => Promise.reject(rpcError(-32000, 'No key')));
  const { runs } = await run(skill({ queries: QUERIES }), { agent }, { concurrency: 1 });
  const signedOut = { outcome: 'error', reason: expect.stringContaining('signed out') };
  expect([runs, agent.prompts.length]).toMatchObject([[signedOut, signedOut], 1]);
});

test('the command runs on the demo, writes its reports, and exits with 1 on a wrong expectation', async () => {
  const world = skill({
    queries: [...QUERIES, { query: 'A sonnet', should_trigger: true }],
    evals: [{ prompt: 'Write', assertions: ['The reply contains "poet/SKILL.md"'] }],
  });
  const { code, stdout, stderr } = await cli(
    world,
    'poet',
    '--agent=demo',
    '--grader=demo',
    '--runs=1',
    '--junit=j.xml',
  );
  expect([code, stderr.split('\n')[0]]).toEqual([1, '5 runs of poet on Demo, with 2 gradings by Demo.']);
  expect(stdout).toMatch(/pass rate 100% \(\+100%\)[^]*3 passed, 1 failed\./);
  expect(readFileSync(join(world.root, 'j.xml'), 'utf8')).toContain('tests="4" failures="1" errors="0"');
  expect(filesIn(join(world.root, 'poet-workspace/iteration-1'))).toEqual(
    expect.arrayContaining(['benchmark.json', 'eval-1/without_skill/grading.json', 'report.html', 'results.json']),
  );
});

test('the demo leaves a skill that is only for users', async () => {
  const world = skill({ queries: QUERIES.slice(1) });
  const test = async (...args) =>
    JSON.parse((await cli(world, 'poet', '--agent=demo', '--runs=1', '--json', ...args)).stdout).tests;
  // The results may go in a folder above the skill.
  expect(await test('--output=.')).toMatchObject([{ outcome: 'passed' }]);
  writeSkill(world.root, 'poet', '.', 'description: Writes haiku about ledgers\ndisable-model-invocation: true');
  expect(await test()).toMatchObject([{ outcome: 'failed', trigger_rate: 0 }]);
});

test.skipIf(IS_WINDOWS)('Ctrl+C ends every process, and the runs that had ended are written', async () => {
  const world = skill({ evals: [1, 2].map((id) => ({ id, prompt: 'Write', check: 'exit 0' })) });
  const pidFile = join(tempFolder(), 'pid');
  const agent = await fake((session) => {
    if (agent.prompts.length === 1) return session.say('Done.');
    session.process.order({ harden: pidFile });
    return session.cancelled;
  });
  const { command, args } = agent.settings;
  const running = cli(world, 'poet', '--agent', `"${command}" "${args[0]}" ${args[1]}`, '--concurrency=1', '--json');
  await expect.poll(() => existsSync(pidFile)).toBe(true);
  running.child.kill('SIGINT');
  const { code, stdout } = await running;
  const runs = JSON.parse(stdout).tests.flatMap(({ results }) => results);
  expect([code, outcomes({ runs })]).toEqual([2, ['passed', 'stopped', 'stopped', 'stopped']]);
  await expect.poll(() => [agent.process.pid, Number(readFileSync(pidFile, 'utf8'))].filter(isAlive)).toEqual([]);
  expect(readdirSync(running.temp)).toEqual([]);
});

test.each([
  [['poet'], 'needs an --agent'],
  [['poet', '--agent=/no/such/agent'], '"/no/such/agent" was not found'],
  [['poet', '--agent=demo', '--case=7'], 'no case "7"'],
  [['poet', '--agent=demo', '--html=poet/report.html'], 'later runs would see the answers'],
])('%j exits with 2, and names the cause', async (args, cause) => {
  expect(await cli(skill({ queries: QUERIES }), ...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(cause),
  });
});
