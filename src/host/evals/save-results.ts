import { existsSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { htmlReport } from '../../core/evals/html-report';
import { junitReport } from '../../core/evals/junit-report';
import { jsonReport, standardFiles } from '../../core/evals/result-files';
import type { TestResults } from '../../core/evals/results';
import { getPath } from '../../core/values';
import { writeAtomically } from '../fs/write-atomically';
import { runDetails } from './run-details';

export const REPORT_FILE = 'report.html';
export const JSON_FILE = 'results.json';
export const JUNIT_FILE = 'junit.xml';

export function defaultOutputFolder(skillFolder: string): string {
  return join(dirname(skillFolder), `${basename(skillFolder)}-workspace`);
}

/** Makes the next `iteration-N`, which no other test that runs now gets. */
export async function createIteration(outputFolder: string): Promise<string> {
  if (existsSync(join(outputFolder, 'SKILL.md')))
    throw new Error(`The results cannot go in ${outputFolder}, because that is a skill.`);
  await mkdir(outputFolder, { recursive: true });
  const numbers = (await readdir(outputFolder)).map((name) => Number(/^iteration-(\d{1,9})$/.exec(name)?.[1] ?? 0));
  for (let number = Math.max(0, ...numbers) + 1; ; number++) {
    const folder = join(outputFolder, `iteration-${number}`);
    try {
      await mkdir(folder);
      // Not in the output folder, which may be the user's own. Agents that take any Markdown file for a skill obey it too.
      await writeFile(join(folder, '.gitignore'), '*\n');
      return folder;
    } catch (error) {
      if (getPath(error, 'code') !== 'EEXIST') throw error;
    }
  }
}

export async function saveResults(results: TestResults, titleOf: (agentId: string) => string): Promise<void> {
  const save = async (segments: readonly string[], text: string): Promise<void> => {
    const path = join(results.folder, ...segments);
    await mkdir(dirname(path), { recursive: true });
    await writeAtomically(path, text);
  };
  for (const { path, content } of [...standardFiles(results), { path: [JSON_FILE], content: jsonReport(results) }])
    await save(path, `${JSON.stringify(content, undefined, 2)}\n`);
  await save([JUNIT_FILE], junitReport(results, titleOf));
  await save([REPORT_FILE], htmlReport(results, await runDetails(results.runs), titleOf));
}
