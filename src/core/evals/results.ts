/**
 * What a test of a skill plans and finds.
 *
 * ```ts
 * const plan = planTests({ name, folder }, { cases, queries }, { agents: ['demo'] }); // ./plan.ts, starts nothing
 * describePlan(plan); // the lines to show before asking
 * const results = await runTests(plan, { // src/host/evals/run-tests.ts
 *   settings: host.settings(), editor: host.editor, memento, version, log, signal, onRunStarted, onRunEnded,
 * });
 * const table = tabulate(plan, results.runs); // ./table.ts, also for the runs so far
 * describeCell(table.rows[0].cells[0]); // ./describe.ts, with describeRun
 * ```
 */
import type { CheckResult } from '../compare/check';
import type { TestCase, TriggerQuery } from './files';

/** ACP's kinds of tool call. A request without a kind counts as `other`. */
export const REQUEST_KINDS = [
  'read',
  'edit',
  'delete',
  'move',
  'search',
  'execute',
  'think',
  'fetch',
  'switch_mode',
  'other',
] as const;
export type RequestKind = (typeof REQUEST_KINDS)[number];

export interface TestedSkill {
  name: string;
  /** An absolute path. */
  folder: string;
}

export type Test = ({ kind: 'case' } & TestCase) | ({ kind: 'query' } & TriggerQuery);

export interface TestOptions {
  /** Ids in the settings. */
  agents: readonly string[];
  /** The agent that grades assertions. Without one, they are not graded. */
  grader?: string;
  /** How often each test runs. By default a query runs three times, and a case once. */
  runs?: number;
  concurrency: number;
  /** For each run, each check command and each grading. */
  timeoutMs: number;
  /** The permission requests to allow, besides the one that loads the skill. */
  allowedKinds: readonly RequestKind[];
}

export interface PlannedRun {
  /** One of the plan's own `tests`. */
  test: Test;
  agentId: string;
  /** False for a case's baseline. */
  hasSkill: boolean;
  /** From 1. */
  number: number;
}

export interface TestPlan {
  skill: TestedSkill;
  tests: Test[];
  options: TestOptions;
  /** In the order in which they start. */
  runs: PlannedRun[];
  /** How many sessions the grader gets, in addition to the runs. */
  gradings: number;
}

/** Only `passed` is a pass. `stopped` includes a run that had not started when the user stopped. */
export type Outcome = 'passed' | 'failed' | 'notGraded' | 'notObserved' | 'error' | 'stopped';

/** A model's judgment of one assertion. */
export interface Grade {
  text: string;
  /** Undefined if it was not graded, and `evidence` then says why. */
  passed?: boolean;
  evidence: string;
}

/** Absolute paths in the results folder. */
export interface RunFiles {
  /** Markdown. */
  transcript: string;
  /** Each has its side of the changed files. A query has neither. */
  before?: string;
  after?: string;
  changes: FileChange[];
  /** How many more files changed than were saved. */
  omitted?: number;
}

export interface FileChange {
  /** Relative to the run's folder, with `/`. */
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

export interface RunResult extends PlannedRun {
  outcome: Outcome;
  /** A sentence that says why it did not pass, where its grades and its check do not. */
  reason?: string;
  /** For a query, if it could be observed. */
  triggered?: boolean;
  grades: Grade[];
  check?: CheckResult;
  /** The permission requests that were rejected. */
  rejected: { kind: RequestKind; title: string }[];
  /** Of the agent's turn. */
  durationMs?: number;
  /** Undefined if the agent does not report them. */
  tokens?: number;
  model?: string;
  /** Undefined if no message was sent. */
  files?: RunFiles;
}

export interface TestResults {
  plan: TestPlan;
  /** One for each planned run, in the plan's order. */
  runs: RunResult[];
  /** The `iteration-N` folder, which has the result files. */
  folder: string;
  /** The HTML report in that folder. */
  report: string;
  startedAt: string;
}

/** Means over some runs. A figure is undefined if no run has it. */
export interface Figures {
  /** From 0 to 1: the share of a run's assertions and check that passed. */
  passRate?: number;
  durationMs?: number;
  tokens?: number;
}

export interface Comparison {
  withSkill: Figures;
  withoutSkill: Figures;
  change: Figures;
}

/** One test on one agent. A case passes if all its runs with the skill do, and a query by its trigger rate. */
export interface Cell extends Comparison {
  test: Test;
  agentId: string;
  /** Undefined until all its runs have ended. */
  outcome?: Outcome;
  reason?: string;
  runs: RunResult[];
  /** For a query: in how many of the runs that could be observed the agent chose the skill. */
  triggers?: { count: number; observed: number };
}

export interface Table {
  /** Each row has a cell for each agent, in the order of the plan's options. */
  rows: { test: Test; cells: Cell[] }[];
  /** For each agent, over all cases. */
  totals: ({ agentId: string } & Comparison)[];
}
