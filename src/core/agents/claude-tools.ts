// How Claude reports its tool calls, questions and limits.
import type { RateLimit } from '../chat/state';
import { getArray, getEntries, getNumber, getPath, getString } from '../values';
import { commonMeaning, DEFAULT_PROFILE, namedSkill } from './default';
import type { AgentProfile, ToolCallFacts, ToolMeaning } from './profile';

const NEAR_LIMIT = 0.75;
const LIMIT_NAMES = new Map([
  ['five_hour', '5-hour limit'],
  ['seven_day', 'weekly limit'],
  ['seven_day_opus', 'weekly Opus limit'],
  ['seven_day_sonnet', 'weekly Sonnet limit'],
]);

/** In its history, an edit has only its arguments. */
function replayedEdit({ rawInput, rawOutput, locations: [file] }: ToolCallFacts): ToolMeaning['edit'] {
  const isNew = getString(rawOutput)?.startsWith('File created');
  const before = isNew ? '' : getString(rawInput, 'old_string');
  const after = getString(rawInput, isNew ? 'content' : 'new_string') ?? '';
  return file && before !== undefined ? { changes: [{ path: file.path, before, after }] } : undefined;
}

function meaningOf(call: ToolCallFacts): ToolMeaning {
  const { toolKind, status, rawInput, rawOutput, meta, isReplay } = call;
  const isCommand = toolKind === 'execute';
  // In v1 a command has no terminal, and only the first line of a failure's output has the exit code.
  const exitCode = isCommand && status === 'failed' && /^Exit code (\d+)/.exec(getString(rawOutput) ?? '')?.[1];
  const isQuestion = toolKind === 'other' && getString(getArray(rawInput, 'questions')?.[0], 'header') !== undefined;
  // A command's arguments follow its first update, and until then it may as well be a search.
  const isUnknownCommand =
    isCommand && status === 'pending' && rawInput !== undefined && getEntries(rawInput).length === 0;
  return {
    ...commonMeaning(call),
    exitCode: exitCode ? Number(exitCode) : undefined,
    edit: isReplay && toolKind === 'edit' && status === 'completed' ? replayedEdit(call) : undefined,
    wasRejected: getString(meta, 'claudeCode', 'nonExecutionKind') === 'user-rejected',
    isHidden: isUnknownCommand || (isQuestion && !isReplay && status !== 'failed'),
  };
}

function rateLimitOf(meta: unknown): RateLimit | null | undefined {
  const limit = getPath(meta, '_claude/rateLimit');
  const status = getString(limit, 'status');
  if (status === undefined) return undefined;
  const usedOf = (window: unknown): number => getNumber(window, 'utilization') ?? 0;
  const windows = getEntries(limit, 'unifiedWindows').sort(([, a], [, b]) => usedOf(b) - usedOf(a));
  // Its own warning comes late, so without one the fullest window counts.
  const type = (status === 'allowed' ? windows[0]?.[0] : undefined) ?? getString(limit, 'rateLimitType') ?? '';
  const window = new Map(windows).get(type) ?? limit;
  if (status === 'allowed' && usedOf(window) < NEAR_LIMIT) return null;
  const resetsAt = getNumber(window, 'resetsAt');
  return {
    name: LIMIT_NAMES.get(type) ?? 'usage limit',
    isReached: status === 'rejected',
    usedPercent: Math.round(100 * usedOf(window)) || undefined,
    resetsAt: resetsAt && 1000 * resetsAt,
  };
}

export const CLAUDE_TOOLS: Pick<AgentProfile, 'tools' | 'usage'> = {
  tools: {
    ...DEFAULT_PROFILE.tools,
    skillUse: ({ rawInput, meta }) =>
      // An MCP tool may have an argument of the same name.
      (getString(meta, 'claudeCode', 'toolName') ?? 'Skill') === 'Skill' ? namedSkill(rawInput, 'skill') : undefined,
    meaningOf,
    questionField(key, schema) {
      // The title is a heading of one word.
      const question = /^question_\d+$/.test(key) ? getString(schema, 'description') : undefined;
      if (question) return { title: question };
      return /^question_\d+_custom$/.test(key) ? { title: 'Other answer or note' } : undefined;
    },
  },
  // A turn's quota also lists the models of its subagents and its title.
  usage: { modelOf: (meta) => getString(meta, '_claude/model'), rateLimitOf },
};
