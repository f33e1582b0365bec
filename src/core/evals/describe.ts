// The words for results, which the terminal, the reports and the editor share.
import { formatDuration, formatTokens } from '../chat/figures';
import { oneLine } from '../chat/text';
import { describeCheck } from '../compare/check';
import { groupBy } from '../values';
import type { Cell, Comparison, Figures, Grade, Outcome, PlannedRun, RunResult, Table, Test } from './results';

export const OUTCOME_NAMES: Record<Outcome, string> = {
  passed: 'Passed',
  failed: 'Failed',
  notGraded: 'Not graded',
  notObserved: 'Not observed',
  error: 'Error',
  stopped: 'Stopped',
};

export const FIGURES: Record<keyof Figures, { name: string; format(value: number): string }> = {
  passRate: { name: 'pass rate', format: (rate) => `${Math.round(100 * rate)}%` },
  durationMs: { name: 'time', format: (time) => (time < 50 ? '0 s' : formatDuration(time)) },
  tokens: { name: 'tokens', format: (count) => formatTokens(Math.round(count)) },
};
export const FIGURE_KEYS = ['passRate', 'durationMs', 'tokens'] as const;

export function testTitle(test: Test, maxLength = 60): string {
  return test.kind === 'query'
    ? `Query ${test.id}: ${oneLine(test.query, maxLength)}`
    : `Case ${oneLine(test.id, maxLength)}: ${oneLine(test.name ?? test.prompt, maxLength)}`;
}

/** Tells a run from the others of its cell. */
export function runTitle({ test, hasSkill, number }: PlannedRun): string {
  return test.kind === 'query' ? `Run ${number}` : `Run ${number} ${hasSkill ? 'with' : 'without'} the skill`;
}

export function formatFigure(key: keyof Figures, value: number | undefined): string {
  return value === undefined ? 'unknown' : FIGURES[key].format(value);
}

export function formatChange(key: keyof Figures, value: number | undefined): string {
  if (value === undefined) return 'unknown';
  const size = FIGURES[key].format(Math.abs(value));
  return `${size === FIGURES[key].format(0) ? '±' : value > 0 ? '+' : '−'}${size}`;
}

/** Such as "pass rate 100% (+50%)", one for each figure. */
export function describeComparison({ withSkill, change }: Comparison): string[] {
  return FIGURE_KEYS.map((key) => {
    const difference = change[key] === undefined ? '' : ` (${formatChange(key, change[key])})`;
    return `${FIGURES[key].name} ${formatFigure(key, withSkill[key])}${difference}`;
  });
}

/** The outcome, then the figures. */
export function cellFacts(cell: Cell): string[] {
  const { outcome, triggers, withSkill } = cell;
  const name = outcome ? OUTCOME_NAMES[outcome] : 'Running';
  if (triggers) return triggers.observed > 0 ? [name, `triggered ${triggers.count} of ${triggers.observed}`] : [name];
  return withSkill.durationMs === undefined ? [name] : [name, ...describeComparison(cell)];
}

export function describeCell(cell: Cell): string {
  return cellFacts(cell).join(' · ');
}

export function describeGrade({ text, passed, evidence }: Grade): string {
  const verdict = passed === undefined ? 'Not graded' : `${passed ? 'Passed' : 'Failed'} (model-graded)`;
  return `${verdict}: ${text} — ${evidence}`;
}

/** One line. */
export function runSummary({ outcome, triggered, durationMs, tokens }: RunResult): string {
  return [
    triggered === undefined ? OUTCOME_NAMES[outcome] : triggered ? 'Triggered' : 'Not triggered',
    durationMs !== undefined && formatDuration(durationMs),
    tokens !== undefined && `${formatTokens(tokens)} tokens`,
  ]
    .filter(Boolean)
    .join(' · ');
}

/** The lines that explain a run's outcome. */
export function describeRun({ reason, check, grades, rejected }: RunResult): string[] {
  return [
    ...(reason ? [reason] : []),
    ...(check ? [`Check command: ${describeCheck(check)}`] : []),
    ...grades.map(describeGrade),
    ...rejected.map(({ kind, title }) => `Rejected a request of kind ${kind}: ${title}`),
  ];
}

/** Such as "5 passed, 1 failed". */
export function describeTable({ rows }: Table): string {
  const cells = groupBy(
    rows.flatMap((row) => row.cells),
    ({ outcome }) => outcome ?? '',
  );
  return Object.entries(OUTCOME_NAMES)
    .flatMap(([outcome, name]) => {
      const count = cells.get(outcome)?.length;
      return count ? `${count} ${outcome === 'error' ? 'could not run' : name.toLowerCase()}` : [];
    })
    .join(', ');
}
