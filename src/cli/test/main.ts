// `skillet test`. The plan and the progress go to stderr, and the results to stdout.
import { copyFile, mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { version } from '../../../package.json';
import { describeTable, runSummary, runTitle, testTitle } from '../../core/evals/describe';
import { describePlan, planTests } from '../../core/evals/plan';
import { jsonReport } from '../../core/evals/result-files';
import type { RunResult, TestPlan, TestResults } from '../../core/evals/results';
import { exitCodeOf, tabulate } from '../../core/evals/table';
import { errorMessage } from '../../core/values';
import { inTempFolder } from '../../host/evals/run-folder';
import { runTests } from '../../host/evals/run-tests';
import { JUNIT_FILE, REPORT_FILE } from '../../host/evals/save-results';
import { agentTitle, readSettings } from '../../host/settings/settings';
import { ask, isYes } from '../questions';
import { printError, printLines } from '../terminal';
import { resolveAgents } from './agents';
import { readCommand, type TestCommand } from './options';
import { problemLines, tableLines } from './table';

const COULD_NOT_RUN = 2;
const DEFAULT_COLUMNS = 120;

type TitleOf = (agentId: string) => string;

function report(lines: readonly string[]): void {
  printLines(lines, process.stderr);
}

function showPlan(plan: TestPlan, titleOf: TitleOf): void {
  const checks = plan.tests.flatMap((test) =>
    test.kind === 'case' && test.check
      ? test.check.split(/\r?\n/).map((line) => `  Check of case ${test.id}: ${line}`)
      : [],
  );
  report([...describePlan(plan, titleOf), ...checks]);
}

function progress({ runs }: TestPlan, titleOf: TitleOf): (run: RunResult) => void {
  let count = 0;
  return (run) => {
    const position = `[${String(++count).padStart(String(runs.length).length)}/${runs.length}]`;
    const name = `${testTitle(run.test, 30)} · ${titleOf(run.agentId)} · ${runTitle(run)}`;
    if (run.outcome !== 'stopped') report([`${position} ${name}: ${runSummary(run)}`]);
  };
}

async function showResults(results: TestResults, command: TestCommand, titleOf: TitleOf): Promise<number> {
  const table = tabulate(results.plan, results.runs);
  const summary = [`${describeTable(table)}.`, `Report: ${results.report}`];
  report(['']);
  if (command.printsJson) {
    report([...problemLines(table, titleOf), ...summary]);
    printLines(JSON.stringify(jsonReport(results), undefined, 2).split('\n'));
  } else {
    const lines = tableLines(table, titleOf, process.stdout.columns || DEFAULT_COLUMNS);
    printLines([...lines, ...problemLines(table, titleOf), ...summary]);
  }
  for (const [name, path] of [
    [JUNIT_FILE, command.junit],
    [REPORT_FILE, command.html],
  ] as const) {
    if (!path) continue;
    await mkdir(dirname(path), { recursive: true });
    await copyFile(join(results.folder, name), path);
  }
  return exitCodeOf(table);
}

async function run(command: TestCommand, demoState: string, signal: AbortSignal): Promise<number> {
  const { agents: given, grader } = command.options;
  const { agents, ids } = await resolveAgents(grader === undefined ? given : [...given, grader], demoState);
  const settings = readSettings(() => undefined, { home: homedir(), env: process.env }, agents);
  const titleOf = (agentId: string): string => agentTitle(settings, agentId);
  const plan = planTests(command.skill, command.tests, {
    ...command.options,
    agents: given.flatMap((text) => ids.get(text) ?? []),
    grader: grader && ids.get(grader),
  });
  showPlan(plan, titleOf);
  if (command.isDryRun) return 0;
  const asks = process.stdin.isTTY && !command.isConfirmed;
  if (asks && !isYes(await ask('Start? [y/N]', signal, process.stderr))) throw new Error('No test was run.');
  report(['']);
  const results = await runTests(plan, {
    settings,
    editor: { workspaceFolders: () => [process.cwd()] },
    version,
    log: process.env.SKILLET_LOG ? printError : () => undefined,
    signal,
    outputFolder: command.outputFolder,
    onRunEnded: progress(plan, titleOf),
  });
  return showResults(results, command, titleOf);
}

/** Resolves to the exit code. Only a test that failed gives 1. */
export async function test(args: string[]): Promise<number> {
  const controller = new AbortController();
  // A second signal must not end the process while the agents still run.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
    process.on(signal, () => {
      if (!controller.signal.aborted) report(['Stopping…']);
      controller.abort(new Error('No test was run.'));
    });
  // Nor must a closed pipe or terminal. The results are still saved.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => controller.abort());
  try {
    const command = await readCommand(args);
    return await inTempFolder(printError, (demoState) => run(command, demoState, controller.signal));
  } catch (error) {
    printError(errorMessage(error).replaceAll('\n', ' '));
    return COULD_NOT_RUN;
  }
}
