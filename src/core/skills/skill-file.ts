import { readFrontmatter } from './frontmatter';
import { positionAt, type Problem } from './problem';
import { checkSkillText, encodingProblem } from './rules';

/** A problem that may make agents skip or misread a `SKILL.md`. Skillet still uses the skill unless it is `fatal`. */
export interface SkillDiagnostic {
  rule: string;
  message: string;
  fatal: boolean;
  /** Starts at 1. */
  line: number;
  /** The corrected line, if the fix is certain. */
  fixedLine?: string;
}

export interface SkillFile {
  name?: string;
  description: string;
  /** What to write after the skill's name. */
  hint?: string;
  userInvocable: boolean;
  /** It sets `disable-model-invocation`. */
  isUserOnly?: true;
  /** It sets `disabled: true` or `enabled: false`, which only some agents obey. */
  switchedOffBy?: 'disabled' | 'enabled';
  /** The keys of the frontmatter. */
  fields: string[];
  body: string;
  error?: SkillDiagnostic;
  /** A wrong encoding, any other error, or a value cut by a comment. Most agents still load the skill. */
  warning?: SkillDiagnostic;
}

function asText(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
}

/** The usual way to write a hint, `[file]`, is a list in YAML. */
function hintOf(value: unknown): string | undefined {
  return (Array.isArray(value) ? `[${value.map(asText).join(', ')}]` : asText(value)) || undefined;
}

function toDiagnostic(text: string, { rule, message, start, fixes }: Problem, fatal: boolean): SkillDiagnostic {
  const diagnostic: SkillDiagnostic = { rule, message, fatal, line: positionAt(text, start).line };
  const [fix] = rule === 'needs-quotes' || rule === 'value-cut' ? (fixes ?? []) : [];
  if (fix && 'edit' in fix && !/[\r\n]/.test(text.slice(fix.edit.start, fix.edit.end))) {
    const { column } = positionAt(text, fix.edit.start);
    diagnostic.fixedLine = text.slice(fix.edit.start - column + 1, fix.edit.start) + fix.edit.text;
  }
  return diagnostic;
}

/** Accepts a BOM, any line endings, unquoted colons and custom fields. `isUtf8` describes the file's bytes. */
export function parseSkillFile(text: string, path: string, isUtf8 = true): SkillFile {
  const frontmatter = readFrontmatter(text);
  const { values = {}, fields, bodyStart } = frontmatter;
  const problems = checkSkillText(text, path, frontmatter);
  const description = asText(values.description);
  const errors = problems.filter(({ severity }) => severity === 'error');
  const descriptionStart = fields.findLast(({ key }) => key === 'description')?.span.start;
  const isAboutDescription = ({ rule, start }: Problem): boolean =>
    rule === 'description-missing' || (rule === 'not-text' && start === descriptionStart);
  const encoding = isUtf8 ? undefined : encodingProblem(text);
  const error = description
    ? (frontmatter.problems[0] ?? errors.find(({ rule }) => rule === 'file-name'))
    : (encoding ?? errors.find(isAboutDescription) ?? errors[0]);
  const warning = error ? undefined : (encoding ?? errors[0] ?? problems.find(({ rule }) => rule === 'value-cut'));
  return {
    name: asText(values.name) || undefined,
    description,
    hint: hintOf(values['argument-hint']),
    userInvocable: !/^(?:false|no|off|0)$/i.test(String(values['user-invocable']).trim()),
    isUserOnly: /^(?:true|yes|on|1)$/i.test(String(values['disable-model-invocation']).trim()) || undefined,
    switchedOffBy: values.disabled === true ? 'disabled' : values.enabled === false ? 'enabled' : undefined,
    fields: fields.map(({ key }) => key),
    body: text.slice(bodyStart).replace(/\r\n?/g, '\n').trim(),
    error: error && toDiagnostic(text, error, !description),
    warning: warning && toDiagnostic(text, warning, false),
  };
}
