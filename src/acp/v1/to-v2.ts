// Converts (lifts) a v1 agent's messages to the shape of v2.
import { randomUUID } from 'node:crypto';
import type * as v1 from '@agentclientprotocol/sdk/unstable';
import { patchBetween } from '../../core/chat/diff-sides';
import type { acp } from '../../core/protocol';
import { DIFF_TEXTS_KEY, type Update } from '../../core/chat/update';
import { getPath, getString } from '../../core/values';
import { SessionOptions } from './session-options';

function convertToolContent(content: v1.ToolCallContent): acp.ToolCallContent {
  if (content.type !== 'diff') return content;
  const { path, oldText, newText } = content;
  const text = patchBetween(path, oldText ?? '', newText);
  return {
    type: 'diff',
    changes: [oldText ? { operation: 'modify', path } : { operation: 'add', path }],
    patch: text === undefined ? undefined : { format: 'git_patch', text },
    _meta: { [DIFF_TEXTS_KEY]: { before: oldText ?? '', after: newText } },
  };
}

/** In v1, `null` means "unchanged". In v2 it would clear the field. */
function convertToolCall(call: v1.ToolCallUpdate): acp.ToolCallUpdate {
  return {
    toolCallId: call.toolCallId,
    name: call.name ?? undefined,
    title: call.title ?? undefined,
    kind: call.kind ?? undefined,
    status: call.status ?? undefined,
    content: call.content?.map(convertToolContent),
    locations: call.locations ?? undefined,
    rawInput: call.rawInput ?? undefined,
    rawOutput: call.rawOutput ?? undefined,
    _meta: call._meta,
  };
}

/** v1 has no agent-owned terminals, so several agents report them in a tool call's `_meta`. */
function convertMetaTerminal(meta: unknown): Update[] {
  const updates: Update[] = [];
  for (const key of ['terminal_output', 'terminal_output_delta']) {
    const [terminalId, text] = [getString(meta, key, 'terminal_id'), getString(meta, key, 'data')];
    if (terminalId && text) updates.push({ sessionUpdate: 'terminal_output_chunk', terminalId, text });
  }
  const terminalId = getString(meta, 'terminal_exit', 'terminal_id');
  const code = getPath(meta, 'terminal_exit', 'exit_code');
  const exitStatus = {
    exitCode: typeof code === 'number' ? code : null,
    signal: getString(meta, 'terminal_exit', 'signal'),
  };
  return terminalId ? [...updates, { sessionUpdate: 'terminal_update', terminalId, exitStatus }] : updates;
}

export function convertPermission({
  sessionId,
  toolCall,
  options,
}: v1.RequestPermissionRequest): acp.RequestPermissionRequest {
  return { sessionId, title: '', subject: { type: 'tool_call', toolCall: convertToolCall(toolCall) }, options };
}

/** Converts the updates of one v1 session, and keeps the state that this needs. */
export class SessionConverter {
  /** v1 chunks may have no id. Consecutive chunks of one kind then form one message. */
  private currentMessage?: { kind: string; id: string };
  /** v1's plan has no id. Each turn gets its own, so that the plan appears in the turn it belongs to. */
  private planId = randomUUID();
  readonly options = new SessionOptions();

  startTurn(): void {
    this.endMessage();
    this.planId = randomUUID();
  }

  endMessage(): void {
    this.currentMessage = undefined;
  }

  convert(update: v1.SessionUpdate): Update[] {
    switch (update.sessionUpdate) {
      case 'user_message_chunk':
      case 'agent_message_chunk':
      case 'agent_thought_chunk':
        if (update.content.type === 'text' && update.content.text === '')
          // An empty chunk is no part of a message, but may report usage.
          return update._meta && update.sessionUpdate === 'agent_message_chunk'
            ? [{ ...update, messageId: randomUUID() }]
            : [];
        if (this.currentMessage?.kind !== update.sessionUpdate)
          this.currentMessage = { kind: update.sessionUpdate, id: randomUUID() };
        return [{ ...update, messageId: update.messageId ?? this.currentMessage.id }];
      case 'tool_call':
      case 'tool_call_update':
        if (update.sessionUpdate === 'tool_call') this.currentMessage = undefined;
        return [
          { sessionUpdate: 'tool_call_update', ...convertToolCall(update) },
          ...convertMetaTerminal(update._meta),
        ];
      case 'plan':
        return [
          { sessionUpdate: 'plan_update', plan: { type: 'items', planId: this.planId, entries: update.entries } },
        ];
      case 'available_commands_update': {
        const availableCommands = update.availableCommands.map(({ input, ...command }) => ({
          ...command,
          type: 'command' as const,
          input: input && { ...input, type: 'text' as const },
        }));
        return [{ ...update, availableCommands }];
      }
      case 'current_mode_update':
        return [this.options.selectMode(update.currentModeId)];
      case 'config_option_update':
        return [this.options.configure(update)];
      case 'usage_update':
        // In v1, `null` means that there is no cost to report. In v2 it would clear the cost.
        return [{ ...update, cost: update.cost ?? undefined }];
      case 'notice':
      case 'subagent_update':
      case 'compaction_update':
        this.currentMessage = undefined;
        return [update as Update];
      default:
        // The rest have the same shape in both versions.
        return [update as Update];
    }
  }
}
