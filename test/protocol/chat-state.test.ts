import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { draft, shown, text } from '../support/drafts';
import { agentEdit } from '../support/edits';
import { rpcError } from '../support/fake-agent';
import { write, writeSkill } from '../support/files';
import { ask, chatWith, Host, idle, lines, nextRequest, skillNames } from '../support/host';

const RELOADED = 'The window was closed or reloaded, or another window is running this chat.';
const never = () => new Promise(() => {});
const state = (name, more = {}) => ({ sessionUpdate: 'state_update', state: name, ...more });
const resumeMethod = (version) => (version === 1 ? 'session/load' : 'session/resume');
const canResume = (version) => ({ version, capabilities: version === 1 ? { loadSession: true } : undefined });

function deferred() {
  const result: any = {};
  result.promise = new Promise((resolve) => (result.resolve = resolve));
  return result;
}

describe.each([1, 2])('v%i', (version) => {
  const method = resumeMethod(version);
  const importSession = (host) => host.newChat('agent', { sessionId: 'old', imported: true });
  const reopen = async (host, chat) => host.start(await host.chats.load(await host.chats.close(chat)));
  const replay = (agent, replies, fails) => {
    agent.handlers[method] = ({ sessionId }, process) => {
      const response = agent.open(process, sessionId);
      for (const reply of replies) agent.session.say(reply, reply);
      return fails ? Promise.reject(rpcError(-32603, 'Damaged')) : response;
    };
  };
  const withoutNotices = (chat) => lines(chat).filter((line) => !line.startsWith('notice'));

  test("send resolves to the turn's result", async () => {
    const onPrompt = (session, [{ text: message }]) => {
      session.say('So far');
      if (message === 'crash') session.process.order({ exit: 1 });
      if (message === 'fail') throw rpcError(-32603, 'Overloaded');
      return message === 'reply' ? undefined : session.cancelled;
    };
    const { agent, chat } = await chatWith({ version, onPrompt });
    const stopped = chat.send([text('stop')]);
    const removed = chat.send([text('removed')]);
    chat.changeQueued(chat.state.fields.queue[0].id, 'remove');
    await expect.poll(() => lines(chat)).toContain('agent: So far');
    chat.stop();
    const results = [await stopped, await removed];
    for (const message of ['reply', 'fail', 'crash']) results.push(await ask(chat, message));
    agent.handlers['session/prompt'] = () => Promise.reject(rpcError(-32602, 'No'));
    expect([...results, await ask(chat, 'rejected')]).toEqual([
      { outcome: 'stopped', stopReason: 'cancelled' },
      { outcome: 'withdrawn' },
      { outcome: 'completed', stopReason: 'end_turn' },
      { outcome: 'failed', stopReason: 'error', error: 'Overloaded' },
      { outcome: 'interrupted', cause: 'exited' },
      { outcome: 'rejected', error: 'The agent rejected this message: No' },
    ]);
  });

  test('a cost of null clears the cost only in v2', async () => {
    const onPrompt = (session) => {
      for (const cost of [{ amount: 1, currency: 'EUR' }, null])
        session.update({ sessionUpdate: 'usage_update', used: 1, size: 2, cost });
    };
    const { chat } = await chatWith({ version, onPrompt });
    await ask(chat, 'Hi');
    expect(chat.state.fields.usage.cost?.amount).toBe(version === 1 ? 1 : undefined);
  });

  test.each([true, false])(
    'what was said after a failed replay is kept when the chat is reopened (the next load fails: %s)',
    async (failsAgain) => {
      const { host, agent } = await chatWith(canResume(version));
      replay(agent, [], true);
      const chat = await importSession(host);
      await ask(chat, 'Mine');
      replay(agent, ['Something else'], failsAgain);
      const reopened = await reopen(host, await reopen(host, chat));
      expect(withoutNotices(reopened)).toEqual(['user: Mine', 'agent: Done.']);
    },
  );

  test("a message that is rejected after a failed replay leaves the agent's session for another try", async () => {
    const { host, agent } = await chatWith(canResume(version));
    replay(agent, [], true);
    const chat = await importSession(host);
    agent.handlers['session/prompt'] = () => Promise.reject(rpcError(-32602, 'No'));
    await ask(chat, 'Mine');
    replay(agent, ['Earlier'], false);
    expect([lines(await reopen(host, chat)), agent.calls(method).at(-1).sessionId]).toEqual([
      ['agent: Earlier'],
      'old',
    ]);
  });

  test('a resume that is never answered is reported, and Retry asks the agent again', async () => {
    const { host, agent, chat } = await chatWith(canResume(version));
    await host.newChat();
    await ask(chat, 'One');
    const [resume, asked] = [agent.handlers[method], deferred()];
    agent.handlers[method] = () => (asked.resolve(), never());
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const reopened = await host.chats.load(await host.chats.close(chat));
    const started = reopened.start();
    await asked.promise;
    vi.advanceTimersByTime(60_000);
    await started;
    expect(reopened.state.fields.connection.phase).toBe('failed');
    agent.handlers[method] = resume;
    expect(await ask(reopened, 'Two')).toMatchObject({ outcome: 'completed' });
  });

  test('the rows of a replay that was cut off are replaced only by one that succeeds', async () => {
    const { host, agent } = await chatWith(canResume(version));
    replay(agent, ['One', 'Two'], true);
    const chat = await importSession(host);
    replay(agent, ['One'], true);
    const failed = await reopen(host, chat);
    expect(withoutNotices(failed)).toEqual(['agent: One', 'agent: Two']);
    replay(agent, ['One', 'Two', 'Three'], false);
    expect(lines(await reopen(host, failed))).toEqual(['agent: One', 'agent: Two', 'agent: Three']);
  });

  test.each(['succeeds', 'fails'])(
    'a slow resume that was abandoned, and then %s, leaves the reopened chat alone',
    async (outcome) => {
      const { host, agent, chat } = await chatWith(canResume(version));
      await host.newChat();
      await ask(chat, 'One');
      const slow = deferred();
      agent.handlers[method] = async ({ sessionId }, process) => {
        const isFirst = agent.calls(method).length === 1;
        if (isFirst) await slow.promise;
        if (isFirst && outcome === 'fails') throw rpcError(-32603, 'Late');
        const response = agent.open(process, sessionId);
        if (version === 1) agent.session.say('Replayed');
        return response;
      };
      const abandoned = await host.chats.load(await host.chats.close(chat));
      void abandoned.start();
      await expect.poll(() => agent.calls(method)).toHaveLength(1);
      const reopened = await host.chats.load(await host.chats.close(abandoned));
      const started = reopened.start();
      // A v1 load replays the session, so the second one waits for the first.
      await (version === 2 ? started : expect.poll(() => reopened.state.fields.epoch).toBe(2));
      slow.resolve();
      await ask(reopened, 'Two');
      await ask(reopened, 'Three');
      expect(lines(reopened)).toEqual(
        ['One', 'Two', 'Three'].flatMap((message) => [`user: ${message}`, 'agent: Done.']),
      );
      expect(agent.calls('session/close')).toHaveLength(version - 1);
    },
  );

  test('an agent that never opens a session is reported, and Retry works', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const host = new Host();
    const asked = deferred();
    const agent = await host.fake({ version });
    const open = agent.handlers['session/new'];
    agent.handlers['session/new'] = () => (asked.resolve(), never());
    const chat = host.chats.create('agent', host.workspace);
    const result = ask(chat, 'Hello');
    await asked.promise;
    vi.advanceTimersByTime(59_000);
    expect(chat.state.fields.connection.phase).toBe('starting');
    vi.advanceTimersByTime(1000);
    expect([await result, chat.state.fields.connection, shown(chat.state.fields.draft)]).toMatchObject([
      { outcome: 'rejected' },
      { phase: 'failed', title: 'The agent is not responding' },
      'Hello',
    ]);
    agent.handlers['session/new'] = open;
    await chat.start();
    expect(await ask(chat, 'Hello')).toMatchObject({ outcome: 'completed' });
  });

  test.each([
    ['a reload', (host) => host.shutDown(), RELOADED],
    ['a kill', (host) => host.chats.flush(), RELOADED],
    ['closing the chat', (host, chat) => host.chats.close(chat), 'The chat was closed.'],
  ])('%s in mid-reply leaves one lasting line', async (_name, interrupt, cause) => {
    const onPrompt = (session) => (session.tool('t', { title: 'Wait' }), session.say('Half'), never());
    const { host, agent, chat } = await chatWith({ ...canResume(version), onPrompt });
    void ask(chat, 'Go');
    await expect.poll(() => lines(chat)).toContain('agent: Half');
    await interrupt(host, chat);
    const next = host.twin();
    const loaded = await next.load(chat.id);
    agent.onPrompt = (session) => session.say('Done.');
    await ask(loaded, 'Again');
    await next.shutDown();
    expect(lines(await host.twin().load(chat.id))).toEqual([
      'user: Go',
      'tool: Wait (unfinished)',
      'agent: Half',
      `notice: The reply was interrupted. ${cause}`,
      'user: Again',
      'agent: Done.',
    ]);
  });
});

test('a session is resumed only after the agent has finished closing it', async () => {
  const { host, agent, chat } = await chatWith();
  await host.newChat();
  await ask(chat, 'One');
  const closing = deferred();
  agent.handlers['session/close'] = () => closing.promise;
  const reopened = await host.chats.load(await host.chats.close(chat));
  const started = reopened.start();
  await expect.poll(() => reopened.state.fields.epoch).toBe(2);
  // The agent answers in order, so it has seen all that was sent before this.
  await host.newChat();
  expect(agent.calls('session/resume')).toEqual([]);
  closing.resolve();
  await started;
  expect(reopened.state.fields.connection.phase).toBe('ready');
});

test('a session that the agent never finishes closing can still be resumed', async () => {
  const { host, chat } = await chatWith({ handlers: { 'session/close': never } });
  await host.newChat();
  await ask(chat, 'One');
  const reopened = await host.chats.load(await host.chats.close(chat));
  expect(await ask(reopened, 'Two')).toMatchObject({ outcome: 'completed' });
});

test('a crash after the reply began, and before the prompt was answered, keeps the message with its reply', async () => {
  const { agent, chat } = await chatWith();
  agent.handlers['session/prompt'] = (_params, process) => {
    agent.session.update(state('running'));
    agent.session.say('Half');
    agent.session.update({ sessionUpdate: 'terminal_update', terminalId: 't', capabilities: { cancel: {} } });
    process.order({ exit: 1 });
    return never();
  };
  await ask(chat, 'Go');
  expect([lines(chat), chat.state.fields.draft, chat.state.rows[2]]).toMatchObject([
    ['user: Go', 'agent: Half', 'terminal: ', 'notice: The reply was interrupted. The agent exited.'],
    [],
    { canCancel: false },
  ]);
});

test('listeners that throw are logged, and the turns continue', async () => {
  const { host, chat } = await chatWith();
  for (const event of [chat.turnStarted, chat.turnEnded, chat.patched]) event.on(() => JSON.parse('faulty'));
  const results = await Promise.all([ask(chat, 'One'), ask(chat, 'Two')]);
  expect([results.map(({ outcome }) => outcome), host.log]).toEqual([
    ['completed', 'completed'],
    expect.arrayContaining([expect.stringContaining('Handling the end of a turn failed')]),
  ]);
});

test('an edit that comes as a queued message starts its turn is too late, and changes nothing', async () => {
  const { chat } = await chatWith();
  const results = Promise.all([ask(chat, 'One'), ask(chat, 'Two')]);
  const [{ id }] = chat.state.fields.queue;
  chat.turnEnded.on(() => chat.changeQueued(id, 'edit'));
  expect((await results)[1].outcome).toBe('completed');
  expect([chat.state.fields.editedId, chat.state.fields.draft]).toEqual([undefined, []]);
});

test.each(['running', 'requires_action', 'unknown', '_thinking'])(
  'the state %s starts a turn of the agent, and messages wait for its end',
  async (name) => {
    const { agent, chat } = await chatWith();
    const events = [];
    chat.turnStarted.on(({ message }) => events.push(message ? 'user' : 'agent'));
    chat.turnEnded.on(({ result }) => events.push(result.outcome));
    agent.session.update(state(name));
    await expect.poll(() => chat.state.fields.turn).toBe('running');
    const result = ask(chat, 'Queued');
    expect(chat.state.fields.queue).toHaveLength(1);
    agent.session.update(state('idle'));
    await result;
    expect([events, lines(chat)]).toEqual([
      ['agent', 'completed', 'user', 'completed'],
      ['user: Queued', 'agent: Done.'],
    ]);
  },
);

test("Stop cancels the turn's requests, and leaves those of background work", async () => {
  const answers: any = {};
  const background = [
    { type: 'subagent', sessionId: 'child' },
    { type: 'tool_call', toolCallId: 'server' },
  ];
  const onPrompt = async (session) => {
    const permission = (name, sessionId) => {
      const subject = { type: 'tool_call', toolCall: { toolCallId: name } };
      const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_once' }];
      return session
        .request('session/request_permission', { sessionId, title: name, subject, options })
        .then(({ outcome }) => (answers[name] = outcome.outcome));
    };
    for (const sessionId of ['child', 'helper']) session.update({ sessionUpdate: 'subagent_update', sessionId });
    session.update(state('running', { background }));
    const foreground = [permission('own', session.id), permission('helper', 'helper')];
    void permission('child', 'child');
    void permission('server', session.id);
    await Promise.all(foreground);
    void permission('child, while stopping', 'child');
    await permission('own, while stopping', session.id);
    return 'cancelled';
  };
  const { chat } = await chatWith({ onPrompt });
  void ask(chat, 'Go');
  await expect.poll(() => chat.state.fields.requests).toHaveLength(4);
  chat.stop();
  await idle(chat);
  expect(chat.state.fields.requests.map(({ title }: any) => title)).toEqual([
    'child',
    'server',
    'child, while stopping',
  ]);
  chat.answer((await nextRequest(chat)).id, { action: 'choose', optionId: 'yes' });
  await expect
    .poll(() => answers)
    .toEqual({ own: 'cancelled', helper: 'cancelled', 'own, while stopping': 'cancelled', child: 'selected' });
});

describe("a chat's folders", () => {
  const capabilities = { additionalDirectories: {} };

  test('outside the workspace, they decide the process, the session, the skills and the review', async () => {
    const { host, agent, chat: inWorkspace } = await chatWith({ capabilities });
    const [cwd, extra] = ['own', 'extra'].map((name) => dirname(write(host.folder, `${name}/a.txt`, 'old\n')));
    writeSkill(cwd, 'own-skill');
    writeSkill(host.workspace, 'workspace-skill');
    const chat = host.chats.create('agent', cwd, { additionalRoots: [extra] });
    agent.onPrompt = (session) =>
      [cwd, extra].forEach((folder) => write(folder, 'a.txt', 'new\n')) ?? session.say('Ok');
    await ask(chat, 'Go');
    await chat.review.settled;
    expect([agent.process.cwd, agent.calls('session/new').at(-1)]).toMatchObject([
      cwd,
      { cwd, additionalDirectories: [extra] },
    ]);
    expect(chat.state.fields.review.files.map(({ path }) => dirname(path))).toEqual([extra, cwd]);
    await expect.poll(() => [chat, inWorkspace].map(skillNames)).toEqual([['own-skill'], ['workspace-skill']]);
    await host.shutDown();
    expect((await host.twin().load(chat.id)).roots).toEqual({ cwd, additionalRoots: [extra] });
  });

  test('in the workspace, they follow its folders, also before the agent has started', async () => {
    const host = new Host();
    const agent = await host.fake({ capabilities });
    const chat = host.chats.create('agent', host.workspace);
    const second = join(host.folder, 'second');
    mkdirSync(second);
    host.roots = [second, host.workspace];
    await host.core.refresh();
    expect(chat.state.fields.pathContext.roots).toEqual([host.workspace, second]);
    host.roots = [host.workspace];
    await host.start(chat);
    expect([chat.roots.additionalRoots, agent.calls('session/new')[0].additionalDirectories]).toEqual([[], undefined]);
  });
});

describe('deleting a chat', () => {
  const paste = (host, chat, content) =>
    host.core.attachments.add(chat.id, 'pasted.png', 'image/png', Buffer.from(content).toString('base64'));
  const stored = (host) =>
    ['chats', 'attachments', 'reviews'].flatMap((folder) =>
      readdirSync(join(host.storage, folder)).filter((name) => name !== 'blobs'),
    );

  test('removes its file, its review, its pasted attachments and what a kill left behind', async () => {
    const { host, agent, chat } = await chatWith();
    agent.onPrompt = (session) => agentEdit(session, write(host.workspace, 'a.txt', 'old\n'), () => 'new\n');
    const atTopLevel = write(host.storage, `attachments/${'a'.repeat(32)}.png`, 'from format 1');
    const pasted = await paste(host, chat, 'sent');
    await paste(host, chat, 'removed from the draft');
    await ask(chat, draft`See ${pasted} ${{ ...pasted, path: atTopLevel }}`);
    await chat.review.settled;
    for (const name of ['1.jsonl.2.part', '1.jsonl.damaged']) write(host.history.folder, `${chat.id}.${name}`, '');
    expect(stored(host)).toHaveLength(6);
    await host.chats.delete(chat);
    expect(stored(host)).toEqual([]);
  });

  test('also works if another window has moved it to a new file', async () => {
    const { host, chat } = await chatWith();
    await ask(chat, 'One');
    const listedPath = await host.chats.close(chat);
    const other = host.twin();
    await ask(await other.load(chat.id), 'Two');
    await other.shutDown();
    await host.chats.deleteStored(chat.id, listedPath);
    expect(await host.history.list()).toEqual([]);
  });

  test('keeps an attachment until the last chat that uses it is deleted', async () => {
    const { host, chat } = await chatWith({ capabilities: { fork: {}, prompt: { image: {} } } });
    const pasted = await paste(host, chat, 'shared');
    await ask(chat, [pasted]);
    const fork = host.chats.fork(chat);
    await host.chats.delete(chat);
    expect(existsSync(pasted.path)).toBe(true);
    await host.chats.delete(fork);
    expect(stored(host)).toEqual([]);
  });

  test('is not needed for one that was never saved: its attachments expire', async () => {
    const { host, chat } = await chatWith();
    const { path } = await paste(host, chat, 'unused');
    await host.chats.close(chat);
    await host.core.prune();
    expect(existsSync(path)).toBe(true);
    utimesSync(dirname(path), 0, 0);
    await host.core.prune();
    expect(existsSync(dirname(path))).toBe(false);
  });
});
