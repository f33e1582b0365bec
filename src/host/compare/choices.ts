import type { ChatFields, SavedFields } from '../../core/chat/state';
import { agentTitle, isLocalAgent, type Settings } from '../settings/settings';

/** An agent that can be compared, with the model that it would use anyway or with a chosen one. */
export interface CandidateChoice {
  agentId: string;
  agentTitle: string;
  model?: string;
  configValues?: SavedFields['configValues'];
}

export function choiceName({ agentTitle: title, model }: CandidateChoice): string {
  return model === undefined ? title : `${title} · ${model}`;
}

/** Only a session lists an agent's models, so they come from its latest open chat. */
function modelChoices(agent: CandidateChoice, chats: readonly ChatFields[]): CandidateChoice[] {
  for (const { agentId, options, configValues } of chats.toReversed()) {
    const option = options.find(({ category }) => category === 'model');
    if (agentId !== agent.agentId || option?.type !== 'select' || option.choices.length < 2) continue;
    return option.choices.map(({ name, value }) => ({
      ...agent,
      model: name,
      configValues: { ...configValues, [option.id]: value },
    }));
  }
  return [];
}

/** The agents that can reach a worktree on this machine, and then the models of each. */
export function candidateChoices(settings: Settings, chats: readonly ChatFields[]): CandidateChoice[] {
  const agents = [...settings.agents]
    .filter(([, agent]) => !('problem' in agent) && isLocalAgent(agent))
    .map(([agentId]) => ({ agentId, agentTitle: agentTitle(settings, agentId) }));
  return [...agents, ...agents.flatMap((agent) => modelChoices(agent, chats))];
}
