import type { Agent, Opening } from '../../acp/agent';
import type { Patch } from '../../core/session/patches';
import { isSignedOut } from '../../core/session/signed-out';
import { settle } from '../../core/session/turn';
import { reasonOf } from '../../core/values';
import type { Inbox } from './inbox';
import type { ChatModel } from './model';

/** Without a cursor, the whole session is copied. */
export interface ForkPoint {
  sessionId: string;
  cursorId?: string;
}

export interface Resumption {
  agent: Agent;
  place: Omit<Opening, 'how' | 'sessionId'>;
  /** The session to copy, instead of resuming the chat's own. */
  forkOf?: ForkPoint;
  /** The agent may hold a message that the transcript does not show as taken. */
  isInDoubt: boolean;
  /** False once the connection has gone, when a failure says nothing of the session. */
  isAlive: () => boolean;
  mask: (text: string) => string;
}

/** Opens a chat's session. It carries the conversation on where the agent can, and says so where it cannot. */
export async function openSession(
  model: ChatModel,
  inbox: Inbox,
  resumption: Resumption,
): Promise<{ id: string; hasLostContext: boolean }> {
  const { agent, place, forkOf, isInDoubt, isAlive, mask } = resumption;
  const { sessionId, imported, renamed, title } = model.fields;
  const startAfresh = (): Promise<string> => agent.open({ how: 'new', ...place }, inbox);
  if (!model.hasConversation && !imported && !isInDoubt) return { id: await startAfresh(), hasLostContext: false };

  const { can } = agent.facts;
  const how = forkOf ? 'fork' : imported && can.replay ? 'replay' : 'resume';
  const previous = forkOf?.sessionId ?? sessionId;
  let why = forkOf ? 'Its session is in use in another chat.' : 'It cannot resume chats.';
  if (previous !== undefined && can[how]) {
    // What an interrupted replay left is about to come again.
    const partial = how === 'replay' ? model.rows.filter(({ id }) => id !== model.fields.outgoing?.id) : [];
    model.commit(...partial.toReversed().map(({ id }): Patch => ({ op: 'remove', id })));
    try {
      const id = await inbox.duringReplay(how === 'replay' ? 'wanted' : 'ignored', () =>
        agent.open({ how, sessionId: previous, cursorId: forkOf?.cursorId, ...place }, inbox),
      );
      if (how === 'replay') model.set({ imported: undefined });
      if (how === 'replay' && model.fields.turn === 'idle')
        model.commit(...settle(model.rows, 'unfinished', model.fields.background));
      if (imported && how !== 'replay')
        model.notifyOnce({ severity: 'info', title: 'This agent cannot show the earlier messages.' });
      // The chat may have been renamed while it had no session.
      if (renamed && title && can.rename) agent.rename(id, title).catch(() => undefined);
      return { id, hasLostContext: false };
    } catch (error) {
      if (isSignedOut(error) || !isAlive()) throw error;
      why = `It could not resume this one: ${mask(reasonOf(error))}`;
    }
  }
  const id = await startAfresh();
  if (model.hasConversation || imported) {
    model.notifyOnce({
      severity: 'warning',
      title: 'The agent has lost the context of the messages above.',
      description: why,
    });
  }
  return { id, hasLostContext: true };
}
