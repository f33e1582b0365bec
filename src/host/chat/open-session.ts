import type { Agent, SessionRequest } from '../../acp/agent';
import { pendingHandover } from '../../core/chat/handover';
import { isAuthError } from '../../core/chat/sign-in';
import { settleForegroundWork } from '../../core/chat/work';
import { logError } from '../../core/log';
import { errorMessage } from '../../core/values';
import type { Lease } from '../agents/agent-pool';
import type { ChatModel } from './model';
import type { SessionUpdateHandler } from './session-update-handler';

/** Without a cursor or a message, the whole session is copied. */
export interface ForkPoint {
  sessionId: string;
  cursorId?: string;
  afterMessageId?: string;
}

export interface OpenOptions {
  agent: Agent;
  params: Omit<SessionRequest, 'how' | 'sessionId'>;
  /** The session to copy, instead of resuming the chat's own. */
  forkOf?: ForkPoint;
  /** The agent may hold a message that the transcript does not show as accepted. */
  deliveryUnknown: boolean;
  lease: Pick<Lease, 'run' | 'mask'>;
  signal: AbortSignal;
}

/** Once the user has written in a chat from the agent's history, our transcript has rows that no replay would restore. */
function needsReplay({ fields, rows }: ChatModel): boolean {
  return (
    Boolean(fields.imported) && !rows.some((row) => row.kind === 'user' && row.draft && row.id !== fields.outgoing?.id)
  );
}

/** Opens a chat's session. It continues the conversation where the agent can, and says so where it cannot. */
export async function openSession(
  model: ChatModel,
  handler: SessionUpdateHandler,
  { agent, params, forkOf, deliveryUnknown, lease, signal }: OpenOptions,
): Promise<{ id: string; hasLostContext: boolean }> {
  const { sessionId, imported, renamed, title, needsTranscript } = model.fields;
  const openNew = (): Promise<string> => agent.open({ how: 'new', ...params }, handler, signal);
  if ((needsTranscript || (!model.hasConversation && !imported)) && !deliveryUnknown)
    return { id: await openNew(), hasLostContext: false };

  const { can } = agent.info;
  const wantsReplay = needsReplay(model);
  const how = forkOf ? 'fork' : wantsReplay && can.replay ? 'replay' : 'resume';
  const previous = forkOf?.sessionId ?? sessionId;
  const meta =
    forkOf?.afterMessageId && !forkOf.cursorId
      ? agent.info.profile.forkAfterMessage?.(forkOf.afterMessageId)
      : undefined;
  let reason = forkOf ? 'Its session is in use in another chat.' : 'It cannot resume chats.';
  if (previous !== undefined && can[how]) {
    try {
      const id = await handler.duringReplay(how === 'replay' ? 'shown' : 'ignored', () =>
        agent.open({ how, sessionId: previous, cursorId: forkOf?.cursorId, meta, ...params }, handler, signal),
      );
      if (how === 'replay') {
        model.set({ imported: undefined });
        if (model.fields.turn === 'idle') model.commitAll(settleForegroundWork(model, 'unfinished'));
      } else if (wantsReplay) {
        model.notifyOnce({ severity: 'info', title: 'This agent cannot show the earlier messages.' });
      }
      // The chat may have been renamed while it had no session.
      if (renamed && title && can.rename) agent.rename(id, title).catch(logError(handler.log, 'Renaming a session'));
      return { id, hasLostContext: false };
    } catch (error) {
      // These say nothing about the session, which may be fine on the next try.
      if (signal.aborted || lease.run.isClosed || isAuthError(error)) throw error;
      reason = `It could not resume this session: ${lease.mask(errorMessage(error))}`;
    }
  }
  const id = await openNew();
  if (pendingHandover(model)) {
    model.set({ needsTranscript: true, usage: undefined });
    return { id, hasLostContext: false };
  }
  if (model.hasConversation || imported) {
    model.notifyOnce({
      severity: 'warning',
      title: 'The agent has lost the context of the messages above.',
      description: reason,
    });
  }
  return { id, hasLostContext: true };
}
