// Runs a plan: a few runs at a time, each judged as it ends.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { killMarked } from '../../acp/process/process-tree';
import type { TestCase, TriggerQuery } from '../../core/evals/files';
import { notGraded } from '../../core/evals/grading';
import { assertionsOf } from '../../core/evals/plan';
import { runFolderOf } from '../../core/evals/result-files';
import type { PlannedRun, RunResult, TestPlan, TestResults } from '../../core/evals/results';
import { verdictsOf } from '../../core/evals/table';
import { errorMessage } from '../../core/values';
import { ignoreMissing } from '../fs/missing';
import { agentTitle, DEMO_AGENT_ID } from '../settings/settings';
import { gradeRun } from './grade-run';
import type { SkillUnderTest } from './prepare-run';
import { readSkillFiles } from './run-folder';
import { runCase, runQuery, type Attempt, type RunSetup } from './run-test';
import { createIteration, defaultOutputFolder, REPORT_FILE, saveResults } from './save-results';
import { AgentUnusable, identifyAgent, withVariables, type TestAgent, type TestContext } from './test-agent';

export type { TestContext };

/** Every process of a test inherits it. */
const MARKER = 'SKILLET_TEST';

function factsOf({ rejected, durationMs, tokens, model, files, check }: Attempt): Partial<RunResult> {
  return { rejected, durationMs, tokens, model, files, check };
}

class TestRunner {
  private readonly agents = new Map<string, Promise<TestAgent>>();
  /** Why the remaining runs of an agent are not started. */
  private readonly unusable = new Map<string, string>();
  /** The agents that were seen to choose the skill. */
  private readonly observable = new Set<string>();
  private readonly signal: AbortSignal;

  constructor(
    private readonly plan: TestPlan,
    private readonly skill: SkillUnderTest,
    private readonly folder: string,
    private readonly variables: Record<string, string>,
    private readonly context: TestContext,
  ) {
    this.signal = AbortSignal.any(context.signal ? [context.signal] : []);
    setMaxListeners(0, this.signal);
  }

  runAll(): Promise<RunResult[]> {
    const { plan, context } = this;
    const queue = new PQueue({ concurrency: plan.options.concurrency });
    const started = plan.runs.map((run) => ({
      run,
      result: queue.add(() => this.run(run), { throwOnTimeout: true }),
    }));
    const queriesEnded = Promise.all(started.flatMap(({ run, result }) => (run.test.kind === 'query' ? [result] : [])));
    return Promise.all(
      started.map(async ({ result: pending }) => {
        let result = await pending;
        if (result.triggered === false && !(await this.isObservable(result.agentId, queriesEnded))) {
          const reason = `${agentTitle(context.settings, result.agentId)} reported the skill in no run, and Skillet does not know whether it would.`;
          result = { ...result, triggered: undefined, outcome: 'notObserved', reason };
        }
        context.onRunEnded?.(result);
        return result;
      }),
    );
  }

  /** An agent that Skillet was not tested with may use a skill silently, unless some run shows that it does not. */
  private async isObservable(agentId: string, queriesEnded: Promise<unknown>): Promise<boolean> {
    if (agentId === DEMO_AGENT_ID || (await this.agent(agentId)).profile.testedVersion !== undefined) return true;
    if (!this.observable.has(agentId)) await queriesEnded;
    return this.observable.has(agentId);
  }

  private async agent(id: string): Promise<TestAgent> {
    const agent = this.agents.get(id) ?? identifyAgent(id, this.context, this.signal);
    this.agents.set(id, agent);
    return agent;
  }

  private async setUp(run: PlannedRun, agentId: string): Promise<RunSetup> {
    const { plan, skill, variables, context, signal } = this;
    signal.throwIfAborted();
    const found = await this.agent(agentId);
    const agent = { ...found, program: withVariables(found.program, variables) };
    const reason = this.unusable.get(agentId);
    if (reason) throw new AgentUnusable(reason);
    const folder = join(this.folder, ...runFolderOf(plan, run));
    return { skill, agent, options: plan.options, folder, variables, context, signal };
  }

  private failure(agentId: string, error: unknown): Pick<RunResult, 'outcome' | 'reason'> {
    if (this.signal.aborted) return { outcome: 'stopped' };
    if (error instanceof AgentUnusable) this.unusable.set(agentId, error.message);
    return { outcome: 'error', reason: errorMessage(error) };
  }

  /** Never rejects. */
  private async run(run: PlannedRun): Promise<RunResult> {
    const { test, agentId } = run;
    const { grader } = this.plan.options;
    const empty = { ...run, grades: [], rejected: [] };
    try {
      // A run that cannot be graded would only cost money.
      if (grader !== undefined && test.kind === 'case' && assertionsOf(test).length > 0)
        await this.setUp(run, grader).catch((error: unknown) => {
          throw new Error(`The grader cannot run. ${errorMessage(error)}`);
        });
      const setup = await this.setUp(run, agentId);
      this.context.onRunStarted?.(run);
      return { ...empty, ...(await (test.kind === 'query' ? this.query(test, setup) : this.case(test, run, setup))) };
    } catch (error) {
      return { ...empty, ...this.failure(agentId, error) };
    }
  }

  private async query(test: TriggerQuery, setup: RunSetup): Promise<Partial<RunResult> & Pick<RunResult, 'outcome'>> {
    const attempt = await runQuery(test, setup);
    const { wasSeen, error, doubt } = attempt;
    const facts = factsOf(attempt);
    if (error) return { ...facts, ...this.failure(setup.agent.id, error) };
    if (doubt) return { ...facts, outcome: 'notObserved', reason: doubt };
    if (wasSeen) this.observable.add(setup.agent.id);
    if (wasSeen === test.shouldTrigger) return { ...facts, triggered: wasSeen, outcome: 'passed' };
    const { title, profile } = setup.agent;
    const reason = profile.skills.omitsDescriptions
      ? `${title} tells its model only the skill's name, so a different description would not change this.`
      : undefined;
    return { ...facts, triggered: wasSeen, outcome: 'failed', reason };
  }

  private async case(
    test: TestCase,
    run: PlannedRun,
    setup: RunSetup,
  ): Promise<Partial<RunResult> & Pick<RunResult, 'outcome'>> {
    const attempt = await runCase(test, run.hasSkill, setup);
    const { check } = attempt;
    const facts = factsOf(attempt);
    const error =
      attempt.error ?? (check?.outcome === 'error' && new Error(`The check command did not start: ${check.output}`));
    if (error || (test.check && (check?.outcome ?? 'stopped') === 'stopped'))
      return { ...facts, ...this.failure(run.agentId, error) };
    const [assertions, { grader }] = [assertionsOf(test), this.plan.options];
    let grades = notGraded(assertions, 'No grader was chosen.');
    if (grader !== undefined && assertions.length > 0)
      try {
        grades = await gradeRun(test, attempt, await this.setUp(run, grader));
      } catch (cause) {
        const { outcome, reason } = this.failure(grader, cause);
        grades = notGraded(assertions, 'The grader did not finish.');
        return { ...facts, grades, outcome, reason: reason && `The grader did not finish. ${reason}` };
      }
    const verdicts = verdictsOf({ grades, check });
    if (verdicts.includes(false)) return { ...facts, grades, outcome: 'failed' };
    if (verdicts.length > 0 && verdicts.every(Boolean)) return { ...facts, grades, outcome: 'passed' };
    const reason = verdicts.length > 0 ? undefined : 'The case has no assertions, expected output or check command.';
    return { ...facts, grades, outcome: 'notGraded', reason };
  }
}

/** Rejects only if the skill cannot be read or the results cannot be written. By then, every process has ended. */
export async function runTests(plan: TestPlan, context: TestContext): Promise<TestResults> {
  const startedAt = new Date().toISOString();
  const usualFolder = defaultOutputFolder(plan.skill.folder);
  const outputFolder = context.outputFolder ?? usualFolder;
  const files = await readSkillFiles(plan.skill.folder, outputFolder);
  const folder = await createIteration(outputFolder);
  const given = [plan.skill.folder, usualFolder, outputFolder];
  const real = await Promise.all(given.map(async (path) => (await realpath(path).catch(ignoreMissing)) ?? path));
  const [skill, id] = [{ ...plan.skill, files, privateFolders: [...new Set([...given, ...real])] }, randomUUID()];
  const runs = await new TestRunner(plan, skill, folder, { [MARKER]: id }, context).runAll();
  // Not after each run, since several may share a daemon.
  await killMarked(MARKER, id, context.log);
  const results = { plan, runs, folder, report: join(folder, REPORT_FILE), startedAt };
  await saveResults(results, (agentId) => agentTitle(context.settings, agentId));
  return results;
}
