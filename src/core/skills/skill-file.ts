import { parseDocument } from 'yaml';
import { isRecord, reasonOf } from '../values';

/** Something wrong with a `SKILL.md`. We read past a flaw that is not `fatal`, but an agent may not. */
export interface Flaw {
  message: string;
  fatal: boolean;
  /** From 1. */
  line: number;
  /** That line as it should be, where the mend is certain. */
  mended?: string;
  /** The file is not called exactly `SKILL.md`. */
  misnamed?: boolean;
}

export interface SkillFile {
  name?: string;
  description: string;
  userInvocable: boolean;
  body: string;
  flaw?: Flaw;
}

const FRONTMATTER = /^(\s*)---[ \t]*\n((?:[^]*?\n)?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
const PLAIN_FIELD = /^([\w-]+):[ \t]+([^\s|>].*?)\s*$/;

function parseFields(yaml: string): { fields: Record<string, unknown> } | { error: string; line: number } {
  const document = parseDocument(yaml, { uniqueKeys: false, logLevel: 'silent' });
  const [error] = document.errors;
  if (error) return { error: error.message.replace(/ at line \d[^]*/, ''), line: error.linePos?.[0].line ?? 1 };
  try {
    const fields: unknown = document.toJS() ?? {};
    return isRecord(fields) ? { fields } : { error: 'It is not a list of "key: value" lines', line: 1 };
  } catch (aliasError) {
    return { error: reasonOf(aliasError), line: 1 };
  }
}

/** Quotes the values that YAML would reject, such as `description: Use when: asked`. */
function quoteLooseValues(yaml: string, firstLine: number): { yaml: string; flaw?: Flaw } {
  const lines = yaml.split('\n');
  let flaw: Flaw | undefined;
  for (let start = 0; start < lines.length; start++) {
    const [, key, value] = PLAIN_FIELD.exec(lines[start] ?? '') ?? [];
    if (!key || !value) continue;
    let end = start + 1;
    while (/^\s+\S/.test(lines[end] ?? '')) end++;
    if ('fields' in parseFields(lines.slice(start, end).join('\n'))) continue;
    const whole = [value, ...lines.slice(start + 1, end).map((line) => line.trim())].join(' ');
    const mended = `${key}: ${JSON.stringify(whole)}`;
    lines.fill('', start, end)[start] = mended;
    const cause = /:(?:\s|$)/.test(whole) ? 'has a colon and needs quotes' : 'needs quotes';
    flaw ??= {
      message: `"${key}" ${cause}`,
      fatal: false,
      line: firstLine + start,
      ...(end === start + 1 && { mended }),
    };
  }
  return { yaml: lines.join('\n'), flaw };
}

function asText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
}

/** Reads a `SKILL.md` as people write it: with a BOM, any line ends, unquoted colons and fields of their own. */
export function parseSkillFile(source: string): SkillFile {
  const text = source.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const match = FRONTMATTER.exec(text);
  const body = text.slice(match?.[0].length ?? 0).trim();
  const unusable = (message: string, line = 1): SkillFile => ({
    description: '',
    userInvocable: true,
    body,
    flaw: { message, fatal: true, line },
  });
  if (!match) {
    return unusable(/^\s*---/.test(text) ? 'The frontmatter has no closing "---" line' : 'The file has no frontmatter');
  }

  const [, blankLines = '', typed = ''] = match;
  // Text copied from a web page has no-break spaces, which YAML does not take for spaces.
  const yaml = typed.replace(/^([\w-]+:)\u00A0/gm, '$1 ');
  const firstLine = blankLines.split('\n').length + 1;
  const strict = parseFields(yaml);
  const repair = 'fields' in strict ? undefined : quoteLooseValues(yaml, firstLine);
  const parsed = repair ? parseFields(repair.yaml) : strict;
  if ('error' in parsed) return unusable(`The frontmatter is not YAML: ${parsed.error}`, firstLine + parsed.line - 1);

  const name = asText(parsed.fields.name) || undefined;
  const description = asText(parsed.fields.description);
  if (!description) return { ...unusable('The frontmatter has no "description"', firstLine), name };
  const userInvocable = !/^(?:false|no|off|0)$/i.test(String(parsed.fields['user-invocable']).trim());
  const oddSpace =
    yaml === typed ? undefined : { message: 'A colon is followed by a no-break space', fatal: false, line: firstLine };
  const lateStart = blankLines ? { message: 'The file must start with "---"', fatal: false, line: 1 } : undefined;
  return { name, description, userInvocable, body, flaw: repair?.flaw ?? oddSpace ?? lateStart };
}
