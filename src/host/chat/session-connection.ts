import { setTimeout as delay } from 'node:timers/promises';
import { abortable } from '../../acp/abortable';
import { AgentFailure, type AgentInfo, type Session } from '../../acp/agent';
import { START_FAILED } from '../../acp/negotiate';
import { isAuthError, isAuthFailure, signInMessage } from '../../core/chat/sign-in';
import type { Connection, Failure } from '../../core/chat/state';
import type { Disconnection } from '../../core/chat/turn';
import { toAgentPath } from '../../core/paths';
import { errorMessage } from '../../core/values';
import { UntrustedWorkspace, type Lease } from '../agents/agent-pool';
import { UnknownAgent } from '../settings/settings';
import type { ChatModel } from './model';
import { openSession, type ForkPoint } from './open-session';
import type { SessionSetup } from './session-setup';
import type { SessionUpdateHandler } from './session-update-handler';

/** The delays before each attempt to reach a remote agent again. A local one that has crashed waits for the user. */
const RECONNECT_DELAYS_MS = [250, 1000, 2000, 5000, 10_000, 20_000];
/** An agent may start MCP servers before it answers, and those usually get 30 seconds each. */
const OPEN_TIMEOUT_MS = 60_000;
const OPEN_TIMED_OUT: Failure = {
  title: 'The agent is not responding',
  reason: `It started, but did not open a session within ${OPEN_TIMEOUT_MS / 1000} seconds.`,
};

export interface OpenSession extends Session {
  handler: SessionUpdateHandler;
  /** Aborts when the chat loses or closes this session. */
  signal: AbortSignal;
}

export interface ConnectionDependencies {
  lease(): Lease;
  setUp(lease: Lease, info: AgentInfo, signal: AbortSignal): Promise<SessionSetup>;
  /** Each attempt gets its own handler, so that an abandoned one cannot disturb the next. */
  createHandler(info: AgentInfo, setup: SessionSetup, signal: AbortSignal): SessionUpdateHandler;
  /** Runs before the chat counts as ready. */
  onOpened(session: OpenSession): Promise<void>;
  onDisconnected(cause: Disconnection): void;
}

interface Attempt {
  lease: Lease;
  controller: AbortController;
  handler?: SessionUpdateHandler;
  session?: OpenSession;
}

/** Connecting failed, and the chat already shows why. */
export class NotConnected extends Error {
  constructor() {
    super('The agent is not running.');
  }
}

/** A chat's session with its agent: opening it, noticing its loss, and reconnecting. */
export class SessionConnection {
  /** The connection broke while a message was being sent, so the agent may have it although the transcript does not. */
  deliveryUnknown = false;
  private attempt?: Attempt;
  private opened?: Promise<OpenSession>;
  private lastLease?: Lease;
  /** Of the agents that the chat has left, whose secrets may be in its transcript. */
  private readonly earlierMasks: Lease['mask'][] = [];
  private reconnection?: { controller: AbortController; done: Promise<void> };
  private isDisposed = false;

  /** `forkOf` is the session to copy the first time that this chat connects. */
  constructor(
    private readonly model: ChatModel,
    private readonly dependencies: ConnectionDependencies,
    private forkOf?: ForkPoint,
  ) {}

  get session(): OpenSession | undefined {
    return this.attempt?.session;
  }

  get isRemote(): boolean {
    return this.lastLease !== undefined && 'url' in this.lastLease.settings;
  }

  /** Hides the agent's secrets in a text. */
  mask(text: string): string {
    return this.earlierMasks.reduce((masked, mask) => mask(masked), this.lastLease?.mask(text) ?? text);
  }

  /** Rejects with `NotConnected`. */
  async connect(): Promise<OpenSession> {
    if (this.opened) return this.opened;
    if (this.isDisposed) throw new NotConnected();
    const attempt = (this.attempt = { lease: this.lease(), controller: new AbortController() });
    const { lease, controller } = attempt;
    const opened = abortable(this.open(attempt), controller.signal).catch(async (error: unknown) => {
      // If the process died during the request, its exit says more than the broken request does.
      if (lease.run.isClosed) await lease.run.ended;
      if (!controller.signal.aborted) this.failToOpen(error);
      throw new NotConnected();
    });
    this.opened = opened;
    lease.onEnded((failure) => this.onAgentEnded(failure));
    this.model.set({
      connection: { phase: 'starting' },
      filesystem: lease.settings.filesystem,
      signInMessage: undefined,
    });
    return opened;
  }

  /** For callers that need not handle a failure, because the chat shows it. */
  tryConnect(): Promise<OpenSession | undefined> {
    return this.connect().catch((error: unknown) =>
      error instanceof NotConnected ? undefined : Promise.reject(error),
    );
  }

  /** A request fails a moment before its closed connection is reported. */
  async waitUntilLossIsKnown(): Promise<void> {
    if (this.attempt?.lease.run.isClosed) await this.attempt.lease.run.ended;
  }

  /** Resolves to the session, if a lost connection is restored automatically. */
  async reconnected(): Promise<OpenSession | undefined> {
    await this.reconnection?.done;
    return this.session;
  }

  /** Closes the session. The agent keeps running if another chat uses it. */
  disconnect(cause: Disconnection, failure?: Failure): Promise<void> {
    this.reconnection?.controller.abort();
    return this.drop(cause, failure ? { phase: 'failed', ...failure } : { phase: 'offline' });
  }

  /** Like `disconnect`, but the next session is with another agent. */
  leaveAgent(): Promise<void> {
    if (this.lastLease) this.earlierMasks.push(this.lastLease.mask);
    this.lastLease = this.forkOf = undefined;
    this.deliveryUnknown = false;
    return this.disconnect('agentStopped');
  }

  /** Like `disconnect`, but the chat never connects again. */
  dispose(cause: Disconnection): Promise<void> {
    this.isDisposed = true;
    return this.disconnect(cause);
  }

  private lease(): Lease {
    try {
      return (this.lastLease = this.dependencies.lease());
    } catch (error) {
      const failed = { phase: 'failed', title: START_FAILED, reason: errorMessage(error) } as const;
      if (error instanceof UnknownAgent)
        this.model.set({ connection: { ...failed, isAgentMissing: true }, signInMessage: undefined });
      else this.model.set({ connection: error instanceof UntrustedWorkspace ? { phase: 'untrusted' } : failed });
      throw new NotConnected();
    }
  }

  private async open(attempt: Attempt): Promise<OpenSession> {
    const { model, dependencies } = this;
    const { lease, controller } = attempt;
    const { signal } = controller;
    const agent = await lease.run.ready;
    signal.throwIfAborted();
    const setup = await dependencies.setUp(lease, agent.info, signal);
    const { roots, mcpServers, notices } = setup;
    signal.throwIfAborted();

    const handler = (attempt.handler = dependencies.createHandler(agent.info, setup, signal));
    model.set({ epoch: model.fields.epoch + 1, options: [], canSteer: agent.info.can.steer });
    const forAgent = (path: string): string => toAgentPath(path, lease.settings.filesystem);
    const stopTimeout = this.startOpenTimeout(handler, signal);
    try {
      const { id, hasLostContext } = await openSession(model, handler, {
        agent,
        params: { cwd: forAgent(roots.cwd), additionalDirectories: roots.additionalRoots.map(forAgent), mcpServers },
        forkOf: this.forkOf,
        deliveryUnknown: this.deliveryUnknown,
        lease,
        signal,
      });
      signal.throwIfAborted();
      const session = (attempt.session = { agent, id, handler, signal });
      this.forkOf = undefined;
      for (const notice of notices) model.notifyOnce(notice, 'chat');
      await dependencies.onOpened(session);
      signal.throwIfAborted();
      model.set({ connection: { phase: 'ready' }, ...(!hasLostContext && { sessionId: id }) });
      return session;
    } finally {
      stopTimeout();
    }
  }

  /** An agent that is replaying a long session, or waiting for the user, gets more time. */
  private startOpenTimeout(handler: SessionUpdateHandler, signal: AbortSignal): () => void {
    let messagesSeen = 0;
    const timer = setInterval(() => {
      const isActive = handler.messageCount > messagesSeen || this.model.fields.requests.length > 0;
      messagesSeen = handler.messageCount;
      if (isActive) return;
      const reason = new DOMException(OPEN_TIMED_OUT.reason, 'TimeoutError');
      void this.drop('failed', { phase: 'failed', ...OPEN_TIMED_OUT }, reason);
    }, OPEN_TIMEOUT_MS).unref();
    const stop = (): void => clearInterval(timer);
    signal.addEventListener('abort', stop);
    return stop;
  }

  private failToOpen(error: unknown): void {
    const failure =
      error instanceof AgentFailure ? error.failure : { title: START_FAILED, reason: this.mask(errorMessage(error)) };
    void this.drop('failed', { phase: 'failed', ...failure });
    if (isAuthError(error) || isAuthFailure(failure))
      this.model.set({
        signInMessage: signInMessage(this.model.fields.agentTitle, failure.detail ? undefined : failure.reason),
      });
  }

  private onAgentEnded(failure: Failure): void {
    if (!this.isRemote) return void this.drop('exited', { phase: 'failed', ...failure });
    const { connection, outgoing } = this.model.fields;
    this.deliveryUnknown ||= outgoing !== undefined;
    void this.drop('connectionLost', { phase: 'failed', ...failure, title: 'The connection was lost' });
    if (connection.phase !== 'ready') return;
    this.reconnection?.controller.abort();
    const controller = new AbortController();
    this.reconnection = { controller, done: this.reconnect(controller.signal) };
  }

  private async reconnect(signal: AbortSignal): Promise<void> {
    try {
      for (const pause of RECONNECT_DELAYS_MS) {
        await delay(pause, undefined, { signal, ref: false });
        if ((await this.tryConnect()) || this.model.fields.signInMessage) return;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  private async drop(cause: Disconnection, connection: Connection, abortReason?: Error): Promise<void> {
    const { attempt } = this;
    this.attempt = this.opened = undefined;
    attempt?.controller.abort(abortReason);
    this.model.set({ connection, background: [] });
    this.dependencies.onDisconnected(cause);
    attempt?.lease.release();
    await attempt?.handler?.terminals.releaseAll();
  }
}
