import { MODE_OPTION, valueName } from '../../core/chat/options';
import type { ConfigOption } from '../../core/chat/state';
import { errorMessage } from '../../core/values';
import { withConfigValue, type SavedConfigValues } from '../agents/saved-config-values';
import type { ChatModel } from './model';
import type { OpenSession } from './session-connection';

function isValidValue(option: ConfigOption, value: string | boolean): boolean {
  return option.type === 'boolean'
    ? typeof value === 'boolean'
    : option.choices.some((choice) => choice.value === value);
}

/** Sets a mode, model or other option, for this chat and for the agent's later chats. */
export async function setConfigValue(
  model: ChatModel,
  { agent, id }: OpenSession,
  saved: SavedConfigValues,
  optionId: string,
  value: string | boolean,
): Promise<void> {
  await agent.setOption(id, optionId, value);
  model.set({ configValues: withConfigValue(model.fields.configValues, optionId, value) });
  saved.set(model.fields.agentId, optionId, value);
}

/** A value saved for v1's list of modes belongs to the option that repeats that list. The later of the two counts. */
function moveModeValue(model: ChatModel): void {
  const { options, configValues } = model.fields;
  const value = configValues[MODE_OPTION];
  if (value === undefined || options.some(({ id }) => id === MODE_OPTION)) return;
  const option = options.find(
    (offered) => ['mode', 'thought_level'].includes(offered.category ?? '') && isValidValue(offered, value),
  );
  if (!option) return;
  const entries = Object.entries(configValues).map(([id, own]) => [id === MODE_OPTION ? option.id : id, own] as const);
  model.set({ configValues: Object.fromEntries(entries) });
}

/** A session starts with the agent's defaults, so the user's values are set again. */
export async function restoreConfigValues(
  model: ChatModel,
  session: OpenSession,
  saved: SavedConfigValues,
): Promise<void> {
  const isModel = ([optionId]: [string, unknown]): boolean =>
    model.fields.options.some((option) => option.id === optionId && option.category === 'model');
  // The model goes first, because it decides which other options there are.
  await restore(model, session, saved, Object.entries(model.fields.configValues).filter(isModel));
  moveModeValue(model);
  const others = Object.entries(model.fields.configValues).filter((entry) => !isModel(entry));
  await restore(model, session, saved, others);
}

async function restore(
  model: ChatModel,
  { agent, id, signal }: OpenSession,
  saved: SavedConfigValues,
  values: [string, string | boolean][],
): Promise<void> {
  for (const [optionId, value] of values) {
    const option = model.fields.options.find((offered) => offered.id === optionId);
    if (!option || option.value === value) continue;
    try {
      if (!isValidValue(option, value)) throw new Error('The agent no longer offers it.');
      await agent.setOption(id, optionId, value);
    } catch (error) {
      signal.throwIfAborted();
      const title = `${option.name} "${value}" is not available, so this chat uses ${valueName(option)}.`;
      model.notify({ severity: 'warning', title, description: errorMessage(error) });
      if (isValidValue(option, value)) continue;
      model.set({ configValues: withConfigValue(model.fields.configValues, optionId) });
      if (saved.of(model.fields.agentId)[optionId] === value) saved.set(model.fields.agentId, optionId);
    }
  }
}

/** A resumed session may already have the user's value, which then says nothing about the default. */
function rememberDefaults(model: ChatModel): void {
  const { options, configValues, defaultValues = {} } = model.fields;
  const added = options.filter(
    ({ id, value }) => !Object.hasOwn(defaultValues, id) && !(configValues[id] === value && model.hasConversation),
  );
  if (added.length > 0)
    model.set({
      defaultValues: { ...defaultValues, ...Object.fromEntries(added.map(({ id, value }) => [id, value])) },
    });
}

/** Call it when the agent has reported its options. */
export function followOptions(model: ChatModel): void {
  const { options, connection } = model.fields;
  rememberDefaults(model);
  // An agent may leave a mode by itself, as after a plan is approved. A reconnection must not undo that.
  for (const { id, value } of connection.phase === 'ready' ? options : []) {
    const { configValues } = model.fields;
    if (Object.hasOwn(configValues, id) && configValues[id] !== value)
      model.set({ configValues: withConfigValue(configValues, id, value) });
  }
}
