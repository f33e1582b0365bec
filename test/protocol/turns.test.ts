import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { draft, shown, skill, text } from '../support/drafts';
import { commandEntry, rpcError, skillEntry } from '../support/fake-agent';
import { ask, chatWith, idle, lines, nextRequest, skillNames } from '../support/host';

const SKILLS = [skillEntry('alpha'), skillEntry('beta')];
const never = () => new Promise(() => {});

describe.each([1, 2])('v%i', (version) => {
  test('noise between frames goes to the log', async () => {
    const onPrompt = (session) => {
      session.say('One, ');
      session.process.order({
        stdout: 'Loading…\n\u001b[32mready\u001b[0m\n"a string"\n{"level":"info"}\n\n',
        stderr: 'a warning\n',
      });
      session.update({ sessionUpdate: 'agent_message_chunk', content: 'malformed' });
      session.say('two.');
    };
    const { host, chat } = await chatWith({ version, onPrompt });
    await ask(chat, 'Hi');
    expect(lines(chat)).toEqual(['user: Hi', 'agent: One, two.']);
    const noise = [
      'stdout Loading…',
      'stdout ready',
      'stdout "a string"',
      'stdout {"level":"info"}',
      'stderr a warning',
    ];
    await expect.poll(() => host.log).toEqual(expect.arrayContaining(noise.map((line) => `[agent] ${line}`)));
  });

  test.each(['before', 'after'])('commands that come %s the response fill the catalog', async (when) => {
    const open = (_params, process) => {
      const list = () =>
        process.send({
          method: 'session/update',
          params: {
            sessionId: 's',
            update: { sessionUpdate: 'available_commands_update', availableCommands: [commandEntry('$late')] },
          },
        });
      if (when === 'before') list();
      else setTimeout(list, 2000);
      return { sessionId: 's' };
    };
    const { chat } = await chatWith({ version, capabilities: {}, handlers: { 'session/new': open } });
    await expect.poll(() => skillNames(chat)).toEqual(['late']);
  });

  test('what comes after the turn is shown and saved', async () => {
    const { host, agent, chat } = await chatWith({ version, onPrompt: () => {} });
    await ask(chat, 'Hi');
    agent.session.say('Late.');
    agent.session.tool('t', { title: 'Tidy', status: 'completed' });
    const expected = ['user: Hi', 'agent: Late.', 'tool: Tidy (completed)'];
    await expect.poll(() => lines(chat)).toEqual(expected);
    await host.shutDown();
    expect(lines(await host.twin().load(chat.id))).toEqual(expected);
  });

  test('Stop cancels the turn and an open permission, and the next prompt works', async () => {
    const outcomes = [];
    const onPrompt = async (session, [{ text: words }]) => {
      if (words === 'Next') return session.say('Fine.');
      outcomes.push(await session.permission({ toolCallId: 't', title: 'Delete' }));
      return session.cancelled;
    };
    const { agent, chat } = await chatWith({ version, onPrompt });
    void chat.send([text('First')]);
    await nextRequest(chat);
    chat.stop();
    await idle(chat);
    await ask(chat, 'Next');
    expect([outcomes, agent.calls('session/cancel').length]).toEqual([['cancelled'], 1]);
    expect(lines(chat)).toEqual([
      'user: First',
      'tool: Delete (cancelled)',
      'notice: Stopped.',
      'user: Next',
      'agent: Fine.',
    ]);
  });

  test('a permission gets one answer, from its own options, or is withdrawn', async () => {
    const { host, agent, chat } = await chatWith({ version });
    const answered = agent.session.permission({ toolCallId: 't', rawInput: { command: 'rm x' } });
    const { id } = await nextRequest(chat);
    for (const optionId of ['made-up', 'no', 'yes']) chat.answer(id, { action: 'choose', optionId });
    expect(await answered).toBe('no');

    const withdrawn = agent.session.permission({ toolCallId: 'u' });
    await nextRequest(chat);
    agent.process.send({ method: '$/cancel_request', params: { requestId: agent.process.lastRequestId } });
    expect([await withdrawn, chat.state.fields.requests]).toEqual(['cancelled', []]);
    expect(await host.audit()).toMatchObject([
      { event: 'permission', command: 'rm x', answer: 'reject_once: No thanks' },
      { answer: 'cancelled' },
    ]);
  });

  test("a -32602 shows the agent's reason, and gives the draft back above what was typed since", async () => {
    const refuse = () =>
      delay(50).then(() => Promise.reject(rpcError(-32602, 'Invalid params', { details: 'alpha is disabled' })));
    const { chat } = await chatWith({
      version,
      commands: [version === 2 ? SKILLS[0] : commandEntry('$alpha')],
      handlers: { 'session/prompt': refuse },
    });
    void chat.send(draft`Use [alpha] now`);
    chat.setDraft([text('more')]);
    await idle(chat);
    const { sendError, draft: returned, title } = chat.state.fields;
    expect([sendError, shown(returned), lines(chat), title]).toEqual([
      'The agent rejected this message: Invalid params: alpha is disabled',
      'Use [alpha] now\nmore',
      [],
      undefined,
    ]);
  });

  test('an error in mid-turn is shown, and keeps the message', async () => {
    const onPrompt = (session) => (session.say('So far'), Promise.reject(rpcError(-32603, 'Overloaded')));
    const { chat } = await chatWith({ version, onPrompt });
    await ask(chat, 'Hi');
    expect(lines(chat)).toEqual(['user: Hi', 'agent: So far', 'notice: The turn ended with an error. Overloaded']);
  });

  test('a crash shows its reason, and the next message reconnects and resumes', async () => {
    const onPrompt = (session, [{ text: words }]) => {
      if (words === 'Again') return session.say('Back.', 'same-id');
      session.say('Starting', 'same-id');
      session.tool('t', { title: 'Build', status: 'in_progress' });
      void session.permission({ toolCallId: 't' });
      session.process.order({ stderr: 'out of memory\n', exit: 3 });
      return never();
    };
    const { agent, chat } = await chatWith({
      version,
      onPrompt,
      capabilities: version === 1 ? { sessionCapabilities: { resume: {} } } : undefined,
    });
    await ask(chat, 'Hi');
    expect(chat.state.fields).toMatchObject({
      requests: [],
      connection: { phase: 'failed', reason: 'The agent exited with code 3.', detail: 'out of memory' },
    });
    await ask(chat, 'Again');
    expect(agent.calls('session/resume')).toMatchObject([{ sessionId: 'session-1' }]);
    expect(lines(chat)).toEqual([
      'user: Hi',
      'agent: Starting',
      'tool: Build (unfinished)',
      'notice: The reply was interrupted. The agent exited.',
      'user: Again',
      'agent: Back.',
    ]);
  });

  test('a crash before the agent takes a message gives it back', async () => {
    const { chat } = await chatWith({
      version,
      handlers: { 'session/prompt': (_params, process) => (process.order({ exit: 1 }), never()) },
    });
    await ask(chat, 'Precious');
    expect([shown(chat.state.fields.draft), lines(chat)]).toEqual(['Precious', []]);
  });

  test('messages queue during a turn, and can be edited, removed or sent now', async () => {
    const onPrompt = (session, [{ text: words }]) => (
      session.say(`Got ${words}`),
      words === 'slow' ? session.cancelled : undefined
    );
    const { agent, chat } = await chatWith({ version, onPrompt });
    for (const words of ['slow', 'later', 'edit', 'remove', 'urgent']) void chat.send([text(words)]);
    await expect.poll(() => lines(chat)).toContain('agent: Got slow');
    const [, edit, remove, urgent] = chat.state.fields.queue;
    chat.changeQueued(edit.id, 'edit');
    chat.changeQueued(remove.id, 'remove');
    chat.changeQueued(urgent.id, 'steer');
    await expect.poll(() => lines(chat)).toContain('agent: Got later');
    await idle(chat);
    expect(agent.prompts.map(shown)).toEqual(['slow', 'urgent', 'later']);
    chat.updateQueued(edit.id, [text('edited ')], true);
    await expect.poll(() => lines(chat).at(-1)).toBe('agent: Got edited');
  });

  test('after Stop the queue waits, however the agent words the end', async () => {
    const { agent, chat } = await chatWith({
      version,
      onPrompt: (session) => (session.say('Busy'), session.cancelled.then(() => 'end_turn')),
    });
    for (const words of ['first', 'queued']) void chat.send([text(words)]);
    await expect.poll(() => lines(chat)).toContain('agent: Busy');
    chat.stop();
    await idle(chat);
    expect([agent.prompts.length, chat.state.fields.queue.length]).toEqual([1, 1]);
  });

  test("a closed chat's late request reaches no other chat", async () => {
    const { host, agent, chat } = await chatWith({ version });
    agent.handlers['session/new'] = never;
    const opening = host.chats.create('agent', host.workspace);
    void opening.start();
    await expect.poll(() => agent.calls('session/new')).toHaveLength(2);
    await host.chats.close(chat);
    expect([await agent.session.permission({ toolCallId: 't' }), lines(opening)]).toEqual(['cancelled', []]);
  });

  test('an agent that ignores Stop can be restarted, and nothing is lost', async () => {
    const { host, agent, chat } = await chatWith({ version, onPrompt: (session) => (session.say('Busy'), never()) });
    for (const words of ['first', 'queued']) void chat.send([text(words)]);
    chat.setDraft([text('typing')]);
    await expect.poll(() => lines(chat)).toContain('agent: Busy');
    chat.stop();
    await expect.poll(() => chat.state.fields.turn).toBe('stuck');
    await host.chats.restartAgent('agent');
    expect(chat.state.fields).toMatchObject({
      turn: 'idle',
      connection: { phase: 'ready' },
      draft: [text('typing')],
      queue: [{ draft: [text('queued')] }],
    });
    expect([lines(chat).slice(0, 2), agent.processes.length]).toEqual([['user: first', 'agent: Busy'], 2]);
  });

  test('a permission and its answer stay in their own chat', async () => {
    const { host, agent, chat } = await chatWith({ version });
    const other = await host.newChat();
    const first = agent.sessions[0].permission({ toolCallId: 't' });
    chat.answer((await nextRequest(chat)).id, { action: 'choose', optionId: 'always' });
    expect(await first).toBe('always');
    const second = agent.sessions[1].permission({ toolCallId: 't' });
    const { id } = await nextRequest(other);
    expect(chat.answer(id, { action: 'choose', optionId: 'yes' })).toBeUndefined();
    other.answer(id, { action: 'cancel' });
    expect(await second).toBe('cancelled');
  });
});

describe('skills', () => {
  test('come in the setup response, and an update replaces them', async () => {
    const { agent, chat } = await chatWith({
      commands: [
        ...SKILLS,
        { type: 'skill', name: 7 },
        { ...skillEntry('odd'), path: 5 },
        { ...skillEntry('x'), type: 'macro' },
      ],
    });
    expect(skillNames(chat)).toEqual(['alpha', 'beta', 'odd']);
    agent.session.list([skillEntry('gamma')]);
    await expect.poll(() => skillNames(chat)).toEqual(['gamma']);
  });

  test('one that leaves the list while its message is queued is not sent', async () => {
    const { agent, chat } = await chatWith({ commands: SKILLS, onPrompt: (session) => session.list([]) });
    void chat.send([text('first')]);
    void chat.send(draft`Use [beta]`);
    await expect
      .poll(() => chat.state.fields.sendError)
      .toBe('This agent does not currently offer the skill beta. Remove its chip.');
    expect([agent.prompts, shown(chat.state.fields.draft)]).toEqual([[[text('first')]], 'Use [beta]']);
  });

  test.each(['before', 'after'])('an echo in chunks %s the response shows once', async (when) => {
    const { agent, chat } = await chatWith({ commands: SKILLS });
    agent.handlers['session/prompt'] = ({ prompt }) => {
      const echo = () => {
        for (const content of prompt)
          agent.session.update({ sessionUpdate: 'user_message_chunk', messageId: 'm', content });
        agent.session.update({
          sessionUpdate: 'user_message',
          messageId: 'other',
          content: [skill('beta'), text(' from elsewhere')],
        });
        agent.session.say('Done.');
        agent.session.update({ sessionUpdate: 'state_update', state: 'idle', stopReason: 'end_turn' });
      };
      if (when === 'before') echo();
      else setImmediate(echo);
      return { messageId: 'm' };
    };
    await ask(chat, draft`Use [alpha] please`);
    expect(lines(chat).sort()).toEqual(['agent: Done.', 'user: Use [alpha] please', 'user: [beta] from elsewhere']);
  });
});

test('a command that Stop ended keeps its title and output when Droid reports it again', async () => {
  const content = (words) => [{ type: 'content', content: text(words) }];
  const cancelled = content('Error: Tool execution cancelled by user');
  const { agent, chat } = await chatWith({ version: 1, name: '@factory/cli' });
  let finish;
  agent.onPrompt = (session) => {
    session.tool('running', { title: 'make', kind: 'execute', status: 'in_progress', content: content('So far') });
    session.tool('waiting', { title: 'make test', kind: 'execute', status: 'pending' });
    return new Promise((resolve) => (finish = resolve));
  };
  const turn = chat.send([text('Build')]);
  await expect.poll(() => lines(chat)).toHaveLength(3);
  chat.stop();
  agent.session.tool('running', { status: 'failed' });
  agent.session.tool('running', { title: 'Tool call', kind: 'other', status: 'pending', rawInput: {} });
  for (const id of ['running', 'waiting']) agent.session.tool(id, { status: 'failed', content: cancelled });
  finish('cancelled');
  await turn;
  expect(chat.state.rows.filter(({ kind }) => kind === 'tool')).toMatchObject([
    { title: 'make', toolKind: 'execute', status: 'failed', content: [{ text: 'So far' }] },
    { title: 'make test', status: 'failed', content: [{ text: cancelled[0].content.text }] },
  ]);
});
