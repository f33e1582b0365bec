// An agent's modes, models and other options.
import type { ChatFields, ConfigOption } from './state';

/** The config options that represent v1's separate lists. */
export const MODE_OPTION = 'skillet/mode';
export const MODEL_OPTION = 'skillet/model';

/** Matches a mode in which the agent never asks and has no sandbox. */
const UNRESTRICTED_MODE = /bypass|yolo|full-?access|dangerous|autopilot|allow-?all|auto-high/i;

export function valueName(option: ConfigOption): string {
  if (option.type === 'boolean') return option.value ? 'On' : 'Off';
  return option.choices.find(({ value }) => value === option.value)?.name ?? option.value;
}

export function isModeOrModel({ type, category }: ConfigOption): boolean {
  return type === 'select' && (category === 'mode' || category === 'model');
}

/** ACP does not mark a default, so it is the choice of that name, or else the value that the session started with. */
export function isAtDefault(option: ConfigOption, { defaultValues = {} }: ChatFields): boolean {
  const isNamed = option.type === 'select' && option.choices.some(({ value }) => value === 'default');
  return option.value === (isNamed ? 'default' : defaultValues[option.id]);
}

/** A key must not pass through a mode without any checks, which would apply at once to a running turn. */
export function nextMode(options: readonly ConfigOption[]): { id: string; value: string } | undefined {
  const option = options.find(({ category }) => category === 'mode');
  if (option?.type !== 'select') return undefined;
  const values = option.choices.map(({ value }) => value);
  const index = values.indexOf(option.value);
  const value = [...values.slice(index + 1), ...values.slice(0, Math.max(0, index))].find(
    (other) => !UNRESTRICTED_MODE.test(other),
  );
  return value === undefined ? undefined : { id: option.id, value };
}
