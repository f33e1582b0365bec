import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { withMcpRequestMeta } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import { onTestFinished } from 'vitest';

export function startDeclared({ command, args, env }) {
  const child = spawn(command, args, {
    env: Object.fromEntries(env.map(({ name, value }) => [name, value])),
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  child.stdin.on('error', () => {});
  onTestFinished(() => void child.kill());
  return child;
}

/** Uses one of our MCP servers as the fake agent was told to: over ACP, or by starting its relay. */
export async function editorTools(agent, server = 'editor') {
  const declared = agent.received
    .findLast(({ params }) => params?.mcpServers)
    .params.mcpServers.find(({ name }) => name === server);
  let serial = 0;
  let request = async (method, params) =>
    (
      await agent.session.request('mcp/message', {
        serverId: declared.serverId,
        requestId: String(++serial),
        method,
        params: withMcpRequestMeta(params),
      })
    ).result;
  if (declared.type !== 'acp') {
    const relay = startDeclared(declared);
    const lines = createInterface({ input: relay.stdout });
    const send = (message) => relay.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    request = async (method, params) => (
      send({ id: ++serial, method, params }),
      JSON.parse((await once(lines, 'line'))[0]).result
    );
    await request('initialize', {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'test', version: '1' },
    });
    send({ method: 'notifications/initialized' });
  }
  return {
    declared,
    list: async () => (await request('tools/list', {})).tools,
    result: (name, input = {}) => request('tools/call', { name, arguments: input }),
    call: async (name, input = {}) => (await request('tools/call', { name, arguments: input })).content[0].text,
  };
}
