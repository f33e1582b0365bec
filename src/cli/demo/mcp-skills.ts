// The demo as an MCP host for skills, following SEP-2640.
import { McpOverAcpCaller, type AgentContext } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { logError } from '../../core/log';
import { known, type acp } from '../../core/protocol';
import type { ListedMcpSkill } from '../../core/skills/mcp-skill';
import { errorMessage } from '../../core/values';
import type { SkillClient } from '../../host/mcp/skill-client';
import {
  APPROVAL_OPTIONS,
  approvalTitle,
  describeSize,
  loadableManifest,
  manifestDigest,
} from '../../host/mcp/skill-manifest';
import { printError } from '../terminal';
import type { TurnContext } from './replies';

export const mcpCaller = new McpOverAcpCaller();

export interface McpSkill extends ListedMcpSkill {
  client: SkillClient;
}

function acpTransport(client: AgentContext, serverId: string, sessionId: string): Transport {
  const transport: Transport = {
    start: () => Promise.resolve(),
    close: () => Promise.resolve(transport.onclose?.()),
    async send(message) {
      if (!('method' in message) || !('id' in message)) return;
      const outcome = await mcpCaller.request(client, serverId, message.method, message.params, { sessionId });
      transport.onmessage?.({ jsonrpc: '2.0', id: message.id, ...outcome } as JSONRPCMessage);
    },
  };
  return transport;
}

/** The skills of one session's MCP servers. No file is fetched until the user has approved its skill. */
export class McpSkills {
  listed: McpSkill[] = [];
  private readonly clients: SkillClient[] = [];
  private readonly servers = new Map<string, SkillClient>();
  /** Each key has the server and all of a skill's URIs and digests, so any change needs a new approval. */
  private readonly approvals = new Set<string>();
  private isClosed = false;

  async connect(
    declared: readonly acp.McpServer[],
    context: AgentContext,
    sessionId: string,
    cwd: string,
  ): Promise<void> {
    for (const server of declared.map(known)) {
      if (server.type !== 'stdio' && server.type !== 'acp') continue;
      const { SkillClient } = await import('../../host/mcp/skill-client');
      if (this.isClosed) return;
      const client = new SkillClient(
        server.type === 'acp' ? { transport: acpTransport(context, server.serverId, sessionId) } : { ...server, cwd },
        { info: { name: 'skillet-demo', version: '1.0.0' }, log: printError },
      );
      this.clients.push(client);
      try {
        if ((await client.connect()) && !this.isClosed) this.servers.set(server.name, client);
        else await client.close();
      } catch (error) {
        printError(`The MCP server ${server.name} cannot be reached: ${errorMessage(error)}`);
      }
    }
  }

  /** Resolves to whether the list has changed. */
  async refresh(): Promise<boolean> {
    const listed: McpSkill[] = [];
    for (const [server, client] of this.servers) {
      try {
        listed.push(...(await client.list()).entries.map((entry) => ({ server, entry, client })));
      } catch (error) {
        printError(`The MCP server ${server} did not list its skills: ${errorMessage(error)}`);
      }
    }
    const summary = (list: McpSkill[]): string =>
      JSON.stringify(list.map(({ server, entry }) => [server, entry.uri, entry.frontmatter]));
    const hasChanged = summary(listed) !== summary(this.listed);
    this.listed = listed;
    return hasChanged;
  }

  /** Resolves to the body, once its size, digest and frontmatter have been checked. Rejects with the reason not to use it. */
  async load(
    { server, entry: { uri }, client }: McpSkill,
    turn: TurnContext,
    toolCall: acp.ToolCallUpdate,
  ): Promise<string> {
    const manifest = loadableManifest(await client.get(uri));
    const approval = JSON.stringify([server, uri, manifestDigest(manifest)]);
    if (!this.approvals.has(approval)) {
      const outcome = known(
        await turn.requestPermission({
          title: approvalTitle(server, manifest),
          description: describeSize(manifest),
          subject: { type: 'tool_call', toolCall },
          options: APPROVAL_OPTIONS,
        }),
      );
      const choice = outcome.outcome === 'selected' ? outcome.optionId : 'reject';
      if (choice !== 'once' && choice !== 'always') throw new Error('you did not approve it');
      if (choice === 'always') this.approvals.add(approval);
    }
    const file = await client.read(manifest);
    if ('mismatch' in file) throw new Error(file.mismatch);
    return file.body ?? '';
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.servers.clear();
    await Promise.all(
      this.clients.map((client) => client.close().catch(logError(printError, 'Closing an MCP client'))),
    );
  }
}
