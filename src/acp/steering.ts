// `_session/steering`, the extension with which some agents take a message into a running turn.
import type { Block } from '../core/protocol';
import { getPath, getString } from '../core/values';
import type { SteerResult } from './agent';

interface Requester {
  request(method: `_${string}`, params: Record<string, unknown>): Promise<unknown>;
}

/** `meta` is the `_meta` of the response to `initialize`. */
export function advertisesSteering(meta: unknown): boolean {
  return getPath(meta, 'steering', 'supported') === true;
}

export async function requestSteering(agent: Requester, sessionId: string, prompt: Block[]): Promise<SteerResult> {
  // Without this, an agent that is idle by now would start a turn whose end a v1 client never learns.
  const _meta = { steering: { idleBehavior: 'promptRequired' } };
  const outcome = getString(await agent.request('_session/steering', { sessionId, prompt, _meta }), 'outcome');
  return { hasJoined: outcome === 'injected' || outcome === 'startedNewTurn' };
}
