// The offer to continue with another agent, wherever a chat cannot go on with its own.
import type { TemplateResult } from 'lit';
import type { ChatFields } from '../../src/core/chat/state';
import type { AgentChoice } from '../../src/core/chat/view';
import { button } from '../controls';
import { commandHandler } from './click-handlers';

const MAX_BUTTONS = 2;

let agents: readonly AgentChoice[] = [];

export function setAgents(list: readonly AgentChoice[]): void {
  agents = list;
}

/** Of many agents, the one that the chat was last with gets a button of its own. */
export function continueButtons({ agentId, earlierAgents }: ChatFields): TemplateResult[] {
  const others = agents.filter(({ id }) => id !== agentId);
  const isAll = others.length <= MAX_BUTTONS;
  const named = isAll ? others : others.filter(({ id }) => id === earlierAgents?.at(-1)?.agentId);
  return [
    ...named.map(({ id, title }) => button(`Continue with ${title}`, commandHandler('continueWithAgent', id))),
    ...(isAll ? [] : [button('Continue with Agent…', commandHandler('continueWithAgent'))]),
  ];
}
