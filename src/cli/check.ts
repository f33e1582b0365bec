import { dirname, relative } from 'node:path';
import { parseArgs } from 'node:util';
import type { DiskSkill } from '../core/skills/disk-skill';
import { positionAt, problem, type Problem } from '../core/skills/problem';
import { pluralize, errorMessage } from '../core/values';
import { readTests } from '../host/evals/read-tests';
import { checkSkill, isInResultFolder } from '../host/skills/skill-check';
import { decodeText } from '../host/fs/decode-text';
import { libraryFolders } from '../host/skills/skill-folders';
import { readSkillBytes } from '../host/skills/read-skill';
import { SkillFileCache } from '../host/skills/skill-file-cache';
import { scanFolder, toSkills, type FoundFile } from '../host/skills/skill-scan';
import { existingFolders } from './folders';
import { printError, printLines, UsageError } from './terminal';

interface ReportedProblem extends Pick<Problem, 'rule' | 'severity' | 'message'> {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

function report(path: string, text: string, problems: readonly Problem[]): ReportedProblem[] {
  return problems.map(({ rule, severity, message, start, end }) => {
    const { line: endLine, column: endColumn } = positionAt(text, end);
    return { file: relative('.', path), ...positionAt(text, start), endLine, endColumn, severity, rule, message };
  });
}

async function checkTests({ locations: [{ path }] }: DiskSkill): Promise<ReportedProblem[]> {
  const { cases, queries } = await readTests(dirname(path));
  return [cases, queries].flatMap((file) =>
    file
      ? report(
          file.path,
          file.text,
          file.problems.toSorted((a, b) => a.start - b.start),
        )
      : [],
  );
}

async function checkFile({ locations: [{ path }] }: DiskSkill, all: readonly DiskSkill[]): Promise<ReportedProblem[]> {
  let text = '';
  let problems: Problem[];
  try {
    text = decodeText(await readSkillBytes(path));
    problems = await checkSkill(path, text, all);
  } catch (error) {
    problems = [
      problem('error', 'unreadable', { start: 0, end: 0 }, `The file cannot be read: ${errorMessage(error)}`),
    ];
  }
  return report(path, text, problems);
}

/** Resolves to the exit code. */
export async function check(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: { json: { type: 'boolean' } }, allowPositionals: true });
  const paths = positionals.length > 0 ? positionals : ['.'];
  const [folders, cache] = [libraryFolders(await existingFolders(paths)), new SkillFileCache(printError)];
  const scans = await Promise.all(folders.map((folder) => scanFolder(folder, cache, printError)));
  const files: FoundFile[] = [];
  for (const file of scans.flatMap((scan) => scan.files)) {
    const { path, folder } = file.location;
    // A result folder is checked only if the user names it.
    if (!(await isInResultFolder(dirname(path))) || (await isInResultFolder(folder))) files.push(file);
  }
  const skills = toSkills(files);
  // Finding no skills must not count as success.
  if (skills.length === 0) throw new UsageError(`there is no SKILL.md in ${paths.join(', ')}`);
  const problems: ReportedProblem[] = [];
  for (const skill of skills) problems.push(...(await checkFile(skill, skills)), ...(await checkTests(skill)));
  const count = (severity: Problem['severity']): number =>
    problems.filter((found) => found.severity === severity).length;
  const totals = { skills: skills.length, errors: count('error'), warnings: count('warning'), hints: count('hint') };

  const lines = problems.map(
    ({ file, line, column, severity, message, rule }) =>
      `${file}:${line}:${column}: ${severity}: ${message}. [${rule}]`,
  );
  const summary = `${pluralize(totals.skills, 'skill')}: ${pluralize(totals.errors, 'error')}, ${pluralize(totals.warnings, 'warning')}, ${pluralize(totals.hints, 'hint')}`;
  printLines(values.json ? JSON.stringify({ ...totals, problems }, null, 2).split('\n') : [...lines, summary]);
  return Number(totals.errors > 0 || scans.some(({ isTruncated }) => isTruncated));
}
