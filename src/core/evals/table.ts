// Sums up runs as a table of tests by agents.
import { groupBy } from '../values';
import type { Cell, Comparison, Figures, PlannedRun, RunResult, Table, Test, TestPlan } from './results';

/** A query must trigger in more than this share of its runs, or in less if it should not. */
export const TRIGGER_THRESHOLD = 0.5;

/** Each assertion and the check command. Undefined stands for one that was not graded. */
export function verdictsOf({ grades, check }: Pick<RunResult, 'grades' | 'check'>): (boolean | undefined)[] {
  return [...grades.map(({ passed }) => passed), ...(check ? [check.outcome === 'passed'] : [])];
}

/** An assertion that was not graded counts as not passed. If nothing was graded, there is no rate. */
export function passRateOf(run: RunResult): number | undefined {
  const verdicts = verdictsOf(run);
  return verdicts.some((passed) => passed !== undefined)
    ? verdicts.filter(Boolean).length / verdicts.length
    : undefined;
}

/** A run that was cut short says nothing about how long the task takes. */
export function isMeasured({ test, outcome }: RunResult): boolean {
  return test.kind === 'case' && outcome !== 'error' && outcome !== 'stopped';
}

function mean(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined);
  return known.length > 0 ? known.reduce((sum, value) => sum + value, 0) / known.length : undefined;
}

export function figureOf(run: RunResult, key: keyof Figures): number | undefined {
  return key === 'passRate' ? passRateOf(run) : run[key];
}

function figures(valueOf: (key: keyof Figures) => number | undefined): Figures {
  return { passRate: valueOf('passRate'), durationMs: valueOf('durationMs'), tokens: valueOf('tokens') };
}

function compareRuns(runs: readonly RunResult[]): Comparison {
  const side = (hasSkill: boolean): Figures => {
    const own = runs.filter((run) => isMeasured(run) && run.hasSkill === hasSkill);
    return figures((key) => mean(own.map((run) => figureOf(run, key))));
  };
  const [withSkill, withoutSkill] = [side(true), side(false)];
  const change = figures((key) => {
    const [after, before] = [withSkill[key], withoutSkill[key]];
    return after === undefined || before === undefined ? undefined : after - before;
  });
  return { withSkill, withoutSkill, change };
}

/** Only the cases that have a figure on both sides count, so that both means are over the same cases. */
export function comparableCells(cells: readonly Cell[], key: keyof Figures): readonly Cell[] {
  const paired = cells.filter(({ change }) => change[key] !== undefined);
  return paired.length > 0 ? paired : cells;
}

export function compareCells(cells: readonly Cell[]): Comparison {
  const side = (name: keyof Comparison): Figures =>
    figures((key) => mean(comparableCells(cells, key).map((cell) => cell[name][key])));
  return { withSkill: side('withSkill'), withoutSkill: side('withoutSkill'), change: side('change') };
}

function judge(test: Test, runs: readonly RunResult[]): Pick<Cell, 'outcome' | 'reason'> {
  const withSkill = runs.filter(({ hasSkill }) => hasSkill);
  const failed = withSkill.filter(({ outcome }) => outcome === 'failed');
  const failedShare = failed.length / withSkill.length;
  // The other runs could not have changed this.
  if (test.kind === 'case' ? failedShare > 0 : failedShare >= TRIGGER_THRESHOLD)
    return { outcome: 'failed', reason: failed[0]?.reason };
  const open =
    runs.find(({ outcome }) => outcome === 'error') ??
    runs.find(({ outcome }) => outcome === 'stopped') ??
    withSkill.find(({ outcome }) => outcome === 'notGraded' || outcome === 'notObserved');
  return open ? { outcome: open.outcome, reason: open.reason } : { outcome: 'passed' };
}

export function keyOf({ test, agentId }: Pick<PlannedRun, 'test' | 'agentId'>): string {
  return JSON.stringify([test.kind, test.id, agentId]);
}

/** `runs` may be those that have ended so far. */
export function tabulate(plan: TestPlan, runs: readonly RunResult[]): Table {
  const [planned, ended] = [groupBy(plan.runs, keyOf), groupBy(runs, keyOf)];
  const cellOf = (test: Test, agentId: string): Cell => {
    const key = keyOf({ test, agentId });
    const own = (ended.get(key) ?? []).sort((a, b) => Number(b.hasSkill) - Number(a.hasSkill) || a.number - b.number);
    const observed = own.filter(({ triggered }) => triggered !== undefined);
    const triggers = { count: observed.filter(({ triggered }) => triggered).length, observed: observed.length };
    return {
      test,
      agentId,
      ...(own.length === planned.get(key)?.length && judge(test, own)),
      runs: own,
      ...(test.kind === 'query' && { triggers }),
      ...compareRuns(own),
    };
  };
  const { agents } = plan.options;
  const rows = plan.tests.map((test) => ({ test, cells: agents.map((agentId) => cellOf(test, agentId)) }));
  const totals = agents.map((agentId, column) => ({
    agentId,
    ...compareCells(rows.flatMap(({ cells }) => cells[column] ?? [])),
  }));
  return { rows, totals };
}

/** 0 if every test passed, 1 if one failed, and 2 if a run broke or a test could not be judged. */
export function exitCodeOf({ rows }: Table): 0 | 1 | 2 {
  const cells = rows.flatMap((row) => row.cells);
  if (cells.some(({ runs }) => runs.some(({ outcome }) => outcome === 'error' || outcome === 'stopped'))) return 2;
  if (cells.some(({ outcome }) => outcome === 'failed')) return 1;
  return cells.every(({ outcome }) => outcome === 'passed') ? 0 : 2;
}
