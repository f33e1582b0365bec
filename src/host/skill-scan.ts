import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import type { DiskSkill, SkillFolder } from '../core/skills/disk-skill';
import { parseSkillFile, type SkillFile } from '../core/skills/skill-file';
import { reasonOf } from '../core/values';
import { decodeText } from './decode-text';

export const SCAN_LIMITS = { depth: 5, folders: 10_000, fileBytes: 2 * 1024 * 1024 };
/** Folders read at once: enough to hide the latency of a slow disk, and far below the limit on open files. */
const BATCH = 32;

export async function readSkillFile(path: string): Promise<SkillFile> {
  const facts = await stat(path);
  if (!facts.isFile()) throw new Error('It is not a file');
  if (facts.size > SCAN_LIMITS.fileBytes) throw new Error(`It is larger than ${SCAN_LIMITS.fileBytes / 2 ** 20} MiB`);
  return parseSkillFile(decodeText(await readFile(path)));
}

type Summary = Omit<SkillFile, 'body'>;

export interface Scan {
  skills: DiskSkill[];
  /** The real folders in which a change would change the result. */
  visited: Set<string>;
}

/** Finds skills on disk. It remembers what it has parsed, so a second scan reads only the files that changed. */
export class SkillScanner {
  private parsed = new Map<string, { stamp: string; summary: Summary }>();

  constructor(private readonly warn: (message: string) => void) {}

  async scan(folders: readonly SkillFolder[]): Promise<Scan> {
    const skills = new Map<string, DiskSkill>();
    const visited = new Set<string>();
    for (const folder of folders) {
      const top = join(folder.root, folder.folder);
      for (const { path, realPath, summary } of await this.walk(top, visited)) {
        const sighting = { ...folder, path };
        const seen = skills.get(realPath);
        seen?.sightings.push(sighting);
        const name = summary.name?.replace(/\s+/g, '-') ?? basename(dirname(path));
        const internal = /(?:^|[\\/])\./.test(relative(top, path));
        if (!seen) skills.set(realPath, { ...summary, name, internal, realPath, sightings: [sighting] });
      }
    }
    this.parsed = new Map([...this.parsed].filter(([realPath]) => skills.has(realPath)));
    return { skills: [...skills.values()], visited };
  }

  private async walk(
    top: string,
    visited: Set<string>,
  ): Promise<{ path: string; realPath: string; summary: Summary }[]> {
    const found = [];
    // Real paths are what keep a symbolic link from leading round in a circle.
    const entered = new Set<string>();
    const queue = [{ folder: top, depth: 0 }];
    while (queue.length > 0 && entered.size < SCAN_LIMITS.folders) {
      const batch = await Promise.all(
        queue.splice(0, BATCH).map(async (item) => ({ ...item, ...(await look(item.folder)) })),
      );
      const files: string[] = [];
      for (const { folder, depth, real, fileName, children } of batch) {
        if (!real || entered.has(real)) continue;
        entered.add(real);
        visited.add(real);
        if (fileName && depth > 0) files.push(join(folder, fileName));
        else if (depth < SCAN_LIMITS.depth)
          queue.push(...children.map((name) => ({ folder: join(folder, name), depth: depth + 1 })));
      }
      found.push(...(await Promise.all(files.map((path) => this.read(path)))));
    }
    for (const { realPath } of found) visited.add(dirname(realPath));
    if (queue.length > 0) this.warn(`Stopped looking for skills in ${top} after ${SCAN_LIMITS.folders} folders.`);
    return found;
  }

  private async read(path: string): Promise<{ path: string; realPath: string; summary: Summary }> {
    const realPath = await realpath(path).catch(() => path);
    try {
      const { mtimeMs, ctimeMs, size } = await stat(realPath);
      const stamp = `${mtimeMs} ${ctimeMs} ${size}`;
      let summary = this.parsed.get(realPath)?.stamp === stamp ? this.parsed.get(realPath)?.summary : undefined;
      if (!summary) {
        const { name, description, userInvocable, flaw } = await readSkillFile(realPath);
        summary = { name, description, userInvocable, flaw };
        this.parsed.set(realPath, { stamp, summary });
      }
      if (basename(path) === 'SKILL.md') return { path, realPath, summary };
      const misnamed = {
        message: 'The file must be named SKILL.md, in capitals',
        fatal: false,
        line: 1,
        misnamed: true,
      };
      return { path, realPath, summary: { ...summary, flaw: summary.flaw ?? misnamed } };
    } catch (error) {
      const flaw = { message: `The file cannot be read: ${reasonOf(error)}`, fatal: true, line: 1 };
      return { path, realPath, summary: { description: '', userInvocable: true, flaw } };
    }
  }
}

async function look(folder: string): Promise<{ real?: string; fileName?: string; children: string[] }> {
  try {
    const [real, entries] = await Promise.all([realpath(folder), readdir(folder, { withFileTypes: true })]);
    const names = entries.map(({ name }) => name).sort();
    const children = entries
      .filter(
        (entry) => (entry.isDirectory() || entry.isSymbolicLink()) && !['.git', 'node_modules'].includes(entry.name),
      )
      .map(({ name }) => name);
    return { real, fileName: names.find((name) => name.toLowerCase() === 'skill.md'), children: children.sort() };
  } catch {
    return { children: [] };
  }
}
