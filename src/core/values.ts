export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value at a path of keys inside untrusted JSON. */
export function getPath(value: unknown, ...keys: readonly string[]): unknown {
  return keys.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

export function getString(value: unknown, ...keys: readonly string[]): string | undefined {
  const found = getPath(value, ...keys);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

export function getNumber(value: unknown, ...keys: readonly string[]): number | undefined {
  const found = getPath(value, ...keys);
  return typeof found === 'number' && Number.isFinite(found) ? found : undefined;
}

/** The strings of a list, or one string as a list. */
export function getStrings(value: unknown, ...keys: readonly string[]): string[] {
  return [getPath(value, ...keys)].flat().filter((item) => typeof item === 'string');
}

export function getArray(value: unknown, ...keys: readonly string[]): unknown[] | undefined {
  const found = getPath(value, ...keys);
  return Array.isArray(found) ? found : undefined;
}

export function getEntries(value: unknown, ...keys: readonly string[]): [string, unknown][] {
  const found = getPath(value, ...keys);
  return isRecord(found) ? Object.entries(found) : [];
}

/** Undefined if the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The message of a thrown value or a JSON-RPC error. Agents often put the real cause in `data`. */
export function errorMessage(error: unknown): string {
  const message = getString(error, 'message') ?? (typeof error === 'string' ? error : 'Unknown error');
  const detail =
    getString(error, 'data') ??
    ['details', 'message', 'reason', 'error'].map((key) => getString(error, 'data', key)).find(Boolean);
  return detail && !message.includes(detail) ? `${message}: ${detail}` : message;
}

export function pluralize(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}
