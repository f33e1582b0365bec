import type { SavedFields } from '../../core/chat/state';
import { getPath, isRecord } from '../../core/values';
import type { Memento } from '../editor-port';

const FORMAT = 1;

type ConfigValues = SavedFields['configValues'];

export function inMemory(): Memento {
  const values = new Map<string, unknown>();
  return { get: (key) => values.get(key), update: (key, value) => Promise.resolve(void values.set(key, value)) };
}

/** The mode, model and other options that the user last picked for each agent. */
export class SavedConfigValues {
  constructor(private readonly memento = inMemory()) {}

  of(agentId: string): ConfigValues {
    const stored = this.memento.get(`picks.${agentId}`);
    const values = getPath(stored, 'picks');
    return getPath(stored, 'format') === FORMAT && isRecord(values) ? (values as ConfigValues) : {};
  }

  /** Without a value, it forgets the option. */
  set(agentId: string, optionId: string, value?: string | boolean): void {
    const picks = withConfigValue(this.of(agentId), optionId, value);
    void this.memento.update(`picks.${agentId}`, { format: FORMAT, picks });
  }
}

export function withConfigValue(values: ConfigValues, optionId: string, value?: string | boolean): ConfigValues {
  const others = Object.entries(values).filter(([id]) => id !== optionId);
  return Object.fromEntries(value === undefined ? others : [...others, [optionId, value]]);
}
