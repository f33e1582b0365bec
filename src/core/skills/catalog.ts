import { DEFAULT_PROFILE } from '../agents/default';
import type { SkillSyntax } from '../agents/profile';
import type { Draft, SkillChip } from '../chat/draft';
import { toAgentPath, toLocalPath, type Filesystem } from '../paths';
import type { PromptCapabilities } from '../protocol';
import type { SkillDetails } from './describe';
import type { Blocker } from './predict';

export interface Skill extends SkillDetails {
  name: string;
  /** A `skill` entry, a command that is really a skill, or a file that the agent does not list. */
  source: 'entry' | 'command' | 'disk';
  /** For a command, the text that invokes it. */
  invocation?: string;
  /** Why that text would not run it. */
  blocker?: Blocker;
  /** The path on the agent's machine. */
  path?: string;
  /** Set if Skillet can read the file. */
  localPath?: string;
  /** The paths of identical copies, which are not offered separately. */
  copies?: string[];
  isFromLibrary?: boolean;
  /** An earlier skill has the same name, so a chip for this one carries the path. */
  duplicateName?: boolean;
}

export interface Command {
  name: string;
  description: string;
  hint?: string;
}

/** An agent's skills and commands, and how to invoke them. It must be JSON-safe, because the webview gets a copy. */
export interface Catalog {
  syntax: SkillSyntax;
  promptCapabilities: PromptCapabilities;
  instructionsAllowed: boolean;
  skills: Skill[];
  commands: Command[];
  /** Names that the agent runs wherever it finds them after `syntax.triggerPrefix`. */
  triggers: string[];
  /** Set on the copy that routes a message into a running turn. */
  isForSteering?: boolean;
}

export const EMPTY_CATALOG: Catalog = {
  syntax: DEFAULT_PROFILE.skills.syntax,
  promptCapabilities: { skill: 'none', image: false, audio: false, embeddedContext: false },
  instructionsAllowed: false,
  skills: [],
  commands: [],
  triggers: [],
};

export function findSkill(catalog: Catalog, chip: SkillChip): Skill | undefined {
  const named = catalog.skills.filter(({ name }) => name === chip.name);
  const pinned = named.find(({ path, copies }) => chip.path && (path === chip.path || copies?.includes(chip.path)));
  if (pinned || (chip.path !== undefined && chip.localPath === undefined)) return pinned;
  // Each agent has its own folders, and a worktree has copies.
  return named.find(({ localPath }) => chip.localPath && localPath === chip.localPath) ?? named[0];
}

/** A chip of this agent's, as one that any agent can be sent. */
export function portableChip(chip: SkillChip, catalog: Catalog, filesystem: Filesystem): SkillChip {
  const localPath =
    findSkill(catalog, chip)?.localPath ?? chip.localPath ?? (chip.path && toLocalPath(chip.path, filesystem));
  return { type: 'skill', name: chip.name, ...(localPath && { localPath }) };
}

export function portableDraft(draft: Draft, catalog: Catalog, filesystem: Filesystem): Draft {
  return draft.map((part) => (part.type === 'skill' ? portableChip(part, catalog, filesystem) : part));
}

/** Adds the skills that portable chips bring along, where the agent has none of that name. */
export function withSkillsOf(draft: Draft, catalog: Catalog, filesystem: Filesystem): Catalog {
  const brought = new Map<string, Skill>();
  for (const chip of draft) {
    if (chip.type !== 'skill' || !chip.localPath || findSkill(catalog, chip)) continue;
    const { name, localPath } = chip;
    const path = toAgentPath(localPath, filesystem);
    brought.set(name, { name, description: '', location: '', source: 'disk', path, localPath });
  }
  return brought.size > 0 ? { ...catalog, skills: [...catalog.skills, ...brought.values()] } : catalog;
}

/** Each chip keeps its file, even if the skill is later removed. */
export function withSkillPaths(draft: Draft, catalog: Catalog): Draft {
  return draft.map((part) =>
    part.type === 'skill' ? { ...part, path: findSkill(catalog, part)?.path ?? part.localPath } : part,
  );
}

export function chipFor(skill: Skill): SkillChip {
  return { type: 'skill', name: skill.name, ...(skill.duplicateName && { path: skill.path }) };
}
