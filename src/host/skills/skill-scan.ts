import { dirname, join } from 'node:path';
import type { Log } from '../../core/log';
import {
  entryName,
  isSkillFileName,
  type DiskSkill,
  type SkillFolder,
  type SkillLocation,
  type SkillSummary,
} from '../../core/skills/disk-skill';
import type { PathWatcher } from '../fs/path-watcher';
import { SkillFileCache, type FolderEntry } from './skill-file-cache';

const SCAN_LIMITS = { depth: 7, libraryDepth: 12, folders: 10_000 };
/** Folders read at once: enough to hide the latency of a slow disk, and far below the limit on open files. */
const BATCH_SIZE = 32;
/** What a skill's test runs wrote, in the layout of the Agent Skills guide. It can have thousands of folders. */
const TEST_RESULTS = /-workspace[\\/]iteration-\d+$/;

export interface FoundFile {
  location: SkillLocation;
  realPath: string;
  summary: SkillSummary;
  internal: boolean;
}

export interface Scan {
  files: FoundFile[];
  /** It stopped at the limit on folders. */
  isTruncated: boolean;
}

interface Visit {
  path: string;
  realPath: string;
  depth: number;
  isInSkill: boolean;
  isHidden: boolean;
  parent?: Visit;
}

function isInLoop({ realPath, parent }: Visit): boolean {
  for (let outer = parent; outer; outer = outer.parent) if (outer.realPath === realPath) return true;
  return false;
}

/** Finds the skills in one folder. It reads through the cache, and watches each path before it is read. */
export async function scanFolder(
  { scope, path: start, hasLooseFiles, maxDepth }: SkillFolder,
  cache: SkillFileCache,
  log: Log,
  watcher?: PathWatcher,
): Promise<Scan> {
  const isLibrary = scope === 'library';
  const depthLimit = maxDepth ?? SCAN_LIMITS[isLibrary ? 'libraryDepth' : 'depth'];
  const files: FoundFile[] = [];
  watcher?.watchPath(start);
  const realStart = await cache.resolve(start);
  const queue: Visit[] = realStart
    ? [{ path: start, realPath: realStart, depth: 0, isInSkill: false, isHidden: false }]
    : [];

  const read = async (visit: Visit, { name, realPath, isLink }: FolderEntry): Promise<FoundFile[]> => {
    const path = join(visit.path, name);
    if (isLink) watcher?.watchPath(realPath);
    const summary = await cache.summary(realPath, path);
    // A page of a library's documentation may be called skill.md.
    if (isLibrary && name !== 'SKILL.md' && !summary.description) return [];
    const location = { scope, folder: start, path, isLinkedFile: isLink, isInsideSkill: visit.isInSkill };
    const internal =
      !isLibrary && (scope === 'built-in' || visit.isInSkill || visit.isHidden || !isSkillFileName(name));
    return [{ location, realPath, summary, internal }];
  };

  const enter = async (visit: Visit): Promise<{ found: FoundFile[]; next: Visit[] }> => {
    watcher?.watchFolder(visit.realPath);
    const listing = (await cache.listing(visit.realPath)) ?? { files: [], folders: [] };
    const skillFile =
      listing.files.find(({ name }) => name === 'SKILL.md') ?? listing.files.find(({ name }) => isSkillFileName(name));
    // A file at the top of a skills folder does not make the skills beside it its own.
    const isInSkill = visit.isInSkill || (skillFile !== undefined && visit.depth > 0);
    const wanted = hasLooseFiles && !isInSkill ? listing.files : skillFile ? [skillFile] : [];
    const next = listing.folders
      // Such as a virtual environment.
      .filter(({ name }) => isLibrary || !(isInSkill && name.startsWith('.')))
      .map(({ name, realPath }): Visit => ({
        path: join(visit.path, name),
        realPath,
        depth: visit.depth + 1,
        isInSkill,
        isHidden: visit.isHidden || name.startsWith('.'),
        parent: visit,
      }))
      .filter((child) => child.depth <= depthLimit && !isInLoop(child) && !TEST_RESULTS.test(child.path));
    const found: FoundFile[] = [];
    for (const file of wanted) found.push(...(await read(visit, file)));
    return { found, next };
  };

  let entered = 0;
  while (entered < Math.min(queue.length, SCAN_LIMITS.folders)) {
    const batch = queue.slice(entered, entered + BATCH_SIZE);
    entered += batch.length;
    for (const { found, next } of await Promise.all(batch.map(enter))) {
      for (const file of found) files.push(file);
      for (const visit of next) queue.push(visit);
    }
  }
  const isTruncated = entered < queue.length;
  if (isTruncated) log(`Stopped looking for skills in ${start} after ${SCAN_LIMITS.folders} folders.`);
  return { files, isTruncated };
}

/** The skill in one file that is in no followed folder. */
export async function scanSkill(path: string, log: Log): Promise<DiskSkill | undefined> {
  const { files } = await scanFolder(
    { scope: 'project', path: dirname(path), maxDepth: 0 },
    new SkillFileCache(log),
    log,
  );
  const folder = dirname(dirname(path));
  return toSkills(files.map((file) => ({ ...file, location: { ...file.location, folder } })))[0];
}

/** A file that several paths lead to is one skill. */
export function toSkills(files: readonly FoundFile[]): DiskSkill[] {
  const skills = new Map<string, DiskSkill>();
  for (const { location, realPath, summary, internal } of files) {
    const skill = skills.get(realPath);
    if (skill) {
      if (!skill.locations.some(({ folder, path }) => folder === location.folder && path === location.path))
        skill.locations.push(location);
      skill.internal &&= internal;
      continue;
    }
    const name = summary.declaredName?.replace(/\s+/g, '-') ?? entryName(location.path);
    skills.set(realPath, { ...summary, name, realPath, internal, locations: [location] });
  }
  return [...skills.values()];
}
