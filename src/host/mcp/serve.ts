// The ways to give an agent one of Skillet's own MCP servers.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fromMcpServer } from '@agentclientprotocol/sdk/experimental/mcp-server';
import { createMcpHandler, type McpServer as Server } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import type { McpServer } from '../../acp/mcp-servers';
import { logError, type Log } from '../../core/log';
import type { Program } from '../settings/settings';
import { listenOnLoopback, type HttpHandler } from './loopback-server';
import { relayCommand } from './relay-command';
import { RELAY_VARIABLES } from './relay-variables';

const TOKEN_TIMEOUT_MS = 10_000;

export function serveOverAcp(name: string, create: () => Server, signal: AbortSignal): McpServer {
  const adapter = fromMcpServer(create);
  signal.addEventListener('abort', () => void adapter.close());
  return { type: 'acp', name, handler: adapter.handler, signal };
}

/**
 * The agent starts a small program that connects back to Skillet's socket. The socket is in a folder that only this
 * user can access, and serves only a client that sends this session's token.
 */
export async function serveThroughRelay(
  name: string,
  create: () => Server,
  relay: Program,
  signal: AbortSignal,
  log: Log,
): Promise<McpServer> {
  const token = Buffer.from(randomBytes(24).toString('hex'));
  const folder = mkdtempSync(join(tmpdir(), 'skillet-'));
  const address = process.platform === 'win32' ? join('\\\\.\\pipe', folder.replace(/\W/g, '-')) : join(folder, 'mcp');
  const onError = logError(log, `The connection to the MCP server ${name}`);
  const sockets = new Set<Socket>();
  const listener = createServer((socket) => {
    sockets.add(socket);
    socket.on('error', onError).on('close', () => sockets.delete(socket));
    socket.setTimeout(TOKEN_TIMEOUT_MS, () => socket.destroy());
    const checkToken = (): void => {
      const received = socket.read(token.length) as Buffer | null;
      if (!received) return;
      socket.off('readable', checkToken).setTimeout(0);
      if (received.length === token.length && timingSafeEqual(received, token))
        serveStdio(create, { transport: new StdioServerTransport(socket, socket) });
      else socket.destroy();
    };
    socket.on('readable', checkToken);
  });
  const stop = (): void => {
    listener.close();
    for (const socket of sockets) socket.destroy();
    rmSync(folder, { recursive: true, force: true });
  };
  await once(listener.listen(address), 'listening');
  if (signal.aborted) stop();
  else signal.addEventListener('abort', stop);
  const program = relayCommand(relay, process.platform);
  const env = { [RELAY_VARIABLES.address]: address, [RELAY_VARIABLES.token]: token.toString(), ...program.env };
  return {
    type: 'stdio',
    name,
    command: program.command,
    args: program.args,
    env: Object.entries(env).map(([key, value]) => ({ name: key, value })),
  };
}

/**
 * Resolves to a URL on loopback. Every local user can connect to its port, so its path is a secret of this session. Logs,
 * exports and handovers mask it by its prefix, which also works after the agent's process has ended.
 */
export async function serveAtSecretUrl(handle: HttpHandler, signal: AbortSignal, log: Log): Promise<string> {
  const path = Buffer.from(`/skillet-key-${randomBytes(16).toString('hex')}`);
  const guarded: HttpHandler = async (request) => {
    const given = Buffer.from(new URL(request.url).pathname);
    const isAllowed = given.length === path.length && timingSafeEqual(given, path);
    return isAllowed ? handle(request) : new Response(undefined, { status: 404 });
  };
  const { server, origin } = await listenOnLoopback(guarded, 0, log);
  const stop = (): void => server.close().closeAllConnections();
  if (signal.aborted) stop();
  else signal.addEventListener('abort', stop);
  return origin + path.toString();
}

export function httpHandler(create: () => Server): HttpHandler {
  const handler = createMcpHandler(create);
  return (request) => handler.fetch(request);
}
