// The MCP servers in `skillet.mcpServers` and the `mcp.json` files, in the form that one agent accepts, or for Skillet's own use.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import * as z from 'zod';
import type { AgentInfo } from '../../acp/agent';
import { findCommand } from '../../acp/process/find-command';
import type { NameAndValue, ExternalServer } from '../../acp/mcp-servers';
import { secretsAmong, secretsIn } from '../../acp/transport/protocol-log';
import { hasHost, isUnencrypted, isLoopback } from '../../acp/transport/url';
import { isAbsolutePath, toAgentPath } from '../../core/paths';
import { getPath, getString, isRecord, errorMessage } from '../../core/values';
import { decodeText } from '../fs/decode-text';
import { ignoreMissing } from '../fs/missing';
import type { EditorPort } from '../editor-port';
import { inheritedEnvironment, secretResolver } from '../agents/endpoint';
import type { AgentSettings } from '../settings/settings';
import { describeIssue, stringRecord, readUserJson, stringValue, stringList } from '../settings/user-json';
import { expandVariables, resolveReferences } from '../settings/variables';
import type { WorktreePaths } from '../worktrees/paths';

export interface SessionContext {
  info: AgentInfo;
  settings: AgentSettings;
  /** The session's folders, its `cwd` first. */
  roots: readonly [string, ...string[]];
  /** Keeps these values out of the log. */
  addSecrets: (secrets: string[]) => void;
}

interface Workspace {
  editor: EditorPort;
  roots: SessionContext['roots'];
  worktree?: WorktreePaths;
}

interface ServerContext extends Workspace, Pick<SessionContext, 'addSecrets'> {
  home: string;
  /** Undefined if Skillet itself connects to the server. */
  agent?: Pick<SessionContext, 'info' | 'settings'>;
}

/** `cwd` is where a stdio server must start. */
export type ResolvedServer = ExternalServer & { cwd?: string };

/** A worktree lacks the files that git ignores, as it often does these. */
function configFile(path: string, { worktree }: Workspace): string {
  return worktree && !existsSync(path) ? worktree.toWorkspace(path) : path;
}

export interface SkippedServer {
  name: string;
  reason: string;
}

export interface Definition {
  raw: unknown;
  /** Its key, for messages. */
  where: string;
  root: string;
  /** It is in `.vscode/mcp.json`, and not in the settings or the user's profile. */
  isFromFile: boolean;
  inputs?: unknown;
}

const serverSchema = z.object(
  {
    type: z.enum(['stdio', 'http', 'sse'], 'must be "stdio", "http" or "sse"').optional(),
    command: z.string('must be text').optional(),
    args: stringList,
    env: z.record(z.string(), stringValue.nullable(), 'must be an object of names and values').default({}),
    envFile: z.string('must be a path').optional(),
    cwd: z.string('must be a path').optional(),
    url: z.string('must be text').optional(),
    headers: stringRecord,
    sandboxEnabled: z.unknown().optional(),
  },
  'must be an object with a "command" or a "url"',
);
type Entry = z.infer<typeof serverSchema>;

export function supportsStdioServers({ mcp, profile }: AgentInfo): boolean {
  return mcp.stdio && !profile.mcp.rejectsStdio;
}

function toPairs(values: Record<string, string | null | undefined>): NameAndValue[] {
  return Object.entries(values).flatMap(([name, value]) => (typeof value === 'string' ? [{ name, value }] : []));
}

/** A secret is masked wherever it appears. Any other value may still be private, so the log omits it where it is passed on. */
function textsToMask(pairs: readonly NameAndValue[]): string[] {
  return pairs.flatMap(({ name, value }) => [...secretsAmong({ [name]: value }), `"value":${JSON.stringify(value)}`]);
}

async function askForInput(
  id: string,
  { root, inputs, isFromFile }: Definition,
  { editor, addSecrets, worktree }: ServerContext,
): Promise<string> {
  const input: unknown = (Array.isArray(inputs) ? inputs : []).find((item) => getPath(item, 'id') === id);
  if (!input) throw new Error(`no input with the id "${id}" is declared`);
  if (getPath(input, 'type') === 'command')
    throw new Error(`its input "${id}" runs an editor command, which Skillet does not do`);
  const options = getPath(input, 'options');
  const isHidden = getPath(input, 'password') === true;
  const secretsOf = (answer: string): string[] => (isHidden ? [answer] : secretsAmong({ [id]: answer }));
  // The profile's inputs are the same in every workspace, and apart from a workspace's input with the same id.
  const owner = isFromFile ? (worktree?.toWorkspace(root) ?? root) : 'User/mcp.json';
  const value = await editor.secret(`${id} (${owner})`, {
    prompt: getString(input, 'description') ?? `Enter "${id}" for an MCP server`,
    isHidden,
    allowsEmpty: true,
    mayBeShown: (answer) => secretsOf(answer).length === 0,
    suggestion: getString(input, 'default'),
    choices: Array.isArray(options) ? options.map((option) => getString(option, 'value') ?? String(option)) : undefined,
  });
  if (value === undefined) throw new Error(`no value was given for its input "${id}"`);
  addSecrets(secretsOf(value));
  return value;
}

async function stdioServer(name: string, entry: Entry, root: string, context: ServerContext): Promise<ResolvedServer> {
  const { agent, roots, addSecrets } = context;
  const filesystem = agent?.settings.filesystem ?? { shared: true, mappings: [] };
  const { command = '', envFile, cwd } = entry;
  if (agent && cwd && resolve(root, cwd) !== roots[0])
    throw new Error('it needs a working folder of its own, which ACP does not support');
  const readEnvFile = async (path: string): Promise<object> => {
    const bytes = await readFile(path).catch(ignoreMissing);
    if (!bytes) throw new Error(`its envFile ${path} does not exist`);
    return parseEnv(decodeText(bytes));
  };
  const fromFile = toPairs({ ...(envFile && (await readEnvFile(configFile(resolve(root, envFile), context)))) });
  const env = toPairs({ ...Object.fromEntries(fromFile.map((pair) => [pair.name, pair.value])), ...entry.env });
  addSecrets([
    ...textsToMask(fromFile),
    ...secretsIn(Object.fromEntries(env.map((pair) => [pair.name, pair.value])), entry.args),
  ]);

  // The agent starts it, so our PATH says where it is only if the agent runs where we do.
  const isLocal = filesystem.shared && filesystem.mappings.length === 0;
  const found = isLocal ? await findCommand(command, root, inheritedEnvironment()) : undefined;
  if (isLocal && !found) throw new Error(`its command "${command}" was not found`);
  if (!isLocal && !isAbsolutePath(command)) throw new Error("its command must be a full path on the agent's machine");
  const shellPath =
    found && found.env.PATH !== process.env.PATH && !('PATH' in entry.env) ? toPairs({ PATH: found.env.PATH }) : [];
  const forAgent = (text: string): string => (isAbsolutePath(text) ? toAgentPath(text, filesystem) : text);
  return {
    type: 'stdio',
    name,
    command: found?.file ?? forAgent(command),
    args: entry.args.map(forAgent),
    env: [...env, ...shellPath],
    ...(!agent && { cwd: resolve(root, cwd ?? '') }),
  };
}

/** Rejects with the reason to skip it. The user is asked for no input that would then go unused. */
export async function resolveServer(
  name: string,
  definition: Definition,
  context: ServerContext,
): Promise<ResolvedServer> {
  const { agent, editor, home, addSecrets } = context;
  const agentUrl = agent && 'url' in agent.settings ? agent.settings.url : undefined;
  const variables = { home, workspaceFolder: definition.root, env: process.env };
  const expanded: unknown = JSON.parse(JSON.stringify(definition.raw), (_key, value: unknown) =>
    typeof value === 'string' ? expandVariables(value, variables) : value,
  );
  const parsed = serverSchema.safeParse(expanded);
  if (!parsed.success) throw new Error(describeIssue(parsed.error, definition.where));
  const { command, url, sandboxEnabled, type = url === undefined ? 'stdio' : 'http' } = parsed.data;
  if (!(type === 'stdio' ? command : url))
    throw new Error(`${definition.where}.${type === 'stdio' ? 'command' : 'url'} is missing`);
  if (sandboxEnabled)
    throw new Error(`it asks for a sandbox, and ${agent ? 'the agent' : 'Skillet'} would run it without one`);
  if (agent && (type === 'stdio' ? !supportsStdioServers(agent.info) : !agent.info.mcp[type]))
    throw new Error(`this agent does not support ${type} servers`);
  const text = JSON.stringify(parsed.data);
  const unknown = /\$\{(?:command:|config:|workspaceFolder:|file|relativeFile)[^}]*\}/.exec(text);
  if (unknown) throw new Error(`Skillet cannot resolve its variable ${unknown[0]}`);
  const hasCredentials =
    /\$\{(?:input|secret):/.test(text) ||
    parsed.data.envFile ||
    toPairs({ ...parsed.data.env, ...parsed.data.headers }).length > 0;
  if (hasCredentials && agentUrl && isUnencrypted(agentUrl))
    throw new Error('its credentials would go to the agent unencrypted');

  const entry = await resolveReferences(parsed.data, {
    secret: secretResolver(editor, addSecrets),
    input: (id) => askForInput(id, definition, context),
  });
  if (type === 'stdio') return stdioServer(name, entry, definition.root, context);
  const serverUrl = entry.url ?? '';
  if (!/^https?:\/\//i.test(serverUrl) || !URL.canParse(serverUrl))
    throw new Error(`${definition.where}.url must start with https:// or http://`);
  if (!hasHost(serverUrl)) throw new Error(`${definition.where}.url has no host`);
  if (agentUrl && !isLoopback(agentUrl) && isLoopback(serverUrl))
    throw new Error('it listens on this machine, which a remote agent cannot reach');
  addSecrets(textsToMask(toPairs(entry.headers)));
  return { type, name, url: serverUrl, headers: toPairs(entry.headers) };
}

async function skipOnError(skipped: SkippedServer[], name: string, task: () => Promise<unknown>): Promise<void> {
  await task().catch((error: unknown) => skipped.push({ name, reason: errorMessage(error).replace(/\.$/, '') }));
}

/** A workspace's server replaces the user's of the same name, and the `cwd`'s replaces another root's. */
export async function serverDefinitions(
  workspace: Workspace,
  userServers: unknown,
): Promise<{ definitions: Map<string, Definition>; skipped: SkippedServer[] }> {
  const definitions = new Map<string, Definition>();
  const skipped: SkippedServer[] = [];
  const collect = (servers: unknown, where: string, source: Omit<Definition, 'raw' | 'where'>): void => {
    if (!isRecord(servers)) throw new Error(`${where} must be an object, with one key for each server`);
    for (const [name, raw] of Object.entries(servers))
      definitions.set(name, { raw, where: `${where}.${name}`, ...source });
  };
  const collectFile = async (path: string | undefined, root: string, isFromFile: boolean): Promise<void> => {
    const file = (path && (await readUserJson(path))) ?? {};
    if (getPath(file, 'mcpServers') && !getPath(file, 'servers'))
      throw new Error('its top-level key must be "servers", not "mcpServers"');
    const source = { root, isFromFile, inputs: getPath(file, 'inputs') };
    collect(isRecord(file) ? (file.servers ?? {}) : file, 'servers', source);
  };

  await skipOnError(skipped, 'User/mcp.json', async () =>
    collectFile(await workspace.editor.profileMcpFile(), workspace.roots[0], false),
  );
  await skipOnError(skipped, 'skillet.mcpServers', async () =>
    collect(userServers ?? {}, 'skillet.mcpServers', { root: workspace.roots[0], isFromFile: false }),
  );
  for (const root of workspace.editor.isTrusted() ? workspace.roots.toReversed() : [])
    await skipOnError(skipped, '.vscode/mcp.json', () =>
      collectFile(configFile(join(root, '.vscode', 'mcp.json'), workspace), root, true),
    );
  return { definitions, skipped };
}

export async function configuredServers(
  context: ServerContext,
  userServers: unknown,
): Promise<{ servers: ExternalServer[]; skipped: SkippedServer[] }> {
  const { definitions, skipped } = await serverDefinitions(context, userServers);
  const servers: ExternalServer[] = [];
  for (const [name, definition] of definitions)
    await skipOnError(skipped, name, async () => servers.push(await resolveServer(name, definition, context)));
  return { servers, skipped };
}
