// Runs what the Testing view or a code lens asks for, one request at a time.
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { withEarlier } from '../../core/evals/earlier-results';
import { assertionsOf, planTests } from '../../core/evals/plan';
import type { Test, TestOptions, TestPlan } from '../../core/evals/results';
import { resultsView, type ResultsView } from '../../core/evals/results-view';
import { logError } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import { positionAt } from '../../core/skills/problem';
import { errorMessage } from '../../core/values';
import type { LatestResults } from '../../host/evals/latest-results';
import { runTests } from '../../host/evals/run-tests';
import type { Host } from '../../host/host';
import { readSkillFile } from '../../host/skills/read-skill';
import { showInfo, showWarning } from '../ports/notifications';
import { openLocalFile } from '../ports/open-file';
import { confirmRuns } from './confirm-runs';
import type { ChosenOptions } from './options';
import type { ResultsPanels } from './results-panels';
import { RunReporter } from './run-reporter';
import type { Selection, TestTree } from './test-tree';
import type { TestedSkills } from './tested-skills';

export const UNTRUSTED = 'Trust this workspace first. Tests start agents and run commands.';

export interface RunnerParts {
  host: Host;
  memento: vscode.Memento;
  version: string;
  controller: vscode.TestController;
  tree: TestTree;
  skills: TestedSkills;
  options: ChosenOptions;
  panels: ResultsPanels;
  latest: LatestResults;
}

interface Planned {
  selection: Selection;
  plan: TestPlan;
}

async function planFor({ skill: { folder }, tests }: Selection, options: TestOptions): Promise<TestPlan> {
  const path = join(folder, 'SKILL.md');
  const { name = basename(folder), error } = await readSkillFile(path);
  if (error?.fatal) throw new Error(`${name} cannot be tested. SKILL.md, line ${error.line}: ${error.message}`);
  const agents = tests.flatMap((selected) => selected.agents ?? options.agents);
  const all = tests.map(({ test }) => test);
  const [cases, queries] = [all.filter((test) => test.kind === 'case'), all.filter((test) => test.kind === 'query')];
  return planTests({ name, folder }, { cases, queries }, { ...options, agents });
}

/** Tells the user about the skill's first error, if it has one. */
function isRunnable({ skill: { folder, cases, queries } }: Selection): boolean {
  for (const file of [cases, queries]) {
    const error = file?.problems.find(({ severity }) => severity === 'error');
    if (!file || !error) continue;
    const at = positionAt(file.text, error.start);
    const text = `The tests of ${basename(folder)} cannot run. ${basename(file.path)}, line ${at.line}: ${error.message}.`;
    void showWarning(text, 'Open File').then((open) => open && openLocalFile(file.path, at));
    return false;
  }
  return true;
}

export class TestRunner {
  private current?: { stopper: AbortController; done: Promise<void> };

  constructor(private readonly parts: RunnerParts) {}

  async run(request: vscode.TestRunRequest, token?: vscode.CancellationToken): Promise<void> {
    if (!this.parts.host.editor.isTrusted()) return void showInfo(UNTRUSTED);
    if (this.current) return void showInfo('A skill test is already running. Stop it, or wait for it to end.');
    const stopper = new AbortController();
    token?.onCancellationRequested(() => stopper.abort());
    this.current = { stopper, done: Promise.resolve() };
    try {
      const planned = await this.prepare(request);
      if (planned.length === 0 || stopper.signal.aborted) return;
      this.current.done = this.execute(request, planned, stopper);
      await this.current.done;
    } finally {
      this.current = undefined;
    }
  }

  /** Resolves when every process has ended. */
  async stop(): Promise<void> {
    this.current?.stopper.abort();
    await Promise.allSettled([this.current?.done]);
  }

  /** Saves the skills' files, and asks the user. Resolves to nothing if they decline. */
  private async prepare(request: vscode.TestRunRequest): Promise<Planned[]> {
    const { tree, skills, options } = this.parts;
    for (const { skill } of tree.select(request)) {
      for (const document of vscode.workspace.textDocuments)
        if (document.isDirty && segmentsBelow(skill.folder, document.uri.fsPath) && !(await document.save()))
          throw new Error(`${document.uri.fsPath} could not be saved, so no test was run.`);
      await skills.read(skill.folder);
    }
    const asked = tree.select(request);
    const valid = asked.filter(isRunnable);
    const selections = valid.filter(({ tests }) => tests.length > 0);
    if (selections.length === 0) {
      if (valid.length === asked.length) void showInfo('There are no tests to run.');
      return [];
    }
    const tests = selections.flatMap((selection) => selection.tests);
    const needs = {
      agents: tests.some(({ agents }) => !agents),
      grader: tests.some(({ test }) => test.kind === 'case' && assertionsOf(test).length > 0),
    };
    for (let chosen; (chosen = await options.resolve(needs)); await options.edit()) {
      const planned: Planned[] = [];
      for (const selection of selections) planned.push({ selection, plan: await planFor(selection, chosen) });
      const answer = await confirmRuns(
        planned.map(({ plan }) => plan),
        options.titleOf,
      );
      if (answer !== 'Change Options…') return answer ? planned : [];
    }
    return [];
  }

  private async execute(request: vscode.TestRunRequest, planned: Planned[], stopper: AbortController): Promise<void> {
    const { controller, tree, options } = this.parts;
    const run = controller.createTestRun(request, planned.map(({ plan }) => plan.skill.name).join(', '));
    run.token.onCancellationRequested(() => stopper.abort());
    try {
      const reporters = planned.map(
        ({ selection, plan }) => new RunReporter(run, tree, selection, plan, options.titleOf),
      );
      for (const reporter of reporters)
        reporter.finish(stopper.signal.aborted ? undefined : await this.testSkill(reporter, stopper.signal));
    } finally {
      run.end();
    }
  }

  /** Resolves to the reason if the test as a whole could not run. */
  private async testSkill(reporter: RunReporter, signal: AbortSignal): Promise<string | undefined> {
    const { host, memento, version, options, panels, latest } = this.parts;
    const [{ plan, ended }, startedAt] = [reporter, new Date().toISOString()];
    const earlier = await latest.read(plan.skill.folder).catch(logError(host.log, 'Reading the latest results'));
    const { cases, queries } = reporter.selection.skill;
    const tests: Test[] = [
      ...(queries?.tests ?? []).map((test) => ({ kind: 'query' as const, ...test })),
      ...(cases?.tests ?? []).map((test) => ({ kind: 'case' as const, ...test })),
    ];
    const view = (): ResultsView =>
      withEarlier(resultsView(plan, reporter, options.titleOf, startedAt), earlier, tests, options.agents);
    const { changed, end } = panels.begin(() => ({
      ...view(),
      progress: { ended: ended.length, planned: plan.runs.length, isStopping: signal.aborted },
    }));
    signal.addEventListener('abort', changed);
    let outcome: Pick<ResultsView, 'report' | 'error'>;
    try {
      const { report } = await runTests(plan, {
        settings: host.settings(),
        editor: host.editor,
        memento,
        version,
        log: host.log,
        signal,
        onRunStarted(run) {
          reporter.start(run);
          changed();
        },
        onRunEnded(result) {
          reporter.add(result);
          changed();
        },
      });
      outcome = { report };
    } catch (error) {
      outcome = { error: errorMessage(error) };
    }
    signal.removeEventListener('abort', changed);
    await end({ ...view(), ...outcome });
    return outcome.error;
  }
}
