// The named values in an entry of `skillet.agents`: its variables, headers, options and URL parameters.
import { isCredentialName } from '../../core/credentials';
import { isRecord } from '../../core/values';

/** As it is written in the settings, so it may be invalid. */
export type Entry = Record<string, unknown>;

/** Returns the new value, or undefined to remove it together with its name. */
type ValueChange = (name: string, value: string) => string | undefined;

function mapRecord(values: Entry, change: ValueChange): Entry {
  const changed = Object.entries(values).map(([name, value]) => [
    name,
    typeof value === 'string' ? change(name, value) : value,
  ]);
  return Object.fromEntries(changed.filter(([, value]) => value !== undefined)) as Entry;
}

/** Finds `--flag value` and `--flag=value`, and `NAME=value` or `Name: value` alone or as such a value. */
function mapArguments(args: readonly unknown[], change: ValueChange): unknown[] {
  const result: unknown[] = [];
  for (const [index, arg] of args.entries()) {
    const [, ownFlag = '', rest = ''] = /^(--[\w-]+=)?(.*)$/s.exec(String(arg)) ?? [];
    if (typeof arg !== 'string' || (!ownFlag && arg.startsWith('-'))) {
      result.push(arg);
      continue;
    }
    const flagBefore = ownFlag ? '' : (/^--?\w[\w-]*$/.exec(String(args[index - 1]))?.[0] ?? '');
    const flag = (ownFlag || flagBefore).replace(/^-+|=$/g, '');
    const inner = isCredentialName(flag) ? null : /^([a-z_][\w-]*)(?:=|: )/i.exec(rest);
    const start = inner?.[0] ?? '';
    const value = change(inner?.[1] ?? flag, rest.slice(start.length));
    if (value !== undefined) result.push(ownFlag + start + value);
    // A flag before `NAME=value` may have nothing to do with it.
    else if (flagBefore && (!inner || /^(?:e|env|H|header)$/.test(flag))) result.pop();
  }
  return result;
}

function mapUrl(url: string, change: ValueChange): string {
  const [, base, query = ''] = /^([^?]*)\?(.*)$/s.exec(url) ?? [];
  if (base === undefined) return url;
  const parameters = query.split('&').flatMap((parameter) => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(parameter) ?? [];
    if (name === undefined) return parameter;
    const changed = change(name, value);
    return changed === undefined ? [] : `${name}=${changed}`;
  });
  return parameters.length > 0 ? `${base}?${parameters.join('&')}` : base;
}

export function mapValues(entry: Entry, change: ValueChange): Entry {
  const { env, headers, args, url } = entry;
  return {
    ...entry,
    ...(isRecord(env) && { env: mapRecord(env, change) }),
    ...(isRecord(headers) && { headers: mapRecord(headers, change) }),
    ...(Array.isArray(args) && { args: mapArguments(args, change) }),
    ...(typeof url === 'string' && { url: mapUrl(url, change) }),
  };
}

/** The names in each `${secret:NAME}` of a JSON value. */
export function secretsUsedIn(value: unknown): string[] {
  return [...JSON.stringify(value ?? '').matchAll(/\$\{secret:([^}"\\]+)\}/g)].map(([, name = '']) => name);
}
