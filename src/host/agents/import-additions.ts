// What an import adds to the entry that an agent already has.
import { isDeepStrictEqual } from 'node:util';
import { getArray, getEntries } from '../../core/values';
import type { Entry } from './entry-values';
import type { Importable } from './other-clients';

type Values = Pick<Importable['entry'], 'args' | 'env'>;

interface Option {
  name: string;
  values: string[];
  /** As it was written. */
  args: string[];
}

/** Each flag, with the words up to the next one. */
function optionsIn(args: readonly string[]): Option[] {
  const options: Option[] = [];
  for (const arg of args) {
    const last = options.at(-1);
    if (last && !arg.startsWith('-')) {
      last.values.push(arg);
      last.args.push(arg);
    } else {
      const [name = '', ...values] = arg.split(/=(.*)/s, 2);
      options.push({ name, values, args: [arg] });
    }
  }
  return options;
}

/**
 * `conflicts` names the options and variables that the entry sets to another value. They are not added, since many
 * programs refuse an option that is given twice.
 */
export function importAdditions(entry: Entry, imported: Values): { added: Values; conflicts: string[] } {
  const ownOptions = optionsIn((getArray(entry, 'args') ?? []).map(String));
  const ownEnv = new Map(getEntries(entry, 'env'));
  const added: Values = { args: [], env: {} };
  const conflicts = new Set<string>();
  for (const { name, values, args } of optionsIn(imported.args)) {
    const own = ownOptions.filter((option) => option.name === name);
    if (own.length === 0) added.args.push(...args);
    else if (!own.some((option) => isDeepStrictEqual(option.values, values))) conflicts.add(name);
  }
  for (const [name, value] of Object.entries(imported.env)) {
    if (!ownEnv.has(name)) added.env[name] = value;
    else if (String(ownEnv.get(name)) !== value) conflicts.add(name);
  }
  return { added, conflicts: [...conflicts] };
}
