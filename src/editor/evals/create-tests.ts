import { mkdir, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { CASES_FILE, QUERIES_FILES } from '../../core/evals/files';
import { starterTests } from '../../core/evals/new-tests';
import { readFrontmatter } from '../../core/skills/frontmatter';
import { getString } from '../../core/values';
import { readTests } from '../../host/evals/read-tests';
import { resolveRealPath } from '../../host/fs/real-path';
import { showInfo } from '../ports/notifications';

/** Never replaces a file. */
export async function createTestFile(folder: string, name: string, text: string): Promise<void> {
  const path = join(folder, name);
  if (!(await resolveRealPath(path, [folder])).isInside) throw new Error(`${path} links to a place outside the skill.`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text, { flag: 'wx' });
}

/** Writes whichever of the two test files the skill lacks, and opens both. */
export async function createTests(folder: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument(join(folder, 'SKILL.md'));
  const description = getString(readFrontmatter(document.getText()).values, 'description') ?? '';
  const [starter, { cases, queries }] = [starterTests(basename(folder), description), await readTests(folder)];
  if (!queries) await createTestFile(folder, QUERIES_FILES[0], starter.queries);
  if (!cases) await createTestFile(folder, CASES_FILE, starter.cases);
  for (const path of [queries?.path ?? join(folder, QUERIES_FILES[0]), join(folder, CASES_FILE)])
    await vscode.window.showTextDocument(vscode.Uri.file(path), { preview: false });
  if (!cases || !queries) void showInfo('Rewrite these starter tests as a user would ask.');
}
