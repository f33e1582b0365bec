import { mkdir, readdir, readlink, rm, symlink } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import PQueue from 'p-queue';
import { PROFILES } from '../../core/agents/profiles';
import { logError, type Log } from '../../core/log';
import type { DiskSkill } from '../../core/skills/disk-skill';
import { linkName } from '../../core/skills/fixes';
import { getPath, groupBy } from '../../core/values';
import { ignoreMissing } from '../fs/missing';
import { libraryFolders, type SkillFolders } from './skill-folders';

const LINK_FOLDERS = [...new Set(PROFILES.flatMap(({ skills }) => skills.additionalRootFolders ?? []))];

/** The folder for each link's name. Of two skills with one name, the first is linked. */
function linksFor(skills: readonly DiskSkill[]): Map<string, string> {
  const links = new Map<string, string>();
  for (const [name, [first]] of groupBy(skills, (skill) => skill.name)) {
    // Some file systems ignore case.
    const wanted = linkName(name).toLowerCase();
    let unique = wanted;
    for (let count = 2; links.has(unique); count++) unique = `${wanted}-${count}`;
    if (first) links.set(unique, dirname(first.locations[0].path));
  }
  return links;
}

/**
 * An extra workspace root in Skillet's storage, with a symbolic link to each library skill in the folders that agents
 * read. Nothing is written to the user's project or library, and the library is not made a root that the agent can edit.
 */
export class LibraryLinks {
  /** Resolves when the libraries in the settings have been linked once. Later changes to them do not hold it up. */
  ready: Promise<void> = Promise.resolve();
  private readonly updates = new PQueue({ concurrency: 1 });
  private lastUpdate: Promise<void> = Promise.resolve();
  private libraries?: readonly string[];
  /** The folder that each link was last made to point to. */
  private linked?: ReadonlyMap<string, string>;

  constructor(
    readonly root: string,
    private readonly folders: SkillFolders,
    private readonly log: Log,
  ) {
    folders.changed.on(() => void this.ready.then(() => this.libraries && this.scheduleUpdate()));
  }

  get isInUse(): boolean {
    return Boolean(this.libraries?.length);
  }

  /** `scanned` resolves when these libraries have been scanned. */
  follow(libraries: readonly string[], scanned: Promise<unknown>): Promise<void> {
    if (JSON.stringify(libraries) === JSON.stringify(this.libraries)) return this.ready;
    this.libraries = libraries;
    return (this.ready = scanned.then(() => this.scheduleUpdate()));
  }

  private scheduleUpdate(): Promise<void> {
    // An update that has not started yet will see this change too.
    if (this.updates.size === 0)
      this.lastUpdate = this.updates
        .add(() => this.updateLinks())
        .catch(logError(this.log, 'Linking the skill libraries'));
    return this.lastUpdate;
  }

  private async updateLinks(): Promise<void> {
    const wanted = linksFor(this.folders.skillsIn(libraryFolders(this.libraries ?? [])));
    const { linked } = this;
    this.linked = undefined;
    for (const linkFolder of LINK_FOLDERS.map((folder) => join(this.root, folder))) {
      if (this.isInUse) await mkdir(linkFolder, { recursive: true });
      const existing = new Set(await readdir(linkFolder).catch(ignoreMissing));
      for (const name of new Set([...existing, ...wanted.keys()])) {
        const [link, target] = [join(linkFolder, name), wanted.get(name)];
        if (linked && linked.get(name) === target && existing.has(name)) continue;
        const current = await readlink(link).then(
          (path) => resolve(path),
          // EINVAL means that it is not a link, such as a .DS_Store file.
          (error: unknown) => (getPath(error, 'code') === 'EINVAL' ? undefined : ignoreMissing(error)),
        );
        if (current === target) continue;
        if (current) await rm(link, { force: true });
        // Another window on this workspace may have created it first.
        if (target)
          await symlink(target, link, 'junction').catch(
            (error: unknown) => getPath(error, 'code') === 'EEXIST' || Promise.reject(error),
          );
      }
    }
    this.linked = wanted;
  }
}
