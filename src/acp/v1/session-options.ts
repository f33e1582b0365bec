// A v1 agent lists its modes, its models and its config options separately. In v2 they are all config options.
import type * as v1 from '@agentclientprotocol/sdk/unstable';
import { MODE_OPTION, MODEL_OPTION } from '../../core/chat/options';
import type { Update } from '../../core/chat/update';
import type { acp } from '../../core/protocol';
import { getArray, getString } from '../../core/values';

type Select = Extract<v1.SessionConfigOption, { type: 'select' }>;

/** ACP has withdrawn `models`, so the SDK has no type for it, but many agents offer nothing else. */
type Offer = Pick<v1.NewSessionResponse, 'modes' | 'configOptions'> & { models?: unknown };

function modeOption({ availableModes, currentModeId }: v1.SessionModeState): Select {
  const options = availableModes.map(({ id, name, description }) => ({ value: id, name, description }));
  return { type: 'select', id: MODE_OPTION, name: 'Mode', category: 'mode', currentValue: currentModeId, options };
}

function modelOption(models: unknown): Select {
  const options: v1.SessionConfigSelectOption[] = (getArray(models, 'availableModels') ?? []).flatMap((model) => {
    const value = getString(model, 'modelId');
    return value
      ? { value, name: getString(model, 'name') ?? value, description: getString(model, 'description') }
      : [];
  });
  const current = getString(models, 'currentModelId');
  // A model from the agent's own settings may be unlisted, and the user must be able to go back to it.
  if (current && !options.some(({ value }) => value === current)) options.unshift({ value: current, name: current });
  const currentValue = current ?? 'Default';
  return { type: 'select', id: MODEL_OPTION, name: 'Model', category: 'model', currentValue, options };
}

function valuesOf({ options }: Select): string {
  const choices = options.flatMap((item) => ('group' in item ? item.options : [item]));
  return JSON.stringify(choices.map(({ value }) => value).sort());
}

/** Whether one of the agent's config options offers what a separate list does. */
function repeats(option: v1.SessionConfigOption, list: Select): boolean {
  return option.category === list.category || (option.type === 'select' && valuesOf(option) === valuesOf(list));
}

function convertOption(option: v1.SessionConfigOption): acp.SessionConfigOption {
  if (option.type === 'boolean') return { ...option, configId: option.id };
  const options = option.options.map((item) => ('group' in item ? { ...item, groupId: item.group } : item));
  return { ...option, configId: option.id, options: options as acp.SessionConfigSelectOptions };
}

/** The options of one v1 session. Each method returns an update that lists them all. */
export class SessionOptions {
  private options: v1.SessionConfigOption[] = [];
  private lists: Select[] = [];
  /** The option that replaces a list, by the list's id. It is remembered because only the option's choices change. */
  private readonly replacements = new Map<string, string>();

  configure({ modes, models, configOptions }: Offer): Update {
    this.options = configOptions ?? this.options;
    if (modes || models)
      this.lists = [...(modes ? [modeOption(modes)] : []), modelOption(models)].filter(
        ({ options }) => options.length > 0,
      );
    for (const list of this.lists) {
      const option = this.options.find((offered) => repeats(offered, list));
      if (option) this.replacements.set(list.id, option.id);
    }
    return this.update();
  }

  select(id: string, currentValue: string | boolean): Update {
    const withValue = <Option extends v1.SessionConfigOption>(option: Option): Option =>
      option.id === id && typeof option.currentValue === typeof currentValue ? { ...option, currentValue } : option;
    this.options = this.options.map(withValue);
    this.lists = this.lists.map(withValue);
    return this.update();
  }

  selectMode(value: string): Update {
    const option = this.options.find(({ category }) => category === 'mode');
    return this.select(option?.id ?? this.replacements.get(MODE_OPTION) ?? MODE_OPTION, value);
  }

  private update(): Update {
    const lists = this.lists.filter(({ id }) => !this.replacements.has(id));
    // Without the category of the list that it replaces, an option would not be the mode or model picker.
    const options = this.options.map((option) => ({
      ...option,
      category: option.category ?? this.lists.find(({ id }) => this.replacements.get(id) === option.id)?.category,
    }));
    return { sessionUpdate: 'config_option_update', configOptions: [...lists, ...options].map(convertOption) };
  }
}
