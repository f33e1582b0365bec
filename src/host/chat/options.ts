import type { Session } from '../../acp/agent';
import type { ConfigOption } from '../../core/session/state';
import { reasonOf } from '../../core/values';
import { withPick, type RememberedPicks } from '../remembered-picks';

import type { ChatModel } from './model';

function allows(option: ConfigOption, value: string | boolean): boolean {
  return option.type === 'boolean'
    ? typeof value === 'boolean'
    : option.choices.some((choice) => choice.value === value);
}

/** Sets a mode, model or other option, for this chat and for the agent's later chats. */
export async function pickOption(
  model: ChatModel,
  { agent, id }: Session,
  remembered: RememberedPicks,
  optionId: string,
  value: string | boolean,
): Promise<void> {
  await agent.setOption(id, optionId, value);
  model.set({ picks: withPick(model.fields.picks, optionId, value) });
  remembered.set(model.fields.agentId, optionId, value);
}

/** A session starts with the agent's defaults, so the user's picks are made again. */
export async function restorePicks(
  model: ChatModel,
  { agent, id }: Session,
  remembered: RememberedPicks,
): Promise<void> {
  // The model goes first, because it decides which other options there are.
  const isModel = (optionId: string): number =>
    Number(model.fields.options.some((option) => option.id === optionId && option.category === 'model'));
  for (const [optionId, value] of Object.entries(model.fields.picks).sort(([a], [b]) => isModel(b) - isModel(a))) {
    const option = model.fields.options.find((offered) => offered.id === optionId);
    if (!option || option.value === value) continue;
    try {
      if (!allows(option, value)) throw new Error('The agent no longer offers it.');
      await agent.setOption(id, optionId, value);
    } catch (error) {
      const current = option.type === 'select' && option.choices.find((choice) => choice.value === option.value)?.name;
      const title = `${option.name} "${value}" is not available, so this chat uses ${current || option.value}.`;
      model.notify({ severity: 'warning', title, description: reasonOf(error) });
      if (allows(option, value)) continue;
      model.set({ picks: withPick(model.fields.picks, optionId) });
      if (remembered.of(model.fields.agentId)[optionId] === value) remembered.set(model.fields.agentId, optionId);
    }
  }
}

/** An agent may leave a mode by itself, as after a plan is approved. A reconnection must not undo that. */
export function followAgentsChoices(model: ChatModel): void {
  const { options, connection } = model.fields;
  for (const { id, value } of connection.phase === 'ready' ? options : []) {
    const { picks } = model.fields;
    if (Object.hasOwn(picks, id) && picks[id] !== value) model.set({ picks: withPick(picks, id, value) });
  }
}
