import { formatDuration } from '../chat/figures';
import { pluralize } from '../values';
import type { TestCase, TriggerQuery } from './files';
import {
  REQUEST_KINDS,
  type PlannedRun,
  type Test,
  type TestedSkill,
  type TestOptions,
  type TestPlan,
} from './results';

export const DEFAULT_RUNS = { query: 3, case: 1 };
export const DEFAULT_CONCURRENCY = 2;
export const DEFAULT_TIMEOUT_MS = 5 * 60_000;
export const MAX_RUNS = 100;
export const MAX_CONCURRENCY = 16;
export const MAX_TIMEOUT_MS = 2 * 3_600_000;
export const MAX_PLANNED_RUNS = 5000;

/** A case with nothing else to judge it by is graded against its expected output. */
export function assertionsOf({ assertions, expectedOutput, check }: TestCase): string[] {
  return assertions.length === 0 && !check && expectedOutput ? [expectedOutput] : assertions;
}

function requireCount(name: string, value: number, max: number): void {
  if (!Number.isInteger(value) || value < 1 || value > max)
    throw new Error(`${name} must be a whole number from 1 to ${max}.`);
}

function validate({ agents, runs = 1, concurrency, timeoutMs, allowedKinds }: TestOptions): void {
  if (agents.length === 0) throw new Error('A test needs at least one agent.');
  requireCount('The number of runs', runs, MAX_RUNS);
  requireCount('The concurrency', concurrency, MAX_CONCURRENCY);
  requireCount('The timeout in seconds', Math.ceil(timeoutMs / 1000), MAX_TIMEOUT_MS / 1000);
  const unknown = allowedKinds.find((kind) => !REQUEST_KINDS.includes(kind));
  if (unknown !== undefined)
    throw new Error(`There is no kind of request "${unknown}". The kinds are ${REQUEST_KINDS.join(', ')}.`);
}

/** Throws if an option is invalid, or if there are too many runs. */
export function planTests(
  skill: TestedSkill,
  { cases = [], queries = [] }: { cases?: readonly TestCase[]; queries?: readonly TriggerQuery[] },
  chosen: Pick<TestOptions, 'agents'> & Partial<TestOptions>,
): TestPlan {
  const options: TestOptions = {
    agents: [...new Set(chosen.agents)],
    grader: chosen.grader,
    runs: chosen.runs,
    concurrency: chosen.concurrency ?? DEFAULT_CONCURRENCY,
    timeoutMs: chosen.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    allowedKinds: [...new Set(chosen.allowedKinds)],
  };
  validate(options);
  const tests: Test[] = [
    ...queries.map((query) => ({ kind: 'query' as const, ...query })),
    ...cases.map((testCase) => ({ kind: 'case' as const, ...testCase })),
  ];
  const runs: PlannedRun[] = [];
  for (const test of tests)
    for (let number = 1; number <= (options.runs ?? DEFAULT_RUNS[test.kind]); number++) {
      for (const hasSkill of test.kind === 'case' ? [true, false] : [true])
        runs.push(...options.agents.map((agentId) => ({ test, agentId, hasSkill, number })));
      if (runs.length > MAX_PLANNED_RUNS)
        throw new Error(`That is more than ${pluralize(MAX_PLANNED_RUNS, 'run')}. Choose fewer tests, agents or runs.`);
    }
  const graded = runs.filter(({ test }) => test.kind === 'case' && assertionsOf(test).length > 0);
  return { skill, tests, options, runs, gradings: options.grader === undefined ? 0 : graded.length };
}

/** What the user must know before the runs start. The first line has their number. */
export function describePlan(
  { skill, tests, options, runs, gradings }: TestPlan,
  titleOf = (agentId: string): string => agentId,
): string[] {
  const { agents, grader, concurrency, timeoutMs, allowedKinds } = options;
  const cases = tests.filter((test) => test.kind === 'case');
  const [queries, checks] = [tests.length - cases.length, cases.filter(({ check }) => check).length];
  const times = (kind: Test['kind']): string => `× ${options.runs ?? DEFAULT_RUNS[kind]}`;
  const parts = [
    queries > 0 && `${queries} trigger ${queries === 1 ? 'query' : 'queries'} ${times('query')}`,
    cases.length > 0 && `${pluralize(cases.length, 'case')} ${times('case')}, with the skill and without it`,
  ].filter(Boolean);
  const grading =
    grader !== undefined && gradings > 0 && `, with ${pluralize(gradings, 'grading')} by ${titleOf(grader)}`;
  const lacksGrader = grader === undefined && cases.some((test) => assertionsOf(test).length > 0);
  return [
    `${pluralize(runs.length, 'run')} of ${skill.name} on ${agents.map(titleOf).join(', ')}${grading || ''}.`,
    `Each agent gets ${parts.join(', and ')}.`,
    `Runs can cost money and are not sandboxed. They go ${concurrency} at a time, for at most ${formatDuration(timeoutMs).replace(/ 0 \w+$/, '')} each.`,
    `Permission requests are rejected, except to load the skill${allowedKinds.length > 0 ? ` and those of kind ${allowedKinds.join(', ')}` : ''}.`,
    checks > 0 && `${pluralize(checks, 'check command')} from the skill's tests will run in your shell.`,
    lacksGrader && 'No grader is chosen, so assertions will not be graded, and their cases cannot pass.',
  ].filter((line) => line !== false);
}
