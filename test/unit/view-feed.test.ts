import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ChatState, set } from '../../src/core/chat/patches';
import { initialFields } from '../../src/core/chat/state';
import { ChatModel } from '../../src/host/chat/model';
import { ViewFeed } from '../../src/host/chat/view-feed';
import { text } from '../support/drafts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

const overWire = (value) => JSON.parse(JSON.stringify(value));
const reply = (id, words = id): any => ({ op: 'row', row: { kind: 'agent', id, content: [text(words)] } });
const replies = (from, count) => Array.from({ length: count }, (_, index) => reply(`m${from + index}`));

function fedView() {
  const fields = initialFields('id', { agentId: 'a', agentTitle: 'Agent', cwd: '/ws' });
  const model = new ChatModel({ fields, rows: [] }, (line) => expect.unreachable(line));
  const fed = { model, view: undefined as ChatState, batches: 0, restart: () => feed.start(chat) };
  const chat = { state: model, patched: model.patched };
  const feed = new ViewFeed((sent) => {
    const message = overWire(sent);
    if (message.type === 'snapshot') fed.view = new ChatState(message.chat);
    else fed.batches++;
    for (const patch of message.patches ?? []) fed.view.apply(patch);
    return 0;
  });
  fed.restart();
  return fed;
}

test('a view gets both ends of a burst first, with the rows that matter elsewhere, and then the rest', () => {
  const { model, view } = fedView();
  const running: any = { op: 'row', row: { kind: 'tool', id: 'running', status: 'pending', content: [] } };
  model.commitAll([...replies(0, 2500), running, ...replies(2500, 2500)]);
  vi.advanceTimersByTime(20);
  const shown = view.rows.filter(({ isHidden }) => !isHidden).map(({ id }) => id);
  expect(shown).toEqual([...replies(0, 50), running, ...replies(4850, 150)].map(({ row }) => row.id));
  expect(view.rows.map(({ id }) => id)).toEqual(model.rows.map(({ id }) => id));
  expect(view.reservedCount).toBe(4800);
  vi.advanceTimersByTime(250);
  expect(view.reservedCount).toBe(0);
  expect(view.snapshot()).toEqual(overWire(model.snapshot()));
});

test('a burst that does not end still shows a few times a second', () => {
  const fed = fedView();
  for (let elapsed = 0; elapsed < 1000; elapsed += 5) {
    fed.model.commitAll(replies(fed.model.rows.length, 60));
    vi.advanceTimersByTime(5);
  }
  expect(fed.batches).toBe(3);
});

test('a view ends up equal to its chat, whatever happens to rows that it does not have yet', () => {
  const id = fc.constantFrom('m0', 'm60', 'm61', 'm160', 'm399');
  const step = fc.oneof(
    fc.constantFrom(0, 100).map((from) => replies(from, 300)),
    id.map((name) => [reply(name, 'Rewritten')]),
    id.map((name) => [{ op: 'append', id: name, text: ' and more' }]),
    id.map((name) => [{ op: 'remove', id: name }]),
    fc.constantFrom([set({ title: 'New' })], 'restart', 1, 15, 40, 110),
  );
  const property = fc.property(fc.array(step, { maxLength: 25, size: 'max' }), (steps: any[]) => {
    const fed = fedView();
    for (const next of steps)
      if (next === 'restart') fed.restart();
      else if (typeof next === 'number') vi.advanceTimersByTime(next);
      else fed.model.commitAll(next);
    vi.runAllTimers();
    expect(fed.view.snapshot()).toEqual(overWire(fed.model.snapshot()));
    expect(fed.view.reservedCount).toBe(0);
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a burst goes on in one batch if its next rows were only waiting to be read', () => {
  const fed = fedView();
  fed.model.commitAll(replies(0, 500));
  // The rows come right after the timer that was set for a pause.
  setTimeout(() => fed.model.commitAll(replies(500, 500)), 10);
  vi.advanceTimersByTime(30);
  expect([fed.batches, fed.view.rows.length]).toEqual([1, 1000]);
});

test.each([{ turn: 'idle' }, { connection: { phase: 'ready' } }])(
  'a burst shows at once after %j',
  async (fields: any) => {
    const fed = fedView();
    fed.model.commitAll([...replies(0, 500), set(fields)]);
    await Promise.resolve();
    expect(fed.view.rows).toHaveLength(500);
  },
);
