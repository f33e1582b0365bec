import { oneLine } from '../../core/chat/text';
import { describePlan } from '../../core/evals/plan';
import type { TestPlan } from '../../core/evals/results';
import { pluralize } from '../../core/values';
import { ask } from '../ports/notifications';

const MAX_LISTED = 10;
const MAX_COMMAND_CHARS = 300;

function listed(lines: readonly string[]): string[] {
  return lines.length > MAX_LISTED
    ? [...lines.slice(0, MAX_LISTED), `…and ${lines.length - MAX_LISTED} more`]
    : [...lines];
}

/** Line breaks and invisible characters are spelled out, so that neither can hide a part of the command. */
function shownCommand(command: string): string {
  const visible = command.replace(/[\p{Cc}\p{Cf}]/gu, (character) =>
    character === '\n' ? ' ⏎ ' : `<U+${character.codePointAt(0)?.toString(16).toUpperCase()}>`,
  );
  return `$ ${oneLine(visible.replace(/\s+/g, ' '), MAX_COMMAND_CHARS)}`;
}

/** Shows the number of runs and what they may do, before anything starts. */
export function confirmRuns(
  plans: readonly TestPlan[],
  titleOf: (agentId: string) => string,
): Promise<'Run' | 'Change Options…' | undefined> {
  const descriptions = plans.map((plan) => describePlan(plan, titleOf));
  const counts = descriptions.map(([runs, each]) => (plans.length > 1 ? `${runs}` : `${runs} ${each}`));
  const terms = new Set(descriptions.flatMap((lines) => lines.slice(2)));
  const commands = new Set(
    plans.flatMap(({ tests }) => tests.flatMap((test) => (test.kind === 'case' && test.check) || [])),
  );
  const paragraphs = [
    listed(counts),
    [...terms],
    commands.size > 0 ? ['Check commands, from evals.json:', ...listed([...commands].map(shownCommand))] : [],
  ];
  const total = (count: (plan: TestPlan) => number): number => plans.reduce((sum, plan) => sum + count(plan), 0);
  const gradings = total((plan) => plan.gradings);
  return ask(
    `Start ${pluralize(
      total((plan) => plan.runs.length),
      'run',
    )}${gradings > 0 ? ` and ${pluralize(gradings, 'grading')}` : ''}?`,
    paragraphs
      .map((lines) => lines.join('\n'))
      .filter(Boolean)
      .join('\n\n'),
    'Run',
    'Change Options…',
  );
}
