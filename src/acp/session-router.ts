import { setTimeout as delay } from 'node:timers/promises';
import { RequestError, type JsonRpcId } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import type { Update } from '../core/chat/update';
import { logError } from '../core/log';
import type { acp } from '../core/protocol';
import { getString } from '../core/values';
import { abortable } from './abortable';
import type { IncomingRequest, QuestionClient, SessionClient } from './agent';

/** How long a resume waits for the agent to finish closing the same session. */
const CLOSE_TIMEOUT_MS = 3000;

interface Route {
  client: SessionClient;
  /** The session that the chat opened. For a subagent's session, it is an ancestor. */
  root: string;
}

export interface RequestContext {
  requestId: JsonRpcId;
  signal: AbortSignal;
}

/** One protocol version's way to open a session. */
export interface SessionOpener {
  /** The session that is resumed. A new or forked one gets its id from the response. */
  sessionId?: string;
  /** The agent sends the session's history before it answers. */
  replays: boolean;
  /** `updates` gives what the response holds. */
  open(): Promise<{ sessionId: string; updates(): Update[] }>;
  close(sessionId: string): Promise<void>;
  /** Aborts when the agent is gone, and its sessions with it. */
  connection: AbortSignal;
}

/** The agent may never finish what it was asked, so Retry must not wait for that. */
function hasTimedOut({ reason }: AbortSignal): boolean {
  return reason instanceof DOMException && reason.name === 'TimeoutError';
}

export function toIncomingRequest({ requestId, signal }: RequestContext): IncomingRequest {
  return { id: JSON.stringify(requestId), signal };
}

/** Sends an agent's messages to the chat whose session they name. */
export class SessionRouter {
  private readonly routes = new Map<string, Route>();
  private readonly released = new Set<string>();
  /** The clients whose sessions are being opened. */
  private readonly opening = new Set<SessionClient>();
  private readonly signingIn = new Set<QuestionClient>();
  /** A close or an abandoned replay that is in progress, by session. A resume that overlapped it would be harmed. */
  private readonly cleanups = new Map<string, Promise<unknown>>();
  /** Updates that came before the response that gives their session's id. */
  private early: { sessionId: string; update: Update }[] = [];

  async open(opener: SessionOpener, client: SessionClient, signal: AbortSignal): Promise<string> {
    const { sessionId: resumed } = opener;
    if (resumed !== undefined) await this.waitForCleanup(resumed, signal);
    signal.throwIfAborted();
    if (resumed !== undefined) {
      this.early = this.early.filter(({ sessionId }) => sessionId !== resumed);
      this.routes.set(resumed, { client, root: resumed });
    }
    this.opening.add(client);
    const response = opener.open();
    const close = async (sessionId: string): Promise<void> => {
      if (this.routes.has(sessionId)) return;
      const closed = opener
        .close(sessionId)
        .catch((error: unknown) => opener.connection.aborted || logError(client.log, 'Closing a session')(error));
      await this.trackCleanup(sessionId, Promise.race([closed, delay(CLOSE_TIMEOUT_MS, undefined, { ref: false })]));
    };
    try {
      const opened = await abortable(response, signal);
      signal.throwIfAborted();
      const { sessionId } = opened;
      if (typeof sessionId !== 'string') throw new Error('The agent opened a session and gave it no id.');
      this.routes.set(sessionId, { client, root: sessionId });
      signal.addEventListener('abort', () => {
        this.release(client);
        void close(sessionId);
      });
      for (const waiting of this.early.splice(0)) this.update(waiting.sessionId, waiting.update);
      // Updates that came before the response go first.
      for (const update of opened.updates()) client.update(update);
      return sessionId;
    } catch (error) {
      this.release(client);
      if (signal.aborted) {
        const closed = response.then(({ sessionId }) => close(sessionId), logError(client.log, 'Opening a session'));
        if (resumed !== undefined && opener.replays && !hasTimedOut(signal)) void this.trackCleanup(resumed, closed);
      }
      throw error;
    } finally {
      this.opening.delete(client);
      if (this.opening.size === 0) this.early = [];
    }
  }

  /** A sign-in has no session, so the questions that the agent asks meanwhile go to this client. */
  async duringSignIn(client: QuestionClient, request: Promise<unknown>): Promise<void> {
    this.signingIn.add(client);
    await request.finally(() => this.signingIn.delete(client));
  }

  update(sessionId: string, update: Update): void {
    const route = this.routes.get(sessionId);
    if (!route) {
      if (this.opening.size > 0) this.early.push({ sessionId, update });
      return;
    }
    if (update.sessionUpdate === 'subagent_update' && !this.routes.has(update.sessionId)) {
      this.routes.set(update.sessionId, route);
    }
    route.client.update(update, sessionId === route.root ? undefined : sessionId);
  }

  client(sessionId: string): SessionClient {
    const { client } = this.find(sessionId);
    if (!client) throw RequestError.sessionNotFound(sessionId);
    return client;
  }

  async askPermission(
    params: acp.RequestPermissionRequest,
    context: RequestContext,
  ): Promise<acp.RequestPermissionOutcome> {
    const { client, subagent } = this.find(params.sessionId);
    return client?.askPermission(params, toIncomingRequest(context), subagent) ?? { outcome: 'cancelled' };
  }

  /** A question may have no session. It then goes to the chat that is signing in or starting, or else the newest. */
  async askQuestion(
    params: acp.CreateElicitationRequest,
    context: RequestContext,
  ): Promise<acp.CreateElicitationResponse> {
    const sessionId = getString(params, 'sessionId');
    const { client, subagent } =
      sessionId === undefined ? { client: this.questionClients().at(-1), subagent: undefined } : this.find(sessionId);
    return client?.askQuestion(params, toIncomingRequest(context), subagent) ?? { action: 'cancel' };
  }

  completeQuestion(elicitationId: string): void {
    for (const client of this.questionClients()) client.completeQuestion(elicitationId);
  }

  private questionClients(): QuestionClient[] {
    return [...[...this.routes.values()].map(({ client }) => client), ...this.opening, ...this.signingIn];
  }

  private find(sessionId: string): { client?: SessionClient; subagent?: string } {
    const route = this.routes.get(sessionId);
    if (route) return { client: route.client, subagent: route.root === sessionId ? undefined : sessionId };
    // An agent may need an answer before it can finish opening a session. If only one is opening, it is that one.
    return this.opening.size === 1 && !this.released.has(sessionId) ? { client: [...this.opening][0] } : {};
  }

  private release(client: SessionClient): void {
    for (const [sessionId, route] of this.routes) {
      if (route.client !== client) continue;
      this.routes.delete(sessionId);
      this.released.add(sessionId);
    }
  }

  private async trackCleanup(sessionId: string, cleanup: Promise<unknown>): Promise<void> {
    this.cleanups.set(sessionId, cleanup);
    await cleanup;
    if (this.cleanups.get(sessionId) === cleanup) this.cleanups.delete(sessionId);
  }

  private async waitForCleanup(sessionId: string, signal: AbortSignal): Promise<void> {
    const cleanup = this.cleanups.get(sessionId);
    if (!cleanup) return;
    await abortable(cleanup, signal).catch((error: unknown) => {
      if (hasTimedOut(signal)) this.cleanups.delete(sessionId);
      throw error;
    });
  }
}
