// A stored chat is a file of JSON lines: a header, then the patches that the chat went through, and among them
// summaries for History. Appending is cheap, and a kill in the middle of a write can damage only the last line.
import { ChatState } from '../../core/chat/patches';
import { initialFields } from '../../core/chat/state';
import { getPath, isRecord } from '../../core/values';
import { isValidField, isValidPatch } from './chat-schema';

/** Format 5 added summaries, and rows that keep some of their earlier content. */
export const CHAT_FORMAT = 5;
export const SUMMARY_START = '{"summary":';
/** Format 1 had other names for two fields. */
const FORMAT_1_NAMES = new Map([
  ['picks', 'configValues'],
  ['news', 'pendingContext'],
]);

export function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    // The caller counts it as damage.
    return undefined;
  }
}

/** Works on a header and on a `set` patch. Later formats have neither old name, so a damaged format number does no harm. */
function migrate(record: unknown): unknown {
  if (!isRecord(record) || !isRecord(record.fields)) return record;
  const rename = (key: unknown): unknown => FORMAT_1_NAMES.get(String(key)) ?? key;
  return {
    ...record,
    fields: Object.fromEntries(Object.entries(record.fields).map(([key, value]) => [String(rename(key)), value])),
    unset: Array.isArray(record.unset) ? record.unset.map(rename) : record.unset,
  };
}

/** Reads all that can be read. `damaged` counts the lines that were skipped, other than an incomplete last one. */
export function parseChatFile(id: string, text: string, only?: 'fields'): { state: ChatState; damaged: number } {
  const [first = '', ...lines] = text.split('\n');
  const header = migrate(parseLine(first));
  const format = getPath(header, 'format');
  if (typeof format === 'number' && format > CHAT_FORMAT)
    throw new Error('A newer version of Skillet stored this chat.');
  const stored = getPath(header, 'fields');
  const entries = Object.entries(isRecord(stored) ? stored : {});
  const valid = entries.filter(([key, value]) => isValidField(key, value));
  const state = new ChatState({
    fields: initialFields(id, { agentId: '', agentTitle: 'Unknown agent', cwd: '', ...Object.fromEntries(valid) }),
    rows: [],
  });
  let damaged = Number(!isRecord(stored) || valid.length < entries.length);
  for (const [index, line] of lines.entries()) {
    if (!line || line.startsWith(SUMMARY_START) || (only && !line.startsWith('{"op":"set"'))) continue;
    const patch = migrate(parseLine(line));
    if (isValidPatch(patch)) state.apply(patch);
    else if (index < lines.length - 1) damaged++;
  }
  return { state, damaged };
}
