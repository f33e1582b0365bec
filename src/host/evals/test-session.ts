// One message to an agent in a new session, with nobody there to answer its requests.
import { setTimeout as delay } from 'node:timers/promises';
import { abortable } from '../../acp/abortable';
import type { Draft } from '../../core/chat/draft';
import { formatDuration } from '../../core/chat/figures';
import { approval, rejection } from '../../core/chat/permission';
import type { PermissionRequest, ToolRow } from '../../core/chat/state';
import { oneLine, rowText } from '../../core/chat/text';
import type { TurnResult } from '../../core/chat/turn';
import type { RunResult } from '../../core/evals/results';
import { requestKind } from '../../core/evals/tool-calls';
import { logError } from '../../core/log';
import type { SkillContext } from '../../core/skills/status';
import { SavedConfigValues } from '../agents/saved-config-values';
import type { Chat } from '../chat/chat';
import type { Host } from '../host';
import { AgentUnusable, describeFailure, withTestHost, type TestAgent, type TestContext } from './test-agent';

/** How long an agent gets to end its turn, and to delete its session, before its processes are ended. */
const GRACE_MS = 2000;
const SET_MODEL_TIMEOUT_MS = 60_000;
const MAX_TITLE_CHARS = 200;
const MODEL_OPTIONS = ['model', 'thought_level'];

export interface SessionRequest {
  agent: TestAgent;
  cwd: string;
  draft: Draft;
  timeoutMs: number;
  /** Throws if the message must not be sent. */
  beforeSending?(chat: Chat): Promise<void>;
  allows?(request: PermissionRequest, chat: Chat): boolean;
  /** Stops the turn after a tool call that gives its result away. */
  isEnough?(call: ToolRow, chat: Chat): boolean;
}

export interface SessionResult extends Pick<RunResult, 'rejected' | 'durationMs' | 'tokens' | 'model'> {
  /** It is closed. */
  chat: Chat;
  /** As it was when the turn ended. */
  skillContext?: SkillContext;
  /** Why the turn did not reach its end. */
  error?: Error;
  /** The stop reason, if a limit or a refusal ended the turn. */
  cutShortBy?: string;
  /** The agent's messages. */
  reply: string;
  /** Markdown. */
  transcript: string;
}

function answerRequests(chat: Chat, request: SessionRequest, rejected: RunResult['rejected']): void {
  chat.patched.on((patch) => {
    const asked = patch.op === 'set' ? patch.fields.requests?.at(-1) : undefined;
    if (!asked) return;
    const answer = asked.kind === 'permission' && request.allows?.(asked, chat) ? approval(asked) : undefined;
    if (!chat.answer(asked.id, answer ?? rejection(asked)) || answer || asked.kind !== 'permission') return;
    rejected.push({
      kind: requestKind(asked),
      title: oneLine(chat.mask(asked.command ?? asked.title), MAX_TITLE_CHARS),
    });
  });
}

function connectionError({ state: { fields } }: Chat): Error | undefined {
  if (fields.signInMessage) return new AgentUnusable(fields.signInMessage);
  return fields.connection.phase === 'failed' ? new Error(describeFailure(fields.connection)) : undefined;
}

function turnError(chat: Chat, result: TurnResult, wasRejected: boolean): Error | undefined {
  // Some agents end the turn as canceled after a rejection.
  if (result.outcome === 'completed' || (result.outcome === 'stopped' && wasRejected)) return undefined;
  if ('signInMessage' in result && result.signInMessage) return new AgentUnusable(result.signInMessage);
  const error = 'error' in result && result.error;
  return connectionError(chat) ?? new Error(error ? chat.mask(error) : 'The agent did not finish its turn.');
}

async function useSavedModel(chat: Chat, { memento }: TestContext): Promise<void> {
  const saved = new SavedConfigValues(memento).of(chat.state.fields.agentId);
  for (const wanted of MODEL_OPTIONS) {
    const option = chat.state.fields.options.find(({ category }) => category === wanted);
    const value = option && saved[option.id];
    if (option?.type === 'select' && value !== option.value && option.choices.some((choice) => choice.value === value))
      await chat.setConfigValue(option.id, String(value));
  }
}

/** The session would stay in the agent's own history, where a later run could find a grader's message. */
async function closeAndDelete(host: Host, chat: Chat, { log }: TestContext): Promise<void> {
  const { agentId, cwd, sessionId } = chat.state.fields;
  if (chat.capabilities?.delete && sessionId !== undefined)
    await host.agents
      .withAgent(agentId, cwd, async (agent) => {
        await host.chats.close(chat);
        await abortable(agent.delete(sessionId), AbortSignal.timeout(GRACE_MS));
      })
      .catch(logError(log, "Deleting a test's session"));
  await host.chats.close(chat);
}

/** Rejects if no message was sent. Either way, the agent's processes have ended. */
export function runSession(request: SessionRequest, context: TestContext, stop: AbortSignal): Promise<SessionResult> {
  const { agent, cwd, draft, timeoutMs } = request;
  return withTestHost(agent, context, async (host) => {
    stop.throwIfAborted();
    const chat = host.chats.create(agent.id, cwd, { title: 'Test run' });
    const rejected: RunResult['rejected'] = [];
    answerRequests(chat, request, rejected);
    // Starting has limits of its own.
    await abortable(chat.start(), stop);
    if (chat.state.fields.connection.phase !== 'ready')
      throw connectionError(chat) ?? new Error('The agent did not start.');
    await abortable(useSavedModel(chat, context), AbortSignal.any([stop, AbortSignal.timeout(SET_MODEL_TIMEOUT_MS)]));
    await abortable(Promise.resolve(request.beforeSending?.(chat)), stop);

    let timer: NodeJS.Timeout | undefined;
    const timedOut = new Promise<Error>((resolve) => {
      timer = setTimeout(() => resolve(new Error(`It did not end within ${formatDuration(timeoutMs)}.`)), timeoutMs);
    });
    try {
      const isEnough = new Promise<undefined>((resolve) =>
        chat.patched.on((patch) => {
          if (patch.op === 'row' && patch.row.kind === 'tool' && request.isEnough?.(patch.row, chat))
            resolve(undefined);
        }),
      );
      const startedAt = performance.now();
      let cutShortBy: string | undefined;
      const turn = chat.send(draft).then((result) => {
        if (result.outcome === 'completed' && result.stopReason !== 'end_turn') cutShortBy = result.stopReason;
        return turnError(chat, result, rejected.length > 0);
      });
      const error = await abortable(Promise.race([isEnough, turn, timedOut]), stop).catch(() => new Error('Stopped.'));
      const durationMs = Math.round(performance.now() - startedAt);
      if (chat.state.fields.turn !== 'idle') chat.stop();
      await Promise.race([turn, delay(GRACE_MS, undefined, { ref: false })]);
      const { skillContext } = chat;
      await closeAndDelete(host, chat, context);

      const { state } = chat;
      const { tokens: reported, model } = state.rows.findLast((row) => row.kind === 'turn') ?? {};
      const isPartial = agent.profile.usage.countsLastRequestOnly && state.rows.some(({ kind }) => kind === 'tool');
      const tokens = isPartial ? undefined : reported;
      const messages = state.rows.filter(({ kind, parent, isHidden }) => kind === 'agent' && !parent && !isHidden);
      const reply = chat.mask(messages.map((row) => rowText(row, state)).join('\n\n'));
      const transcript = (await import('../../core/chat/export')).exportMarkdown(state, (text) => chat.mask(text));
      return { chat, skillContext, error, cutShortBy, reply, transcript, rejected, durationMs, tokens, model };
    } finally {
      clearTimeout(timer);
    }
  });
}
