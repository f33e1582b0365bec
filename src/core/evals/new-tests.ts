// The text of new tests: a skill's starter files, and one more case in an existing file.
import { findNodeAtLocation, parseTree } from 'jsonc-parser';
import { parseCases } from './files';

export interface NewCase {
  prompt: string;
  expectedOutput: string;
  files?: readonly string[];
  assertions?: readonly string[];
}

function fieldsOf(
  id: number,
  { prompt, expectedOutput, files = [], assertions = [] }: NewCase,
  key = 'assertions',
): object {
  return { id, prompt, expected_output: expectedOutput, files, [key]: assertions };
}

export function casesText(skillName: string, cases: readonly NewCase[]): string {
  const evals = cases.map((added, index) => fieldsOf(index + 1, added));
  return `${JSON.stringify({ skill_name: skillName, evals }, null, 2)}\n`;
}

/** Tests that can run as they are, made from what the description says that the skill does and is for. */
export function starterTests(name: string, description: string): { cases: string; queries: string } {
  const sentences = description
    .replace(/\s+/g, ' ')
    .trim()
    .split(/(?<=[.!?]) |(?<=。)/);
  const task = sentences[0] || `Help me with ${name.replaceAll('-', ' ')}.`;
  const occasion = sentences
    .map((sentence) => /^Use (?:\w+ ){0,2}?(?:when|for) (.+)/i.exec(sentence)?.[1])
    .find(Boolean);
  const queries = [
    { query: task, should_trigger: true },
    ...(occasion ? [{ query: `I need help with this: ${occasion}`, should_trigger: true }] : []),
    { query: 'How many minutes are there in a week?', should_trigger: false },
  ];
  const first = {
    prompt: task,
    expectedOutput: 'The finished result of the task.',
    assertions: ['The result does what the prompt asks, and does not only explain how to do it'],
  };
  return { cases: casesText(name, [first]), queries: `${JSON.stringify(queries, null, 2)}\n` };
}

/**
 * The text to insert for one more case, so that the rest of the file stays as it is. Undefined if the file has no list
 * of cases to add to.
 */
export function caseInsertion(text: string, added: NewCase): { offset: number; text: string; id: number } | undefined {
  const errors: Parameters<typeof parseTree>[1] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  const list = root && errors.length === 0 ? findNodeAtLocation(root, ['evals']) : undefined;
  if (list?.type !== 'array') return undefined;
  const nodes = list.children ?? [];
  const ids = [
    ...parseCases(text).tests.map((test) => Number(test.id)),
    ...nodes.map((node) => Number(findNodeAtLocation(node, ['id'])?.value)),
  ];
  const id = Math.max(nodes.length, ...ids.filter(Number.isSafeInteger)) + 1;
  const key = nodes.some((node) => findNodeAtLocation(node, ['expectations'])) ? 'expectations' : 'assertions';
  const lineEnd = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const indentAt = (offset: number): string =>
    /^[ \t]*/.exec(
      text
        .slice(0, offset)
        .split(/[\r\n]/)
        .at(-1) ?? '',
    )?.[0] ?? '';
  const last = nodes.at(-1);
  const indent = last ? indentAt(last.offset) : indentAt(list.offset) + unit;
  const lines = JSON.stringify(fieldsOf(id, added, key), null, unit).split('\n');
  const entry = lines.map((line) => lineEnd + indent + line).join('');
  if (last) return { offset: last.offset + last.length, text: `,${entry}`, id };
  return { offset: list.offset + 1, text: entry + (list.length === 2 ? lineEnd + indentAt(list.offset) : ''), id };
}
