import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { planCommentChip } from '../../src/core/review/comments';
import { draft, shown, text } from '../support/drafts';
import { commandEntry, INLINE, rpcError, skillEntry } from '../support/fake-agent';
import { ask, chatWith, idle, lines, nextRequest } from '../support/host';

/** A chat whose agent has begun a turn that lasts until `finish` or a stop. Later prompts are answered at once. */
async function working(options) {
  let finish;
  const finished = new Promise((resolve) => (finish = () => resolve('end_turn')));
  const onPrompt = (session, [first]) =>
    first.text === 'Work' ? (session.say('Busy'), Promise.race([finished, session.cancelled])) : session.say('Next');
  const { agent, chat } = await chatWith({ onPrompt, ...options });
  const turn = ask(chat, 'Work');
  await expect
    .poll(() => [lines(chat), chat.state.fields.outgoing])
    .toEqual([['user: Work', 'agent: Busy'], undefined]);
  return { agent, chat, turn, finish, steer: (words) => chat.send([text(words)], { steers: true }) };
}

function withSteering(version, onSteer) {
  const [info, _meta] = [{ name: 'fake', version: '1' }, { steering: { supported: true } }];
  const initialize = () =>
    version === 1
      ? { protocolVersion: 1, agentInfo: info, _meta }
      : { protocolVersion: 2, info, capabilities: { session: { prompt: INLINE } }, _meta };
  return { version, handlers: { initialize, '_session/steering': onSteer } };
}

describe.each([1, 2])('v%i with _session/steering', (version) => {
  test('a steer shows where it joined the turn, and passes the queued messages', async () => {
    const { agent, chat, turn, finish, steer } = await working(withSteering(version, () => ({ outcome: 'injected' })));
    const [queued, steered] = [chat.send([text('Later')]), steer('Turn left')];
    await expect.poll(() => lines(chat)).toContain('user: Turn left');
    agent.session.say('Turned', 'after');
    finish();
    await queued;
    expect(await steered).toBe(await turn);
    expect(lines(chat)).toEqual([
      'user: Work',
      'agent: Busy',
      'user: Turn left',
      'agent: Turned',
      'user: Later',
      'agent: Next',
    ]);
    expect([
      agent.calls('_session/steering').map(({ prompt }) => shown(prompt)),
      agent.calls('session/cancel'),
    ]).toEqual([['Turn left'], []]);
  });

  test.each([
    ['needs a prompt', () => ({ outcome: 'promptRequired' }), ['Work', 'Turn left']],
    ['fails', () => Promise.reject(rpcError(-32603, 'No')), ['Work', 'Turn left']],
    ['got in', () => ({ outcome: 'injected' }), ['Work']],
  ])('a steer that is answered after the turn has ended goes once if it %s', async (_name, outcome, prompts) => {
    const { agent, chat, finish, steer } = await working(
      withSteering(version, async (_params, process) => {
        finish();
        // The response to this shows that the client has read the turn's end.
        await new Promise(setImmediate);
        await process.request('_ping', {}).catch(() => {});
        return outcome();
      }),
    );
    expect((await steer('Turn left')).outcome).toBe('completed');
    expect([agent.prompts.map(shown), lines(chat).filter((line) => line === 'user: Turn left')]).toEqual([
      prompts,
      ['user: Turn left'],
    ]);
  });

  test('a steer that has not joined stays in the paused queue after Stop', async () => {
    const { agent, chat, finish, steer } = await working(withSteering(version, () => ({ outcome: 'promptRequired' })));
    void steer('Turn left');
    await expect.poll(() => agent.calls('_session/steering')).toHaveLength(1);
    chat.stop();
    await idle(chat);
    finish();
    const { queue, isQueuePaused } = chat.state.fields;
    expect([queue.map((message) => shown(message.draft)), isQueuePaused, agent.prompts.length]).toEqual([
      ['Turn left'],
      true,
      1,
    ]);
  });
});

test('a steer keeps its skill block, and a command waits for a turn of its own', async () => {
  const { agent, chat, finish, steer } = await working({
    ...withSteering(2, () => ({ outcome: 'injected' })),
    commands: [skillEntry('alpha'), commandEntry('compact')],
  });
  const sent = [steer('/compact'), chat.send(draft`Use [alpha]`, { steers: true })];
  await expect.poll(() => lines(chat)).toContain('user: Use [alpha]');
  finish();
  await Promise.all(sent);
  expect([agent.calls('_session/steering').map(({ prompt }) => shown(prompt)), agent.prompts.map(shown)]).toEqual([
    ['Use [alpha]'],
    ['Work', '/compact'],
  ]);
});

test('Claude on v2 takes a second prompt, and the idle before it does not end the turn', async () => {
  const { agent, chat, turn, finish, steer } = await working({ name: '@agentclientprotocol/claude-agent-acp' });
  agent.handlers['session/prompt'] = ({ prompt }) => {
    agent.session.update({ sessionUpdate: 'state_update', state: 'idle', stopReason: 'end_turn' });
    agent.session.update({ sessionUpdate: 'user_message', messageId: 'steer', content: prompt });
    return { messageId: 'steer' };
  };
  void steer('Turn left');
  await expect.poll(() => lines(chat)).toContain('user: Turn left');
  agent.session.update({ sessionUpdate: 'state_update', state: 'running' });
  agent.session.say('Turned', 'after');
  finish();
  await turn;
  expect(lines(chat)).toEqual(['user: Work', 'agent: Busy', 'user: Turn left', 'agent: Turned']);
});

test('Qwen Code gets a steer when it asks, and one that it never asks for as the next prompt', async () => {
  const { agent, chat, finish, steer } = await working({ version: 1, name: 'qwen-code' });
  const drained = [];
  void steer('Turn left');
  await expect
    .poll(async () => drained.push(...(await agent.session.request('craft/drainMidTurnQueue')).items))
    .toBe(1);
  const late = steer('Too late');
  finish();
  await late;
  expect([drained, agent.prompts.map(shown)]).toEqual([[{ content: [text('Turn left')] }], ['Work', 'Too late']]);
  expect(lines(chat).filter((line) => line.startsWith('user'))).toEqual([
    'user: Work',
    'user: Turn left',
    'user: Too late',
  ]);
});

test('queued messages go in the order that the user gives them, and wait while one is edited', async () => {
  const step = fc.tuple(fc.constantFrom('moveUp', 'moveDown'), fc.nat(3));
  const [moves] = fc.sample(fc.array(step, { minLength: 20, maxLength: 20 }), { seed: 1, numRuns: 1 });
  const { agent, chat, turn, finish } = await working({});
  const order = ['a', 'b', 'c', 'd'];
  const results = order.map((words) => chat.send([text(words)]));
  for (const [action, index] of moves) {
    chat.changeQueued(chat.state.fields.queue[index].id, action);
    const other = index + (action === 'moveUp' ? -1 : 1);
    if (other in order) [order[index], order[other]] = [order[other], order[index]];
  }
  const [first, second] = chat.state.fields.queue;
  chat.changeQueued(first.id, 'edit');
  finish();
  await turn;
  expect(chat.state.fields.turn).toBe('idle');
  chat.updateQueued(second.id, [text(' ')], true);
  chat.updateQueued(first.id, [text('edited')], true);
  await Promise.all(results);
  expect(agent.prompts.map(shown)).toEqual(['Work', 'edited', ...order.slice(2)]);
});

describe.each([1, 2])('v%i rejection', (version) => {
  async function asking(toolCall = {}) {
    const onPrompt = async (session, [first]) => {
      if (first.text !== 'Work') return session.say('Next');
      await session.permission({ toolCallId: 'a', title: 'Delete all', ...toolCall });
      return session.cancelled;
    };
    const { agent, chat } = await chatWith({ version, onPrompt });
    void ask(chat, 'Work');
    return { agent, chat, request: await nextRequest(chat) };
  }

  test('the agent gets the answer, a stop and the reason, in that order and ahead of the queue', async () => {
    const { agent, chat, request } = await asking();
    const [count, queued] = [agent.received.length, chat.send([text('Later')])];
    await Promise.all([chat.reject(request.id, [text('Keep the tests')]), queued]);
    const describeMessage = ({ method, params, result }) =>
      params?.prompt ? shown(params.prompt) : (method ?? result.outcome.optionId);
    expect(agent.received.slice(count).map(describeMessage)).toEqual([
      'no',
      'session/cancel',
      'Keep the tests',
      'Later',
    ]);
    expect(lines(chat).join()).not.toContain('Stopped');
  });

  test('without a reason, the turn goes on', async () => {
    const { agent, chat, request } = await asking();
    await chat.reject(request.id, [text(' ')]);
    await expect.poll(() => agent.received.at(-1).result?.outcome.optionId).toBe('no');
    expect([agent.calls('session/cancel'), chat.state.fields.turn]).toEqual([[], 'running']);
  });
});

test("a rejected plan takes the draft's comments on it along, and leaves the rest of the draft", async () => {
  const onPrompt = async (session, [first]) => {
    if (first.text !== 'Work') return undefined;
    await session.permission({
      toolCallId: 'a',
      title: 'Approve',
      kind: 'switch_mode',
      rawInput: { plan: '1. Drop it' },
    });
    return session.cancelled;
  };
  const { agent, chat } = await chatWith({ name: '@agentclientprotocol/claude-agent-acp', onPrompt });
  void ask(chat, 'Work');
  const request = await nextRequest(chat);
  chat.setDraft([text('Unsent'), planCommentChip('c', 'Keep it', [1, 1], '1. Drop it')]);
  await chat.reject(request.id, []);
  expect([shown(agent.prompts[1]).trim(), shown(chat.state.fields.draft)]).toEqual([
    'Comment on this part of the plan:\n> 1. Drop it\n\nKeep it',
    'Unsent',
  ]);
});

test("the editor's context goes with the first message that is sent, unless its file is left out", async () => {
  const { agent, chat, finish } = await working({});
  const context: any = { type: 'attachment', kind: 'selection', label: 'a', path: '/a', lines: [1, 1], text: 'one' };
  const send = (words) => chat.send([text(words)], { context });
  const sent = ['Removed', 'First', 'Second'].map(send);
  chat.changeQueued(chat.state.fields.queue[0].id, 'remove');
  finish();
  await Promise.all(sent);
  chat.toggleContext('/a');
  await chat.send([text('Left out')], { context: { ...context, text: 'two' } });
  expect(agent.prompts.slice(1).map((prompt) => prompt.length)).toEqual([2, 1, 1]);
});
