import { checkSkillName, installFolderName } from '../../core/install/lock-entry';
import { describeSource } from '../../core/install/source';
import { linkDestination, rankSkillFolders } from '../../core/install/tree';
import { baseName } from '../../core/paths';
import { readFrontmatter } from '../../core/skills/frontmatter';
import { errorMessage, getEntries, getPath, getString } from '../../core/values';
import { decodeText } from '../fs/decode-text';
import { readSource, type SourceFiles } from './files';
import { PROJECT_LOCK_FILE } from './scope';
import { pathIn, type SourceTree } from './source-tree';

const MAX_SKILLS = 2000;
const MAX_SKILL_FILE_BYTES = 2 * 2 ** 20;
const MAX_TOTAL_BYTES = 250 * 2 ** 20;
const READ_BATCH = 50;

export interface FoundSkill {
  tree: SourceTree;
  /** Its path in the source. */
  folder: string;
  name: string;
  description: string;
  /** False for a skill that is installed only when it is named. */
  isOffered: boolean;
  /** Why it cannot be installed. */
  problem?: string;
}

export type LoadedSkill = FoundSkill & SourceFiles;

/** A repository that has installed other people's skills does not offer them as its own. */
async function installedInSource(tree: SourceTree): Promise<Set<string>> {
  const entry = await tree.entry(PROJECT_LOCK_FILE);
  const [bytes] = entry?.kind === 'file' && entry.size <= MAX_SKILL_FILE_BYTES ? await tree.read([entry.name]) : [];
  try {
    return new Set(getEntries(JSON.parse(bytes?.toString() ?? '{}'), 'skills').map(([name]) => name));
  } catch {
    // A broken lock file in the source only means that more skills are offered.
    return new Set();
  }
}

/** The path that holds a skill's text, or why there is none. */
async function skillFileOf(tree: SourceTree, folder: string): Promise<{ path?: string; problem?: string }> {
  let entry = await tree.entry(pathIn(folder, 'SKILL.md'));
  if (entry?.kind === 'link') {
    const destination = linkDestination('SKILL.md', String((await tree.read([entry.name]))[0]));
    if (destination === undefined) return { problem: "SKILL.md is a link to a file outside the skill's folder." };
    entry = await tree.entry(pathIn(folder, destination));
  }
  if (entry?.kind !== 'file' && entry?.kind !== 'executable') return { problem: 'SKILL.md is not a file.' };
  return entry.size > MAX_SKILL_FILE_BYTES ? { problem: 'SKILL.md is larger than 2 MiB.' } : { path: entry.name };
}

/** Every skill in a source, those that it offers first. */
export async function findSkills(tree: SourceTree): Promise<FoundSkill[]> {
  const start = (tree.source.type !== 'local' && tree.source.subpath) || '';
  const below = (await tree.skillFolders(start)).map((folder) => (start ? folder.slice(start.length + 1) : folder));
  const place = describeSource(tree.source) + (start && `, in ${start},`);
  if (below.length === 0) throw new Error(`${place} has no SKILL.md.`);
  if (below.length > MAX_SKILLS) throw new Error(`${place} has more than 2,000 skills. Name a folder inside it.`);
  const { offered, others } = rankSkillFolders(below);
  const folders = [...offered, ...others].map((folder) => pathIn(start, folder));
  const borrowed = start ? new Set() : await installedInSource(tree);

  const skills: FoundSkill[] = [];
  while (skills.length < folders.length) {
    const batch = folders.slice(skills.length, skills.length + READ_BATCH);
    const files = await Promise.all(batch.map(async (folder) => ({ folder, ...(await skillFileOf(tree, folder)) })));
    const contents = await tree.read(files.flatMap(({ path }) => path ?? []));
    for (const { folder, path, problem } of files) {
      const bytes = path ? contents.shift() : undefined;
      const { values, problems } = readFrontmatter(bytes ? decodeText(bytes) : '');
      const [name, description] = ['name', 'description'].map((key) => getString(values, key)?.trim());
      const fault = values ? `it has no ${name ? 'description' : 'name'}` : problems[0]?.message;
      const isHidden =
        getPath(values, 'metadata', 'internal') === true || (folder.startsWith('.') && borrowed.has(name));
      skills.push({
        tree,
        folder,
        name: name || baseName(folder) || 'SKILL.md',
        description: description ?? '',
        isOffered: skills.length < offered.length && (!isHidden || folders.length === 1),
        problem: problem ?? (name && description ? undefined : `SKILL.md is not valid: ${fault}.`),
      });
    }
  }
  return skills;
}

export function skillNamed(skills: readonly FoundSkill[], name: string): FoundSkill | undefined {
  const normalize = (text: string): string => text.toLowerCase().replace(/[\s_]+/g, '-');
  return skills.find((skill) => normalize(skill.name) === normalize(name));
}

/** The skills with these names. With none, or `*`, it is all that the source offers. */
export function selectSkills(skills: readonly FoundSkill[], names: readonly string[]): FoundSkill[] {
  const offered = skills.filter((skill) => skill.isOffered && skillNamed(skills, skill.name) === skill);
  const known = (offered.length > 0 ? offered : skills).map(({ name }) => name).join(', ');
  if (names.length === 0 || names.includes('*')) {
    if (offered.length === 0) throw new Error(`This source has only skills that must be named: ${known}.`);
    return offered;
  }
  const named = names.map((name) => {
    const skill = skillNamed(skills, name) ?? skills.find(({ folder }) => baseName(folder) === name);
    if (!skill) throw new Error(`This source has no skill named "${name}". It has: ${known}.`);
    return skill;
  });
  return [...new Set(named)];
}

/** Rejects with the reason if the skill is refused. */
export async function loadSkill(skill: FoundSkill): Promise<LoadedSkill> {
  if (skill.problem) throw new Error(skill.problem);
  checkSkillName(skill.name);
  return { ...skill, ...(await readSource(skill.tree, skill.folder, 'skill')) };
}

/** One refused skill does not stop the others. */
export async function loadSkills(
  skills: readonly FoundSkill[],
  signal: AbortSignal,
): Promise<{ loaded: LoadedSkill[]; refusals: string[] }> {
  const [loaded, refusals] = [new Map<string, LoadedSkill>(), [] as string[]];
  let bytes = 0;
  for (const skill of skills) {
    signal.throwIfAborted();
    const folder = installFolderName(skill.name);
    try {
      if (loaded.has(folder)) throw new Error(`Its folder, ${folder}, is also that of ${loaded.get(folder)?.name}.`);
      loaded.set(folder, await loadSkill(skill));
    } catch (error) {
      refusals.push(`${skill.name} was refused. ${errorMessage(error)}`);
      continue;
    }
    for (const file of loaded.get(folder)?.files.values() ?? []) bytes += file.bytes.length;
    if (bytes > MAX_TOTAL_BYTES) throw new Error('These skills are larger than 250 MiB together. Choose fewer.');
  }
  return { loaded: [...loaded.values()], refusals };
}
