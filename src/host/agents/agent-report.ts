// What Check Agent shows. It is meant for a bug report, so it holds no secret, no account and no home folder.
import { findCommand } from '../../acp/process/find-command';
import { urlWithoutCredentials } from '../../acp/transport/url';
import { commandLine } from '../../core/command-line';
import { logError, type Log } from '../../core/log';
import { groupBy, errorMessage } from '../../core/values';
import type { Chat } from '../chat/chat';
import type { AgentPool, Lease } from './agent-pool';
import { inheritedEnvironment } from './endpoint';
import type { ServerRoute, SessionServers } from '../mcp/session-servers';
import type { AgentSettings } from '../settings/settings';

type Entries = [label: string, value: string][];

function joinNames(names: readonly string[]): string {
  return names.join(', ') || 'none';
}

async function endpointEntries(settings: AgentSettings, cwd: string): Promise<Entries> {
  const { shared, mappings } = settings.filesystem;
  const files: Entries = [['Files', `${shared ? 'shared' : 'not shared'}, with ${mappings.length} path mappings`]];
  if ('url' in settings)
    return [
      ['URL', urlWithoutCredentials(settings.url)],
      ['Headers', joinNames(Object.keys(settings.headers))],
      ...files,
    ];
  const found = await findCommand(settings.command, cwd, { ...inheritedEnvironment(), ...settings.env });
  const command = commandLine([found?.file ?? settings.command, ...settings.args]);
  return [
    ['Command', found ? command : `${command} (not found)`],
    ['Variables set', joinNames(Object.keys(settings.env))],
    ...files,
  ];
}

function skillEntries({ state, profile }: Chat): Entries {
  const { promptCapabilities, skills } = state.fields.catalog;
  const { title, testedVersion } = profile;
  const how = {
    entry: 'as skill entries',
    command: 'as commands',
    disk: 'as instructions only',
    mcp: 'from MCP servers',
  };
  const counts = [...groupBy(skills, ({ source }) => how[source])].map(([route, group]) => `${group.length} ${route}`);
  const blocks = { inline: 'anywhere in a message', leading: 'one, at the start', none: 'not supported' };
  return [
    ['Skill blocks', blocks[promptCapabilities.skill]],
    ['Profile', testedVersion ? `${title}, tested with ${testedVersion}` : title],
    ['Skills', joinNames(counts)],
  ];
}

function describeRoute(route: ServerRoute): string {
  return route.via === 'none' ? `off: ${route.reason}` : { acp: 'over ACP', relay: 'through a relay' }[route.via];
}

export async function agentReport(
  chat: Chat,
  { agents, servers, home, log }: { agents: AgentPool; servers: SessionServers; home: string; log: Log },
  client: string,
): Promise<string> {
  const { agentId, cwd } = chat.state.fields;
  const entries: Entries = [
    ['Client', client],
    ['System', `${process.platform} ${process.arch}, Node ${process.versions.node}`],
    ['Agent id', agentId],
  ];
  let capabilities = '';
  let lease: Lease | undefined;
  try {
    lease = agents.lease(agentId, cwd);
    entries.push(...(await endpointEntries(lease.settings, cwd)));
    await chat.start();
    const agent = await lease.run.ready;
    const { name, version = 'no version', advertised, signInMethods } = agent.info;
    const { connection, signInMessage } = chat.state.fields;
    if (connection.phase === 'ready') await chat.skillsListed;
    const guess = signInMessage ? 'signed out' : 'not reported';
    entries.push(
      ['Agent', `${name || 'unnamed'} ${version}`],
      ['Protocol', `ACP v${advertised.protocolVersion}`],
      ['Session', connection.phase === 'failed' ? `failed: ${connection.reason}` : connection.phase],
      ['Sign-in state', (await agent.signInState().catch(logError(log, 'Reading the sign-in state'))) ?? guess],
      [
        'Sign-in methods',
        joinNames(signInMethods.map(({ id, terminal }) => `${id} (${terminal ? 'terminal' : 'agent'})`)),
      ],
      ...(connection.phase === 'ready' ? skillEntries(chat) : []),
      ['Editor tools', describeRoute(servers.editorToolsRoute(lease.settings, agent.info))],
      ['Libraries over MCP', describeRoute(servers.librariesRoute(lease.settings, agent.info))],
    );
    // Vendors put anything in `_meta`.
    capabilities = JSON.stringify(
      advertised.capabilities ?? {},
      (key, value: unknown) => (key === '_meta' ? undefined : value),
      2,
    );
  } catch (error) {
    entries.push(['Failure', errorMessage(error)]);
  } finally {
    lease?.release();
  }
  const lines = entries.map(([label, value]) => `- ${label}: ${value.replace(/\s+/g, ' ')}`);
  const report = [
    '# Skillet agent check',
    '',
    ...lines,
    ...(capabilities ? ['', '## Capabilities', '', '```json', capabilities, '```'] : []),
    '',
  ].join('\n');
  return (lease?.mask(report) ?? report).replaceAll(JSON.stringify(home).slice(1, -1), '~').replaceAll(home, '~');
}
