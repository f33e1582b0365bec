// Reads the command line of `skillet test`, and the skill that it names.
import { stat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { CASES_FILE, QUERIES_FILES, type TestCase, type TriggerQuery } from '../../core/evals/files';
import type { RequestKind, TestedSkill, TestOptions } from '../../core/evals/results';
import { segmentsBelow } from '../../core/paths';
import { readTests, testErrors } from '../../host/evals/read-tests';
import { ignoreMissing } from '../../host/fs/missing';
import { DEMO_AGENT_ID } from '../../host/settings/settings';
import { readSkillFile } from '../../host/skills/read-skill';
import { printError, UsageError } from '../terminal';

const [ONE, MANY, FLAG] = [{ type: 'string' }, { type: 'string', multiple: true }, { type: 'boolean' }] as const;

export interface TestCommand {
  skill: TestedSkill;
  tests: { cases: TestCase[]; queries: TriggerQuery[] };
  /** The agents and the grader are as the user wrote them. */
  options: Pick<TestOptions, 'agents'> & Partial<TestOptions>;
  outputFolder?: string;
  /** Where to put copies of the reports. */
  junit?: string;
  html?: string;
  printsJson?: boolean;
  isConfirmed?: boolean;
  isDryRun?: boolean;
}

async function readSkill(given: string): Promise<TestedSkill> {
  const folder = basename(given) === 'SKILL.md' ? dirname(resolve(given)) : resolve(given);
  const path = join(folder, 'SKILL.md');
  if (!(await stat(path).catch(ignoreMissing))) throw new Error(`${folder} has no SKILL.md.`);
  const { name, error } = await readSkillFile(path);
  if (error?.fatal) throw new Error(`${path}:${error.line}: ${error.message}`);
  return { name: name ?? basename(folder), folder };
}

/** Every run gets the skill's files but `evals/`, and results have the expected answers. */
function refuseInside({ folder }: TestedSkill, path: string): void {
  const segments = segmentsBelow(folder, resolve(path));
  if (segments && segments[0] !== 'evals')
    throw new Error(
      `${path} is in the skill, where later runs would see the answers. Choose a path outside it, or in its evals folder.`,
    );
}

/** If any test is chosen, the others of both kinds are left out. */
function choose<Test extends { id: string }>(kind: string, tests: Test[] = [], ids: string[] = []): Test[] {
  const unknown = ids.find((id) => id !== 'all' && !tests.some((test) => test.id === id));
  if (unknown !== undefined) throw new UsageError(`There is no ${kind} "${unknown}".`);
  return tests.filter(({ id }) => ids.includes(id) || ids.includes('all'));
}

export async function readCommand(args: string[]): Promise<TestCommand> {
  const { values, positionals } = parseArgs({
    args,
    options: {
      agent: MANY,
      grader: ONE,
      runs: ONE,
      allow: MANY,
      concurrency: ONE,
      timeout: ONE,
      case: MANY,
      query: MANY,
      output: ONE,
      junit: ONE,
      html: ONE,
      json: FLAG,
      yes: { ...FLAG, short: 'y' },
      'dry-run': FLAG,
    },
    allowPositionals: true,
  });
  const [given] = positionals;
  if (given === undefined || positionals.length > 1)
    throw new UsageError("test needs one skill's folder. Put an agent's command line in quotes.");
  if (!values.agent) throw new UsageError('test needs an --agent: an id such as "demo", or a command line.');

  const skill = await readSkill(given);
  for (const path of [values.output, values.junit, values.html]) if (path) refuseInside(skill, path);
  const files = await readTests(skill.folder);
  const errors = testErrors(files);
  for (const error of errors) printError(error);
  if (errors.length > 0) throw new Error('No test was run.');
  const all = values.case || values.query ? undefined : ['all'];
  const cases = choose('case', files.cases?.tests, values.case ?? all);
  const queries = choose('query', files.queries?.tests, values.query ?? all);
  if (cases.length + queries.length === 0)
    throw new Error(`${skill.name} has no tests to run. They go in ${CASES_FILE} and ${QUERIES_FILES[0]}.`);

  const number = (text: string | undefined, factor = 1): number | undefined =>
    text === undefined ? undefined : factor * Number(text);
  return {
    skill,
    tests: { cases, queries },
    options: {
      agents: values.agent,
      // The demo costs nothing, so it grades its own runs without being asked.
      grader: values.grader ?? (values.agent.every((id) => id === DEMO_AGENT_ID) ? DEMO_AGENT_ID : undefined),
      runs: number(values.runs),
      concurrency: number(values.concurrency),
      timeoutMs: number(values.timeout, 1000),
      // The plan checks them.
      allowedKinds: values.allow?.flatMap((list) => list.split(',').map((kind) => kind.trim() as RequestKind)),
    },
    outputFolder: values.output && resolve(values.output),
    junit: values.junit,
    html: values.html,
    printsJson: values.json,
    isConfirmed: values.yes,
    isDryRun: values['dry-run'],
  };
}
