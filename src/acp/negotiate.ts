// The SDK has one client for each version and no way to choose between them, so Skillet does the handshake.
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import type * as v1 from '@agentclientprotocol/sdk/unstable';
import type { Log } from '../core/log';
import type { acp } from '../core/protocol';
import { getPath, errorMessage, isRecord } from '../core/values';
import { AgentFailure } from './agent';
import { isPlainUpdate } from './plain-updates';
import type { Transport } from './transport/transport';

/** Real agents have needed over 20 seconds on a busy machine, and `npx` may have to download one first. */
const INITIALIZE_TIMEOUT_MS = 180_000;
export const START_FAILED = 'The agent could not start';

export interface InitializeRequests {
  v1: v1.InitializeRequest;
  v2: acp.InitializeRequest;
}

export interface Negotiated {
  version: 1 | 2;
  transport: Transport;
  openStream: OpenStream;
}

/** Opens a stream for the SDK's client. Its `initialize` gets the stored response, and plain updates bypass it. */
export type OpenStream = (onPlainUpdate: (params: unknown) => void) => Stream;

class Handshake {
  /** What the agent sent before its `initialize` response. */
  private readonly earlyMessages: AnyMessage[] = [];
  private requestCount = 0;
  timedOut = false;

  constructor(readonly transport: Transport) {}

  async initialize(params: object): Promise<unknown> {
    // The SDK counts from 0, and some agents accept only numeric ids.
    const id = 1_000_000_000 + this.requestCount++;
    this.transport.send({ jsonrpc: '2.0', id, method: 'initialize', params });
    const timer = setTimeout(() => {
      this.timedOut = true;
      void this.transport.stop();
    }, INITIALIZE_TIMEOUT_MS);
    try {
      for (let message = await this.transport.receive(); message; message = await this.transport.receive()) {
        if ('method' in message || message.id !== id) this.earlyMessages.push(message);
        else if ('result' in message) return message.result;
        else throw new Error(`The agent refused to initialize: ${errorMessage(message.error)}`);
      }
    } finally {
      clearTimeout(timer);
    }
    const end = await this.transport.ended;
    const timeoutReason = `The agent did not respond within ${INITIALIZE_TIMEOUT_MS / 60_000} minutes. Check that its arguments start it in ACP mode.`;
    throw new AgentFailure({ title: START_FAILED, ...end, ...(this.timedOut && { reason: timeoutReason }) });
  }

  finish(version: 1 | 2, result: unknown): Negotiated {
    return {
      version,
      transport: this.transport,
      openStream: (onPlainUpdate) => this.stream(version, result, onPlainUpdate),
    };
  }

  private stream(version: 1 | 2, result: unknown, onPlainUpdate: (params: unknown) => void): Stream {
    const { transport, earlyMessages } = this;
    let respond: (message: AnyMessage) => void = () => undefined;
    let initializeResponse: Promise<AnyMessage> | undefined = new Promise<AnyMessage>((resolve) => (respond = resolve));
    const isPlain = (message: AnyMessage): message is AnyMessage & { params: unknown } =>
      !('id' in message) &&
      message.method === 'session/update' &&
      isRecord(message.params) &&
      typeof message.params.sessionId === 'string' &&
      isPlainUpdate(version, message.params.update);
    const readable = new ReadableStream<AnyMessage>(
      {
        async pull(controller) {
          let message = await (initializeResponse ?? earlyMessages.shift() ?? transport.receive());
          for (
            initializeResponse = undefined;
            message && isPlain(message);
            message = earlyMessages.shift() ?? (await transport.receive())
          )
            onPlainUpdate(message.params);
          if (message) controller.enqueue(message);
          else controller.close();
        },
      },
      // Nothing is read ahead. The SDK asks for more once it has handled the last message, which keeps the order.
      { highWaterMark: 0 },
    );
    const writable = new WritableStream<AnyMessage>({
      write(message) {
        const isInitialize = 'method' in message && 'id' in message && message.method === 'initialize';
        if (isInitialize) respond({ jsonrpc: '2.0', id: message.id, result });
        else transport.send(message);
      },
    });
    return { readable, writable };
  }
}

function versionOf(result: unknown): unknown {
  const claimed = getPath(result, 'protocolVersion');
  // Some v1 agents echo whatever version they were asked for, so the shape decides.
  return claimed === 2 && getPath(result, 'info') === undefined ? 1 : claimed;
}

async function runHandshake(
  handshake: Handshake,
  requests: InitializeRequests,
  pinnedVersion?: 1 | 2,
): Promise<Negotiated> {
  const request =
    pinnedVersion === 1 ? requests.v1 : pinnedVersion === 2 ? requests.v2 : { ...requests.v1, ...requests.v2 };
  try {
    const result = await handshake.initialize(request);
    const version = versionOf(result);
    if ((version !== 1 && version !== 2) || version !== (pinnedVersion ?? version)) {
      const expected = pinnedVersion ? `"protocolVersion" asks for ${pinnedVersion}` : 'Skillet supports 1 and 2';
      throw new Error(`The agent responded with ACP version ${JSON.stringify(version) ?? '(none)'}, but ${expected}.`);
    }
    if (version === 2 || pinnedVersion === 1) return handshake.finish(version, result);
    if (!handshake.transport.canReinitialize) throw new Error('The agent uses ACP v1, which needs a new connection.');
    // Behind the SDK's router, a v1 agent does not get the v1 fields of a combined request, so they are sent again.
    const secondResult = await handshake.initialize(requests.v1).catch((error: unknown) => {
      if (error instanceof AgentFailure) throw error;
      // The agent rejects a second `initialize`, so the first one stands. Its error response is in the protocol log.
      return result;
    });
    return handshake.finish(1, secondResult);
  } catch (error) {
    await handshake.transport.stop();
    throw error;
  }
}

/** Offers both versions at once. If that fails, the agent is restarted and offered only v1. */
export async function negotiate(
  start: () => Transport,
  requests: InitializeRequests,
  log: Log,
  pinnedVersion?: 1 | 2,
): Promise<Negotiated> {
  const first = new Handshake(start());
  try {
    return await runHandshake(first, requests, pinnedVersion);
  } catch (error) {
    if (pinnedVersion || first.timedOut) throw error;
    log(`Trying again with ACP v1 only. ${errorMessage(error)}`);
    return runHandshake(new Handshake(start()), requests, 1);
  }
}
