// Random sequences of what users and agents do, against a real process.
import { setImmediate as nextTick } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { shown, text } from '../support/drafts';
import { rpcError } from '../support/fake-agent';
import { Host, lines } from '../support/host';

const WEIGHTS = {
  send: 6,
  sendRejected: 1,
  finish: 3,
  stop: 2,
  sendNow: 1,
  crash: 2,
  reopen: 2,
  reload: 1,
  reopenWhileResuming: 2,
  toggleResume: 2,
  agentStarts: 1,
};
const action = fc.oneof(...Object.entries(WEIGHTS).map(([name, weight]) => ({ arbitrary: fc.constant(name), weight })));
const scenario = fc.record({
  isImported: fc.boolean(),
  resumeFails: fc.boolean(),
  actions: fc.array(action, { minLength: 14, maxLength: 22 }),
});
/** Long combinations that a few random runs seldom reach. */
const EXAMPLES = [
  { isImported: false, resumeFails: false, actions: ['send', 'finish', 'reopenWhileResuming', 'send', 'finish'] },
  { isImported: true, resumeFails: true, actions: ['reopen', 'send', 'finish', 'reopen', 'toggleResume', 'reload'] },
];
const messagesIn = (value): string[] => value.match(/(?:message|rejected)-\d+/g) ?? [];

/** What the user expects, with none of the product's code. */
class Expected {
  transcript = [];
  queue = [];
  draft = [];
  isRunning = false;
  isPaused = false;
  interruptions = 0;

  get isAfterReply() {
    return !this.isRunning && this.transcript.length > 0;
  }

  send(message) {
    this.isPaused &&= this.queue.length > 0;
    if (this.isRunning) this.queue.push(message);
    else this.start(message);
  }

  finish() {
    this.isRunning = false;
    if (!this.isPaused && this.queue.length > 0) this.start(this.queue.shift());
  }

  sendNow() {
    if (this.queue.length === 0) return;
    this.isPaused = false;
    this.start(this.queue.pop());
  }

  stop() {
    this.isPaused ||= this.isRunning;
    this.isRunning = false;
  }

  crash() {
    this.interruptions += Number(this.isRunning);
    this.stop();
  }

  reopen() {
    this.crash();
    this.isPaused = true;
  }

  private start(message) {
    this.isRunning = !message.startsWith('rejected');
    this.isPaused ||= !this.isRunning;
    if (this.isRunning) this.transcript.push(message);
    else this.draft.unshift(message);
  }
}

/** A chat on an agent whose turns last until they are finished or stopped. */
class Actual {
  host = new Host();
  agent;
  chat;
  resumeFails = false;
  finishesAtOnce = false;
  finishTurn = () => {};
  holdResume = (): unknown => undefined;
  events = '';
  unresolved = new Set();

  static async start(version, { isImported, resumeFails }) {
    const actual = Object.assign(new Actual(), { resumeFails });
    const agent = (actual.agent = await actual.host.fake({
      version,
      capabilities: version === 1 ? { loadSession: true } : undefined,
      onPrompt: (session) => (session.say('Working.'), actual.hold(session)),
    }));
    let replays = 0;
    const prompt = agent.handlers['session/prompt'];
    agent.handlers['session/close'] = ({ sessionId }) => {
      agent.sessions = agent.sessions.map((session) => (session.id === sessionId ? { cancel() {} } : session));
    };
    agent.handlers['session/prompt'] = (params, process) =>
      params.prompt[0].text.startsWith('rejected') ? Promise.reject(rpcError(-32602, 'No')) : prompt(params, process);
    agent.handlers[version === 1 ? 'session/load' : 'session/resume'] = async ({ sessionId, replayFrom }, process) => {
      await actual.holdResume();
      const response = agent.open(process, sessionId);
      if (version === 1 || replayFrom) {
        agent.session.update({ sessionUpdate: 'user_message_chunk', messageId: 'asked', content: text('Earlier') });
        // After the first, a replay that fails breaks off early.
        if (!actual.resumeFails || replays++ === 0) agent.session.say('From the history.', 'old');
      }
      return actual.resumeFails ? Promise.reject(rpcError(-32603, 'Damaged')) : response;
    };
    const fields = isImported ? { sessionId: 'old', imported: true } : {};
    actual.use(actual.host.chats.create('agent', actual.host.workspace, fields));
    void actual.chat.start();
    return actual;
  }

  get session() {
    return this.agent.sessions.findLast(({ id }) => id === this.chat.state.fields.sessionId);
  }

  /** After a failed resume, the chat's new session has its id only once it has a message. */
  get hasOwnSession() {
    return !lines(this.chat).at(-1).includes('lost the context') && this.session?.process === this.agent.process;
  }

  hold(session) {
    if (this.finishesAtOnce) return undefined;
    return Promise.race([session.cancelled, new Promise((resolve) => (this.finishTurn = () => resolve('end_turn')))]);
  }

  use(chat) {
    this.chat = chat;
    chat.turnStarted.on(() => (this.events += '('));
    chat.turnEnded.on(() => (this.events += ')'));
  }

  send(message) {
    this.unresolved.add(message);
    void this.chat.send([text(message)]).then(() => this.unresolved.delete(message));
  }

  sendNow() {
    this.chat.changeQueued(this.chat.state.fields.queue.at(-1)?.id, 'steer');
  }

  agentStarts() {
    const { session } = this;
    session.cancelled = new Promise((resolve) => (session.cancel = () => resolve('cancelled')));
    session.update({ sessionUpdate: 'state_update', state: 'running' });
    void Promise.resolve(this.hold(session)).then((stopReason) =>
      session.update({ sessionUpdate: 'state_update', state: 'idle', stopReason }),
    );
  }

  async reopen(how, starts = true) {
    const { id } = this.chat;
    await (how === 'reload' ? this.host.shutDown() : this.host.chats.close(this.chat));
    if (how === 'reload') this.host = this.host.twin();
    const path = await this.host.history.pathOf(id);
    this.use(path ? await this.host.chats.load(path) : this.host.chats.create('agent', this.host.workspace));
    if (starts) void this.chat.start();
  }

  /** Another chat keeps the process running, and the agent answers the first resume only after the chat was reopened. */
  async reopenWhileResuming() {
    const other = await this.host.newChat();
    await this.reopen('close', false);
    let release;
    this.holdResume = () => ((this.holdResume = () => {}), new Promise((resolve) => (release = resolve)));
    void this.chat.start();
    await poll(() => Boolean(release) || this.chat.state.fields.connection.phase !== 'starting').toBe(true);
    this.holdResume = () => {};
    await this.reopen('close');
    // A replay waits for the abandoned one, and any other resume overtakes it.
    if (this.agent.version === 2 && !this.chat.state.fields.imported) await this.chat.start();
    release?.();
    await this.chat.start();
    await this.host.chats.close(other);
  }

  get view() {
    const { draft, queue, turn } = this.chat.state.fields;
    return {
      transcript: messagesIn(lines(this.chat).join()),
      queue: queue.map((queued) => shown(queued.draft)),
      draft: messagesIn(shown(draft)),
      turn,
      interruptions: lines(this.chat).filter((line) => line.includes('was interrupted')).length,
    };
  }

  /** Every turn that started has ended, and nobody is left waiting for a result. */
  async shutDown() {
    await this.host.shutDown();
    await nextTick();
    expect([this.events.replaceAll('()', ''), [...this.unresolved]]).toEqual(['', []]);
    this.agent.stop();
  }
}

const poll = (read) => expect.poll(read, { interval: 5 });

describe.each([1, 2])('v%i', (version) => {
  test('after each step, every message is where the user expects it', async () => {
    const property = fc.asyncProperty(scenario, async ({ actions, ...options }) => {
      const [expected, actual] = [new Expected(), await Actual.start(version, options)];
      let hadHistory = false;
      const phase = () => actual.chat.state.fields.connection.phase;
      await poll(phase).not.toBe('starting');
      for (const [index, name] of actions.entries()) {
        const isConnected = phase() === 'ready';
        if (name === 'send' || name === 'sendRejected') {
          const message = `${name === 'send' ? 'message' : 'rejected'}-${index}`;
          for (const side of [expected, actual]) side.send(message);
        } else if (name === 'sendNow') {
          for (const side of [expected, actual]) side.sendNow();
        } else if (name === 'finish' && expected.isRunning) {
          expected.finish();
          actual.finishTurn();
        } else if (name === 'stop') {
          expected.stop();
          actual.chat.stop();
        } else if (name === 'crash' && isConnected) {
          expected.crash();
          actual.agent.process.order({ exit: 1 });
          await poll(phase).toBe('failed');
        } else if (name === 'reopen' || name === 'reload') {
          expected.reopen();
          await actual.reopen(name);
        } else if (name === 'reopenWhileResuming') {
          expected.reopen();
          await actual.reopenWhileResuming();
        } else if (name === 'toggleResume') {
          actual.resumeFails = !actual.resumeFails;
        } else if (
          name === 'agentStarts' &&
          version === 2 &&
          isConnected &&
          expected.isAfterReply &&
          actual.hasOwnSession
        ) {
          expected.isRunning = true;
          actual.agentStarts();
        }
        const { transcript, queue, draft, isRunning, interruptions } = expected;
        const turn = isRunning ? 'running' : 'idle';
        // The last reply shows that the agent has begun the turn, so that the next step can finish it.
        const isSettled = () => !actual.chat.state.fields.outgoing && !lines(actual.chat).at(-1)?.startsWith('user');
        await poll(() => isSettled() && actual.view).toEqual({ transcript, queue, draft, turn, interruptions });
        await poll(phase).not.toBe('starting');
        const hasHistory = lines(actual.chat).includes('agent: From the history.');
        expect(hasHistory || !hadHistory).toBe(true);
        hadHistory = hasHistory;
      }
      await actual.shutDown();
    });
    await fc.assert(property, {
      seed: version,
      numRuns: 8,
      endOnFailure: true,
      examples: EXAMPLES.map((example) => [example]),
    });
  }, 120_000);

  test('steps that overlap lose no message, repeat none, and leave no turn stuck', async () => {
    const property = fc.asyncProperty(
      scenario,
      fc.infiniteStream(fc.nat(3)),
      async ({ actions, ...options }, waits) => {
        const actual = await Actual.start(version, options);
        const sent: string[] = [];
        for (const [index, name] of actions.entries()) {
          if (name === 'send' || name === 'sendRejected') {
            sent.push(`${name === 'send' ? 'message' : 'rejected'}-${index}`);
            actual.send(sent.at(-1));
          } else if (name === 'sendNow') actual.sendNow();
          else if (name === 'finish') actual.finishTurn();
          else if (name === 'stop') actual.chat.stop();
          else if (name === 'crash') actual.agent.process?.order({ exit: 1 });
          else if (name === 'reopen' || name === 'reload') await actual.reopen(name);
          else if (name === 'toggleResume') actual.resumeFails = !actual.resumeFails;
          // The next step comes at once, or when the session is open, a prompt is on its way, or it was answered.
          const calls = actual.agent.received.length;
          const { state } = actual.chat;
          const hasReached = [
            () => true,
            () => state.fields.connection.phase !== 'starting',
            () => !state.fields.outgoing || actual.agent.received.length > calls,
            () => !state.fields.outgoing,
          ][waits.next().value];
          await expect.poll(hasReached, { interval: 1 }).toBe(true);
        }
        actual.finishesAtOnce = true;
        await poll(() => (actual.finishTurn(), actual.view.turn)).toBe('idle');
        const { transcript, queue, draft } = actual.view;
        const found: string[] = [...transcript, ...queue, ...draft];
        expect(found.sort()).toEqual(sent.sort());
        await actual.shutDown();
      },
    );
    await fc.assert(property, { seed: version, numRuns: 10, endOnFailure: true });
  }, 120_000);
});
