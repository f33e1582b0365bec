// `skillet test` from the packed npm package, outside the checkout, with each agent's default folder trust.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { removeFolder, ROOT } from '../../scripts/lib/project';
import { tempFolder, write, writeSkill } from '../support/files';
import { ModelServer } from '../support/model-server';
import { MORE_AGENTS, REAL_AGENTS, realAgent, skillFolderOf } from '../support/real-agents';
import { LAYOUTS } from '../support/skill-places';

const DESCRIPTION = 'Writes haiku about ledgers';
const ANSWER = 'EXPECTED_ANSWER';
let installed: string;

beforeAll(() => {
  installed = mkdtempSync(join(tmpdir(), 'skillet-package-'));
  // In a copy, `npm pack` cannot rebuild the dist/ that other tests use.
  for (const name of ['.npmignore', 'dist'])
    cpSync(join(ROOT, name), join(installed, 'source', name), { recursive: true });
  const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  write(installed, 'source/package.json', JSON.stringify({ ...manifest, scripts: {} }));
  write(installed, 'package.json', '{}');
  const npm = (...args) =>
    execFileSync('npm', [...args, '--offline', '--prefix', installed], { cwd: installed, encoding: 'utf8' });
  npm('install', '--no-audit', '--no-fund', `./${npm('pack', './source', '--silent').trim()}`);
  removeFolder(join(installed, 'source'));
});
afterAll(() => removeFolder(installed));

/** A model that loads the skill only if it is offered it and asked for a haiku, and writes one only if it has the skill. */
function behavior(request: string) {
  if (request.includes('assertion_results')) {
    const passed = request.includes('An old ledger');
    return { say: JSON.stringify({ assertion_results: [{ number: 1, passed, evidence: 'I read the reply.' }] }) };
  }
  if (request.includes('BODY_POET')) return { say: 'An old ledger' };
  if (!request.includes('A haiku, please') || !request.includes(DESCRIPTION) || /"call_\d+"/.test(request))
    return undefined;
  const folder = /\/[\w./-]+\/skills\/poet/.exec(request)?.[0] ?? '.agents/skills/poet';
  return { skill: /\bpoet-skill\b/.exec(request)?.[0] ?? 'poet', path: `${folder}/SKILL.md` };
}

async function setUp(name, queries, evals = []) {
  const [home, work, temp] = [tempFolder(), tempFolder(), tempFolder()];
  const model = await ModelServer.start();
  onTestFinished(() => model.stop());
  model.behavior = behavior;
  writeSkill(work, 'poet', '.', `description: ${DESCRIPTION}`);
  write(work, 'poet/evals/eval_queries.json', JSON.stringify(queries));
  if (evals.length > 0) write(work, 'poet/evals/evals.json', JSON.stringify({ evals }));
  const { command, args } = realAgent(name, home, model.url, { isTrusted: false });
  const agent = [command, ...args].map((word) => `"${word}"`).join(' ');
  const run = (...more) =>
    new Promise<any>((resolve) =>
      execFile(
        join(installed, 'node_modules/.bin/skillet'),
        ['test', 'poet', '--agent', agent, '--runs', '1', '--json', ...more],
        { cwd: work, env: { PATH: process.env.PATH, HOME: home, TMPDIR: temp } },
        (error, stdout, stderr) => {
          onTestFailed(() => console.log(stderr));
          resolve({ code: error?.code ?? 0, tests: stdout && JSON.parse(stdout).tests });
        },
      ),
    );
  return { home, work, temp, model, agent, run };
}

test("the example's tests pass on the package's own demo agent", () => {
  const [work, home] = [tempFolder(), tempFolder()];
  cpSync(join(ROOT, 'example/.agents/skills/release-notes'), join(work, 'release-notes'), { recursive: true });
  const args = ['test', 'release-notes', '--agent=demo', '--grader=demo', '--runs=1'];
  const options = { cwd: work, env: { PATH: process.env.PATH, HOME: home }, encoding: 'utf8', stdio: 'pipe' } as const;
  expect(execFileSync(join(installed, 'node_modules/.bin/skillet'), args, options)).toMatch(/^\d+ passed\.$/m);
});

describe.each(REAL_AGENTS)('%s', (name) => {
  test('a triggered skill is told from an untriggered one, and a wrong expectation exits with 1', async () => {
    const { home, temp, run } = await setUp(name, [
      { query: 'A haiku, please', should_trigger: true },
      { query: 'What is two and two?', should_trigger: false },
      { query: 'What is three and three?', should_trigger: true },
    ]);
    const { code, tests } = await run();
    expect(tests.map(({ outcome, trigger_rate }) => [outcome, trigger_rate])).toEqual([
      ['passed', 1],
      ['passed', 0],
      ['failed', 0],
    ]);
    expect([code, tests[0].results[0].rejected_requests, readdirSync(temp)]).toEqual([1, [], []]);
    for (const file of ['.gemini/trustedFolders.json', '.pi/agent/trust.json', '.codex/config.toml'])
      if (existsSync(join(home, file))) expect(readFileSync(join(home, file), 'utf8')).not.toContain(temp);
  });

  test('with the skill also installed for the user, the baseline does not get it, and no run gets that copy', async () => {
    const { home, model, agent, run } = await setUp(
      name,
      [{ query: 'A haiku, please', should_trigger: true }],
      [{ id: 1, prompt: 'Write THE_TASK', expected_output: ANSWER, assertions: ['It is a poem'] }],
    );
    write(
      home,
      `${skillFolderOf(name)}/poet/SKILL.md`,
      `---\nname: poet\ndescription: INSTALLED_COPY\n---\nINSTALLED_COPY\n`,
    );
    const { code, tests } = await run('--grader', agent);
    expect(tests).toMatchObject([
      { outcome: 'passed', trigger_rate: 1 },
      { outcome: 'passed', delta: { pass_rate: 1 } },
    ]);
    expect(code).toBe(0);
    const ofEachRun = { changes: [], total_tokens: name === 'pi' ? null : 13 };
    expect(tests[1].results).toMatchObject([ofEachRun, ofEachRun]);
    expect(model.requestsWith('INSTALLED_COPY').filter((request) => !request.includes('assertion_results'))).toEqual(
      [],
    );
    const tasks = model.requestsWith('THE_TASK').filter((request) => !request.includes('assertion_results'));
    expect(tasks.filter((request) => request.includes(ANSWER))).toEqual([]);
    expect([tasks.length, tasks.filter((request) => /\bpoet\b/.test(request)).length]).toEqual([2, 1]);
  });

  test('a rejected key is an error, and the other runs are not started', async () => {
    const { model, run } = await setUp(name, [
      { query: 'FIRST_QUERY', should_trigger: false },
      { query: 'SECOND_QUERY', should_trigger: false },
    ]);
    model.behavior = () => ({ status: 401 });
    const { code, tests } = await run('--concurrency', '1');
    const signedOut = { outcome: 'error', reason: expect.stringContaining('key') };
    expect([code, tests, model.requestsWith('SECOND_QUERY')]).toMatchObject([2, [signedOut, signedOut], []]);
  });
});

test.each(MORE_AGENTS)('%s runs queries and a case, and gets no installed copy of the skill', async (name) => {
  const { home, model, run } = await setUp(
    name,
    [
      { query: 'A haiku, please', should_trigger: true },
      { query: 'What is two and two?', should_trigger: true },
    ],
    [{ id: 1, prompt: 'Write THE_TASK', check: 'grep ledger poem.txt' }],
  );
  const isCline = name === 'cline';
  const namesSkill = (request) => /(?:\b|\\n)poet\b/.test(request);
  model.behavior = (request) => {
    if (/"call_\d+"/.test(request) || !namesSkill(request)) return undefined;
    if (request.includes('BODY_POET')) return { shell: 'echo An old ledger > poem.txt' };
    return request.includes('A haiku, please') ? { skill: 'poet', path: '' } : undefined;
  };
  const copy = dirname(
    write(home, '.agents/skills/poet/SKILL.md', '---\nname: poet\ndescription: INSTALLED_COPY\n---\nINSTALLED_COPY\n'),
  );
  if (isCline) {
    const refusal = { outcome: 'error', reason: expect.stringContaining(`from ${copy}, and cannot be kept from it`) };
    expect([await run(), model.requestsWith('')]).toMatchObject([{ code: 2, tests: [refusal, refusal, refusal] }, []]);
    removeFolder(copy);
  }
  const { code, tests } = await run('--allow', 'execute');
  expect([code, tests]).toMatchObject([
    1,
    [
      { outcome: 'passed', trigger_rate: 1 },
      { outcome: 'failed', trigger_rate: 0 },
      { outcome: 'passed', delta: { pass_rate: 1 }, results: [{ changes: [{ path: 'poem.txt' }] }, { changes: [] }] },
    ],
  ]);
  expect(model.requestsWith('INSTALLED_COPY')).toEqual([]);
  expect(model.requestsWith('THE_TASK').filter((request) => !namesSkill(request))).toHaveLength(1);
  expect([model.requestsWith('two and two')[0].includes(DESCRIPTION), tests[1].reason]).toEqual(
    isCline ? [false, expect.stringContaining("only the skill's name")] : [true, undefined],
  );
});

test.each(REAL_AGENTS.filter((name) => LAYOUTS[name].plugin))(
  '%s gets no copy of the skill from a plugin',
  async (name) => {
    const { home, model, run } = await setUp(name, [], [{ id: 1, prompt: 'Write THE_TASK', check: 'true' }]);
    const { config, plugin } = LAYOUTS[name];
    writeSkill(plugin(join(home, config), 'verse', true), 'poet', 'skills', 'description: INSTALLED_COPY');
    expect(await run()).toMatchObject({ code: 0 });
    const tasks = model.requestsWith('THE_TASK');
    expect([tasks.length, tasks.filter((request) => /\bpoet\b/.test(request)).length]).toEqual([2, 1]);
    expect(model.requestsWith('INSTALLED_COPY').length).toBe(0);
  },
);

test('the tokens of a run are unknown where the agent reports only its last request', async () => {
  const { model, run } = await setUp('opencode', [], [{ id: 1, prompt: 'Write THE_TASK', check: 'test -f made' }]);
  model.behavior = (request) => (/"call_\d+"/.test(request) ? undefined : { shell: 'touch made' });
  const { tests } = await run('--allow', 'execute');
  expect(tests).toMatchObject([{ outcome: 'passed', with_skill: { tokens: null }, delta: { tokens: null } }]);
});
