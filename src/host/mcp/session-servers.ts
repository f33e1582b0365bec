import type { AgentFacts } from '../../acp/agent';
import type { McpServer } from '../../acp/mcp-servers';
import type { AgentSettings, Program, Settings } from '../settings';
import { configuredServers, takesStdioServers, type LeftOut, type ServerContext } from './configured-servers';

/** How this agent gets the editor's tools, or why it does not. */
export function editorToolsRoute(
  { editorTools }: Settings,
  agent: AgentSettings,
  facts: AgentFacts,
): 'over ACP' | 'through a relay' | `off: ${string}` {
  if (!editorTools) return 'off: skillet.editorTools is false';
  if (!agent.filesystem.shared) return 'off: the agent does not share your files';
  if (facts.mcp.acp) return 'over ACP';
  if ('url' in agent || agent.filesystem.mappings.length > 0)
    return 'off: the agent runs elsewhere, and has no MCP over ACP';
  return takesStdioServers(facts) ? 'through a relay' : 'off: the agent takes no stdio MCP servers';
}

/** Every MCP server for one session. Those of our own are served until `signal` aborts. */
export async function sessionServers(
  context: ServerContext,
  relay: Program,
  signal: AbortSignal,
): Promise<{ servers: McpServer[]; leftOut: LeftOut[] }> {
  const { editor, settings, facts, roots } = context;
  const configured = await configuredServers(context);
  const route = editorToolsRoute(editor.settings(), settings, facts);
  if (route.startsWith('off')) return configured;

  const [{ createEditorTools, EDITOR_SERVER }, { serveOverAcp, serveThroughRelay }] = await Promise.all([
    import('./editor-tools'),
    import('./serve'),
  ]);
  const name = configured.servers.some((server) => server.name === EDITOR_SERVER)
    ? `skillet-${EDITOR_SERVER}`
    : EDITOR_SERVER;
  const create = (): ReturnType<typeof createEditorTools> =>
    createEditorTools({ editor, roots, filesystem: settings.filesystem });
  const tools =
    route === 'over ACP' ? serveOverAcp(name, create, signal) : await serveThroughRelay(name, create, relay, signal);
  return { ...configured, servers: [...configured.servers, tools] };
}
