import * as z from 'zod';
import { isAbsolutePath, type Filesystem } from '../core/paths';
import { isRecord } from '../core/values';

export const DEMO_AGENT_ID = 'demo';

export interface AgentSettings {
  command: string;
  args: string[];
  env: Record<string, string>;
  protocolVersion?: 1 | 2;
  filesystem: Filesystem;
}

export interface Settings {
  /** A wrong entry holds the message that says what is wrong, and spoils no other entry. */
  agents: Map<string, AgentSettings | { problem: string }>;
  defaultAgent: string;
  sendSkillsAsInstructions: boolean;
}

/** What `~` and `${…}` stand for. */
export interface Variables {
  home: string;
  workspaceFolder?: string;
  env: Record<string, string | undefined>;
}

const word = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);

const agentSchema = z.strictObject(
  {
    command: z.string('must name the program to start').trim().min(1, 'must name the program to start'),
    args: z.array(word, 'must be a list, such as ["--acp"]').default([]),
    env: z.record(z.string(), word, 'must be an object of names and values').default({}),
    protocolVersion: z.literal([1, 2], 'must be 1 or 2').optional(),
    sharedFilesystem: z.boolean('must be true or false').default(true),
    pathMappings: z
      .array(
        z.strictObject(
          { agent: z.string('must be a path'), local: z.string('must be a path') },
          'must have "agent" and "local"',
        ),
        'must be a list of { "agent": …, "local": … }',
      )
      .default([]),
  },
  'must be an object with a "command"',
);

function expand(text: string, { home, workspaceFolder, env }: Variables): string {
  return text.replace(
    /^~(?=$|[\\/])|\$\{(userHome|workspaceFolder|env:(\w+))\}/g,
    (whole, name?: string, key?: string) => {
      if (key) return env[key] ?? '';
      return name === 'workspaceFolder' ? (workspaceFolder ?? whole) : home;
    },
  );
}

function readAgent(id: string, raw: unknown, variables: Variables): AgentSettings | { problem: string } {
  const complain = (path: readonly PropertyKey[], message: string): { problem: string } => ({
    problem: `The setting ${['skillet.agents', id, ...path.map(String)].join('.')} ${message}.`,
  });
  if (isRecord(raw) && 'url' in raw)
    return complain(['url'], 'is not supported: this version starts only local commands');
  const parsed = agentSchema.safeParse(raw);
  if (!parsed.success) {
    const stray = parsed.error.issues.find((issue) => issue.code === 'unrecognized_keys');
    if (stray) return complain([...stray.path, ...stray.keys.slice(0, 1)], 'is not one that Skillet knows');
    const [issue] = parsed.error.issues;
    return complain(issue?.path ?? [], issue?.message ?? 'is wrong');
  }
  const { command, args, env, protocolVersion, sharedFilesystem, pathMappings } = parsed.data;
  const mappings = pathMappings.map(({ agent, local }) => ({ agent, local: expand(local, variables) }));
  const relative = mappings.findIndex(({ agent, local }) => !isAbsolutePath(agent) || !isAbsolutePath(local));
  if (relative >= 0) return complain(['pathMappings', relative], 'must hold two absolute paths');
  return {
    command: expand(command, variables),
    args: args.map((arg) => expand(arg, variables)),
    env: Object.fromEntries(Object.entries(env).map(([name, value]) => [name, expand(value, variables)])),
    protocolVersion,
    filesystem: { shared: sharedFilesystem, mappings },
  };
}

/** `get` reads one key below `skillet.`. The demo is not a default in the setting, because those cannot be removed. */
export function readSettings(get: (key: string) => unknown, variables: Variables, demo: AgentSettings): Settings {
  const raw = get('agents') ?? {};
  const agents: Settings['agents'] = isRecord(raw)
    ? new Map(Object.entries(raw).map(([id, agent]) => [id, readAgent(id, agent, variables)]))
    : new Map([
        ['skillet.agents', { problem: 'The setting skillet.agents must be an object, with one key for each agent.' }],
      ]);
  if (!agents.has(DEMO_AGENT_ID)) agents.set(DEMO_AGENT_ID, demo);
  const named = get('defaultAgent');
  return {
    agents,
    defaultAgent: (typeof named === 'string' && named.trim()) || ([...agents.keys()][0] ?? DEMO_AGENT_ID),
    sendSkillsAsInstructions: get('sendSkillsAsInstructions') !== false,
  };
}

export function agentSettings({ agents }: Settings, id: string): AgentSettings {
  const agent = agents.get(id);
  if (!agent)
    throw new Error(`There is no agent "${id}" in skillet.agents. There is: ${[...agents.keys()].join(', ')}.`);
  if ('problem' in agent) throw new Error(agent.problem);
  return agent;
}

export function agentTitle(id: string): string {
  return id === DEMO_AGENT_ID ? 'Demo' : id;
}
