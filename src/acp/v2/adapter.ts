import { StringDecoder } from 'node:string_decoder';
import { client, type ClientContext } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import { profileOf } from '../../core/agents/profiles';
import { known, toPromptCapabilities, type acp } from '../../core/protocol';
import type { Update } from '../../core/chat/update';
import type { Agent, AgentInfo, SessionRequest } from '../agent';
import { SessionRouter, type SessionOpener } from '../session-router';
import { ServedServers, type DeclaredServer } from '../mcp-servers';
import type { OpenStream } from '../negotiate';
import { signInMethods } from '../sign-in-methods';
import { advertisesSteering, requestSteering } from '../steering';

function toAgentInfo({ info, capabilities, authMethods, _meta }: acp.InitializeResponse): AgentInfo {
  const profile = profileOf(info.name);
  const session = capabilities?.session;
  return {
    name: info.name,
    profile,
    title: info.title ?? undefined,
    version: info.version,
    promptCapabilities: toPromptCapabilities(session?.prompt),
    can: {
      resume: true,
      replay: true,
      list: true,
      delete: Boolean(session?.delete),
      fork: Boolean(session?.fork),
      rename: Boolean(session?.title),
      addRoots: Boolean(session?.additionalDirectories),
      retry: true,
      signOut: Boolean(authMethods?.length),
      steer: Boolean(profile.steering?.usesPrompt) || advertisesSteering(_meta),
    },
    mcp: {
      stdio: Boolean(session?.mcp?.stdio),
      http: Boolean(session?.mcp?.http),
      sse: false,
      acp: Boolean(session?.mcp?.acp),
    },
    signInMethods: signInMethods(authMethods),
    advertised: { protocolVersion: 2, capabilities },
  };
}

/** Turns terminal bytes into text, with one decoder for each terminal. */
function terminalDecoder(): (sessionId: string, raw: acp.SessionUpdate) => Update {
  const decoders = new Map<string, StringDecoder>();
  return (sessionId, raw) => {
    const update = known(raw);
    if (update.sessionUpdate !== 'terminal_update' && update.sessionUpdate !== 'terminal_output_chunk') return update;
    const key = JSON.stringify([sessionId, update.terminalId]);
    const decode = (data: string): string => {
      const decoder = decoders.get(key) ?? new StringDecoder('utf8');
      decoders.set(key, decoder);
      return decoder.write(Buffer.from(data, 'base64'));
    };
    if (update.sessionUpdate === 'terminal_output_chunk') return { ...update, text: decode(update.data) };
    if (update.output !== undefined) decoders.delete(key);
    const text = update.output === undefined ? undefined : decode(update.output?.data ?? '');
    if (update.exitStatus) decoders.delete(key);
    return { ...update, text };
  };
}

async function requestSession(
  agent: ClientContext,
  request: SessionRequest,
  servers: DeclaredServer[],
): Promise<acp.NewSessionResponse> {
  const { cwd, additionalDirectories } = request;
  const params = {
    cwd,
    mcpServers: servers as acp.McpServer[],
    ...(additionalDirectories.length > 0 && { additionalDirectories }),
  };
  if (request.how === 'new') return agent.request('session/new', params);
  const { sessionId } = request;
  if (request.how === 'fork')
    return agent.request('session/fork', { ...params, sessionId, cursorId: request.cursorId, _meta: request.meta });
  const replay = request.how === 'replay' && { replayFrom: { type: 'start' as const } };
  return { ...(await agent.request('session/resume', { ...params, sessionId, ...replay })), sessionId };
}

function setupUpdates({ configOptions, availableCommands, _meta }: acp.NewSessionResponse): Update[] {
  const updates: Update[] = [];
  if (configOptions?.length) updates.push({ sessionUpdate: 'config_option_update', configOptions });
  // An empty list carries no information, and must not replace one that came just before the response.
  if (availableCommands?.length) updates.push({ sessionUpdate: 'available_commands_update', availableCommands, _meta });
  return updates;
}

export async function attachV2(openStream: OpenStream, initializeRequest: acp.InitializeRequest): Promise<Agent> {
  const router = new SessionRouter();
  const decode = terminalDecoder();
  const served = new ServedServers();
  const receive = ({ sessionId, update }: acp.UpdateSessionNotification): void =>
    router.update(sessionId, decode(sessionId, update));
  const {
    agent,
    closed,
    signal: connection,
  } = client({ name: 'skillet' })
    .onNotification('session/update', ({ params }) => receive(params))
    .onRequest('session/request_permission', async (context) => ({
      outcome: await router.askPermission(context.params, context),
    }))
    .onRequest('elicitation/create', (context) => router.askQuestion(context.params, context))
    .onNotification('elicitation/complete', ({ params }) => router.completeQuestion(params.elicitationId))
    .onRequest('mcp/message', served.provider.handleRequest)
    .connect(openStream((params) => receive(params as acp.UpdateSessionNotification)));
  const initialized = await agent.request('initialize', initializeRequest);
  const info = toAgentInfo(initialized);
  const prompt: Agent['prompt'] = async (sessionId, blocks, idempotencyKey) =>
    (await agent.request('session/prompt', { sessionId, prompt: blocks, idempotencyKey })).messageId;

  return {
    info,
    closed,
    open(request, sessionClient, signal) {
      const opener: SessionOpener = {
        sessionId: request.how === 'resume' || request.how === 'replay' ? request.sessionId : undefined,
        replays: request.how === 'replay',
        async open() {
          const response = await requestSession(agent, request, served.declare(agent, request.mcpServers));
          return { sessionId: response.sessionId, updates: () => setupUpdates(response) };
        },
        async close(sessionId) {
          await agent.request('session/close', { sessionId });
        },
        connection,
      };
      return router.open(opener, sessionClient, signal);
    },
    prompt,
    steer: async (sessionId, blocks, idempotencyKey) =>
      info.profile.steering?.usesPrompt
        ? { hasJoined: true, messageId: await prompt(sessionId, blocks, idempotencyKey) }
        : requestSteering(agent, sessionId, blocks),
    cancel: (sessionId) => agent.notify('session/cancel', { sessionId }),
    async cancelToolCall(sessionId, toolCallId) {
      await agent.request('tool_call/cancel', { sessionId, toolCallId });
    },
    async cancelTerminal(sessionId, terminalId) {
      await agent.request('terminal/cancel', { sessionId, terminalId });
    },
    async setOption(sessionId, configId, value) {
      const choice = typeof value === 'boolean' ? { type: 'boolean' as const, value } : { type: 'id' as const, value };
      const { configOptions } = await agent.request('session/set_config_option', { sessionId, configId, ...choice });
      router.update(sessionId, { sessionUpdate: 'config_option_update', configOptions });
    },
    list: (request) => agent.request('session/list', request),
    async delete(sessionId) {
      await agent.request('session/delete', { sessionId });
    },
    async signIn(methodId, questionClient, cancellationSignal) {
      await router.duringSignIn(
        questionClient,
        agent.request('auth/login', { methodId }, { cancellationSignal, stopWaitingOnCancel: true }),
      );
    },
    async signOut() {
      await agent.request('auth/logout', {});
    },
    signInState: async () =>
      initialized.capabilities?.auth?.status ? (await agent.request('auth/status', {})).state : undefined,
    async rename(sessionId, title) {
      await agent.request('session/set_title', { sessionId, title });
    },
  };
}
