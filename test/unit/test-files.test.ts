import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project';
import { withEarlier } from '../../src/core/evals/earlier-results';
import { parseCases, parseQueries } from '../../src/core/evals/files';
import { caseInsertion, casesText, starterTests } from '../../src/core/evals/new-tests';
import { planTests } from '../../src/core/evals/plan';
import { resultsView } from '../../src/core/evals/results-view';
import { casePrompt } from '../../src/core/evals/saved-turn';
import { findTestedSkills } from '../../src/host/evals/find-tests';
import { readTests, testErrors } from '../../src/host/evals/read-tests';
import { IS_WINDOWS, tempFolder, write, writeSkill } from '../support/files';

const schema = (name) =>
  new Ajv({ strict: false }).compile(JSON.parse(readFileSync(join(ROOT, `media/schemas/${name}.json`), 'utf8')));
const [casesSchema, queriesSchema] = [schema('evals'), schema('eval-queries')];
const cases = (...evals) => JSON.stringify({ evals });
const marked = (text, { problems }) => problems.map(({ rule, start, end }) => `${rule} ${text.slice(start, end)}`);

describe('the formats', () => {
  test('a case has assertions under either name, and may have other fields', () => {
    const text = cases(
      { id: 7, prompt: 'a', expected_output: 'b', files: ['evals/files/c'], assertions: ['d'], tags: [] },
      { prompt: 'e', expectations: ['f'], check: 'true', files: null },
    );
    expect(parseCases(text)).toMatchObject({
      problems: [],
      tests: [
        { id: '7', prompt: 'a', expectedOutput: 'b', files: [{ path: 'evals/files/c' }], assertions: ['d'] },
        { id: '2', assertions: ['f'], check: 'true', files: [] },
      ],
    });
    expect(casesSchema(JSON.parse(text))).toBe(true);
  });

  // The editor leaves these to the schema, so the two must agree.
  test.each([
    ['[]', '['],
    ['{"evals":{}}', '{'],
    [cases('a'), '"a"'],
    [cases({ check: 'x' }), '{'],
    [cases({ prompt: ' ', check: 'x' }), '" "'],
    [cases({ prompt: 3, check: 'x' }), '3'],
    [cases({ id: true, prompt: 'a' }), 'true'],
    [cases({ prompt: 'a', check: 'x', assertions: 'b' }), '"b"'],
    [cases({ prompt: 'a', check: 'x', files: [''] }), '""'],
    [cases({ prompt: 'a', expected_output: 'b', check: ['x'] }), '['],
    [cases(...Array.from({ length: 1001 }, () => ({ prompt: 'a' }))), '['],
  ])('the rules and the schema both refuse cases %#', (text, mark) => {
    expect(marked(text, parseCases(text))).toEqual([`test-field ${mark}`]);
    expect(casesSchema(JSON.parse(text))).toBe(false);
  });

  test.each([
    ['{}', '{'],
    ['[{"query":"a"}]', '{'],
    ['[{"query":"a","should_trigger":"false"}]', '"false"'],
    ['[{"query":"","should_trigger":true}]', '""'],
  ])('the rules and the schema both refuse the queries %s', (text, mark) => {
    expect(marked(text, parseQueries(text))).toEqual([`test-field ${mark}`]);
    expect(queriesSchema(JSON.parse(text))).toBe(false);
  });

  test.each([
    ['{"evals":[] "a"}', ['test-json "a"']],
    ['', ['test-json ']],
    ['['.repeat(50_000), [`test-json ${'['.repeat(50_000)}`]],
    ['{"evals":[] /* a */}', ['test-json /* a */', 'test-empty []']],
    ['{"skill_name":"other","evals":[{"prompt":"a"}]}', ['test-skill-name "other"', 'test-ungraded {']],
    [cases({ id: 1, prompt: 'a', check: 'x' }, { id: '1', prompt: 'b', check: 'x' }), ['test-id "1"']],
  ])('a problem points at its cause %#', (text, expected) => {
    expect(marked(text, parseCases(text, 'notes'))).toEqual(expected);
  });
});

describe('on disk', () => {
  const skill = () => dirname(writeSkill(tempFolder(), 'notes'));

  test('queries in evals/ come before those beside SKILL.md, and a byte order mark is accepted', async () => {
    const folder = skill();
    write(folder, 'eval_queries.json', '[{"query":"outer","should_trigger":true}]');
    expect((await readTests(folder)).queries.tests[0].query).toBe('outer');
    write(folder, 'evals/eval_queries.json', '\uFEFF[{"query":"inner","should_trigger":true}]');
    expect((await readTests(folder)).queries).toMatchObject({ problems: [], tests: [{ query: 'inner' }] });
  });

  test('a prompt that cannot be decoded is an error', async () => {
    const folder = skill();
    write(folder, 'evals/evals.json', Buffer.from(cases({ prompt: 'café', check: 'x' }), 'latin1'));
    expect(testErrors(await readTests(folder))).toEqual([expect.stringMatching(/:1:25: The file is not UTF-8/)]);
  });

  test.skipIf(IS_WINDOWS)('an input must be a file in the skill that gives nothing away', async () => {
    const folder = skill();
    write(folder, 'evals/files/a.csv', '');
    symlinkSync(write(dirname(folder), 'secret', ''), join(folder, 'out'));
    symlinkSync('evals/evals.json', join(folder, 'answers'));
    const files = ['./evals\\files/a.csv', 'none', 'evals', '../secret', 'C:\\a', 'out', 'answers', 'SKILL.md'];
    write(folder, 'evals/evals.json', cases({ prompt: 'a', check: 'x', files }));
    expect((await readTests(folder)).cases.problems.map(({ message }) => message)).toEqual([
      "none does not exist in the skill's folder",
      'evals is not a file. List each file of a folder',
      "../secret is outside the skill's folder",
      "C:\\a must be relative to the skill's folder",
      "out links to a file outside the skill's folder",
      'answers has the expected answers, which no run may see',
      'SKILL.md is the skill, which the baseline must not see',
    ]);
  });
});

test.each(['', 'project'])(
  'the search for tested skills skips what is ignored, in the repository "%s"',
  async (below) => {
    const workspace = tempFolder();
    const root = join(workspace, below);
    for (const place of ['skills', 'a/b/c', '.claude/skills', 'dist', 'dist/.claude/skills', 'node_modules/a'])
      write(
        dirname(writeSkill(root, 'notes', place)),
        place === 'skills' ? 'eval_queries.json' : 'evals/evals.json',
        '',
      );
    writeSkill(root, 'untested');
    write(root, 'model/evals/evals.json', '');
    write(root, '.gitignore', 'dist\n.claude\n');
    execFileSync('git', ['init', '--quiet'], { cwd: root });
    const found = (await findTestedSkills(workspace)).map((folder) => relative(root, folder).replaceAll('\\', '/'));
    expect(found.sort()).toEqual([...(below ? [] : ['.claude/skills/notes']), 'a/b/c/notes', 'skills/notes']);
  },
);

describe('a table after only some tests ran', () => {
  const [one, two]: any[] = ['1', '2'].map((id) => ({ kind: 'case', id, prompt: id, files: [], assertions: ['A'] }));
  const ran = (tests, agents, outcome, time) => {
    const plan = planTests({ name: 'notes', folder: '/notes' }, { cases: tests }, { agents });
    const grades = [{ text: 'A', passed: outcome === 'passed', evidence: '' }];
    const ended = plan.runs.map((run) => ({ ...run, outcome, grades, rejected: [] }));
    return resultsView(plan, { started: [], ended }, (id) => id.toUpperCase(), time);
  };
  const first = ran([one, two], ['a', 'b'], 'passed', 'Monday');
  const shown = ({ rows }) =>
    rows.map(({ cells }) => cells.map(({ outcome = 'none', earlierAt = 'now' }) => `${outcome} ${earlierAt}`).join());

  test('keeps the other results with their time, also through a stopped test', () => {
    const second = withEarlier(ran([two], ['b'], 'failed', 'Tuesday'), first, [one, two], ['a', 'b']);
    expect(shown(second)).toEqual(['passed Monday,passed Monday', 'passed Monday,failed now']);
    expect(second).toMatchObject({ agents: ['A', 'B'], summary: '1 failed · 3 earlier results' });
    expect(second.totals.map(({ withSkill }) => withSkill.passRate)).toEqual([1, 0.5]);
    const third = withEarlier(ran([one, two], ['a', 'b'], 'stopped', 'Friday'), second, [one, two], ['a', 'b']);
    expect(shown(third)).toEqual(['passed Monday,passed Monday', 'passed Monday,failed Tuesday']);
  });

  test('drops the results of a changed test and of an agent that is no longer chosen, and hides no error', () => {
    const changed = { ...one, assertions: ['B'] };
    expect(shown(withEarlier(ran([two], ['a'], 'error', ''), first, [changed, two], ['a']))).toEqual(['error now']);
    expect(shown(withEarlier(ran([two], ['c'], 'failed', ''), first, [one, two], ['a', 'c']))).toEqual([
      'passed Monday,none now',
      'passed Monday,failed now',
    ]);
  });
});

describe('new tests', () => {
  const add = (text) => {
    const insertion = caseInsertion(text, { prompt: 'New', expectedOutput: 'One\n"two"' });
    return text.slice(0, insertion.offset) + insertion.text + text.slice(insertion.offset);
  };

  test.each(['Writes "notes". Use when preparing a release.', '', '写发布说明。发布时使用。'])(
    'the starter files for the description %j have no problems',
    (description) => {
      const starter = starterTests('notes', description);
      const parsed = [parseCases(starter.cases, 'notes'), parseQueries(starter.queries)] as const;
      expect(parsed.flatMap(({ problems }) => problems)).toEqual([]);
      expect(description || 'Help me with notes.').toContain(parsed[0].tests[0].prompt);
      expect(new Set(parsed[1].tests.map(({ shouldTrigger }) => shouldTrigger)).size).toBe(2);
      expect(casesSchema(JSON.parse(starter.cases)) && queriesSchema(JSON.parse(starter.queries))).toBe(true);
    },
  );

  test("a new case follows the file's indentation, line endings and names, and changes nothing else", () => {
    const [start, end] = [
      '{\r\n\t"evals": [\r\n\t\t{"id":5,"prompt":"a","expectations":["b"]}',
      ',\r\n\t], // c\r\n\t"x":1e3}',
    ];
    const fields = [
      '"id": 6',
      '"prompt": "New"',
      '"expected_output": "One\\n\\"two\\""',
      '"files": []',
      '"expectations": []',
    ];
    expect(add(start + end)).toBe(`${start},\r\n\t\t{\r\n\t\t\t${fields.join(',\r\n\t\t\t')}\r\n\t\t}${end}`);
  });

  test('a first case goes in an empty list, and none goes in a broken file', () => {
    expect(add(casesText('notes', []))).toBe(casesText('notes', [{ prompt: 'New', expectedOutput: 'One\n"two"' }]));
    for (const text of ['{"evals":[', '[]', ''])
      expect(caseInsertion(text, { prompt: 'a', expectedOutput: '' })).toBeUndefined();
  });

  test.each([
    ['[notes] for version 2', 'for version 2'],
    ['Write them with [notes], then [lint] it', 'Write them with, then lint it'],
    ['Now [notes] this:\n  code', 'Now this:\n  code'],
    ['[notes] ', ''],
  ])('the prompt of %j lacks the chip of the skill under test', (typed, prompt) => {
    const draft = typed
      .split(/\[(\w+)\]/)
      .map((text, index) => (index % 2 ? { type: 'skill', name: text } : { type: 'text', text }));
    expect(casePrompt(draft as any, 'notes', () => '')).toBe(prompt);
  });
});
