import type { IncomingRequest, SessionClient } from '../../acp/agent';
import type { AgentProfile } from '../../core/agents/profile';
import type { Patch } from '../../core/chat/patches';
import { commandOf } from '../../core/chat/command';
import { reduce } from '../../core/chat/reducer';
import { signInMessageForTurn } from '../../core/chat/sign-in';
import { subagentRowId, type ToolRow } from '../../core/chat/state';
import type { Update, UpdateOf } from '../../core/chat/update';
import type { Log } from '../../core/log';
import type { acp } from '../../core/protocol';
import { reportsOf } from '../../core/review/reports';
import { hasContextLead } from '../../core/chat/editor-context';
import { hasPromptSyntax } from '../../core/skills/syntax';
import { errorMessage, getNumber, getPath, getString } from '../../core/values';
import type { AuditEvent } from './audit-log';
import type { ChatSkills } from './chat-skills';
import type { EditorFiles } from './client-files';
import { CommandTerminals } from './client-terminals';
import { followOptions } from './config-options';
import { Echoes } from './echoes';
import type { ChatModel } from './model';
import type { PendingRequests } from './pending-requests';
import { ToolCallRows } from './tool-call-rows';
import type { TurnRunner } from './turn-runner';

/** These describe the session as it is now, so they count even while a replay is ignored. */
const CURRENT_STATE = new Set(['config_option_update', 'usage_update', 'prompt_suggestions_update', 'notice']);

export type ToolLocation = ToolRow['locations'][number];

export interface HandlerDependencies {
  profile: AgentProfile;
  turn: Pick<TurnRunner, 'dispatch' | 'messageId' | 'reportUsage' | 'addTokens'>;
  requests: PendingRequests;
  skills: Pick<ChatSkills, 'setListing' | 'usedBy'>;
  files: EditorFiles;
  audit(event: AuditEvent): void;
  onToolLocation(location: ToolLocation): void;
  log: Log;
}

interface Replay {
  isShown: boolean;
  /** Set if the chat has rows already. They are replaced only when the whole replay has arrived. */
  buffer?: [Update, string | undefined][];
  /** The last one is not history: it says what the session is doing now. */
  lastState?: Update;
}

/** Handles all that the agent sends and asks in one session. */
export class SessionUpdateHandler implements SessionClient {
  readonly files: EditorFiles;
  readonly terminals: CommandTerminals;
  readonly log: Log;
  readonly echoes = new Echoes();
  /** Shows whether the agent is still active. */
  messageCount = 0;
  private readonly toolCalls: ToolCallRows;
  private replay?: Replay;

  constructor(
    private readonly model: ChatModel,
    private readonly dependencies: HandlerDependencies,
  ) {
    ({ files: this.files, log: this.log } = dependencies);
    this.toolCalls = new ToolCallRows(model, dependencies.profile.tools, dependencies.skills);
    this.terminals = new CommandTerminals(
      model,
      (update, subagent) => this.update(update, subagent),
      (event) => dependencies.audit(event),
      dependencies.log,
    );
  }

  /** We keep our own transcript, so a replay is `ignored` unless the chat came from the agent's history. */
  async duringReplay<Result>(mode: 'ignored' | 'shown', open: () => Promise<Result>): Promise<Result> {
    const { model } = this;
    const oldIds = model.rows.map(({ id }) => id).filter((id) => id !== model.fields.outgoing?.id);
    const isShown = mode === 'shown';
    const replay: Replay = (this.replay = { isShown, buffer: isShown && oldIds.length > 0 ? [] : undefined });
    let result: Result;
    try {
      result = await open();
      const buffered = replay.buffer ?? [];
      replay.buffer = undefined;
      if (buffered.length > 0) model.commitAll(oldIds.toReversed().map((id): Patch => ({ op: 'remove', id })));
      for (const [update, subagent] of buffered) this.update(update, subagent);
    } finally {
      this.replay = undefined;
    }
    if (replay.lastState) this.update(replay.lastState);
    return result;
  }

  /** Runs a prompt, and keeps its echo out of the transcript. */
  async withoutEcho(rowId: string, prompt: () => Promise<string>): Promise<void> {
    const { messageId, others } = await this.echoes.duringPrompt(prompt, () =>
      this.dependencies.turn.dispatch({ type: 'promptEchoed' }),
    );
    const row = this.model.rowOfKind('user', rowId);
    if (row) this.model.commit({ op: 'row', row: { ...row, messageId } });
    for (const update of others) this.update(update);
  }

  update(update: Update, subagent?: string): void {
    const { model, replay } = this;
    const isRoot = subagent === undefined;
    this.messageCount++;
    if (update.sessionUpdate === 'available_commands_update') {
      if (isRoot) this.dependencies.skills.setListing({ entries: update.availableCommands, meta: update._meta });
      return;
    }
    if (update.sessionUpdate === 'agent_message_chunk' && update._meta && getPath(update.content, 'text') === '') {
      if (!replay) this.dependencies.turn.addTokens(this.dependencies.profile.usage.requestTokensOf?.(update._meta));
      return;
    }
    if (replay && !CURRENT_STATE.has(update.sessionUpdate)) {
      if (isRoot && update.sessionUpdate === 'state_update') return void (replay.lastState = update);
      replay.buffer?.push([update, subagent]);
      if (replay.buffer || !replay.isShown) return;
    }
    const isFromUser = update.sessionUpdate === 'user_message' || update.sessionUpdate === 'user_message_chunk';
    if (isRoot && isFromUser && this.echoes.take(update)) return;
    const title = update.sessionUpdate === 'session_info_update' && model.fields.title && update.title;
    if (title && (hasPromptSyntax(title, model.fields.catalog) || hasContextLead(title))) return;

    const parent = parentRowId(subagent);
    const toolId = update.sessionUpdate === 'tool_call_update' ? model.rowId('tool', update.toolCallId, parent) : '';
    const toolBefore = model.rowOfKind('tool', toolId);
    for (const patch of reduce(model, update, parent)) {
      if (patch.op === 'row' && patch.row.kind === 'tool' && patch.row.id === toolId)
        this.toolCalls.put(patch.row, getPath(update, '_meta'), replay !== undefined);
      else model.commit(patch);
    }
    const tool = model.rowOfKind('tool', toolId);
    if (tool && !replay) this.onToolCall(tool, toolBefore);
    if (isRoot && update.sessionUpdate === 'config_option_update') followOptions(model);
    if (isRoot && update.sessionUpdate === 'state_update') this.onState(update);
    if (update.sessionUpdate === 'usage_update') this.onUsage(update._meta, isRoot);
  }

  askPermission(
    params: acp.RequestPermissionRequest,
    request: IncomingRequest,
    subagent?: string,
  ): Promise<acp.RequestPermissionOutcome> {
    this.messageCount++;
    return this.dependencies.requests.askPermission(params, request, this.toolCalls, parentRowId(subagent));
  }

  askQuestion(
    params: acp.CreateElicitationRequest,
    request: IncomingRequest,
    subagent?: string,
  ): Promise<acp.CreateElicitationResponse> {
    this.messageCount++;
    return this.dependencies.requests.askQuestion(params, request, subagent, this.toolCalls.rules);
  }

  completeQuestion(elicitationId: string): void {
    this.dependencies.requests.completeQuestion(elicitationId);
  }

  private onUsage(meta: unknown, isRoot: boolean): void {
    const { turn, profile } = this.dependencies;
    if (isRoot) turn.reportUsage({ model: profile.usage.modelOf(meta) });
    const rateLimit = profile.usage.rateLimitOf?.(meta);
    if (rateLimit !== undefined) this.model.set({ rateLimit: rateLimit ?? undefined });
  }

  private onState(update: UpdateOf<'state_update'>): void {
    const { turn, profile } = this.dependencies;
    // ACP says to show a state that we do not know as busy.
    if (update.state !== 'idle') return turn.dispatch({ type: 'agentBusy' });
    const [stopReason, error] = [getString(update, 'stopReason') ?? 'end_turn', getPath(update, 'error')];
    this.files.forgetReads();
    turn.reportUsage({
      model: profile.usage.modelOf(update._meta),
      tokens: getNumber(update, 'usage', 'totalTokens') || undefined,
    });
    turn.dispatch({
      type: 'agentIdle',
      stopReason,
      error: error ? errorMessage(error) : undefined,
      signInMessage: signInMessageForTurn(this.model, profile.auth, { messageId: turn.messageId, stopReason, error }),
    });
  }

  private onToolCall(tool: ToolRow, before: ToolRow | undefined): void {
    const { dependencies } = this;
    const [location] = tool.locations;
    if (location && JSON.stringify(location) !== JSON.stringify(before?.locations[0]))
      dependencies.onToolLocation(location);
    if (tool.status === before?.status || (tool.status !== 'completed' && tool.status !== 'failed')) return;

    // Most agents write files and run commands themselves, so their reports are all that the audit log can hold.
    const ranHere = tool.content.some((item) => item.type === 'terminal' && this.terminals.has(item.terminalId));
    const command = tool.toolKind === 'execute' && !ranHere ? commandOf(tool, this.model) : undefined;
    if (command) dependencies.audit({ event: 'command', command, by: 'agent', status: tool.status });
    if (tool.status !== 'completed') return;
    for (const { path } of reportsOf(tool)) dependencies.audit({ event: 'write', path, by: 'agent' });
  }
}

function parentRowId(subagent: string | undefined): string | undefined {
  return subagent === undefined ? undefined : subagentRowId(subagent);
}
