// Reports one skill's runs to the Testing view.
import * as vscode from 'vscode';
import { cellFacts, describeCell, describeRun, runSummary, runTitle, testTitle } from '../../core/evals/describe';
import type { Cell, PlannedRun, RunResult, TestPlan } from '../../core/evals/results';
import { tabulate } from '../../core/evals/table';
import type { Selection, TestTree } from './test-tree';

/** The view shows messages and output in a terminal, which would obey control characters. */
function printable(lines: readonly string[]): string {
  return lines.join('\n').replace(/(?![\n\t])\p{Cc}/gu, '');
}

function explain(cell: Cell, agent: string): string[] {
  const { test, outcome, reason, runs } = cell;
  const expected =
    test.kind === 'query' && outcome === 'failed' && `It should ${test.shouldTrigger ? '' : 'not '}trigger.`;
  return [
    [`${agent}: ${describeCell(cell)}.`, expected, reason].filter(Boolean).join(' '),
    ...runs.flatMap((run) => [
      `${runTitle(run)}: ${runSummary(run)}`,
      ...[...describeRun(run), ...(run.check?.outcome === 'passed' ? [] : [run.check?.output.trim() || []].flat())].map(
        (line) => `  ${line}`,
      ),
    ]),
  ];
}

export class RunReporter {
  readonly started: PlannedRun[] = [];
  readonly ended: RunResult[] = [];
  /** The rows that have no outcome yet. */
  private readonly open = new Set<vscode.TestItem>();

  constructor(
    private readonly run: vscode.TestRun,
    private readonly tree: TestTree,
    readonly selection: Selection,
    readonly plan: TestPlan,
    private readonly titleOf: (agentId: string) => string,
  ) {
    for (const test of plan.tests) {
      const items = plan.options.agents.map((agentId) => this.itemOf({ test, agentId }));
      for (const item of items) {
        this.open.add(item);
        run.enqueued(item);
      }
      // An agent that is no longer chosen would keep the test red with its old result.
      const { item: parent, agents } = this.selected(test);
      if (!agents) parent.children.forEach((child) => items.includes(child) || parent.children.delete(child.id));
    }
  }

  start(planned: PlannedRun): void {
    this.started.push(planned);
    this.run.started(this.itemOf(planned));
  }

  add(result: RunResult): void {
    this.ended.push(result);
    const { test, agentId } = result;
    const { plan, ended } = this;
    const [cell] =
      tabulate({ ...plan, tests: [test], options: { ...plan.options, agents: [agentId] } }, ended).rows[0]?.cells ?? [];
    if (!cell?.outcome) return;
    // The icon already tells a pass from a failure.
    const item = this.itemOf(result, cellFacts(cell).slice(['passed', 'failed'].includes(cell.outcome) ? 1 : 0));
    this.open.delete(item);
    const lines = explain(cell, this.titleOf(agentId));
    this.run.appendOutput(`${printable([testTitle(test), ...lines])}\n\n`.replaceAll('\n', '\r\n'), undefined, item);
    const duration = cell.withSkill.durationMs;
    if (cell.outcome === 'passed') this.run.passed(item, duration);
    else if (cell.outcome === 'stopped') this.run.skipped(item);
    else this.run[cell.outcome === 'failed' ? 'failed' : 'errored'](item, this.message(item, lines), duration);
  }

  /** Settles the rows that never ran. Without a reason, the user stopped them. */
  finish(reason?: string): void {
    for (const item of this.open)
      if (reason === undefined) this.run.skipped(item);
      else this.run.errored(item, this.message(item, [reason]));
    this.open.clear();
  }

  private selected({ kind, id }: PlannedRun['test']): Selection['tests'][number] {
    const found = this.selection.tests.find(({ test }) => test.kind === kind && test.id === id);
    if (!found) throw new Error(`The ${kind} ${id} was not selected.`);
    return found;
  }

  private itemOf({ test, agentId }: Pick<PlannedRun, 'test' | 'agentId'>, facts: string[] = []): vscode.TestItem {
    return this.tree.agentItem(this.selected(test).item, agentId, [this.titleOf(agentId), ...facts].join(' · '));
  }

  private message({ parent }: vscode.TestItem, lines: readonly string[]): vscode.TestMessage {
    const location = parent?.uri && parent.range && new vscode.Location(parent.uri, parent.range.start);
    return Object.assign(new vscode.TestMessage(printable(lines)), { location });
  }
}
