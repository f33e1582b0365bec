// Agents that the user has already set up in Zed, in a JetBrains IDE or in the ACP Client extension.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../acp/process/find-command';
import { isAutoApproval, registryIdOf } from '../../core/agents/profiles';
import { parseCommand } from '../../core/command-line';
import { getPath, isRecord, errorMessage, parseJson } from '../../core/values';
import { describeIssue, stringRecord, readUserJson, stringList } from '../settings/user-json';

export interface Importable {
  source: string;
  name: string;
  /** Set for an entry without a command, which refers to an agent in the ACP registry. */
  registryId?: string;
  entry: { command?: string; args: string[]; env: Record<string, string> };
  /** The removed arguments and variables, which would let the agent act without asking for permission. */
  dropped: string[];
}

/** As in `DISABLE_YOLO_MODE`. */
const TURNS_OFF = /(?:^|_)(?:DISABLE|NO)_(?:YOLO|AUTO|ALLOW|SKIP|BYPASS)/;

const entrySchema = z.object(
  { command: z.string('must be a string').optional(), args: stringList, env: stringRecord },
  'must be an object',
);

/** The part of a value that restricts the agent, if any. A value in JSON is a table of rules, each with its own answer. */
function restrictionsIn(value: unknown): unknown {
  if (!isRecord(value)) return isAutoApproval('restrictions', String(value)) ? value : undefined;
  const rules = Object.entries(value)
    .map(([name, rule]) => [name, restrictionsIn(rule)])
    .filter(([, rule]) => rule !== undefined);
  return rules.length > 0 ? Object.fromEntries(rules) : undefined;
}

function removeAutoApproval({ command, args, env }: Importable['entry']): Pick<Importable, 'entry' | 'dropped'> {
  const isNpx = /(?:^|[\\/])npx(?:\.cmd)?$/.test(command ?? '');
  const isApproving = (arg: string, index: number): boolean => {
    // Before the package name, `-y` belongs to npx and means "install without asking".
    if (isNpx && arg === '-y' && args.slice(0, index).every((earlier) => earlier.startsWith('-'))) return false;
    // One agent's option is another's flag, which takes no value.
    const canBeValue = !arg.startsWith('-') && arg !== 'acp';
    if (canBeValue && isAutoApproval('options', args[index - 1] ?? '')) return !isAutoApproval('restrictions', arg);
    const [name = '', value] = arg.split(/=(.*)/s);
    if (isAutoApproval('options', name)) return !isAutoApproval('restrictions', value ?? args[index + 1] ?? '');
    return isAutoApproval('flags', name) && !isAutoApproval('restrictions', value ?? '');
  };
  const kept: Record<string, string> = {};
  const dropped = args.filter(isApproving);
  for (const [name, value] of Object.entries(env)) {
    const rules = parseJson(value);
    if (!isAutoApproval('variables', name) || TURNS_OFF.test(name) || isAutoApproval('restrictions', value)) {
      kept[name] = value;
      continue;
    }
    const restrictions = restrictionsIn(rules);
    if (restrictions !== undefined) kept[name] = JSON.stringify(restrictions);
    if (restrictions === undefined) dropped.push(name);
    else if (kept[name] !== JSON.stringify(rules)) dropped.push(`part of ${name}`);
  }
  return { entry: { command, args: args.filter((arg, index) => !isApproving(arg, index)), env: kept }, dropped };
}

/** The ACP Client extension starts agents through a shell, so `command` may be a whole command line. */
function splitCommand({ command = '', args, env }: Importable['entry']): Importable['entry'] {
  if (existsSync(command)) return { command, args, env };
  const line = parseCommand(command);
  return { command: line.command, args: [...line.args, ...args], env: { ...env, ...line.env } };
}

/** `acpClientAgents` is what the user set in `acp.agents`, without that extension's defaults. */
export async function findImportable(
  home: string,
  env: Environment,
  acpClientAgents: unknown,
): Promise<{ agents: Importable[]; problems: string[] }> {
  const zedFolder =
    process.platform === 'win32'
      ? join(env.APPDATA ?? home, 'Zed')
      : join((process.platform === 'linux' && env.XDG_CONFIG_HOME) || join(home, '.config'), 'zed');
  const readAgentServers = async (path: string): Promise<unknown> => getPath(await readUserJson(path), 'agent_servers');
  const sources = [
    {
      source: 'Zed',
      key: 'agent_servers',
      usesRegistry: true,
      read: () => readAgentServers(join(zedFolder, 'settings.json')),
    },
    { source: 'JetBrains', key: 'agent_servers', read: () => readAgentServers(join(home, '.jetbrains', 'acp.json')) },
    { source: 'ACP Client', key: 'acp.agents', usesShell: true, read: () => Promise.resolve(acpClientAgents) },
  ];
  const agents: Importable[] = [];
  const problems: string[] = [];
  for (const { source, key, usesRegistry, usesShell, read } of sources) {
    const addProblem = (reason: string): undefined => void problems.push(`In the settings of ${source}, ${reason}.`);
    const servers = (await read().catch((error: unknown) => addProblem(errorMessage(error)))) ?? {};
    if (!isRecord(servers)) addProblem(`${key} must be an object`);
    for (const [name, raw] of Object.entries(isRecord(servers) ? servers : {})) {
      const { data, error } = entrySchema.safeParse(raw);
      if (error) addProblem(describeIssue(error, `${key}.${name}`));
      else if (data.command)
        agents.push({ source, name, ...removeAutoApproval(usesShell ? splitCommand(data) : data) });
      else if (usesRegistry && getPath(raw, 'type') !== 'custom')
        agents.push({ source, name, registryId: registryIdOf(name), ...removeAutoApproval(data) });
      else addProblem(`${key}.${name}.command is missing`);
    }
  }
  return { agents, problems };
}
