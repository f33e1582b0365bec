// The user's choices for a test. They are in the editor's own storage and not in settings, which a workspace could set.
import type * as vscode from 'vscode';
import * as z from 'zod';
import {
  DEFAULT_CONCURRENCY,
  DEFAULT_RUNS,
  DEFAULT_TIMEOUT_MS,
  MAX_CONCURRENCY,
  MAX_RUNS,
  MAX_TIMEOUT_MS,
} from '../../core/evals/plan';
import { REQUEST_KINDS, type RequestKind, type TestOptions } from '../../core/evals/results';
import { pluralize } from '../../core/values';
import { candidateChoices, type CandidateChoice } from '../../host/compare/choices';
import { agentTitle, type Settings } from '../../host/settings/settings';
import {
  checkIcon,
  createQuickPick,
  pickOne,
  separator,
  showInputBox,
  toRow,
  type PickItem,
} from '../ports/quick-input';

const KEY = 'skillTestOptions';
const TITLE = 'Skill Tests';
const MINUTE_MS = 60_000;

const KINDS: Record<RequestKind, string> = {
  read: 'Read files',
  edit: 'Create and change files',
  delete: 'Delete files',
  move: 'Move and rename files',
  search: 'Search files',
  execute: 'Run any command, as you',
  think: 'Plan, or start subagents',
  fetch: 'Use the network',
  switch_mode: "Change the agent's mode",
  other: 'Anything else, such as MCP tools',
};

const storedSchema = z.object({
  format: z.literal(1),
  agents: z.array(z.string()).default([]),
  /** Null if the user chose to have none. */
  grader: z.string().nullish(),
  runs: z.number().optional(),
  concurrency: z.number().default(DEFAULT_CONCURRENCY),
  timeoutMs: z.number().default(DEFAULT_TIMEOUT_MS),
  allowedKinds: z.array(z.enum(REQUEST_KINDS)).default([]),
});
type Stored = z.infer<typeof storedSchema>;

/** Unlike `pickMany`, it tells an empty choice from a canceled one, which is undefined. */
function pickSome<Value>(
  items: (PickItem & { value: Value })[],
  placeholder: string,
  min: number,
): Promise<Value[] | undefined> {
  const picker = createQuickPick<(typeof items)[number]>();
  Object.assign(picker, { title: TITLE, placeholder, canSelectMany: true, ignoreFocusOut: true });
  picker.items = items.map(toRow);
  picker.selectedItems = picker.items.filter(({ picked }) => picked);
  return new Promise((resolve) => {
    picker.onDidAccept(() => {
      const chosen = picker.selectedItems.map(({ item }) => item);
      if (chosen.length < min) return void (picker.title = `${TITLE}: choose at least ${min}`);
      resolve(items.filter((item) => chosen.includes(item)).map(({ value }) => value));
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}

/** Resolves to 0 for an empty answer, if `whenEmpty` says what that means. */
async function askCount(
  prompt: string,
  value: number | undefined,
  max: number,
  whenEmpty?: string,
): Promise<number | undefined> {
  const text = await showInputBox({
    title: TITLE,
    prompt,
    value: value?.toString(),
    placeHolder: whenEmpty,
    validateInput: (input) =>
      (whenEmpty && !input.trim()) || (/^\s*[1-9]\d*\s*$/.test(input) && Number(input) <= max)
        ? undefined
        : `Enter a whole number from 1 to ${max}.`,
  });
  return text === undefined ? undefined : Number(text);
}

export class ChosenOptions {
  constructor(
    private readonly state: vscode.Memento,
    private readonly settings: () => Settings,
    private readonly currentAgent: () => string,
  ) {}

  readonly titleOf = (agentId: string): string => agentTitle(this.settings(), agentId);

  get agents(): string[] {
    return this.stored.agents;
  }

  /** Asks for what has never been chosen. Resolves to undefined if the user canceled. */
  async resolve(needs: { agents: boolean; grader: boolean }): Promise<TestOptions | undefined> {
    if (needs.agents && this.stored.agents.length === 0 && !(await this.pickAgents())) return undefined;
    if (needs.grader && this.stored.grader === undefined && !(await this.pickGrader())) return undefined;
    const { grader, format: _format, ...rest } = this.stored;
    return { ...rest, grader: grader ?? undefined };
  }

  /** Lists the options, and returns to the list after each change. */
  async edit(): Promise<void> {
    for (;;) {
      const items = [...this.items(), separator(''), { label: 'Done', icon: 'check' }];
      const picked = await pickOne<PickItem & { change?: () => Promise<unknown> }>(items, {
        title: TITLE,
        placeHolder: 'Choose an option to change. They are remembered for this workspace',
      });
      if (!picked?.change) return;
      await picked.change();
    }
  }

  private get offered(): CandidateChoice[] {
    return candidateChoices(this.settings(), []);
  }

  /** Without the agents that have been removed since. */
  private get stored(): Stored {
    const stored = storedSchema.safeParse(this.state.get(KEY)).data ?? storedSchema.parse({ format: 1 });
    const { agents } = this.settings();
    const grader = stored.grader && !agents.has(stored.grader) ? undefined : stored.grader;
    return { ...stored, grader, agents: stored.agents.filter((id) => agents.has(id)) };
  }

  private async save(change: Partial<Stored> | undefined): Promise<boolean> {
    if (change) await this.state.update(KEY, { ...this.stored, ...change });
    return change !== undefined;
  }

  private items(): (PickItem & { change: () => Promise<unknown> })[] {
    const { agents, grader, runs, concurrency, timeoutMs, allowedKinds } = this.stored;
    const usualRuns = `${DEFAULT_RUNS.query} for a query, ${DEFAULT_RUNS.case} for a case`;
    const setCount = async (
      answer: Promise<number | undefined>,
      change: (count: number) => Partial<Stored>,
    ): Promise<unknown> => {
      const count = await answer;
      return count === undefined || this.save(change(count));
    };
    return [
      {
        icon: 'hubot',
        label: 'Agents',
        description: agents.map(this.titleOf).join(', ') || 'None',
        change: () => this.pickAgents(),
      },
      {
        icon: 'law',
        label: 'Grader',
        description: grader ? this.titleOf(grader) : 'None',
        change: () => this.pickGrader(),
      },
      {
        icon: 'shield',
        label: 'Allowed Requests',
        description: allowedKinds.join(', ') || 'None',
        change: () => this.pickKinds(),
      },
      {
        icon: 'sync',
        label: 'Runs of Each Test',
        description: runs?.toString() ?? usualRuns,
        change: () =>
          setCount(askCount('How often each test runs on each agent', runs, MAX_RUNS, usualRuns), (count) => ({
            runs: count || undefined,
          })),
      },
      {
        icon: 'layers',
        label: 'Runs at a Time',
        description: String(concurrency),
        change: () =>
          setCount(askCount('How many runs go at the same time', concurrency, MAX_CONCURRENCY), (count) => ({
            concurrency: count,
          })),
      },
      {
        icon: 'watch',
        label: 'Time Limit',
        description: pluralize(timeoutMs / MINUTE_MS, 'minute'),
        change: () =>
          setCount(
            askCount('The minutes that one run may take', timeoutMs / MINUTE_MS, MAX_TIMEOUT_MS / MINUTE_MS),
            (count) => ({ timeoutMs: count * MINUTE_MS }),
          ),
      },
    ];
  }

  private async pickAgents(): Promise<boolean> {
    const before = this.stored.agents.length > 0 ? this.stored.agents : [this.currentAgent()];
    const items = this.offered.map(({ agentId, agentTitle: label }) => ({
      label,
      value: agentId,
      picked: before.includes(agentId),
    }));
    const agents = await pickSome(items, 'Choose the agents to test on', 1);
    return this.save(agents && { agents });
  }

  private async pickGrader(): Promise<boolean> {
    const items = [
      ...this.offered.map(({ agentId, agentTitle: label }) => ({ label, grader: agentId })),
      { label: 'None', description: 'A case with assertions cannot pass', grader: null },
    ].map((item) => ({ ...item, icon: checkIcon(item.grader === this.stored.grader) }));
    const picked = await pickOne(items, {
      title: TITLE,
      placeHolder: 'Choose the agent that grades assertions',
      ignoreFocusOut: true,
    });
    return this.save(picked && { grader: picked.grader });
  }

  private async pickKinds(): Promise<boolean> {
    const before = this.stored.allowedKinds;
    const items = REQUEST_KINDS.map((kind) => ({
      label: kind,
      description: KINDS[kind],
      value: kind,
      picked: before.includes(kind),
    }));
    const allowedKinds = await pickSome(
      items,
      'Choose the permission requests to allow, in any folder. The others are rejected',
      0,
    );
    return this.save(allowedKinds && { allowedKinds });
  }
}
