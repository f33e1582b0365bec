import type { AnyMessage, AnyRequest } from '@agentclientprotocol/sdk/experimental/v2/unstable';
import { ERROR_CODE, toPromptCapabilities, type acp, type Block } from '../../core/protocol';
import { getArray, getPath, getString, isRecord, errorMessage } from '../../core/values';
import type { SkillIndex } from '../../host/skills/skill-index';
import { ProxiedSession, type ProxiedAgent } from './session';

/** A line as received. Unless it is rewritten, it is forwarded byte for byte. */
export interface Frame {
  line: string;
  message?: AnyMessage;
}

const SETUP_METHODS = new Set(['session/new', 'session/resume', 'session/fork', 'session/options']);
/** Back-pressure cannot limit these, because the response that they wait for comes after them. */
const MAX_DEFERRED_CHARS = 32 * 2 ** 20;

function isCommandList({ message }: Frame): boolean {
  return getPath(message, 'params', 'update', 'sessionUpdate') === 'available_commands_update';
}

/** Passes messages between a client and an agent, and rewrites those that concern skills. */
export class Relay {
  /** Set once we know that the client wants `skill` entries and that the agent has none. */
  private agent?: ProxiedAgent;
  private readonly sessions = new Map<string, ProxiedSession>();
  /** The client's requests whose responses we must see. */
  private readonly pendingRequests = new Map<unknown, AnyRequest>();
  /** Updates that cannot be rewritten until one of those responses arrives. */
  private deferred: Frame[] = [];
  private deferredChars = 0;
  /** The requests for which too much was deferred. Only a command list still waits for them. */
  private readonly overflowed = new WeakSet<AnyRequest>();
  /** The user messages that we report ourselves, by session and id. */
  private readonly reported = new Set<string>();
  /** The latest other user message, which may still receive chunks. */
  private currentMessage = { key: '', content: [] as Block[], isRestored: false };

  constructor(
    private readonly toAgent: (line: string) => void,
    private readonly toClient: (line: string) => void,
    private readonly skills: SkillIndex,
  ) {}

  /** If not, every line passes through as it is. */
  get isTranslating(): boolean {
    return this.agent !== undefined;
  }

  async fromClient({ line, message }: Frame): Promise<void> {
    if (!message || !('method' in message) || !('id' in message)) return this.toAgent(line);
    const { id, method, params } = message;
    const sessionId = getString(params, 'sessionId') ?? '';
    if (method === 'initialize' || (this.agent && SETUP_METHODS.has(method))) this.pendingRequests.set(id, message);
    if (method === 'session/close' || method === 'session/delete') this.close(sessionId);

    const session = method === 'session/prompt' ? this.sessions.get(sessionId) : undefined;
    const prompt = getArray(params, 'prompt');
    if (!session || !prompt?.some((block) => getPath(block, 'type') === 'skill')) return this.toAgent(line);
    try {
      const translated = await session.translate(prompt as Block[]);
      this.pendingRequests.set(id, message);
      this.toAgent(JSON.stringify({ ...message, params: { ...(params as object), prompt: translated } }));
    } catch (error) {
      this.send({
        jsonrpc: '2.0',
        id,
        error: { code: ERROR_CODE.invalidParams, message: `Invalid params: ${errorMessage(error)}` },
      });
    }
  }

  async fromAgent(frame: Frame): Promise<void> {
    const { line, message } = frame;
    if (message && 'method' in message)
      return this.agent && message.method === 'session/update'
        ? this.update(frame, message.params)
        : this.toClient(line);
    const request = message && this.pendingRequests.get(message.id);
    if (!request) return this.toClient(line);

    this.pendingRequests.delete(request.id);
    const result =
      'result' in message && isRecord(message.result) ? await this.rewriteResult(request, message.result) : undefined;
    for (const waiting of this.takeDeferred()) await this.fromAgent(waiting);
    if (result) this.send({ ...message, result });
    else this.toClient(line);
  }

  /** Resolves to the result to send instead, or undefined to forward the original. */
  private async rewriteResult(
    { method, params }: AnyRequest,
    result: Record<string, unknown>,
  ): Promise<object | undefined> {
    if (method === 'initialize') return this.advertise(params, result as acp.InitializeResponse);
    const sessionId = getString(result, 'sessionId') ?? getString(params, 'sessionId') ?? '';
    if (method === 'session/prompt') {
      const key = JSON.stringify([sessionId, result.messageId]);
      if (!this.reported.has(key))
        this.notify(sessionId, {
          sessionUpdate: 'user_message',
          messageId: result.messageId,
          content: getPath(params, 'prompt'),
        });
      this.reported.add(key);
      return undefined;
    }
    const additionalRoots = (getArray(params, 'additionalDirectories') ?? []).map(String);
    const session = new ProxiedSession(
      this.agent as ProxiedAgent,
      { cwd: getString(params, 'cwd') ?? '', additionalRoots },
      this.skills,
    );
    const earlyUpdate = this.deferred.findLast(
      ({ message }) =>
        getPath(message, 'params', 'sessionId') === sessionId &&
        getArray(message, 'params', 'update', 'availableCommands'),
    );
    const entries =
      getArray(result, 'availableCommands') ?? getArray(earlyUpdate?.message, 'params', 'update', 'availableCommands');
    session.listing = { entries: entries ?? [], meta: result._meta };
    const availableCommands = await session.entries();
    if (method === 'session/options') session.dispose();
    else this.open(sessionId, session);
    return { ...result, availableCommands };
  }

  private advertise(params: unknown, result: acp.InitializeResponse): object | undefined {
    const session = result.protocolVersion === 2 ? result.capabilities?.session : undefined;
    const isNeeded =
      session && !session.prompt?.skill && isRecord(getPath(params, 'capabilities', 'session', 'commands', 'skill'));
    this.agent = isNeeded
      ? { name: getString(result, 'info', 'name') ?? '', promptCapabilities: toPromptCapabilities(session.prompt) }
      : undefined;
    if (!isNeeded) return undefined;
    return {
      ...result,
      capabilities: {
        ...result.capabilities,
        session: { ...session, prompt: { ...session.prompt, skill: { inline: {} } } },
      },
    };
  }

  private open(sessionId: string, session: ProxiedSession): void {
    this.close(sessionId);
    this.sessions.set(sessionId, session);
    session.onChanged((availableCommands) =>
      this.notify(sessionId, { sessionUpdate: 'available_commands_update', availableCommands }),
    );
  }

  /** A replay must report the session's messages again. */
  private close(sessionId: string): void {
    this.sessions.get(sessionId)?.dispose();
    this.sessions.delete(sessionId);
    for (const key of this.reported) if (key.startsWith(`[${JSON.stringify(sessionId)},`)) this.reported.delete(key);
  }

  private async update(frame: Frame, params: unknown): Promise<void> {
    const sessionId = getString(params, 'sessionId') ?? '';
    const update = getPath(params, 'update');
    const kind = getPath(update, 'sessionUpdate');
    const isUserMessage = kind === 'user_message' || kind === 'user_message_chunk';
    const session = this.sessions.get(sessionId);
    // A replay arrives before the command list needed to parse it, and an echo may arrive before its message id.
    const awaited = [...this.pendingRequests.values()].filter(({ method, params: requestParams }) => {
      const isThisSession = getPath(requestParams, 'sessionId') === sessionId;
      if (method === 'session/prompt') return isThisSession && isUserMessage;
      return method === 'session/resume' ? isThisSession : !session && (isUserMessage || isCommandList(frame));
    });
    if (!isCommandList(frame) && awaited.some((request) => this.overflowed.has(request)))
      return this.toClient(frame.line);
    if (awaited.length > 0) return this.defer(frame);
    if (!session || !isRecord(update)) return this.toClient(frame.line);
    if (isUserMessage) return this.userMessage(frame, session, sessionId, update);
    if (!isCommandList(frame)) return this.toClient(frame.line);
    session.listing = { entries: getArray(update, 'availableCommands') ?? [], meta: update._meta };
    this.notify(sessionId, { ...update, availableCommands: await session.entries() });
  }

  /** Past the limit, all goes to the client as it is, except each session's latest command list. */
  private defer(frame: Frame): void {
    this.deferred.push(frame);
    this.deferredChars += frame.line.length;
    if (this.deferredChars <= MAX_DEFERRED_CHARS) return;
    for (const request of this.pendingRequests.values()) this.overflowed.add(request);
    const lists = new Map<unknown, Frame>();
    for (const waiting of this.takeDeferred()) {
      if (isCommandList(waiting)) lists.set(getPath(waiting.message, 'params', 'sessionId'), waiting);
      else this.toClient(waiting.line);
    }
    this.deferred = [...lists.values()];
  }

  private takeDeferred(): Frame[] {
    this.deferredChars = 0;
    return this.deferred.splice(0);
  }

  private userMessage(
    { line }: Frame,
    session: ProxiedSession,
    sessionId: string,
    update: Record<string, unknown>,
  ): void {
    const key = JSON.stringify([sessionId, update.messageId]);
    if (this.reported.has(key)) return;
    if (this.currentMessage.key !== key) this.currentMessage = { key, content: [], isRestored: false };
    const { currentMessage } = this;
    if (update.sessionUpdate === 'user_message_chunk') currentMessage.content.push(update.content as Block);
    else if (update.content !== undefined) currentMessage.content = [...(getArray(update, 'content') ?? [])] as Block[];
    const content = session.restore(currentMessage.content);
    if (!content && !currentMessage.isRestored) return this.toClient(line);
    currentMessage.isRestored = true;
    // A whole message replaces the chunks before it.
    this.notify(sessionId, { ...update, sessionUpdate: 'user_message', content: content ?? currentMessage.content });
  }

  private notify(sessionId: string, update: object): void {
    this.send({ jsonrpc: '2.0', method: 'session/update', params: { sessionId, update } });
  }

  private send(message: AnyMessage): void {
    this.toClient(JSON.stringify(message));
  }
}
