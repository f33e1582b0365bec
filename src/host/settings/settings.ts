import { isAbsolute, resolve } from 'node:path';
import * as z from 'zod';
import { hasHost, type RemoteEndpoint } from '../../acp/transport/url';
import { isGitUrl, parseGitSource } from '../../core/install/source';
import { isAbsolutePath, type Filesystem } from '../../core/paths';
import { errorMessage, getString, isRecord } from '../../core/values';
import { describeIssue, stringRecord, stringList } from './user-json';
import { expandVariables, type Variables } from './variables';

export const DEMO_AGENT_ID = 'demo';

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  /** It is a script that needs `node` on its `PATH`. */
  needsNode?: boolean;
}

/** Strings may still contain `${secret:NAME}`. */
export type AgentSettings = (Program | RemoteEndpoint) & {
  title?: string;
  protocolVersion?: 1 | 2;
  filesystem: Filesystem;
};

/** The agents that need no entry in the settings: those installed from the registry, and the demo, which comes last. */
export type ProvidedAgents = ReadonlyMap<string, Program & { title: string }>;

export interface Settings {
  /** An invalid entry has its error message, and does not affect the other entries. */
  agents: Map<string, AgentSettings | { problem: string; title?: string }>;
  defaultAgent: string;
  sendSkillsAsInstructions: boolean;
  editorTools: boolean;
  /** Empty if there is none. */
  worktreeSetupCommand: string;
  /** The folders and the git URLs in `skillet.skillFolders`, and the errors for its invalid entries. */
  libraries: { paths: string[]; repositories: string[]; problems: string[] };
  /** Not validated yet. */
  mcpServers: unknown;
  /** The names of the MCP servers to take skills from. */
  mcpSkillServers: string[];
}

const mapping = z.strictObject(
  { agent: z.string('must be a path'), local: z.string('must be a path') },
  'must have "agent" and "local"',
);
const common = {
  name: z.string('must be a string').trim().optional(),
  protocolVersion: z.literal([1, 2], 'must be 1 or 2').optional(),
  sharedFilesystem: z.boolean('must be true or false').optional(),
  pathMappings: z.array(mapping, 'must be a list of { "agent": …, "local": … }').default([]),
};
const NO_COMMAND = 'must name the program to start';
const localSchema = z.strictObject(
  {
    ...common,
    command: z.string(NO_COMMAND).trim().min(1, NO_COMMAND).optional(),
    args: stringList,
    env: stringRecord,
  },
  'must be an object with a "command" or a "url"',
);
const remoteSchema = z.strictObject({ ...common, url: z.string('must be a string').trim(), headers: stringRecord });

export function isAgentUrl(url: string): boolean {
  return /^(?:http|ws)s?:\/\//i.test(url) && hasHost(url) && URL.canParse(url);
}

function readAgent(
  id: string,
  raw: unknown,
  variables: Variables,
  provided?: Program & { title: string },
): AgentSettings {
  const settingName = `The setting skillet.agents.${id}`;
  const parsed = (isRecord(raw) && 'url' in raw ? remoteSchema : localSchema).safeParse(raw);
  if (!parsed.success) throw new Error(`${describeIssue(parsed.error, settingName)}.`);
  const entry = parsed.data;
  const expand = (text: string): string => expandVariables(text, variables);
  const expandAll = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value)]));

  const mappings = entry.pathMappings.map(({ agent, local }) => ({ agent, local: expand(local) }));
  const relative = mappings.findIndex(({ agent, local }) => !isAbsolutePath(agent) || !isAbsolutePath(local));
  if (relative >= 0) throw new Error(`${settingName}.pathMappings.${relative} must have two absolute paths.`);
  const title = entry.name ? { title: entry.name } : {};
  const shared = {
    ...title,
    protocolVersion: entry.protocolVersion,
    filesystem: { shared: entry.sharedFilesystem ?? !('url' in entry), mappings },
  };

  if ('url' in entry) {
    const url = expand(entry.url);
    if (!isAgentUrl(url))
      throw new Error(`${settingName}.url must start with https://, http://, wss:// or ws://, and a host.`);
    if (new URL(url).username)
      throw new Error(`${settingName}.url must not contain a user name. Put credentials in "headers".`);
    return { ...shared, url, headers: expandAll(entry.headers) };
  }
  const [args, env] = [entry.args.map(expand), expandAll(entry.env)];
  if (entry.command) return { ...shared, command: expand(entry.command), args, env };
  if (!provided)
    throw new Error(`${settingName}.command ${NO_COMMAND}, unless that agent is installed from the registry.`);
  return { ...shared, ...provided, ...title, args: [...provided.args, ...args], env: { ...provided.env, ...env } };
}

function readLibraries(raw: unknown, variables: Variables): Settings['libraries'] {
  const libraries: Settings['libraries'] = { paths: [], repositories: [], problems: [] };
  for (const [index, entry] of [raw].flat().entries()) {
    const path = typeof entry === 'string' ? expandVariables(entry.trim(), variables) : '';
    const base = isAbsolute(path) ? path : variables.workspaceFolder;
    if (isGitUrl(path)) {
      try {
        parseGitSource(path);
        if (!libraries.repositories.includes(path)) libraries.repositories.push(path);
      } catch (error) {
        libraries.problems.push(`The setting skillet.skillFolders.${index} is not valid. ${errorMessage(error)}`);
      }
    } else if (path && base) libraries.paths.push(resolve(base, path));
    else
      libraries.problems.push(
        `The setting skillet.skillFolders.${index} must be ${path ? 'an absolute path' : "a folder's path"}.`,
      );
  }
  return { ...libraries, paths: [...new Set(libraries.paths)] };
}

/** `get` reads one key below `skillet.`. The demo is not a default in the setting, because a user cannot remove a default. */
export function readSettings(get: (key: string) => unknown, variables: Variables, provided: ProvidedAgents): Settings {
  const raw = get('agents') ?? {};
  const agents: Settings['agents'] = new Map();
  if (!isRecord(raw))
    agents.set('skillet.agents', {
      problem: 'The setting skillet.agents must be an object, with one key for each agent.',
    });
  const entries = new Map(Object.entries(isRecord(raw) ? raw : {}));
  // The first agent is the default, so an entry that only renames an installed one must not move it to the front.
  const placed = [...entries].flatMap(([id, entry]) =>
    isRecord(entry) && Object.keys(entry).join() === 'name' ? [] : id,
  );
  for (const id of new Set([...placed, ...provided.keys(), ...entries.keys()])) {
    try {
      agents.set(id, readAgent(id, entries.has(id) ? entries.get(id) : {}, variables, provided.get(id)));
    } catch (error) {
      const title = getString(entries.get(id), 'name');
      agents.set(id, { problem: errorMessage(error), ...(title && { title }) });
    }
  }
  const [defaultAgent, setupCommand] = [get('defaultAgent'), get('worktreeSetupCommand')];
  return {
    agents,
    defaultAgent: (typeof defaultAgent === 'string' && defaultAgent.trim()) || ([...agents.keys()][0] ?? DEMO_AGENT_ID),
    sendSkillsAsInstructions: get('sendSkillsAsInstructions') !== false,
    editorTools: get('editorTools') !== false,
    worktreeSetupCommand: typeof setupCommand === 'string' ? setupCommand.trim() : '',
    libraries: readLibraries(get('skillFolders') ?? [], variables),
    mcpServers: get('mcpServers'),
    mcpSkillServers: [...new Set([get('mcpSkillServers')].flat().filter((name) => typeof name === 'string'))],
  };
}

export class UnknownAgent extends Error {}

export function agentSettings({ agents }: Settings, id: string): AgentSettings {
  const agent = agents.get(id);
  if (!agent)
    throw new UnknownAgent(
      `There is no agent "${id}" in skillet.agents. Available agents: ${[...agents.keys()].join(', ')}.`,
    );
  if ('problem' in agent) throw new Error(agent.problem);
  return agent;
}

/** An agent that is gone keeps `lastKnown`. */
export function agentTitle({ agents }: Settings, id: string, lastKnown = id): string {
  const agent = agents.get(id);
  return agent ? agent.title || id : lastKnown;
}

/** Whether the agent sees the same paths and sockets as Skillet. */
export function isLocalAgent(agent: AgentSettings): boolean {
  return 'command' in agent && agent.filesystem.shared && agent.filesystem.mappings.length === 0;
}
