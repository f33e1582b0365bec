import fc from 'fast-check';
import { expect, test } from 'vitest';
import { transition, turnFields } from '../../src/core/chat/turn';
import { text } from '../support/drafts';

const IDLE = { isAgentBusy: false, queue: [], isQueuePaused: false };
const send = (id) => ({ type: 'send', message: { id, draft: [text(id)] } });
const [sent, busy, stop] = ['promptSent', 'agentBusy', 'stop'].map((type) => ({ type }));
const accepted = { type: 'promptAccepted', wasResent: false };
const rejected = { type: 'promptRejected', error: 'No' };
const idle = (stopReason = 'end_turn', more = {}) => ({ type: 'agentIdle', stopReason, ...more });
const lost = (cause) => ({ type: 'disconnected', cause });
const running = [send('a'), sent, accepted, busy];

/** Runs the inputs as the host does, which follows each end with `startNext`. */
function run(inputs, state: any = IDLE) {
  const events = [];
  const apply = (input) => {
    const next = transition(state, input);
    state = next.state;
    events.push(...next.events.filter(({ type }) => type !== 'startTimer'));
    if (next.events.some(({ type }) => type === 'turnEnded')) apply({ type: 'startNext' });
  };
  inputs.forEach(apply);
  return { state, events };
}

function summary(inputs) {
  const { state, events } = run(inputs);
  const names = events.map(({ type, message, result }) =>
    type === 'cancel' ? type : `${message?.id ?? 'agent'} ${result?.outcome ?? 'started'}`,
  );
  return [...names, turnFields(state).turn, ...state.queue.map(({ id }) => `queued ${id}`)].join(', ');
}

test.each([
  ['a reply', [...running, idle()], 'a started, a completed, idle'],
  ['an error', [...running, idle('error')], 'a started, a failed, idle'],
  ['a missing key', [...running, idle('end_turn', { signInMessage: 'Sign in' })], 'a started, a failed, idle'],
  ['Stop', [...running, stop, stop, idle('cancelled')], 'a started, cancel, a stopped, idle'],
  ['Stop that is ignored', [...running, stop, { type: 'timedOut' }], 'a started, cancel, stuck'],
  ['Stop before the prompt is sent', [send('a'), stop], 'a started, a withdrawn, idle'],
  ['a crash', [...running, lost('exited')], 'a started, a interrupted, idle'],
  ['a rejection', [send('a'), sent, rejected], 'a started, a rejected, idle'],
  ['a turn that the agent starts', [busy, busy, idle(), idle()], 'agent started, agent completed, idle'],
  ['an idle report about earlier work', [send('a'), sent, idle()], 'a started, sending'],
  ['an end before the response', [send('a'), sent, busy, idle(), accepted], 'a started, a completed, idle'],
  ['an end before a rejection', [send('a'), sent, busy, idle('error'), rejected], 'a started, a rejected, idle'],
  [
    'a rejection while the agent works',
    [send('a'), busy, sent, rejected],
    'a started, a rejected, agent started, running',
  ],
  [
    'Stop while a resumed session works',
    [send('a'), busy, stop],
    'a started, a withdrawn, agent started, cancel, stopping',
  ],
  ['a lost connection before the response', [send('a'), sent, busy, lost('connectionLost')], 'a started, sending'],
  ['closing before the response', [send('a'), sent, lost('closed')], 'a started, a withdrawn, idle'],
  [
    'a resent message whose turn is over',
    [send('a'), sent, lost('connectionLost'), sent, { ...accepted, wasResent: true }, { type: 'timedOut' }],
    'a started, a interrupted, idle',
  ],
  [
    'a rejection after work that began with the prompt',
    [send('a'), sent, busy, rejected],
    'a started, a rejected, idle',
  ],
  [
    'a crash after work began, before the response',
    [send('a'), sent, busy, lost('exited')],
    'a started, a interrupted, idle',
  ],
  [
    'Stop answered as if signed out',
    [...running, stop, idle('end_turn', { signInMessage: 'Sign in' })],
    'a started, cancel, a stopped, idle',
  ],
  [
    'a resent message that the agent then works on',
    [
      send('a'),
      sent,
      lost('connectionLost'),
      sent,
      { ...accepted, wasResent: true },
      busy,
      { type: 'timedOut' },
      idle(),
    ],
    'a started, a completed, idle',
  ],
  ['the queue after a reply', [...running, send('b'), idle()], 'a started, a completed, b started, sending'],
  ['the queue after a limit', [...running, send('b'), idle('max_tokens')], 'a started, a completed, idle, queued b'],
  ['the queue after Stop', [...running, send('b'), stop, idle()], 'a started, cancel, a stopped, idle, queued b'],
  [
    'a paused queue after a new message',
    [...running, send('b'), stop, idle(), send('c'), sent, accepted, busy, idle()],
    'a started, cancel, a stopped, c started, c completed, idle, queued b',
  ],
  [
    'Resume',
    [...running, send('b'), send('c'), stop, idle(), { type: 'resume' }],
    'a started, cancel, a stopped, b started, sending, queued c',
  ],
  [
    "a paused queue after the agent's own turn",
    [...running, send('b'), idle('error'), busy, idle()],
    'a started, a failed, agent started, agent completed, idle, queued b',
  ],
  [
    'Send Now',
    [...running, send('b'), send('c'), { type: 'sendNow', id: 'c' }, idle('cancelled')],
    'a started, cancel, a stopped, c started, sending, queued b',
  ],
  [
    'Stop after Send Now',
    [...running, send('b'), { type: 'sendNow', id: 'b' }, stop, idle('cancelled')],
    'a started, cancel, a stopped, idle, queued b',
  ],
])('%s', (_name, inputs, expected) => {
  expect(summary(inputs)).toBe(expected);
});

const QUEUE_STEPS = 'sendNow sendReason steer steerJoined steerMissed edit endEdit moveUp moveDown remove'.split(' ');

test('in any order of inputs, starts and ends alternate, and each message is queued, removed or in exactly one turn', () => {
  const input = fc.constantFrom<any>(
    'send',
    'send',
    ...QUEUE_STEPS,
    { type: 'resume' },
    sent,
    accepted,
    rejected,
    busy,
    stop,
    idle(),
    idle('error'),
    idle('cancelled'),
    ...['exited', 'connectionLost', 'closed'].map(lost),
    ...['promptEchoed', 'timedOut'].map((type) => ({ type })),
  );
  const property = fc.property(fc.array(input, { maxLength: 60, size: 'max' }), (steps) => {
    const ids: string[] = [];
    const inputs = steps.map((step, index) => {
      if (step === 'send') ids.push(`m${index}`);
      return step === 'send'
        ? send(ids.at(-1))
        : typeof step === 'string'
          ? { type: step, id: ids.at(-1 - (index % 2)), isNewWork: index % 3 === 0 }
          : step;
    });
    const { state, events } = run([...inputs, lost('closed')]);
    const turns = events.filter(({ type }) => type.startsWith('turn'));
    expect(turns.map(({ type }) => type)).toEqual(turns.map((_, index) => (index % 2 ? 'turnEnded' : 'turnStarted')));
    expect(turnFields(state)).toMatchObject({ turn: 'idle', outgoing: undefined });
    const ended = events.flatMap(({ type, message }) =>
      ['turnEnded', 'joined', 'removed'].includes(type) && message ? [message] : [],
    );
    const seen: string[] = [...ended, ...state.queue].map(({ id }) => id);
    expect(seen.sort()).toEqual(ids.sort());
  });
  fc.assert(property, { seed: 1, numRuns: 4000 });
});
