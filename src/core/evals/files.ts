// A skill's two test files: its cases in `evals/evals.json`, and its trigger queries in `eval_queries.json`.
import { parseTree, printParseErrorCode, type Node, type ParseError, type ParseOptions } from 'jsonc-parser';
import { firstLine, problem, type Problem, type Span } from '../skills/problem';

/** Relative to the skill's folder. */
export const CASES_FILE = 'evals/evals.json';
/** The first that exists is used. */
export const QUERIES_FILES = ['evals/eval_queries.json', 'eval_queries.json'] as const;
export const MAX_TESTS_IN_FILE = 1000;

export interface InputFile {
  /** As written, relative to the skill's folder. */
  path: string;
  span: Span;
}

export interface TestCase {
  /** Unique in its file. It may be any text, so it is not safe as a file name. */
  id: string;
  name?: string;
  prompt: string;
  expectedOutput?: string;
  files: InputFile[];
  /** From `assertions` and `expectations`. */
  assertions: string[];
  /** A shell command that must exit with 0 in the run's folder. */
  check?: string;
  span: Span;
}

export interface TriggerQuery {
  /** Its position in the file, from 1. */
  id: string;
  query: string;
  shouldTrigger: boolean;
  span: Span;
}

/** A file with an error must not be run, since `tests` may then lack an entry or a part of one. */
export interface ParsedTests<Test> {
  tests: Test[];
  problems: Problem[];
}

function spanOf({ offset, length }: Node): Span {
  return { start: offset, end: offset + length };
}

/** As in `JSON.parse`, the last of two equal keys wins. Null counts as absent. */
function fieldOf(object: Node, key: string): Node | undefined {
  const value = object.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
  return value?.type === 'null' ? undefined : value;
}

class Reader {
  readonly problems: Problem[] = [];
  readonly root: Node | undefined;

  constructor(text: string) {
    const parse = (options: ParseOptions): [Node | undefined, ParseError | undefined] => {
      const errors: ParseError[] = [];
      return [parseTree(text, errors, options), errors[0]];
    };
    const at = ({ offset, length }: ParseError): Span => ({ start: offset, end: offset + length });
    try {
      const [root, error] = parse({ allowTrailingComma: true });
      if (error) {
        const reason = text.trim() ? printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&') : 'it is empty';
        this.add('error', 'test-json', at(error), `The file is not valid JSON: ${reason.toLowerCase()}`);
        return;
      }
      const [, loose] = parse({ disallowComments: true });
      if (loose)
        this.add('warning', 'test-json', at(loose), 'Other tools cannot read JSON with comments or trailing commas');
      this.root = root;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.add('error', 'test-json', firstLine(text), 'The JSON is nested too deeply');
    }
  }

  add(...details: Parameters<typeof problem>): void {
    this.problems.push(problem(...details));
  }

  invalid(node: Node, message: string): undefined {
    // An object or a list is marked at its bracket, not over all of its lines.
    const span = node.children ? { start: node.offset, end: node.offset + 1 } : spanOf(node);
    this.add('error', 'test-field', span, message);
    return undefined;
  }

  /** A blank string counts as absent. */
  text(object: Node, key: string): string | undefined {
    const node = fieldOf(object, key);
    if (!node) return undefined;
    if (typeof node.value !== 'string') return this.invalid(node, `"${key}" must be a string`);
    return node.value.trim() ? node.value : undefined;
  }

  requiredText(object: Node, key: string): string | undefined {
    const node = fieldOf(object, key);
    if (!node) return this.invalid(object, `"${key}" is missing`);
    return this.text(object, key) ?? (node.type === 'string' ? this.invalid(node, `"${key}" is empty`) : undefined);
  }

  texts(object: Node, key: string): { text: string; span: Span }[] {
    const list = fieldOf(object, key);
    if (list && list.type !== 'array') return this.invalid(list, `"${key}" must be a list of strings`) ?? [];
    return (list?.children ?? []).flatMap((node) =>
      typeof node.value === 'string' && node.value.trim()
        ? [{ text: node.value, span: spanOf(node) }]
        : (this.invalid(node, `Each item of "${key}" must be a string that is not empty`) ?? []),
    );
  }

  entries<Test>(list: Node, read: (object: Node, position: string) => Test | undefined): Test[] {
    const nodes = list.children ?? [];
    if (nodes.length > MAX_TESTS_IN_FILE)
      return this.invalid(list, `A file may have at most ${MAX_TESTS_IN_FILE} tests, not ${nodes.length}`) ?? [];
    if (nodes.length === 0) this.add('warning', 'test-empty', spanOf(list), 'The file has no tests');
    return nodes.flatMap(
      (node, index) =>
        (node.type === 'object' ? read(node, String(index + 1)) : this.invalid(node, 'A test must be an object')) ?? [],
    );
  }
}

function readCase(reader: Reader, node: Node, position: string, ids: Set<string>): TestCase | undefined {
  const idNode = fieldOf(node, 'id');
  if (idNode && idNode.type !== 'number' && idNode.type !== 'string')
    return reader.invalid(idNode, '"id" must be a number or a string');
  const id = String(idNode?.value ?? '').trim() || position;
  const opening = { start: node.offset, end: node.offset + 1 };
  const isRepeated = ids.has(id);
  ids.add(id);
  if (isRepeated) reader.add('error', 'test-id', idNode ? spanOf(idNode) : opening, `Another case has the id ${id}`);
  const prompt = reader.requiredText(node, 'prompt');
  const rest = {
    name: reader.text(node, 'name'),
    expectedOutput: reader.text(node, 'expected_output'),
    files: reader.texts(node, 'files').map(({ text, span }) => ({ path: text, span })),
    assertions: [...reader.texts(node, 'assertions'), ...reader.texts(node, 'expectations')].map(({ text }) => text),
    check: reader.text(node, 'check'),
  };
  if (prompt === undefined || isRepeated) return undefined;
  if (rest.assertions.length === 0 && !rest.check && !rest.expectedOutput)
    reader.add(
      'warning',
      'test-ungraded',
      opening,
      'Nothing can be graded. Add "assertions", "expected_output" or "check"',
    );
  return { id, prompt, ...rest, span: spanOf(node) };
}

/** With `skillName`, it also checks that the file names that skill. */
export function parseCases(text: string, skillName?: string): ParsedTests<TestCase> {
  const reader = new Reader(text);
  const { root, problems } = reader;
  if (!root) return { tests: [], problems };
  const list = root.type === 'object' ? fieldOf(root, 'evals') : undefined;
  if (list?.type !== 'array') {
    reader.invalid(list ?? root, 'The file must be an object with a list of cases in "evals"');
    return { tests: [], problems };
  }
  const [named, nameNode] = [reader.text(root, 'skill_name'), fieldOf(root, 'skill_name')];
  if (named && nameNode && skillName && named.normalize() !== skillName.normalize())
    reader.add('warning', 'test-skill-name', spanOf(nameNode), `The skill is named "${skillName}"`);
  const ids = new Set<string>();
  return { tests: reader.entries(list, (node, position) => readCase(reader, node, position, ids)), problems };
}

function readQuery(reader: Reader, node: Node, id: string): TriggerQuery | undefined {
  const query = reader.requiredText(node, 'query');
  const flag = fieldOf(node, 'should_trigger');
  if (flag?.type !== 'boolean') return reader.invalid(flag ?? node, '"should_trigger" must be true or false');
  return query === undefined ? undefined : { id, query, shouldTrigger: flag.value === true, span: spanOf(node) };
}

export function parseQueries(text: string): ParsedTests<TriggerQuery> {
  const reader = new Reader(text);
  const { root, problems } = reader;
  if (root && root.type !== 'array') reader.invalid(root, 'The file must be a list of queries');
  if (root?.type !== 'array') return { tests: [], problems };
  const tests = reader.entries(root, (node, id) => readQuery(reader, node, id));
  const seen = new Set<string>();
  for (const { query, span } of tests) {
    const opening = { start: span.start, end: span.start + 1 };
    if (seen.has(query)) reader.add('warning', 'test-repeated', opening, 'An earlier query has the same text');
    seen.add(query);
  }
  return { tests, problems };
}
