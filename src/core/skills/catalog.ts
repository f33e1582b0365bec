import { DEFAULT_PROFILE } from '../agents/default';
import type { SkillSyntax } from '../agents/profile';
import type { Draft, SkillChip } from '../chat/draft';
import { toAgentPath, toLocalPath, type Filesystem } from '../paths';
import type { PromptCapabilities } from '../protocol';
import type { SkillDetails } from './describe';
import { qualifiedName, skillId, type McpOrigin } from './mcp-skill';
import type { Blocker } from './predict';

export interface Skill extends SkillDetails {
  name: string;
  /** A `skill` entry, a command that is really a skill, a file that the agent does not list, or an MCP server's. */
  source: 'entry' | 'command' | 'disk' | 'mcp';
  mcp?: McpOrigin;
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

export function mcpSkill(name: string, mcp: McpOrigin): Skill {
  return { name, description: '', location: `MCP server ${mcp.server}`, source: 'mcp', mcp };
}

/** A skill from an MCP server and any other skill never stand in for each other. */
export function findSkill(catalog: Catalog, chip: SkillChip): Skill | undefined {
  // A server need not list a skill that it serves.
  if (chip.mcp)
    return catalog.skills.find((skill) => skillId(skill) === skillId(chip)) ?? mcpSkill(chip.name, chip.mcp);
  const named = catalog.skills.filter(({ name, mcp }) => name === chip.name && !mcp);
  const pinned = named.find(({ path, copies }) => chip.path && (path === chip.path || copies?.includes(chip.path)));
  if (pinned || (chip.path !== undefined && chip.localPath === undefined)) return pinned;
  // Each agent has its own folders, and a worktree has copies.
  return named.find(({ localPath }) => chip.localPath && localPath === chip.localPath) ?? named[0];
}

/** The skill that a typed name stands for. It is an MCP server's only if no other skill has that name. */
export function typedSkill(catalog: Catalog, name: string): Skill | undefined {
  const served = catalog.skills.filter((skill) => skill.mcp && [skill.name, qualifiedName(skill)].includes(name));
  return findSkill(catalog, { type: 'skill', name }) ?? (served.length === 1 ? served[0] : undefined);
}

/** A chip of this agent's, as one that any agent can be sent. */
export function portableChip(chip: SkillChip, catalog: Catalog, filesystem: Filesystem): SkillChip {
  if (chip.mcp) return { type: 'skill', name: chip.name, mcp: chip.mcp };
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

export function chipFor({ name, path, duplicateName, mcp }: Skill): SkillChip {
  return { type: 'skill', name, ...(duplicateName && { path }), ...(mcp && { mcp }) };
}
