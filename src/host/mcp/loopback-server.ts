import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  hostHeaderValidationResponse,
  localhostAllowedHostnames,
  localhostAllowedOrigins,
  originValidationResponse,
} from '@modelcontextprotocol/server';
import { logError, type Log } from '../../core/log';
import { getString } from '../../core/values';

export type HttpHandler = (request: Request) => Promise<Response>;

async function respond(handle: HttpHandler, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const closed = new AbortController();
  outgoing.on('close', () => outgoing.writableFinished || closed.abort());
  const request = new Request(`http://127.0.0.1${incoming.url}`, {
    method: incoming.method,
    headers: incoming.headers as Record<string, string>,
    body: incoming.method === 'POST' ? (Readable.toWeb(incoming) as ReadableStream<Uint8Array>) : undefined,
    duplex: 'half',
    signal: closed.signal,
  });
  const response =
    hostHeaderValidationResponse(request, localhostAllowedHostnames()) ??
    originValidationResponse(request, localhostAllowedOrigins()) ??
    (await handle(request));
  outgoing.writeHead(response.status, Object.fromEntries(response.headers));
  await pipeline(response.body ?? [], outgoing);
}

/** Listens only on loopback, and rejects requests from web pages. */
export async function listenOnLoopback(
  handle: HttpHandler,
  port: number,
  log: Log,
): Promise<{ server: Server; origin: string }> {
  const server = createServer((incoming, outgoing) => {
    respond(handle, incoming, outgoing).catch((error: unknown) => {
      // A client may disconnect from an event stream at any time.
      if (getString(error, 'code') !== 'ERR_STREAM_PREMATURE_CLOSE') logError(log, 'Handling a request')(error);
      outgoing.destroy();
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return { server, origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
