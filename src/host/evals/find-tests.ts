// Finds the skills that have tests. Every window does this at start-up, so it stays out of ignored folders, which the
// editor's own search does not.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Repository, repositoryRootOf } from '../review/repository';

const TEST_FILES = ['evals/evals.json', 'evals/eval_queries.json', 'eval_queries.json'];
/** For a workspace that is not in a repository, such as a folder of projects. */
const MAX_FOLDERS = 2000;
const MAX_REPOSITORIES = 20;

/** The folder of the skill that a test file, an `evals` folder or a `SKILL.md` would belong to. */
export function skillFolderOf(path: string): string {
  const parent = dirname(path);
  return basename(parent) === 'evals' && basename(path) !== 'SKILL.md' ? dirname(parent) : parent;
}

export function isTestedSkill(folder: string): boolean {
  return existsSync(join(folder, 'SKILL.md')) && TEST_FILES.some((name) => existsSync(join(folder, name)));
}

/** A folder that cannot be read has nothing to list. */
async function subfolders(folder: string, { withLinks = false } = {}): Promise<string[]> {
  return (await readdir(folder, { withFileTypes: true }).catch(() => []))
    .filter((entry) => entry.isDirectory() || (withLinks && entry.isSymbolicLink()))
    .filter(({ name }) => name !== 'node_modules' && name !== '.git')
    .map(({ name }) => join(folder, name));
}

/** Those in folders such as `.agents/skills` count even if they are ignored or linked, since agents use them. */
async function agentsSkills(root: string): Promise<string[]> {
  const hidden = (await subfolders(root, { withLinks: true })).filter((path) => basename(path).startsWith('.'));
  return (await Promise.all(hidden.map((path) => subfolders(join(path, 'skills'), { withLinks: true })))).flat();
}

/** Undefined if git is missing, or refuses the repository. */
async function listedByGit(folder: string): Promise<string[] | undefined> {
  const patterns = [...TEST_FILES.map((name) => `:(glob)**/${name}`), ':(glob,exclude)**/node_modules/**'];
  const names = await (
    await Repository.at(folder)
  )?.git
    .fields(['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', ...patterns])
    .catch(() => undefined);
  return names?.map((name) => skillFolderOf(join(folder, name)));
}

/** It runs git, so the folder must be trusted. */
export async function findTestedSkills(root: string): Promise<string[]> {
  const [queue, candidates] = [[root], await agentsSkills(root)];
  let repositories = 0;
  for (const folder of queue) {
    const isRepository = folder === root ? repositoryRootOf(root) !== undefined : existsSync(join(folder, '.git'));
    if (isRepository && ++repositories > MAX_REPOSITORIES) continue;
    const listed = isRepository ? await listedByGit(folder) : undefined;
    candidates.push(folder, ...(listed ?? []));
    if (!listed && queue.length < MAX_FOLDERS)
      queue.push(...(await subfolders(folder)).slice(0, MAX_FOLDERS - queue.length));
  }
  return [...new Set(candidates)].filter(isTestedSkill);
}
