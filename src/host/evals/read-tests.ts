// Finds and reads a skill's test files, with the rules that need the disk.
import { realpath, stat } from 'node:fs/promises';
import { basename, join, posix, win32 } from 'node:path';
import {
  CASES_FILE,
  parseCases,
  parseQueries,
  QUERIES_FILES,
  type ParsedTests,
  type TestCase,
  type TriggerQuery,
} from '../../core/evals/files';
import { segmentsBelow } from '../../core/paths';
import { positionAt, problem } from '../../core/skills/problem';
import { encodingProblem } from '../../core/skills/rules';
import { errorMessage } from '../../core/values';
import { decodeText } from '../fs/decode-text';
import { ignoreMissing } from '../fs/missing';
import { isUtf8Text, readSkillBytes } from '../skills/read-skill';

export interface TestFile<Test> extends ParsedTests<Test> {
  path: string;
  text: string;
}

/** A file that does not exist is undefined. */
export interface SkillTests {
  cases?: TestFile<TestCase>;
  queries?: TestFile<TriggerQuery>;
}

/** Gives the text of a file that is open in an editor, which may be newer than the file. */
type OpenText = (path: string) => string | undefined;

async function readTestFile<Test>(
  path: string,
  parse: (text: string) => ParsedTests<Test>,
  openText?: OpenText,
): Promise<TestFile<Test> | undefined> {
  try {
    const bytes = await readSkillBytes(path).catch(ignoreMissing);
    if (!bytes) return undefined;
    const text = openText?.(path) ?? decodeText(bytes);
    const { tests, problems } = parse(text);
    if (isUtf8Text(bytes)) return { path, text, tests, problems };
    // A prompt with characters that could not be decoded is not the one that its author wrote.
    const severity = /[\0\uFFFD]/.test(text) ? 'error' : 'warning';
    const encoding = problem(severity, 'not-utf8', encodingProblem(text), 'The file is not UTF-8. Save it as UTF-8');
    return { path, text, tests, problems: [encoding, ...problems] };
  } catch (error) {
    const message = `The file cannot be read: ${errorMessage(error)}`;
    return { path, text: '', tests: [], problems: [problem('error', 'unreadable', { start: 0, end: 0 }, message)] };
  }
}

/** The segments of one of a case's `files` below the skill's folder. Either slash separates them. */
export function inputSegments(path: string): string[] {
  return posix.normalize(path.replaceAll('\\', '/')).split('/').filter(Boolean);
}

/** Why a run must not be given this file. */
export async function inputRefusal(folder: string, path: string): Promise<string | undefined> {
  const segments = inputSegments(path);
  if (win32.isAbsolute(path)) return "must be relative to the skill's folder";
  if (segments[0] === '..') return "is outside the skill's folder";
  try {
    const real = await realpath(join(folder, ...segments)).catch(ignoreMissing);
    if (!real) return "does not exist in the skill's folder";
    if (!segmentsBelow(await realpath(folder), real)) return "links to a file outside the skill's folder";
    if (!(await stat(real)).isFile()) return 'is not a file. List each file of a folder';
    for (const name of [CASES_FILE, ...QUERIES_FILES])
      if (real === (await realpath(join(folder, name)).catch(ignoreMissing)))
        return 'has the expected answers, which no run may see';
    return real === (await realpath(join(folder, 'SKILL.md')).catch(ignoreMissing))
      ? 'is the skill, which the baseline must not see'
      : undefined;
  } catch (error) {
    return `cannot be read: ${errorMessage(error)}`;
  }
}

/** Never rejects: what is wrong with a file is in its `problems`. */
export async function readTests(folder: string, openText?: OpenText): Promise<SkillTests> {
  // The specification requires a skill to be named like its folder.
  const cases = await readTestFile(join(folder, CASES_FILE), (text) => parseCases(text, basename(folder)), openText);
  for (const { path, span } of cases?.tests.flatMap(({ files }) => files) ?? []) {
    const refusal = await inputRefusal(folder, path);
    if (refusal) cases?.problems.push(problem('error', 'test-input', span, `${path} ${refusal}`));
  }
  let queries: SkillTests['queries'];
  for (const name of QUERIES_FILES) queries ??= await readTestFile(join(folder, name), parseQueries, openText);
  return { cases, queries };
}

/** Each as `file:line:column: message`. A skill whose tests have errors must not be run. */
export function testErrors({ cases, queries }: SkillTests): string[] {
  return [cases, queries].flatMap((file) =>
    (file?.problems ?? []).flatMap(({ severity, start, message }) => {
      if (!file || severity !== 'error') return [];
      const { line, column } = positionAt(file.text, start);
      return `${file.path}:${line}:${column}: ${message}`;
    }),
  );
}
