// Maps an agent's own shape of a tool call to the rows that every agent shares.
import type { ToolCallFacts, ToolMeaning } from '../agents/profile';
import { isAbsolutePath, joinPath, toAgentPath } from '../paths';
import { patchBetween } from './diff-sides';
import type { Patch, ReadonlyChatState } from './patches';
import { putPlan } from './plans';
import { UNTITLED_SUBAGENT, type DiffContent, type Row, type ToolRow } from './state';
import { toolStatus } from './tool-summary';
import { isInProgress, isStopping } from './work';

/** `meta` is the `_meta` of the update that made this row. */
export function factsOf(tool: ToolRow, meta?: unknown, isReplay = false): ToolCallFacts {
  const { toolCallId, title, toolKind, status, rawInput, rawOutput, locations, content } = tool;
  const output = content[0]?.type === 'text' ? content[0].text : '';
  return { toolCallId, title, toolKind, status, rawInput, rawOutput, locations, meta, output, isReplay };
}

function absolutePath({ fields }: ReadonlyChatState, path: string): string {
  return isAbsolutePath(path) ? path : joinPath(toAgentPath(fields.cwd, fields.filesystem), path);
}

/** The diff that the permission request had, or else one from the call's arguments. */
function missingDiffs(chat: ReadonlyChatState, call: ToolRow, { edit }: ToolMeaning): DiffContent[] {
  if (!edit || call.content.some(({ type }) => type === 'diff')) return [];
  const proposed = chat.rowOfKind('tool', call.id)?.content.filter((item) => item.type === 'diff') ?? [];
  if (proposed.length > 0 || !edit.changes) return proposed;
  return edit.changes.map(({ path: given, before, after, operation = before ? 'modify' : 'add' }) => {
    const path = absolutePath(chat, given);
    const patch = patchBetween(path, before, after);
    return { type: 'diff', changes: [{ operation, path }], patch, texts: { before, after } };
  });
}

function withOutput({ content }: ToolRow, { output: text }: ToolMeaning): ToolRow['content'] {
  if (!text) return content;
  const index = content.findIndex(({ type }) => type === 'text');
  return index < 0 ? [...content, { type: 'text', text }] : content.with(index, { type: 'text', text });
}

/** For an agent that reports a subagent as one tool call, without its steps. */
function subagentRows(
  chat: ReadonlyChatState,
  tool: ToolRow,
  { title, prompt, result }: NonNullable<ToolMeaning['subagent']>,
): Row[] {
  const id = `${tool.id}/subagent`;
  const message = (kind: 'user' | 'agent', text?: string): Row[] =>
    text ? [{ kind, id: `${id}/${kind}`, parent: id, content: [{ type: 'text', text }] }] : [];
  const status = isInProgress(tool.status) ? 'running' : toolStatus(tool, chat);
  return [
    {
      kind: 'subagent',
      id,
      parent: tool.parent,
      sessionId: '',
      title: title ?? UNTITLED_SUBAGENT,
      status,
      canCancel: false,
    },
    ...message('user', prompt),
    ...message('agent', status === 'completed' || status === 'failed' ? result : undefined),
  ];
}

function endedBy(
  chat: ReadonlyChatState,
  { id, status }: ToolRow,
  { hasFailed, wasKilled }: ToolMeaning,
): ToolRow['endedBy'] {
  const wasRunning = isInProgress(chat.rowOfKind('tool', id)?.status ?? 'completed');
  if (isStopping(chat) && wasRunning && (status === 'failed' || hasFailed || wasKilled)) return 'stop';
  return wasKilled ? 'kill' : undefined;
}

/** Stores a tool call, and the rows that show in its place. */
export function putToolCall(chat: ReadonlyChatState, call: ToolRow, meaning: ToolMeaning): Patch[] {
  const { todos, plan, subagent } = meaning;
  const tool: ToolRow = {
    ...call,
    toolKind: meaning.toolKind ?? call.toolKind,
    status: meaning.hasFailed ? 'failed' : call.status,
    locations: meaning.paths?.map((path) => ({ path: absolutePath(chat, path) })) ?? call.locations,
    // A permission request may replace the arguments with fewer.
    description: meaning.description ?? call.description,
    exitCode: meaning.exitCode ?? call.exitCode,
    permission: meaning.wasRejected ? 'rejected' : call.permission,
    endedBy: call.endedBy ?? endedBy(chat, call, meaning),
    content: [...missingDiffs(chat, call, meaning), ...withOutput(call, meaning)],
    isHidden: Boolean(meaning.isHidden || plan || subagent) || undefined,
  };
  const patches: Patch[] = [tool, ...(subagent ? subagentRows(chat, tool, subagent) : [])].map((row) => ({
    op: 'row',
    row,
  }));
  if (todos) patches.push(putPlan(chat, 'todos', { entries: todos }, tool.parent));
  if (plan)
    patches.push(
      putPlan(chat, plan.id, { entries: [], markdown: plan.markdown, decision: tool.permission }, tool.parent),
    );
  return patches;
}
