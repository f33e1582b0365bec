// Where the `skills` package keeps a project's skills and a user's.
import { existsSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { SHARED_FOLDER } from '../../core/agents/default';
import type { Discovery } from '../../core/agents/discovery';
import type { AgentProfile } from '../../core/agents/profile';
import { allSkillFolders } from '../../core/agents/profiles';
import { installFolderName } from '../../core/install/lock-entry';
import { folderForNewSkill } from '../../core/skills/fixes';
import { ignoreMissing } from '../fs/missing';
import { resolveRealPath } from '../fs/real-path';

export const PROJECT_LOCK_FILE = 'skills-lock.json';

export interface Scope {
  isGlobal: boolean;
  /** The project's folder, or the home folder. */
  root: string;
  lockFile: string;
}

export interface AgentFolders {
  profile: AgentProfile;
  discovery: Discovery;
}

export function projectScope(root: string): Scope {
  return { isGlobal: false, root, lockFile: join(root, PROJECT_LOCK_FILE) };
}

export function userScope(home: string, { XDG_STATE_HOME }: NodeJS.ProcessEnv): Scope {
  const folder = XDG_STATE_HOME ? join(XDG_STATE_HOME, 'skills') : join(home, '.agents');
  return { isGlobal: true, root: home, lockFile: join(folder, '.skill-lock.json') };
}

export function sharedPath({ root }: Scope, name: string): string {
  return join(root, SHARED_FOLDER, installFolderName(name));
}

/** The folders that need a link, because one of these agents does not read the shared folder. */
export function linkFolders({ isGlobal, root }: Scope, agents: readonly AgentFolders[]): string[] {
  const folders = agents.flatMap(({ profile, discovery }) => {
    if (isGlobal) return folderForNewSkill(discovery, []) ?? [];
    const { project } = profile.skills.folders;
    return project.includes(SHARED_FOLDER) ? [] : project.slice(0, 1).map((folder) => join(root, folder));
  });
  return [...new Set(folders)].filter((folder) => folder !== join(root, SHARED_FOLDER));
}

/** A cloned project may have links that lead anywhere. The links in a home folder are the user's own. */
export async function isInScope({ isGlobal, root }: Scope, path: string): Promise<boolean> {
  return isGlobal || (await resolveRealPath(path, [root])).isInside;
}

export async function checkInScope(scope: Scope, path: string): Promise<void> {
  if (!(await isInScope(scope, path))) throw new Error(`${path} leads outside the project through a link.`);
}

/**
 * Where a skill of this name is, as a folder or a link, the shared folder first. The `skills` package also links into
 * the folders of agents that Skillet does not know, and for a single agent it makes a copy and no shared folder.
 */
export async function placesOf(
  scope: Scope,
  name: string,
  otherFolders: readonly string[] = [],
): Promise<{ path: string; isLink: boolean }[]> {
  // A checkout, such as `~/.dotfiles`, holds a skill's original and not an agent's copy.
  const dotFolders = (await readdir(scope.root))
    .filter((child) => child.startsWith('.') && !existsSync(join(scope.root, child, '.git')))
    .sort();
  const known = [SHARED_FOLDER, ...allSkillFolders(scope.isGlobal ? 'user' : 'project')];
  const folders = [...known, ...dotFolders.map((child) => join(child, 'skills'))].map((path) => join(scope.root, path));
  const places = new Map<string, { path: string; isLink: boolean }>();
  for (const folder of new Set([...folders, ...otherFolders])) {
    const path = join(folder, installFolderName(name));
    // Only the shared folder has to be readable.
    const stats = await lstat(path).catch(path === sharedPath(scope, name) ? ignoreMissing : () => undefined);
    // Where git cannot make links, as on most Windows systems, it checks a committed link out as a file.
    if (!stats || stats.isFile() || !(await isInScope(scope, folder))) continue;
    // One agent's whole folder may be a link to another's.
    const { destination } = await resolveRealPath(folder, []);
    if (!places.has(destination)) places.set(destination, { path, isLink: stats.isSymbolicLink() });
  }
  return [...places.values()];
}
