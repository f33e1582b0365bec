// The layout and the JSON files of the Agent Skills guide, which skill-creator's tools also read.
import { describeCheck } from '../compare/check';
import { DEFAULT_RUNS } from './plan';
import type { Cell, Figures, PlannedRun, RunResult, TestPlan, TestResults } from './results';
import { comparableCells, compareCells, exitCodeOf, figureOf, isMeasured, passRateOf, tabulate } from './table';

const FORMAT = 1;
const MAX_NAME_CHARS = 40;

export interface ResultFile {
  /** Below the iteration's folder. */
  path: string[];
  content: unknown;
}

/** A name that is valid on every system, and differs from those of the other ids in more than case. */
function folderName(id: string, ids: readonly string[]): string {
  const plain = (text: string): string =>
    text
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '-')
      .slice(0, MAX_NAME_CHARS)
      .replace(/^-|-$/g, '');
  const name = plain(id);
  return name && ids.every((other) => other === id || plain(other) !== name) ? name : `${name}_${ids.indexOf(id) + 1}`;
}

function agentFolder({ options: { agents } }: TestPlan, agentId: string): string[] {
  return agents.length > 1 ? [`agent-${folderName(agentId, agents)}`] : [];
}

function configuration({ hasSkill }: PlannedRun): string {
  return hasSkill ? 'with_skill' : 'without_skill';
}

function testFolder(plan: TestPlan, { test, agentId }: Pick<PlannedRun, 'test' | 'agentId'>): string[] {
  const ids = plan.tests.filter(({ kind }) => kind === test.kind).map(({ id }) => id);
  return [...agentFolder(plan, agentId), `${test.kind === 'case' ? 'eval' : 'query'}-${folderName(test.id, ids)}`];
}

/** Below the iteration's folder. With one agent and one run of a case, it is the guide's own layout. */
export function runFolderOf(plan: TestPlan, run: PlannedRun): string[] {
  const { kind } = run.test;
  return [
    ...testFolder(plan, run),
    ...(kind === 'case' ? [configuration(run)] : []),
    ...((plan.options.runs ?? DEFAULT_RUNS[kind]) > 1 ? [`run-${run.number}`] : []),
  ];
}

/** What is unknown is null, never zero. */
function rounded(value: number | undefined, divisor = 1): number | null {
  return value === undefined ? null : Number((value / divisor).toFixed(4));
}

function inFileUnits({ passRate, durationMs, tokens }: Figures): Record<string, number | null> {
  return { pass_rate: rounded(passRate), time_seconds: rounded(durationMs, 1000), tokens: rounded(tokens) };
}

function evalId(id: string): string | number {
  return String(Number(id)) === id && Number.isFinite(Number(id)) ? Number(id) : id;
}

function assertionResults({ test, grades, check }: RunResult): { passed: boolean; graded_by: string | null }[] {
  const graded = grades.map(({ text, passed, evidence }) => ({
    text,
    passed: passed === true,
    evidence,
    graded_by: passed === undefined ? null : 'model',
  }));
  if (!check || test.kind !== 'case') return graded;
  const evidence = `${describeCheck(check)}\n${check.output}`.trim();
  const checked = {
    text: `The check command passes: ${test.check}`,
    passed: check.outcome === 'passed',
    evidence,
    graded_by: 'command',
  };
  return [...graded, checked];
}

function summaryOf(run: RunResult): object {
  const results = assertionResults(run);
  const passed = results.filter((result) => result.passed).length;
  const notGraded = results.filter((result) => !result.graded_by).length;
  const total = results.length;
  return {
    passed,
    failed: total - passed - notGraded,
    not_graded: notGraded,
    total,
    pass_rate: rounded(passRateOf(run)),
  };
}

function runFiles(plan: TestPlan, run: RunResult): ResultFile[] {
  const [folder, results] = [runFolderOf(plan, run), assertionResults(run)];
  const { tokens, durationMs } = run;
  const timing = {
    total_tokens: rounded(tokens),
    duration_ms: rounded(durationMs),
    total_duration_seconds: rounded(durationMs, 1000),
  };
  // The guide and skill-creator name the list differently.
  const grading = {
    assertion_results: results,
    expectations: results,
    summary: summaryOf(run),
    grader: plan.options.grader ?? null,
  };
  return [
    { path: [...folder, 'timing.json'], content: timing },
    { path: [...folder, 'grading.json'], content: grading },
  ];
}

/** The mean is the table's, in which each case counts once, so that the delta is the difference of the two means. */
function statistics(cells: readonly Cell[], hasSkill: boolean, key: keyof Figures, divisor?: number): object {
  const known = comparableCells(cells, key)
    .flatMap(({ runs }) => runs.filter((run) => isMeasured(run) && run.hasSkill === hasSkill))
    .flatMap((run) => figureOf(run, key) ?? []);
  const average = compareCells(cells)[hasSkill ? 'withSkill' : 'withoutSkill'][key];
  if (average === undefined) return { mean: null, stddev: null, min: null, max: null };
  const squares = known.reduce((sum, value) => sum + (value - average) ** 2, 0);
  const all = {
    mean: average,
    stddev: Math.sqrt(squares / Math.max(1, known.length - 1)),
    min: Math.min(...known),
    max: Math.max(...known),
  };
  return Object.fromEntries(Object.entries(all).map(([name, value]) => [name, rounded(value, divisor)]));
}

function benchmark({ plan, startedAt }: TestResults, agentId: string, cells: readonly Cell[]): object {
  const runs = cells.flatMap((cell) => cell.runs).filter(isMeasured);
  const side = (hasSkill: boolean): object => ({
    pass_rate: statistics(cells, hasSkill, 'passRate'),
    time_seconds: statistics(cells, hasSkill, 'durationMs', 1000),
    tokens: statistics(cells, hasSkill, 'tokens'),
  });
  return {
    metadata: {
      skill_name: plan.skill.name,
      skill_path: plan.skill.folder,
      agent: agentId,
      executor_model: runs.find(({ model }) => model)?.model ?? null,
      timestamp: startedAt,
      evals_run: cells.map(({ test }) => evalId(test.id)),
      runs_per_configuration: plan.options.runs ?? DEFAULT_RUNS.case,
    },
    runs: runs.map((run) => ({
      eval_id: evalId(run.test.id),
      eval_name: run.test.kind === 'case' ? run.test.name : undefined,
      configuration: configuration(run),
      run_number: run.number,
      result: { ...summaryOf(run), time_seconds: rounded(run.durationMs, 1000), tokens: rounded(run.tokens) },
      expectations: assertionResults(run),
    })),
    run_summary: { with_skill: side(true), without_skill: side(false), delta: inFileUnits(compareCells(cells).change) },
  };
}

function triggerRate({ test, triggers }: Cell): object | undefined {
  if (test.kind !== 'query' || !triggers) return undefined;
  const { count, observed } = triggers;
  const rate = rounded(observed > 0 ? count / observed : undefined);
  return { query: test.query, should_trigger: test.shouldTrigger, triggers: count, runs: observed, trigger_rate: rate };
}

export function standardFiles(results: TestResults): ResultFile[] {
  const { plan, runs } = results;
  const all = tabulate(plan, runs).rows.flatMap(({ cells }) => cells);
  const perAgent = plan.options.agents.flatMap((agentId) => {
    const folder = agentFolder(plan, agentId);
    const own = all.filter((cell) => cell.agentId === agentId);
    const [cases, queries] = [
      own.filter(({ test }) => test.kind === 'case'),
      own.flatMap((cell) => triggerRate(cell) ?? []),
    ];
    return [
      ...(cases.length > 0
        ? [{ path: [...folder, 'benchmark.json'], content: benchmark(results, agentId, cases) }]
        : []),
      ...(queries.length > 0 ? [{ path: [...folder, 'triggers.json'], content: queries }] : []),
    ];
  });
  return [...runs.filter(isMeasured).flatMap((run) => runFiles(plan, run)), ...perAgent];
}

/** Everything in one file, for scripts. */
export function jsonReport({ plan, runs, folder, startedAt }: TestResults): object {
  const table = tabulate(plan, runs);
  const comparison = ({
    withSkill,
    withoutSkill,
    change,
  }: Pick<Cell, 'withSkill' | 'withoutSkill' | 'change'>): object => ({
    with_skill: inFileUnits(withSkill),
    without_skill: inFileUnits(withoutSkill),
    delta: inFileUnits(change),
  });
  const runEntry = (run: RunResult): object => ({
    number: run.number,
    configuration: configuration(run),
    outcome: run.outcome,
    reason: run.reason,
    ...(run.test.kind === 'query'
      ? { triggered: run.triggered ?? null }
      : { assertion_results: assertionResults(run) }),
    duration_ms: rounded(run.durationMs),
    total_tokens: rounded(run.tokens),
    model: run.model,
    rejected_requests: run.rejected,
    folder: run.files && runFolderOf(plan, run).join('/'),
    changes: run.files?.changes,
  });
  return {
    format: FORMAT,
    skill: plan.skill,
    timestamp: startedAt,
    folder,
    grader: plan.options.grader ?? null,
    exit_code: exitCodeOf(table),
    tests: table.rows
      .flatMap(({ cells }) => cells)
      .map((cell) => ({
        kind: cell.test.kind,
        id: cell.test.id,
        agent: cell.agentId,
        outcome: cell.outcome,
        reason: cell.reason,
        ...(cell.test.kind === 'case' ? { prompt: cell.test.prompt, ...comparison(cell) } : triggerRate(cell)),
        results: cell.runs.map(runEntry),
      })),
    totals: table.totals.map((total) => ({ agent: total.agentId, ...comparison(total) })),
  };
}
