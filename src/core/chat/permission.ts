import type { AgentProfile } from '../agents/profile';
import { toAgentPath } from '../paths';
import { known, type acp } from '../protocol';
import { getString } from '../values';
import { commandOf } from './command';
import { mergeToolCall } from './content';
import type { ReadonlyChatState } from './patches';
import type { ChatFields, PendingRequest, PermissionRequest, ToolRow } from './state';
import { factsOf } from './tool-meaning';
import type { Answer } from './view';

/** Agents list options in any order. Ours is fixed, so that a button's position always means the same. */
const OPTION_ORDER = ['allow_once', 'allow_always', 'reject_once', 'reject_always'];

function rank(kind: string): number {
  return OPTION_ORDER.includes(kind) ? OPTION_ORDER.indexOf(kind) : OPTION_ORDER.length;
}

export function planRequest({ requests }: ChatFields): PermissionRequest | undefined {
  return requests.find(
    (request): request is PermissionRequest => request.kind === 'permission' && request.plan !== undefined,
  );
}

/** The answer that rejects a request this once. */
export function rejection(request: PendingRequest): Answer {
  if (request.kind !== 'permission') return { action: 'decline' };
  const option = request.options.find(({ kind }) => kind === 'reject_once');
  return option ? { action: 'choose', optionId: option.optionId } : { action: 'cancel' };
}

export function isRejection(request: PendingRequest, answer: Answer): boolean {
  if (answer.action !== 'choose' || request.kind !== 'permission') return answer.action !== 'accept';
  return request.options.some(({ optionId, kind }) => optionId === answer.optionId && kind.startsWith('reject'));
}

/** The answer that allows it this once, if the agent offers that. */
export function approval({ options }: PermissionRequest): Answer | undefined {
  const option = options.find(({ kind }) => kind === 'allow_once');
  return option && { action: 'choose', optionId: option.optionId };
}

/** Some agents give a proposed edit only as a patch among the tool's arguments. */
function withProposedDiff(tool: ToolRow, { patchKey }: AgentProfile['tools']): ToolRow {
  const patch = patchKey && getString(tool.rawInput, patchKey);
  if (!patch || tool.content.some(({ type }) => type === 'diff')) return tool;
  const changes = tool.locations.map(({ path }) => ({ operation: 'modify', path }));
  return { ...tool, content: [...tool.content, { type: 'diff', changes, patch }] };
}

export function toPermissionRequest(
  id: string,
  request: acp.RequestPermissionRequest,
  chat: ReadonlyChatState,
  tools: AgentProfile['tools'],
  parent?: string,
): PermissionRequest {
  const subject = request.subject ? known(request.subject) : undefined;
  let tool: ToolRow | undefined;
  if (subject?.type === 'tool_call') {
    const toolId = chat.rowId('tool', subject.toolCall.toolCallId, parent);
    tool = withProposedDiff(mergeToolCall(toolId, chat.rowOfKind('tool', toolId), subject.toolCall), tools);
  }
  const meaning = tool && tools.meaningOf(factsOf(tool));
  const folder = subject?.type === 'command' ? subject.cwd : getString(tool?.rawInput, 'cwd');
  return {
    folder: folder === toAgentPath(chat.fields.cwd, chat.fields.filesystem) ? undefined : folder,
    kind: 'permission',
    id,
    title: request.title || meaning?.requestTitle || tool?.title || 'The agent asks for permission',
    description: request.description ?? undefined,
    command: subject?.type === 'command' ? subject.command : tool && commandOf(tool, chat),
    tool,
    plan: meaning?.plan?.markdown,
    options: request.options
      .map(({ optionId, name, kind }) => ({ optionId, name, kind }))
      .sort((a, b) => rank(a.kind) - rank(b.kind)),
  };
}

/** Whether the agent can be told why it was rejected. A question about a skill is Skillet's own. */
export function takesReason(request: PendingRequest | undefined): boolean {
  return request !== undefined && (request.kind !== 'permission' || request.skill === undefined);
}
