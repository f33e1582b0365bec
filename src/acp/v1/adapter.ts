import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import * as v1 from '@agentclientprotocol/sdk/unstable';
import { profileOf, PROFILES } from '../../core/agents/profiles';
import type { acp, Block } from '../../core/protocol';
import { MODE_OPTION, MODEL_OPTION } from '../../core/chat/options';
import type { Update } from '../../core/chat/update';
import { getPath, getString, errorMessage } from '../../core/values';
import type {
  Agent,
  AgentInfo,
  QuestionClient,
  SessionRequest,
  SessionClient,
  SessionPage,
  SteerResult,
} from '../agent';
import { SessionRouter, type SessionOpener } from '../session-router';
import { serveFilesAndTerminals } from './files-and-terminals';
import { convertPermission, SessionConverter } from './to-v2';
import { ServedServers, type DeclaredServer } from '../mcp-servers';
import type { OpenStream } from '../negotiate';
import { signInMethods } from '../sign-in-methods';
import { advertisesSteering, requestSteering } from '../steering';

/** v1 has no marker for the end of a replay, and some agents answer `session/load` before it. It ends with a pause. */
const REPLAY = { quietMs: 150, maxMs: 5000 };
const TURN_RESULT_KEYS = ['stopReason', 'usage', '_meta'];
const TURN_OUTPUT = new Set(['agent_message_chunk', 'agent_thought_chunk', 'tool_call', 'plan', 'plan_update']);

function toAgentInfo({
  agentInfo,
  agentCapabilities: capabilities,
  authMethods,
  _meta,
}: v1.InitializeResponse): AgentInfo {
  const profile = profileOf(agentInfo?.name ?? '');
  const {
    promptCapabilities: prompt,
    sessionCapabilities: session,
    mcpCapabilities: mcp,
    loadSession,
  } = capabilities ?? {};
  return {
    name: agentInfo?.name ?? '',
    profile,
    title: agentInfo?.title ?? undefined,
    version: agentInfo?.version,
    promptCapabilities: {
      skill: 'none',
      image: Boolean(prompt?.image) && !profile.skills.syntax.takesOnlyText,
      audio: Boolean(prompt?.audio),
      embeddedContext: Boolean(prompt?.embeddedContext),
    },
    can: {
      resume: Boolean(session?.resume ?? loadSession),
      replay: Boolean(loadSession),
      list: Boolean(session?.list),
      delete: Boolean(session?.delete),
      fork: Boolean(session?.fork),
      rename: Boolean(session?.title),
      addRoots: Boolean(session?.additionalDirectories),
      retry: false,
      signOut: Boolean(capabilities?.auth?.logout),
      steer: Boolean(profile.steering?.poll) || advertisesSteering(_meta),
    },
    mcp: { stdio: true, http: Boolean(mcp?.http), sse: Boolean(mcp?.sse), acp: Boolean(mcp?.acp) },
    signInMethods: signInMethods(authMethods),
    advertised: { protocolVersion: 1, capabilities },
  };
}

interface Session {
  converter: SessionConverter;
  updatesSeen: number;
  /** A prompt that is running. v1 does not acknowledge one, so the turn's first output counts as that. */
  turn?: { messageId: string; isAccepted: boolean; accept(): void };
  /** The messages that wait for the agent to ask for them. */
  steers: { blocks: Block[]; resolve(result: SteerResult): void }[];
}

class V1Agent implements Agent {
  info!: AgentInfo;
  readonly closed: Promise<void>;
  private readonly router = new SessionRouter();
  private readonly sessions = new Map<string, Session>();
  private readonly agent: v1.ClientContext;
  private readonly connection: AbortSignal;
  private readonly served = new ServedServers();
  private capabilities?: v1.AgentCapabilities;

  constructor(openStream: OpenStream, initializeRequest: v1.InitializeRequest) {
    const app = v1
      .client({ name: 'skillet' })
      .onNotification('session/update', ({ params }) => this.receive(params))
      .onRequest('session/request_permission', async (context) => {
        this.session(context.params.sessionId).turn?.accept();
        const outcome = await this.router.askPermission(convertPermission(context.params), context);
        return { outcome: outcome as v1.RequestPermissionOutcome };
      })
      .onRequest('elicitation/create', async (context) => {
        const answer = await this.router.askQuestion(context.params as acp.CreateElicitationRequest, context);
        return answer as v1.CreateElicitationResponse;
      })
      .onRequest('mcp/message', this.served.provider.handleRequest)
      .onNotification('elicitation/complete', ({ params }) => this.router.completeQuestion(params.elicitationId));
    // Handlers are registered before the agent has said who it is.
    for (const poll of PROFILES.flatMap(({ steering }) => steering?.poll ?? []))
      app.onRequest(
        poll.method,
        (params: unknown) => getString(params, 'sessionId') ?? '',
        ({ params: sessionId }) => poll.response(this.takeSteers(sessionId, poll.maxMessages)),
      );
    if (initializeRequest.clientCapabilities?.terminal) serveFilesAndTerminals(app, this.router);
    ({
      agent: this.agent,
      closed: this.closed,
      signal: this.connection,
    } = app.connect(openStream((params) => this.receive(params as v1.SessionNotification))));
  }

  async initialize(initializeRequest: v1.InitializeRequest): Promise<void> {
    const response = await this.agent.request('initialize', initializeRequest);
    this.info = toAgentInfo(response);
    this.capabilities = response.agentCapabilities;
  }

  open(request: SessionRequest, client: SessionClient, signal: AbortSignal): Promise<string> {
    const isResumed = request.how === 'resume' || request.how === 'replay';
    const loads = request.how === 'replay' || (isResumed && !this.capabilities?.sessionCapabilities?.resume);
    const opener: SessionOpener = {
      sessionId: isResumed ? request.sessionId : undefined,
      replays: loads,
      open: async () => {
        const response = await this.requestSession(request, loads);
        const { sessionId } = response;
        return { sessionId, updates: () => [this.session(sessionId).converter.options.configure(response)] };
      },
      close: (sessionId) => this.close(sessionId),
      connection: this.connection,
    };
    return this.router.open(opener, client, signal);
  }

  prompt(sessionId: string, blocks: Block[]): Promise<string> {
    const session = this.session(sessionId);
    session.converter.startTurn();
    // The session may be closed and opened again before this prompt is answered.
    const report = (update: Update): void => {
      if (this.sessions.get(sessionId) === session) this.router.update(sessionId, update);
    };
    return new Promise((resolve, reject) => {
      const turn = {
        messageId: randomUUID(),
        isAccepted: false,
        accept: (): void => {
          if (turn.isAccepted) return;
          turn.isAccepted = true;
          report({ sessionUpdate: 'state_update', state: 'running' });
          resolve(turn.messageId);
        },
      };
      const end = (stop: object): void => {
        turn.accept();
        session.turn = undefined;
        for (const steer of session.steers.splice(0)) steer.resolve({ hasJoined: false });
        report({ sessionUpdate: 'state_update', state: 'idle', ...stop } as Update);
      };
      session.turn = turn;
      this.agent.request('session/prompt', { sessionId, prompt: blocks as v1.ContentBlock[] }).then(
        (response) => end(Object.fromEntries(TURN_RESULT_KEYS.map((key) => [key, getPath(response, key)]))),
        (error: unknown) => {
          // A lost connection is reported as that, by whoever waits on `closed`.
          if (turn.isAccepted && error instanceof v1.RequestError) {
            return end({ stopReason: 'error', error: { code: error.code, message: errorMessage(error) } });
          }
          session.turn = undefined;
          reject(error);
        },
      );
    });
  }

  async steer(sessionId: string, blocks: Block[]): Promise<SteerResult> {
    const { turn, steers, converter } = this.session(sessionId);
    if (!turn) return { hasJoined: false };
    const result = await (this.info.profile.steering?.poll
      ? new Promise<SteerResult>((resolve) => steers.push({ blocks, resolve }))
      : requestSteering(this.agent, sessionId, blocks));
    if (result.hasJoined) converter.endMessage();
    return result;
  }

  cancel(sessionId: string): Promise<void> {
    return this.agent.notify('session/cancel', { sessionId });
  }

  cancelToolCall(): Promise<void> {
    return Promise.reject(new Error('This agent cannot cancel one tool call.'));
  }

  /** In v1 the client runs the terminals. */
  async cancelTerminal(sessionId: string, terminalId: string): Promise<void> {
    await this.router.client(sessionId).terminals.kill(terminalId);
  }

  async setOption(sessionId: string, configId: string, value: string | boolean): Promise<void> {
    const { options } = this.session(sessionId).converter;
    if (configId === MODE_OPTION) {
      await this.agent.request('session/set_mode', { sessionId, modeId: String(value) });
      return this.router.update(sessionId, options.selectMode(String(value)));
    }
    if (configId === MODEL_OPTION) {
      await this.agent.request('session/set_model', { sessionId, modelId: String(value) });
      return this.router.update(sessionId, options.select(configId, value));
    }
    const choice = typeof value === 'boolean' ? { type: 'boolean' as const, value } : { value };
    const response = await this.agent.request('session/set_config_option', { sessionId, configId, ...choice });
    // ACP requires the options in the response, but some agents send none.
    this.router.update(
      sessionId,
      response.configOptions ? options.configure(response) : options.select(configId, value),
    );
  }

  list(request: { cwd?: string; cursor?: string }): Promise<SessionPage> {
    return this.agent.request('session/list', request);
  }

  async delete(sessionId: string): Promise<void> {
    await this.agent.request('session/delete', { sessionId });
  }

  async rename(sessionId: string, title: string): Promise<void> {
    await this.agent.request('session/set_title', { sessionId, title });
  }

  async signIn(methodId: string, client: QuestionClient, cancellationSignal: AbortSignal): Promise<void> {
    await this.router.duringSignIn(
      client,
      this.agent.request('authenticate', { methodId }, { cancellationSignal, stopWaitingOnCancel: true }),
    );
  }

  async signOut(): Promise<void> {
    await this.agent.request('logout', {});
  }

  async signInState(): Promise<string | undefined> {
    return this.capabilities?.auth?.status ? (await this.agent.request('auth/status', {})).state : undefined;
  }

  private async close(sessionId: string): Promise<void> {
    const wasWorking = this.sessions.get(sessionId)?.turn !== undefined;
    this.sessions.delete(sessionId);
    if (this.capabilities?.sessionCapabilities?.close) await this.agent.request('session/close', { sessionId });
    else if (wasWorking) await this.cancel(sessionId);
  }

  private takeSteers(sessionId: string, count: number): Block[][] {
    const steers = this.sessions.get(sessionId)?.steers.splice(0, count) ?? [];
    for (const steer of steers) steer.resolve({ hasJoined: true });
    return steers.map(({ blocks }) => blocks);
  }

  private session(sessionId: string): Session {
    const session = this.sessions.get(sessionId) ?? { converter: new SessionConverter(), updatesSeen: 0, steers: [] };
    this.sessions.set(sessionId, session);
    return session;
  }

  private receive({ sessionId, update }: v1.SessionNotification): void {
    const session = this.session(sessionId);
    const { turn } = session;
    session.updatesSeen++;
    if (TURN_OUTPUT.has(update.sessionUpdate)) turn?.accept();
    const isEcho = update.sessionUpdate === 'user_message_chunk' && turn && !turn.isAccepted;
    for (const converted of session.converter.convert(isEcho ? { ...update, messageId: turn.messageId } : update)) {
      this.router.update(sessionId, converted);
    }
  }

  private async requestSession(request: SessionRequest, loads: boolean): Promise<v1.NewSessionResponse> {
    const { cwd, additionalDirectories } = request;
    const mcpServers = this.served.declare(this.agent, request.mcpServers).map(toV1Server);
    const params = { cwd, mcpServers, ...(additionalDirectories.length > 0 && { additionalDirectories }) };
    if (request.how === 'new') return this.agent.request('session/new', params);
    const { sessionId } = request;
    if (request.how === 'fork')
      return this.agent.request('session/fork', {
        ...params,
        sessionId,
        cursorId: request.cursorId,
        _meta: request.meta,
      });
    const method = loads ? 'session/load' : 'session/resume';
    const response = await this.agent.request(method, { ...params, sessionId });
    const session = this.session(sessionId);
    for (let waited = 0, seen = -1; seen !== session.updatesSeen && waited < REPLAY.maxMs; waited += REPLAY.quietMs) {
      seen = session.updatesSeen;
      await delay(REPLAY.quietMs);
    }
    return { ...response, sessionId };
  }
}

/** In v1 a stdio server has no `type`, and agents silently drop one that lacks `args` or `env`. */
function toV1Server(server: DeclaredServer): v1.McpServer {
  if (server.type !== 'stdio') return server as v1.McpServer;
  const { name, command, args, env } = server;
  return { name, command, args, env };
}

export async function attachV1(openStream: OpenStream, initializeRequest: v1.InitializeRequest): Promise<Agent> {
  const agent = new V1Agent(openStream, initializeRequest);
  await agent.initialize(initializeRequest);
  return agent;
}
