// One page with no script, which loads nothing.
import { describeCheck } from '../compare/check';
import { pluralize } from '../values';
import {
  describeTable,
  FIGURE_KEYS,
  FIGURES,
  formatChange,
  formatFigure,
  OUTCOME_NAMES,
  runSummary,
  runTitle,
  testTitle,
} from './describe';
import { Markup, markup } from './markup';
import type { Cell, Comparison, Grade, Outcome, RunResult, Table, Test, TestResults } from './results';
import { tabulate } from './table';

/** What is binary or too large to show is missing. */
export interface RunDetails {
  transcript?: string;
  diffs: Map<string, string>;
}

const STYLE = new Markup(`
:root { color-scheme: light dark; --dim: #59636e; --line: #d1d9e0; --fill: #f6f8fa; --good: #1a7f37; --bad: #cf222e; --open: #8a5c00; }
@media (prefers-color-scheme: dark) { :root { --dim: #9fa7b2; --line: #3d444d; --fill: #1c2128; --good: #4ac26b; --bad: #ff7b72; --open: #d9a93c; } }
body { font: 14px/1.5 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1 { margin-bottom: 0; } h2 { margin-top: 2rem; } h3 { margin: 2rem 0 .25rem; } h4 { margin: 1rem 0 .25rem; } p { margin: .25rem 0; }
.scroll { overflow-x: auto; } table { border-collapse: collapse; width: 100%; }
th, td { border-bottom: 1px solid var(--line); padding: .5rem .75rem; text-align: left; vertical-align: top; }
thead th, tfoot > tr > * { background: var(--fill); } tbody th { font-weight: normal; min-width: 14rem; } td { white-space: nowrap; }
.passed { color: var(--good); } .failed, .error { color: var(--bad); } .notGraded, .notObserved, .stopped { color: var(--open); }
.dim { color: var(--dim); font-weight: normal; } .text { white-space: pre-wrap; } td a { font-weight: 600; }
details { margin: .25rem 0; } details > :not(summary) { margin-left: 1.1rem; } summary { cursor: pointer; }
ul { list-style: none; padding: 0; margin: .25rem 0; } li { margin: .25rem 0; }
pre { background: var(--fill); padding: .5rem .75rem; border-radius: 4px; white-space: pre-wrap; max-height: 30rem; overflow: auto; margin: .25rem 0; }
:target { background: var(--fill); }
`);
const ICONS: Record<Outcome, string> = {
  passed: '✓',
  failed: '✗',
  error: '!',
  notGraded: '?',
  notObserved: '?',
  stopped: '■',
};

function badge(outcome: Outcome = 'stopped'): Markup {
  return markup`<b class="${outcome}">${ICONS[outcome]} ${OUTCOME_NAMES[outcome]}</b>`;
}

function figures({ withSkill, change }: Comparison): Markup[] {
  if (withSkill.durationMs === undefined) return [];
  return FIGURE_KEYS.map((key) => {
    const difference = change[key] !== undefined && ` (${formatChange(key, change[key])})`;
    return markup`<div><span class="dim">${FIGURES[key].name}</span> ${formatFigure(key, withSkill[key])}${difference}</div>`;
  });
}

function expectation(test: Test): string | false {
  return test.kind === 'query' && (test.shouldTrigger ? 'Should trigger' : 'Should not trigger');
}

function gradeItem({ text, passed, evidence }: Grade): Markup {
  const outcome = passed === undefined ? 'notGraded' : passed ? 'passed' : 'failed';
  return markup`<li>${badge(outcome)} ${text} ${passed !== undefined && markup`<span class="dim">(model-graded)</span>`}<div class="dim text">${evidence}</div></li>`;
}

function diffLines(diff: string): Markup[] {
  const classes = new Map([
    ['+', 'passed'],
    ['-', 'failed'],
    ['@', 'dim'],
  ]);
  return diff
    .trimEnd()
    .split('\n')
    .map((line) => markup`<span class="${classes.get(line.charAt(0))}">${line}</span>\n`);
}

function folded(title: string, content: string | Markup[] | undefined): Markup {
  const body =
    content === undefined
      ? markup`<p class="dim">It is binary or too large for this page. It is in the results folder.</p>`
      : markup`<pre tabindex="0">${content}</pre>`;
  return markup`<details><summary>${title}</summary>${body}</details>`;
}

function runSection(run: RunResult, details: RunDetails | undefined): Markup {
  const { test, outcome, hasSkill, reason, check, grades, rejected, files } = run;
  const checkOutcome = check?.outcome === 'passed' ? 'passed' : 'failed';
  return markup`<details${hasSkill && outcome !== 'passed' && markup` open`}>
<summary>${runTitle(run)}: <span class="${hasSkill ? outcome : 'dim'}">${runSummary(run)}</span></summary>
${reason && markup`<p class="text">${reason}</p>`}
<ul>${grades.map(gradeItem)}
${check && test.kind === 'case' && markup`<li>${badge(checkOutcome)} <code>${test.check}</code> <span class="dim">(check command: ${describeCheck(check).toLowerCase()})</span>${check.output && markup`<pre tabindex="0">${check.output}</pre>`}</li>`}
${rejected.map(({ kind, title }) => markup`<li class="dim">Rejected a request of kind ${kind}: ${title}</li>`)}</ul>
${details && folded('Transcript', details.transcript)}
${files?.changes.map(({ path, kind }) => {
  const diff = details?.diffs.get(path);
  return folded(`${path} (${kind})`, diff === undefined ? undefined : diffLines(diff));
})}
${files?.omitted ? markup`<p class="dim">Past the limit, and not saved: ${pluralize(files.omitted, 'more file')}.</p>` : undefined}
</details>`;
}

function anchor(table: Table, cell: Cell): string {
  const row = table.rows.findIndex(({ test }) => test === cell.test);
  return `result-${row + 1}-${(table.rows[row]?.cells.indexOf(cell) ?? 0) + 1}`;
}

function overview(table: Table, kind: Test['kind'], titles: readonly string[]): Markup | undefined {
  const rows = table.rows.filter(({ test }) => test.kind === kind);
  if (rows.length === 0) return undefined;
  const cellOf = (cell: Cell): Markup => {
    const { outcome = 'stopped', triggers } = cell;
    const rate = triggers?.observed
      ? markup`<div><span class="dim">triggered</span> ${triggers.count} of ${triggers.observed}</div>`
      : undefined;
    return markup`<td><a class="${outcome}" href="#${anchor(table, cell)}">${ICONS[outcome]} ${OUTCOME_NAMES[outcome]}</a>${rate}${figures(cell)}</td>`;
  };
  return markup`<h2>${kind === 'query' ? 'Trigger queries' : 'Cases'}</h2>
${kind === 'case' && markup`<p class="dim">The figures are with the skill. In parentheses is the change from without it.</p>`}
<div class="scroll"><table><thead><tr><th scope="col">Test</th>${titles.map((title) => markup`<th scope="col">${title}</th>`)}</tr></thead>
<tbody>${rows.map(({ test, cells }) => markup`<tr><th scope="row">${testTitle(test, 120)}<div class="dim">${expectation(test)}</div></th>${cells.map(cellOf)}</tr>\n`)}</tbody>
${kind === 'case' && rows.length > 1 && markup`<tfoot><tr><th scope="row">All cases</th>${table.totals.map((total) => markup`<td>${figures(total)}</td>`)}</tr></tfoot>`}
</table></div>`;
}

export function htmlReport(
  { plan, runs, startedAt }: TestResults,
  details: ReadonlyMap<RunResult, RunDetails>,
  titleOf: (agentId: string) => string,
): string {
  const table = tabulate(plan, runs);
  const { agents, grader } = plan.options;
  const facts = [
    describeTable(table),
    pluralize(runs.length, 'run'),
    plan.gradings > 0 && grader !== undefined && `assertions graded by ${titleOf(grader)}`,
    `${startedAt.slice(0, 16).replace('T', ' ')} UTC`,
  ].filter(Boolean);
  const sections = table.rows.map(
    ({
      test,
      cells,
    }) => markup`<h3>${test.kind === 'query' ? 'Query' : 'Case'} ${test.id}${test.kind === 'case' && test.name && `: ${test.name}`}</h3>
<p class="text">${test.kind === 'query' ? test.query : test.prompt}</p>
<p class="dim text">${test.kind === 'query' ? expectation(test) : test.expectedOutput && `Expected: ${test.expectedOutput}`}</p>
${cells.map((cell) => markup`<h4 id="${anchor(table, cell)}">${titleOf(cell.agentId)} ${badge(cell.outcome)}</h4>\n${cell.runs.map((run) => runSection(run, details.get(run)))}`)}`,
  );
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tests of ${plan.skill.name}</title><style>${STYLE}</style></head>
<body><main><h1>Tests of ${plan.skill.name}</h1><p class="dim">${facts.join(' · ')}</p>
${overview(table, 'query', agents.map(titleOf))}
${overview(table, 'case', agents.map(titleOf))}
<h2>Runs</h2>
${sections}
</main></body></html>
`.text;
}
