import { describeCell, describeRun, runSummary, runTitle, testTitle } from './describe';
import { markup, type Markup } from './markup';
import type { Cell, Outcome, TestResults } from './results';
import { tabulate } from './table';

/** What could not be judged is an error, because most tools show a skipped test as green. */
const ELEMENTS: Record<Outcome, string | undefined> = {
  passed: undefined,
  failed: 'failure',
  notGraded: 'error',
  notObserved: 'error',
  error: 'error',
  stopped: 'skipped',
};

function elementOf({ outcome = 'stopped' }: Cell): string | undefined {
  return ELEMENTS[outcome];
}

function seconds(cells: readonly Cell[]): string {
  return (cells.flatMap(({ runs }) => runs).reduce((sum, { durationMs = 0 }) => sum + durationMs, 0) / 1000).toFixed(3);
}

function counts(cells: readonly Cell[]): Markup {
  const count = (element: string): number => cells.filter((cell) => elementOf(cell) === element).length;
  return markup`tests="${cells.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}" time="${seconds(cells)}"`;
}

function testCase(cell: Cell, suite: string): Markup {
  const details = cell.runs
    .flatMap((run) => [`${runTitle(run)}: ${runSummary(run)}`, ...describeRun(run).map((line) => `  ${line}`)])
    .join('\n');
  const element = elementOf(cell);
  const body = element
    ? markup`<${element} message="${cell.reason ?? describeCell(cell)}">${details}</${element}>`
    : markup`<system-out>${details}</system-out>`;
  return markup`    <testcase classname="${suite}" name="${testTitle(cell.test)}" time="${seconds([cell])}">
      ${body}
    </testcase>\n`;
}

/** One suite for each agent. */
export function junitReport({ plan, runs, startedAt }: TestResults, titleOf: (agentId: string) => string): string {
  const all = tabulate(plan, runs).rows.flatMap(({ cells }) => cells);
  const suites = plan.options.agents.map((agentId) => {
    const [name, cells] = [`${plan.skill.name} on ${titleOf(agentId)}`, all.filter((cell) => cell.agentId === agentId)];
    return markup`  <testsuite name="${name}" ${counts(cells)} timestamp="${startedAt.slice(0, 19)}">\n${cells.map((cell) => testCase(cell, name))}  </testsuite>\n`;
  });
  return markup`<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="${plan.skill.name}" ${counts(all)}>\n${suites}</testsuites>\n`
    .text;
}
