import { known, type acp } from '../protocol';
import { getString } from '../values';
import {
  mergeToolCall,
  patched,
  patchedText,
  toAgentContent,
  toConfigOptions,
  toContent,
  toToolContent,
} from './content';
import { applyCursorUpdate } from './cursors';
import { set, type ReadonlyChatState, type Patch } from './patches';
import {
  startsTurn,
  subagentRowId,
  UNTITLED_SUBAGENT,
  type CompactionRow,
  type Row,
  type TerminalRow,
  type ToolContent,
  type ToolRow,
} from './state';
import { addNotice } from './notices';
import { isAnsweredPlan, putPlan, removePlan, type PlanContent } from './plans';
import { applySessionMessage, sessionMessageRow } from './session-messages';
import { titleFrom, userDraft } from './text';
import { settleForegroundWork } from './work';
import type { Update, UpdateOf } from './update';

/** Past this many characters, a terminal keeps only its latest output. */
export const MAX_TERMINAL_OUTPUT = 2_000_000;

type MessageKind = 'user' | 'agent' | 'thought';

/**
 * The patches that one update makes. `parent` is the subagent's row if the update is from a subagent's session.
 * An update that we do not know changes nothing.
 */
export function reduce(chat: ReadonlyChatState, update: Update, parent?: string): Patch[] {
  const patches = new Reduction(chat, parent).of(update);
  // A reply can come after its turn has ended, and then the turn was not empty after all.
  const [notice, end] = [chat.rows.at(-2), chat.rows.at(-1)];
  const isLateReply =
    notice?.kind === 'notice' &&
    notice.code === 'emptyTurn' &&
    end?.kind === 'turn' &&
    patches.some((patch) => patch.op === 'row' && (patch.row.kind === 'agent' || patch.row.kind === 'tool'));
  if (!isLateReply) return patches;
  return [{ op: 'remove', id: end.id }, { op: 'remove', id: notice.id }, ...patches, { op: 'row', row: end }];
}

class Reduction {
  constructor(
    private readonly chat: ReadonlyChatState,
    private readonly parent: string | undefined,
  ) {}

  of(update: Update): Patch[] {
    switch (update.sessionUpdate) {
      case 'user_message':
        return this.message('user', update);
      case 'agent_message':
        return this.message('agent', update);
      case 'session_message':
        return applySessionMessage(this.chat, update, this.parent);
      case 'session_message_chunk':
        return this.extend(sessionMessageRow(this.chat, update, this.parent), toAgentContent(update.content));
      case 'agent_thought':
        return this.message('thought', update);
      case 'user_message_chunk':
        return this.chunk('user', update);
      case 'agent_message_chunk':
        return this.chunk('agent', update);
      case 'agent_thought_chunk':
        return this.chunk('thought', update);
      case 'tool_call_update':
        return this.put(this.toolCall(update));
      case 'tool_call_content_chunk':
        return this.extend(this.toolCall({ toolCallId: update.toolCallId }), toToolContent(update.content));
      case 'terminal_update':
        return this.put(this.terminal(update));
      case 'terminal_output_chunk':
        return this.terminalOutput(update);
      case 'plan_update':
        return this.plan(update.plan);
      case 'plan_removed':
        return removePlan(this.chat, update.planId, this.parent);
      case 'compaction_update':
        return this.put(this.compaction(update));
      case 'compaction_summary_chunk':
        return this.extend(this.compaction({ compactionId: update.compactionId }), toAgentContent(update.content));
      case 'subagent_update':
        return this.subagent(update);
      case 'notice': {
        const severity = update.severity === 'warning' || update.severity === 'error' ? update.severity : 'info';
        const notice = { severity, title: update.title, description: update.description ?? undefined } as const;
        return [addNotice(this.chat, notice, this.parent)];
      }
      default:
        return this.parent === undefined ? this.sessionWide(update) : this.subagentState(this.parent, update);
    }
  }

  private sessionWide(update: Update): Patch[] {
    switch (update.sessionUpdate) {
      case 'state_update':
        return this.background(update);
      case 'replay_complete':
        // What was still running when the history was recorded is not running now.
        return this.chat.fields.turn === 'idle' ? settleForegroundWork(this.chat, 'unfinished') : [];
      case 'config_option_update':
        return [set({ options: toConfigOptions(update.configOptions) })];
      case 'cursor_update':
        return applyCursorUpdate(this.chat, update);
      case 'session_info_update':
        return this.title(update.title);
      case 'usage_update': {
        const cost = patched(update.cost, this.chat.fields.usage?.cost, undefined, ({ amount, currency }) => ({
          amount,
          currency,
        }));
        return [set({ usage: { used: update.used, size: update.size, cost } })];
      }
      case 'prompt_suggestions_update':
        return [set({ suggestions: update.suggestions.map(({ prompt }) => prompt.map(toContent)) })];
      default:
        return [];
    }
  }

  /** The rest of a `state_update` is an input of the turn's state machine. */
  private background({ background: reported }: UpdateOf<'state_update'>): Patch[] {
    if (!reported) return [];
    const background = reported.map(known).flatMap((work) => {
      if (work.type === 'terminal') return [this.id('terminal', work.terminalId)];
      if (work.type === 'tool_call') return [this.id('tool', work.toolCallId)];
      return work.type === 'subagent' ? [subagentRowId(work.sessionId)] : [];
    });
    return [set({ background })];
  }

  /** Without the agent's title, a chat is named after its first message. */
  private title(title: string | null | undefined): Patch[] {
    if (this.chat.fields.renamed || title === undefined) return [];
    if (title) return [set({ title })];
    const first = this.chat.rows.find(startsTurn);
    return [set({ title: first && titleFrom(userDraft(first, this.chat)) })];
  }

  private id(kind: Row['kind'], idFromAgent: string): string {
    return this.chat.rowId(kind, idFromAgent, this.parent);
  }

  private put(row: Row): Patch[] {
    const parent = row.parent ?? this.parent;
    return [{ op: 'row', row: parent === row.parent ? row : { ...row, parent } }];
  }

  /** Text travels as an append, so that streaming costs only the new text. */
  private extend(row: Row & { content: ToolContent[] }, item: ToolContent): Patch[] {
    if (item.type === 'text' && item.text === '') return [];
    if (item.type === 'text' && this.chat.row(row.id)) return [{ op: 'append', id: row.id, text: item.text }];
    return this.put({ ...row, content: [...row.content, item] } as Row);
  }

  private message(kind: MessageKind, { messageId, content }: acp.AgentMessage): Patch[] {
    const id = this.id(kind, messageId);
    if (content === undefined && this.chat.row(id)) return [];
    return this.put({ kind, id, content: (content ?? []).map(kind === 'user' ? toContent : toAgentContent) });
  }

  private chunk(kind: MessageKind, { messageId, content }: acp.ContentChunk): Patch[] {
    const id = this.id(kind, messageId);
    const row = this.chat.rowOfKind(kind, id) ?? { kind, id, content: [] };
    return this.extend(row, kind === 'user' ? toContent(content) : toAgentContent(content));
  }

  private toolCall(update: acp.ToolCallUpdate): ToolRow {
    const id = this.id('tool', update.toolCallId);
    return mergeToolCall(id, this.chat.rowOfKind('tool', id), update);
  }

  private terminal(update: Omit<UpdateOf<'terminal_update'>, 'sessionUpdate'>): TerminalRow {
    const id = this.id('terminal', update.terminalId);
    const current = this.chat.rowOfKind('terminal', id);
    return {
      kind: 'terminal',
      id,
      terminalId: update.terminalId,
      command: patchedText(update.command, current?.command),
      output: update.text?.slice(-MAX_TERMINAL_OUTPUT) ?? current?.output ?? '',
      exit: patched(update.exitStatus, current?.exit, undefined, ({ exitCode, signal }) => ({
        code: exitCode ?? undefined,
        signal: signal ?? undefined,
      })),
      canCancel: patched(update.capabilities, current?.canCancel ?? false, false, ({ cancel }) => Boolean(cancel)),
    };
  }

  private terminalOutput({ terminalId, text }: UpdateOf<'terminal_output_chunk'>): Patch[] {
    const row = this.terminal({ terminalId });
    const fits = row.output.length + text.length <= MAX_TERMINAL_OUTPUT;
    if (fits && this.chat.row(row.id)) return [{ op: 'append', id: row.id, text }];
    const output = fits ? text : `[Earlier output was dropped]\n${(row.output + text).slice(-MAX_TERMINAL_OUTPUT / 2)}`;
    return this.put({ ...row, output });
  }

  private plan(raw: acp.PlanUpdateContent): Patch[] {
    const plan = known(raw);
    const put = (content: PlanContent): Patch[] => [putPlan(this.chat, plan.planId, content, this.parent)];
    if (plan.type === 'markdown')
      return isAnsweredPlan(this.chat, plan.content) ? [] : put({ entries: [], markdown: plan.content });
    if (plan.type !== 'items') return [];
    return put({ entries: plan.entries.map(({ content, status }) => ({ content, status })) });
  }

  private compaction(update: acp.CompactionUpdate): CompactionRow {
    const id = this.id('compaction', update.compactionId);
    const current = this.chat.rowOfKind('compaction', id);
    return {
      kind: 'compaction',
      id,
      status: patchedText(update.status, current?.status) ?? 'in_progress',
      content: patched(update.summary, current?.content ?? [], [], (summary) => summary.map(toAgentContent)),
      error: patchedText(update.error, current?.error),
    };
  }

  private subagent(update: acp.SubagentUpdate): Patch[] {
    const id = subagentRowId(update.sessionId);
    const current = this.chat.rowOfKind('subagent', id);
    const row: Row = {
      kind: 'subagent',
      id,
      parent: current ? current.parent : this.parent,
      sessionId: update.sessionId,
      title: patchedText(update.title, current?.title) ?? UNTITLED_SUBAGENT,
      description: patchedText(update.description, current?.description),
      status: patched(update.state, current?.status ?? 'running', 'unknown', subagentStatus),
      canCancel: patched(update.capabilities, current?.canCancel ?? false, false, ({ cancel }) => Boolean(cancel)),
    };
    return [{ op: 'row', row }];
  }

  private subagentState(id: string, update: Update): Patch[] {
    const row = this.chat.rowOfKind('subagent', id);
    if (!row || update.sessionUpdate !== 'state_update') return [];
    return [{ op: 'row', row: { ...row, status: subagentStatus(update) } }];
  }
}

function subagentStatus(state: acp.StateUpdate): string {
  // A custom state could be spelled like one of our final statuses.
  if (state.state !== 'idle') return ['running', 'requires_action'].includes(state.state) ? state.state : 'unknown';
  const stopReason = getString(state, 'stopReason');
  return stopReason === 'error' ? 'failed' : stopReason === 'cancelled' ? 'cancelled' : 'completed';
}
