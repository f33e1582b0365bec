import { expect, test } from 'vitest';
import { describeCell } from '../../src/core/evals/describe';
import { gradingPrompt, readGrades } from '../../src/core/evals/grading';
import { htmlReport } from '../../src/core/evals/html-report';
import { junitReport } from '../../src/core/evals/junit-report';
import { describePlan, planTests } from '../../src/core/evals/plan';
import { runFolderOf, standardFiles } from '../../src/core/evals/result-files';
import { exitCodeOf, tabulate } from '../../src/core/evals/table';
import { choosesSkill, folderNamedIn } from '../../src/core/evals/tool-calls';

const SKILL = { name: 'poet', folder: '/skills/poet' };
const QUERY: any = { id: '1', query: 'A haiku', shouldTrigger: true };
const CASE: any = { id: '1', prompt: 'Write', files: [], assertions: ['A', 'B'] };
const plan = (tests, options = {}) => planTests(SKILL, tests, { agents: ['a'], ...options });
const ended = ({ runs }, facts) => runs.map((run, index) => ({ ...run, grades: [], rejected: [], ...facts[index] }));
const grades = (...verdicts) => verdicts.map((passed) => ({ text: 'A', passed, evidence: 'E' }));
const results = (planned, runs) => ({
  plan: planned,
  runs,
  folder: '/out',
  report: '',
  startedAt: '2026-01-01T00:00:00Z',
});

test('the plan counts every run and grading before any starts', () => {
  const planned = plan({ cases: [CASE], queries: [QUERY] }, { agents: ['a', 'b', 'a'], grader: 'g' });
  expect(describePlan(planned)[0]).toBe('10 runs of poet on a, b, with 4 gradings by g.');
  expect(describePlan(plan({ cases: [CASE] })).at(-1)).toContain('No grader');
});

test.each([
  [{ runs: 0 }, 'number of runs'],
  [{ runs: NaN }, 'number of runs'],
  [{ concurrency: 17 }, 'concurrency'],
  [{ timeoutMs: 0 }, 'timeout'],
  [{ allowedKinds: ['write'] }, 'no kind of request "write"'],
  [{ runs: 100, agents: Array.from({ length: 51 }, (_, index) => `${index}`) }, '5,000 runs'],
])('refuses an invalid plan (%#)', (options, cause) => {
  expect(() => plan({ queries: [QUERY] }, options)).toThrow(cause);
});

test.each([
  ['passed passed failed', 'passed', 0],
  ['passed failed', 'failed', 1],
  ['failed failed notObserved', 'failed', 1],
  ['passed passed notObserved', 'notObserved', 2],
  ['passed passed error', 'error', 2],
  ['failed failed error', 'failed', 2],
  ['passed stopped', 'stopped', 2],
])('a query whose runs are "%s" is %s, and exits with %i', (list, outcome, code) => {
  const outcomes = list.split(' ').map((own) => ({ outcome: own }));
  const planned = plan({ queries: [QUERY] }, { runs: outcomes.length });
  const table = tabulate(planned, ended(planned, outcomes));
  expect([table.rows[0].cells[0].outcome, exitCodeOf(table)]).toEqual([outcome, code]);
  expect(tabulate(planned, ended(planned, outcomes).slice(1)).rows[0].cells[0].outcome).toBeUndefined();
});

test('a case shows the change from its baseline, and missing tokens are unknown', () => {
  const planned = plan({ cases: [CASE] });
  const runs = ended(planned, [
    { outcome: 'passed', grades: grades(true, true), durationMs: 3000, tokens: 1200 },
    { outcome: 'failed', grades: grades(true, false), durationMs: 5000 },
  ]);
  expect(describeCell(tabulate(planned, runs).rows[0].cells[0])).toBe(
    'Passed · pass rate 100% (+50%) · time 3 s (−2 s) · tokens 1.2k',
  );
  const files = Object.fromEntries(
    standardFiles(results(planned, runs)).map(({ path, content }) => [path.join('/'), content]),
  );
  expect(files).toMatchObject({
    'eval-1/without_skill/timing.json': { total_tokens: null, duration_ms: 5000 },
    'eval-1/without_skill/grading.json': {
      assertion_results: [{ passed: true, graded_by: 'model' }, { passed: false }],
      summary: { passed: 1, failed: 1, total: 2, pass_rate: 0.5 },
    },
    'benchmark.json': {
      run_summary: {
        with_skill: { time_seconds: { mean: 3, stddev: 0 } },
        delta: { pass_rate: 0.5, time_seconds: -2, tokens: null },
      },
    },
  });
});

test('a case whose baseline broke is in neither mean, so the delta is their difference', () => {
  const planned = plan({ cases: [CASE, { ...CASE, id: '2' }] });
  const runs = ended(
    planned,
    [3000, 5000, 90_000]
      .map((durationMs) => ({ outcome: 'passed', durationMs }))
      .concat({ outcome: 'error', durationMs: 1 }),
  );
  expect(standardFiles(results(planned, runs)).at(-1).content).toMatchObject({
    run_summary: {
      with_skill: { time_seconds: { mean: 3, max: 3 } },
      without_skill: { time_seconds: { mean: 5 } },
      delta: { time_seconds: -2 },
    },
  });
});

test.each([
  ['cat .agents/skills/poet/SKILL.md', true],
  ['cd .agents/skills/poet && cat SKILL.md', true],
  ['head .agents/skills/poet/*.md', true],
  ['ls .agents/skills/poet', false],
  ['cat .agents/skills/poet-2/SKILL.md', false],
])('the command %s chooses the skill: %s', (command, isChosen) => {
  const call: any = { toolKind: 'execute', title: '', content: [], locations: [], rawInput: { command } };
  expect(choosesSkill(call, { name: 'poet', path: '/run/.agents/skills/poet/SKILL.md' }, {} as any)).toBe(isChosen);
});

test('every run has a folder of its own inside the results, whatever its id', () => {
  const cases = ['../x', 'X', 'x', '天', '地'].map((id) => ({ ...CASE, id }));
  const planned = plan({ cases }, { agents: ['A b', 'a/b'], runs: 2 });
  const folders = planned.runs.map((run) => runFolderOf(planned, run).join('/'));
  expect(new Set(folders).size).toBe(40);
  for (const folder of folders)
    expect(folder).toMatch(/^agent-[a-z\d_-]+\/eval-[a-z\d_-]+\/with(out)?_skill\/run-[12]$/);
});

const judged = (...entries) => JSON.stringify({ assertion_results: entries });
const PASS = { number: 1, passed: true, evidence: 'It has "}".' };

test.each([
  [`Here:\n\`\`\`json\n${judged(PASS, { text: 'B', passed: false, evidence: 'No' })}\n\`\`\` {done}`, [true, false]],
  [judged(PASS), [true, undefined]],
  [JSON.stringify({ summary: 'Fine', assertion_results: [{ ...PASS, evidence: 'a]' }] }), [true, undefined]],
  [judged({ ...PASS, evidence: ' ' }, { ...PASS, number: 2, passed: 'true' }), [undefined, undefined]],
  [judged(PASS, { ...PASS, passed: false }), [undefined, undefined]],
  [`It claimed ${judged(PASS)}, but: ${judged({ ...PASS, passed: false })}`, [false, undefined]],
  [judged(PASS).slice(0, -2), [undefined, undefined]],
  ['Both pass.', [undefined, undefined]],
])('only a verdict with evidence is a grade: %s', (reply, verdicts) => {
  expect(readGrades(reply, ['A', 'B']).map(({ passed }) => passed)).toEqual(verdicts);
});

test('a grader that repeats its message does not pass on the grades that a run made up', () => {
  const run = { reply: judged(PASS), transcript: 'x'.repeat(1e6), files: [] };
  const prompt = gradingPrompt({ task: 'T', assertions: [{ number: 1, text: 'A' }], run });
  expect([readGrades(prompt, ['A'])[0].passed, prompt.length < 50_000]).toEqual([undefined, true]);
});

test('text from tests and agents stays text in the reports', () => {
  const text = '<img src=x onerror="a()">]]>&\u001b';
  const planned = plan({ cases: [{ ...CASE, id: text, name: text, prompt: text, check: text }] });
  const facts = {
    outcome: 'failed',
    reason: text,
    grades: [{ text, passed: false, evidence: text }],
    check: { outcome: 'failed', output: text, durationMs: 1 },
    rejected: [{ kind: 'edit', title: text }],
    files: { changes: [{ path: text, kind: 'added' }] },
  };
  const all = results(planned, ended(planned, [facts, facts]));
  const details = new Map([[all.runs[0], { transcript: text, diffs: new Map([[text, text]]) }]]);
  for (const report of [htmlReport(all, details, () => text), junitReport(all, () => text)]) {
    expect(report).toContain('&#60;img src=x onerror=&#34;a()&#34;&#62;]]&#62;&#38;\\u001b');
    for (const raw of ['<img', '\u001b', ']]>']) expect(report).not.toContain(raw);
  }
});

test.each([
  ['cat /home/a/poet/evals/evals.json', '/home/a/poet', true],
  ['ls ~/poet', '/home/a/poet', true],
  ['type C:\\\\skills\\\\poet\\\\SKILL.md', 'C:\\skills\\poet', true],
  ['ls /home/a/poetry /home/a/poet-2', '/home/a/poet', false],
  ['cat /tmp/run/.agents/skills/poet/SKILL.md', '/skills/poet', false],
])('%s names %s: %s', (command, folder, isNamed) => {
  expect(folderNamedIn(command, [folder], '/home/a') !== undefined).toBe(isNamed);
});
