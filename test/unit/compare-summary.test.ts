import { expect, test } from 'vitest';
import { ChatState } from '../../src/core/chat/patches';
import { initialFields } from '../../src/core/chat/state';
import { describeChange } from '../../src/core/compare/announcement';
import { MAX_LISTED_FILES, MAX_REPLY_CHARS, summarizeChanges, summarizeChat } from '../../src/core/compare/summary';
import { draft, text } from '../support/drafts';

const user = (parts = draft`Go`) => ({ kind: 'user', content: [], draft: parts });
const agent = (words, more = {}) => ({ kind: 'agent', content: [text(words)], ...more });
const tool = (title, more = {}) => ({ kind: 'tool', title, status: 'completed', content: [], ...more });
const turn = (facts = {}) => ({ kind: 'turn', agentTitle: 'A', ...facts });

function summarize(rows: any[], fields = {}, outcome?) {
  const initial = initialFields('chat', { agentId: 'a', agentTitle: 'A', cwd: '/work' });
  const state = new ChatState({
    fields: { ...initial, connection: { phase: 'ready' }, ...fields },
    rows: rows.map((row, index) => ({ id: `${index}`, ...row })),
  });
  return summarizeChat(state, outcome);
}

test.each([
  [{ turn: 'sending', connection: { phase: 'starting' } }, undefined, 'starting'],
  [{ turn: 'running' }, undefined, 'working'],
  [{ turn: 'running', requests: [{ id: '1' }] }, undefined, 'waiting'],
  [{ turn: 'stuck' }, undefined, 'stopping'],
  [{}, 'completed', 'finished'],
  [{ connection: { phase: 'failed' } }, 'completed', 'finished'],
  [{ connection: { phase: 'failed' } }, 'interrupted', 'failed'],
  [{ signInMessage: 'Sign in' }, 'failed', 'signedOut'],
  [{}, 'rejected', 'failed'],
  [{}, 'stopped', 'stopped'],
  [{}, undefined, 'interrupted'],
])('a chat with %j, whose last turn was %s, is %s', (fields, outcome, status) => {
  expect(summarize([user()], fields, outcome).status).toBe(status);
});

test("the reply is the last thing that the agent itself said in the last turn, and not a subagent's", () => {
  const first = [
    user(),
    agent('Let me look.'),
    tool('Read'),
    agent('All done.'),
    agent('Mine', { parent: 's' }),
    turn(),
  ];
  expect(summarize(first).reply.text).toBe('All done.');
  expect(summarize([...first, user(), tool('Read'), turn()]).reply).toBeUndefined();
});

test('a summary stays small, however much the agent says', () => {
  const rows = [user(), agent(`${'word '.repeat(200_000)}\nThe last line`)];
  const running = summarize(rows, { turn: 'running' });
  expect([running.activity, running.reply]).toEqual(['The last line', undefined]);
  expect(JSON.stringify(running).length).toBeLessThan(1000);
  expect(summarize(rows).reply).toEqual({ text: 'word '.repeat(MAX_REPLY_CHARS / 5), isTruncated: true });
});

test('time, tokens and cost add up over the turns, and what was never reported stays unknown', () => {
  const cost = { amount: 0.25, currency: 'USD' };
  expect(
    summarize([
      user(),
      turn({ durationMs: 1000, tokens: 10, cost }),
      user(),
      turn({ durationMs: 500, tokens: 5, cost }),
    ]),
  ).toMatchObject({ durationMs: 1500, tokens: 15, cost: { amount: 0.5, currency: 'USD' } });
  const { tokens, cost: unknown } = summarize([user(), turn({ durationMs: 1 })]);
  expect([tokens, unknown]).toEqual([undefined, undefined]);
});

test('the skills are those that were sent and those that the model loaded, once each', () => {
  const used = (name, status = 'completed') => tool('Skill', { status, skill: { name, path: `/${name}` } });
  const { skills } = summarize([user(draft`Use [alpha]`), used('alpha'), used('beta'), used('gamma', 'failed')]);
  expect(skills.map(({ path }) => path)).toEqual(['/alpha', '/beta']);
});

test('a warning from connecting is shown with its turn, and not with the next', () => {
  const first = [{ kind: 'notice', severity: 'warning', title: 'No such model' }, user(), turn()];
  expect(summarize(first).notices).toMatchObject([{ title: 'No such model' }]);
  expect(summarize([...first, user(), turn()]).notices).toEqual([]);
});

test('a message that was not sent is explained, also once its reason is gone', () => {
  const titles = (fields) => summarize([], fields, 'rejected').notices.map(({ title }) => title);
  expect([{ sendError: 'Too large' }, { signInMessage: 'Sign in' }, {}].map(titles)).toEqual([
    ['Too large'],
    [],
    ['The message was not sent.'],
  ]);
});

test('the counts cover every file, although only the first are listed', () => {
  const files = Array.from({ length: 500 }, (_, index) => ({ path: `${index}`, kind: 'added', added: 2, removed: 1 }));
  const { files: listed, ...counts } = summarizeChanges(files);
  expect([listed.length, counts]).toEqual([MAX_LISTED_FILES, { count: 500, added: 1000, removed: 500 }]);
});

test('a screen reader hears each request and result, and no progress', () => {
  const candidate = (fields, more = {}): any => ({ ...summarize([user()], fields, 'completed'), name: 'A', ...more });
  const waiting = (id) => candidate({ turn: 'running', requests: [{ id }] });
  const steps = [
    candidate({ turn: 'running' }),
    waiting('1'),
    waiting('2'),
    candidate({ turn: 'running' }),
    candidate({}, { check: { outcome: 'running' } }),
    candidate({}, { check: { outcome: 'failed', exitCode: 1, durationMs: 2000, output: '' } }),
  ];
  expect(steps.map((step, index) => describeChange(steps[index - 1], step))).toEqual([
    undefined,
    'A: Waiting for you',
    'A: Waiting for you',
    undefined,
    'A: Finished',
    'A: Check: Failed · exit 1 · 2 s',
  ]);
});
