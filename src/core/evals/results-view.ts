// What the editor's page of results shows, and what it can ask for.
import type { Cell, PlannedRun, RunResult, Table, Test, TestPlan } from './results';
import { describeTable, runSummary, runTitle } from './describe';
import { keyOf, tabulate } from './table';

export type RunView = Omit<RunResult, 'test'> & { title: string; summary: string };
export type CellView = Omit<Cell, 'test' | 'runs'> & { runs: RunView[]; hasStarted: boolean };

export interface ResultsView {
  skill: TestPlan['skill'];
  /** Titles. The agents are in the order of each row's cells. */
  agents: string[];
  grader?: string;
  rows: { test: Test; cells: CellView[] }[];
  totals: Table['totals'];
  summary: string;
  startedAt: string;
  /** Set while the runs go on. */
  progress?: { ended: number; planned: number; isStopping: boolean };
  /** The HTML report, once it is written. */
  report?: string;
  /** Why the test ended early. */
  error?: string;
}

export const PAGE_ACTIONS = ['ready', 'stop', 'runAgain', 'openReport'] as const;
export const RUN_ACTIONS = ['openTranscript', 'openDiff'] as const;

/** A run is named by its place in the table, so that the page cannot ask for any other file. */
export type ResultsAction =
  | { type: (typeof PAGE_ACTIONS)[number] }
  | { type: (typeof RUN_ACTIONS)[number]; row: number; column: number; run: number };

export function resultsView(
  plan: TestPlan,
  { started, ended }: { started: readonly PlannedRun[]; ended: readonly RunResult[] },
  titleOf: (agentId: string) => string,
  startedAt: string,
): ResultsView {
  const table = tabulate(plan, ended);
  const startedKeys = new Set(started.map(keyOf));
  const { agents, grader } = plan.options;
  const runView = (run: RunResult): RunView => {
    const { test: _test, ...rest } = run;
    return { ...rest, title: runTitle(run), summary: runSummary(run) };
  };
  return {
    skill: plan.skill,
    agents: agents.map(titleOf),
    grader: grader === undefined ? undefined : titleOf(grader),
    rows: table.rows.map(({ test, cells }) => ({
      test,
      cells: cells.map(({ test: _test, ...cell }) => ({
        ...cell,
        runs: cell.runs.map(runView),
        hasStarted: startedKeys.has(keyOf({ test, agentId: cell.agentId })),
      })),
    })),
    totals: table.totals,
    summary: describeTable(table),
    startedAt,
  };
}

/** The index of the run that a cell's own buttons open: the first that explains its outcome. -1 if none has files. */
export function leadingRun({ outcome, runs }: CellView): number {
  const explaining = runs.findIndex((run) => run.files && run.outcome === outcome);
  return explaining >= 0 ? explaining : runs.findIndex((run) => run.files);
}
