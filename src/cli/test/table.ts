// The results as lines for a terminal.
import { cellFacts, describeComparison, describeRun, runTitle, testTitle } from '../../core/evals/describe';
import type { Cell, Table, Test } from '../../core/evals/results';
import { groupBy } from '../../core/values';

const MAX_TITLE_CHARS = 36;
const MAX_OUTPUT_LINES = 10;
const GAP = '   ';

type TitleOf = (agentId: string) => string;
/** A row's cells, each with its lines. */
type Row = string[][];

/** East Asian characters and emoji take two columns, and combining marks none. */
function widthOf(text: string): number {
  return text
    .replace(/\p{M}/gu, '')
    .replace(/[\p{Script=Han}\p{Script=Hangul}\u3000-\u30FF\uFF01-\uFF60\p{Emoji_Presentation}]/gu, '..').length;
}

/** The agents that do not fit beside each other go into another table below. */
function layOut(rows: readonly Row[], maxWidth: number): string[] {
  const widths = (rows[0] ?? []).map((_cell, column) =>
    Math.max(...rows.flatMap((row) => row[column] ?? []).map(widthOf)),
  );
  const groups: number[][] = [];
  for (let column = 1; column < widths.length; column++) {
    const last = groups.at(-1);
    const width = [...(last ?? []), column].reduce(
      (sum, index) => sum + (widths[index] ?? 0) + GAP.length,
      -GAP.length,
    );
    if (last && width <= maxWidth) last.push(column);
    else groups.push([0, column]);
  }
  const padded = (text: string, column: number): string => text + ' '.repeat((widths[column] ?? 0) - widthOf(text));
  return groups.flatMap((columns) => [
    ...rows.flatMap((row) =>
      Array.from({ length: Math.max(...columns.map((column) => row[column]?.length ?? 0)) }, (_line, index) =>
        columns
          .map((column) => padded(row[column]?.[index] ?? '', column))
          .join(GAP)
          .trimEnd(),
      ),
    ),
    '',
  ]);
}

function heading(test: Test): string[] {
  const title = testTitle(test, MAX_TITLE_CHARS);
  return test.kind === 'query' ? [title, `  should ${test.shouldTrigger ? '' : 'not '}trigger`] : [title];
}

export function tableLines({ rows, totals }: Table, titleOf: TitleOf, maxWidth: number): string[] {
  const hasCases = totals.some(({ withSkill }) => withSkill.durationMs !== undefined);
  const hasTotals = hasCases && rows.filter(({ test }) => test.kind === 'case').length > 1;
  const lines = layOut(
    [
      [[''], ...totals.map(({ agentId }) => [titleOf(agentId)])],
      ...rows.map(({ test, cells }) => [heading(test), ...cells.map(cellFacts)]),
      ...(hasTotals ? [[['All cases'], ...totals.map(describeComparison)]] : []),
    ],
    maxWidth,
  );
  return hasCases ? [...lines, 'Figures are with the skill. In parentheses is the change from without it.', ''] : lines;
}

function explain({ runs }: Cell): string[] {
  return runs.flatMap((run) => {
    if (run.outcome === 'passed' || (!run.hasSkill && run.outcome !== 'error')) return [];
    const { check, grades } = run;
    const output =
      check && check.outcome !== 'passed' && check.output.trim() ? check.output.trimEnd().split(/\r?\n/) : [];
    const lines = [
      ...describeRun({ ...run, grades: [], rejected: [] }),
      ...output.slice(-MAX_OUTPUT_LINES).map((line) => `  ${line}`),
      ...describeRun({ ...run, reason: undefined, check: undefined, grades: grades.filter(({ passed }) => !passed) }),
    ].flatMap((line) => line.split(/\r?\n/));
    return lines.length > 0 ? [`  ${runTitle(run)}`, ...lines.map((line) => `    ${line}`)] : [];
  });
}

/** Why tests did not pass. A cause that several of them share, such as a sign-out, is given once. */
export function problemLines({ rows }: Table, titleOf: TitleOf): string[] {
  const cells = rows.flatMap((row) => row.cells).filter(({ outcome }) => outcome !== 'passed');
  const byCause = groupBy(
    cells.filter(({ reason }) => reason),
    ({ agentId, reason }) => JSON.stringify([agentId, reason]),
  );
  const own = cells
    .filter(({ reason }) => !reason)
    .flatMap((cell) => {
      const lines = explain(cell);
      return lines.length > 0 ? [`${testTitle(cell.test)} on ${titleOf(cell.agentId)}`, ...lines, ''] : [];
    });
  const shared = [...byCause.values()].flatMap(([first, ...others]) => {
    if (!first?.reason) return [];
    const subject = others.length > 0 ? `${others.length + 1} tests` : testTitle(first.test);
    return [`${subject} on ${titleOf(first.agentId)}`, ...first.reason.split(/\r?\n/).map((line) => `  ${line}`), ''];
  });
  const kinds = new Set(cells.flatMap(({ runs }) => runs.flatMap(({ rejected }) => rejected.map(({ kind }) => kind))));
  const hint =
    kinds.size > 0
      ? [`Some requests were rejected. To allow their kinds, use --allow ${[...kinds].join(',')}.`, '']
      : [];
  return [...own, ...shared, ...hint];
}
