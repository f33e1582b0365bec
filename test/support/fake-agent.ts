import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { setImmediate as nextTick } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { WireCheck } from './schema';

export const PUPPET = fileURLToPath(new URL('puppet.mjs', import.meta.url));
export const INLINE = { skill: { inline: {} }, image: {}, embeddedContext: {} };
export const ALLOW_OR_REJECT = [
  { optionId: 'no', name: 'No thanks', kind: 'reject_once' },
  { optionId: 'always', name: 'Always', kind: 'allow_always' },
  { optionId: 'yes', name: 'Go ahead', kind: 'allow_once' },
];

export const skillEntry = (name, path?) => ({ type: 'skill', name, description: `About ${name}`, path });
export const commandEntry = (name, extra = {}) => ({ type: 'command', name, description: `About ${name}`, ...extra });
export const rpcError = (code, message, data?) => Object.assign(new Error(message), { code, data });

/** One session, as a test drives it. */
export class Session {
  cancelled: Promise<string>;
  cancel = () => {};

  constructor(
    readonly id: string,
    readonly process: AgentProcess,
  ) {}

  update(update, sessionId = this.id) {
    this.process.send({ method: 'session/update', params: { sessionId, update } });
  }

  say(text, messageId = `reply-${this.process.agent.prompts.length}`) {
    this.update({ sessionUpdate: 'agent_message_chunk', messageId, content: { type: 'text', text } });
  }

  tool(toolCallId, fields, sessionId?) {
    this.update(
      {
        sessionUpdate: this.process.agent.version === 1 && fields.title ? 'tool_call' : 'tool_call_update',
        toolCallId,
        ...fields,
      },
      sessionId,
    );
  }

  list(availableCommands) {
    this.update({ sessionUpdate: 'available_commands_update', availableCommands });
  }

  request(method, params = {}) {
    return this.process.request(method, { sessionId: this.id, ...params });
  }

  /** Resolves to the chosen option's id, or "cancelled". */
  async permission(toolCall, options = ALLOW_OR_REJECT) {
    const subject =
      this.process.agent.version === 1 ? { toolCall } : { title: 'May I?', subject: { type: 'tool_call', toolCall } };
    const { outcome } = await this.request('session/request_permission', { ...subject, options });
    return outcome.optionId ?? outcome.outcome;
  }
}

export class AgentProcess {
  pid: number;
  parentPid: number;
  cwd: string;
  args: string[];
  lastRequestId = 0;
  private waiting = new Map();
  private check = new WireCheck();

  constructor(
    readonly agent: FakeAgent,
    private socket,
  ) {
    socket.setNoDelay().on('error', () => {});
    this.check.problems = agent.problems;
    createInterface({ input: socket })
      .on('error', () => {})
      .on('line', (line) => (this.pid ? void this.receive(JSON.parse(line)) : Object.assign(this, JSON.parse(line))));
  }

  send(message) {
    this.check.theirs(message);
    this.socket.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }

  order(order: { stdout?: string; stderr?: string; exit?: number; harden?: string; deafen?: boolean; times?: number }) {
    this.socket.write(`!${JSON.stringify(order)}\n`);
  }

  request(method, params): Promise<any> {
    this.send({ id: ++this.lastRequestId, method, params });
    return new Promise((resolve, reject) => this.waiting.set(this.lastRequestId, { resolve, reject }));
  }

  end() {
    this.socket.destroy();
  }

  private async receive(message) {
    const { id, method, params, result, error } = message;
    this.check.ours(message);
    this.agent.received.push(message);
    if (!method)
      return error
        ? this.waiting.get(id)?.reject(rpcError(error.code, error.message))
        : this.waiting.get(id)?.resolve(result);
    try {
      const handle = this.agent.handlers[method] ?? (() => Promise.reject(rpcError(-32601, 'Method not found')));
      const answer = await handle(params, this);
      if (id !== undefined) this.send({ id, result: answer ?? {} });
    } catch (thrown) {
      if (id !== undefined)
        this.send({ id, error: { code: thrown.code ?? -32603, message: thrown.message, data: thrown.data } });
    }
  }
}

/** An agent that a test scripts. It runs as a real process, and checks all that it is sent against the schemas. */
export class FakeAgent {
  version = 2;
  name = 'fake';
  /** `capabilities.session` in v2, `agentCapabilities` in v1. */
  capabilities: any;
  commands: any[] = [];
  /** More fields for the setup response. */
  setup: any = {};
  /** Plays a turn, and may return a stop reason. */
  onPrompt: (session: Session, prompt: any[]) => any = (session) => session.say('Done.');

  received: any[] = [];
  prompts: any[][] = [];
  problems: string[] = [];
  processes: AgentProcess[] = [];
  sessions: Session[] = [];
  private server = createServer((socket) => this.processes.push(new AgentProcess(this, socket)));

  handlers: Record<string, (params: any, process: AgentProcess) => any> = {
    initialize: () => {
      const info = { name: this.name, version: '1.0.0' };
      return this.version === 2
        ? { protocolVersion: 2, info, capabilities: { session: this.capabilities ?? { prompt: INLINE } } }
        : { protocolVersion: 1, agentInfo: info, agentCapabilities: this.capabilities ?? {} };
    },
    'session/new': (_params, process) => this.open(process),
    'session/fork': (_params, process) => this.open(process),
    'session/resume': ({ sessionId }, process) => this.open(process, sessionId),
    'session/load': ({ sessionId }, process) => this.open(process, sessionId),
    'session/list': () => ({ sessions: [] }),
    'session/close': () => {},
    'session/cancel': ({ sessionId }, process) => this.find(sessionId, process)?.cancel(),
    'session/prompt': ({ sessionId, prompt }, process) => this.play(this.find(sessionId, process), prompt),
  };

  static async start(options: Partial<FakeAgent> = {}) {
    const agent = new FakeAgent();
    Object.assign(agent, options, { handlers: { ...agent.handlers, ...options.handlers } });
    await once(agent.server.listen(0, '127.0.0.1'), 'listening');
    return agent;
  }

  get settings() {
    return { command: process.execPath, args: [PUPPET, String((this.server.address() as any).port)] };
  }

  get session() {
    return this.sessions.at(-1);
  }

  get process() {
    return this.processes.at(-1);
  }

  /** The params of each call of a method so far. */
  calls(method) {
    return this.received.filter((message) => message.method === method).map(({ params }) => params);
  }

  open(process, sessionId = `session-${this.sessions.length + 1}`) {
    const session = new Session(sessionId, process);
    this.sessions.push(session);
    if (this.version === 1) setImmediate(() => session.list(this.commands));
    return { sessionId, ...(this.version === 2 && { availableCommands: this.commands }), ...this.setup };
  }

  stop() {
    this.server.close();
    for (const process of this.processes) process.end();
    if (this.problems.length > 0) throw new Error(this.problems.join('\n'));
  }

  private find(sessionId, process) {
    return this.sessions.findLast((session) => session.id === sessionId && session.process === process);
  }

  private async play(session: Session, prompt) {
    const messageId = `prompt-${this.prompts.push(prompt)}`;
    session.cancelled = new Promise((resolve) => (session.cancel = () => resolve('cancelled')));
    const turn = async () => ({ stopReason: (await this.onPrompt(session, prompt)) ?? 'end_turn' });
    if (this.version === 1) return turn();
    session.update({ sessionUpdate: 'user_message', messageId, content: prompt });
    void nextTick().then(async () => {
      session.update({ sessionUpdate: 'state_update', state: 'running' });
      const ending = await turn().catch(({ code = -32603, message }) => ({
        stopReason: 'error',
        error: { code, message },
      }));
      session.update({ sessionUpdate: 'state_update', state: 'idle', ...ending });
    });
    return { messageId };
  }
}
