// What large chats, and many of them, cost in bytes and calls.
import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { isLargePaste } from '../../src/core/chat/pasted-text';
import { ChatState, set } from '../../src/core/chat/patches';
import { reduce } from '../../src/core/chat/reducer';
import { Emitter } from '../../src/core/emitter';
import { ViewFeed } from '../../src/host/chat/view-feed';
import { AttachmentStore } from '../../src/host/history/attachment-store';
import { parseChatFile } from '../../src/host/history/chat-file';
import { ChatStore } from '../../src/host/history/chat-store';
import { ChatWriter } from '../../src/host/history/chat-writer';
import { text } from '../support/drafts';
import { tempFolder, write } from '../support/files';
import { storeChat, storeFormat1Chat, writtenChat } from '../support/stored-chats';

const io = vi.hoisted(() => ({ read: 0, written: 0, writes: 0, isFull: false, afterReaddir: undefined }));

vi.mock('node:fs/promises', async (original) => {
  const fs: any = await original();
  const counted = (result, bytes) => ((io.read += bytes), result);
  return {
    ...fs,
    readFile: (...args) => fs.readFile(...args).then((data) => counted(data, data.length)),
    readdir: (...args) => fs.readdir(...args).finally(() => io.afterReaddir?.()),
    async open(...args) {
      const file = await fs.open(...args);
      const read = file.read.bind(file);
      return Object.assign(file, { read: (...range) => read(...range).then((got) => counted(got, got.bytesRead)) });
    },
  };
});
vi.mock('node:fs', async (original) => {
  const fs: any = await original();
  return {
    ...fs,
    fsyncSync() {},
    writeFileSync(file, data, options) {
      io.writes++;
      io.written += data.length;
      if (io.isFull) throw new Error('ENOSPC: no space left on device');
      fs.writeFileSync(file, data, options);
    },
  };
});

const fail = (error) => expect.fail(String(error));
const MB = 1_000_000;
let folder;
beforeEach(() => {
  folder = tempFolder();
  Object.assign(io, { read: 0, written: 0, writes: 0, isFull: false, afterReaddir: undefined });
});
afterEach(() => void vi.useRealTimers());

/** Each is a window that has listed nothing yet. */
const newStore = () => new ChatStore(folder, new AttachmentStore(join(folder, 'a')), { delete: async () => {} }, fail);
const titles = async (store = newStore()) => (await store.list()).map(({ title }) => title).sort();
const ids = (count) => Array.from({ length: count }, (_, index) => String(index + 10));
const stored = (writer) => parseChatFile('id', readFileSync(writer.path, 'utf8')).state;

describe('History', () => {
  test.each([
    ['the current format', storeChat, 'Renamed'],
    ['format 1', storeFormat1Chat, 'First'],
  ])(
    'lists chats of %s from under a hundredth of their bytes, and then reads nothing',
    async (_format, store, title) => {
      const total = ids(20).reduce((sum, id) => sum + store(folder, id, MB), 0);
      const history = newStore();
      expect(await titles(history)).toEqual(ids(20).map((id) => `${title} ${id}`));
      expect(io.read).toBeGreaterThan(0);
      expect(io.read).toBeLessThan(total / 100);
      io.read = 0;
      expect((await history.list())[0].sessions).toEqual([{ agentId: 'agent', sessionId: expect.any(String) }]);
      expect(io.read).toBe(0);
    },
  );

  test('a search corrects the titles of chats of format 1, for every later window', async () => {
    for (const id of ids(20)) storeFormat1Chat(folder, id, MB);
    for await (const found of newStore().search('nowhere')) expect.fail(found.excerpt);
    io.read = 0;
    expect(await titles()).toEqual(ids(20).map((id) => `Renamed ${id}`));
    expect(io.read).toBeLessThan(20 * 1000);
  });

  test('a few chats of format 1 have their latest titles at once, and leave nothing behind', async () => {
    for (const id of ids(2)) storeFormat1Chat(folder, id, 100_000);
    const history = newStore();
    expect(await titles(history)).toEqual(['Renamed 10', 'Renamed 11']);
    const [deleted, continued] = await history.list();
    await history.delete(deleted.id, deleted.path);
    const { state, version } = await history.load(continued.path);
    const writer = new ChatWriter(folder, state, () => true, fail, version);
    writer.record(set({ draft: [text('More')] }));
    writer.close();
    expect(readdirSync(folder).map((name) => join(folder, name))).toEqual([writer.path]);
  });

  test('a chat of format 1 whose first message took long to type has its title', async () => {
    for (const id of ids(17)) storeFormat1Chat(folder, id, MB);
    const [header, ...rest] = readFileSync(join(folder, '10.00000000.jsonl'), 'utf8').split('\n');
    const drafts = ids(200).map((id) => JSON.stringify(set({ draft: [text('x'.repeat(Number(id)))] })));
    write(folder, '10.00000000.jsonl', [header, ...drafts, ...rest].join('\n'));
    expect((await titles())[0]).toBe('First 10');
  });

  test('follows a chat that another window is writing, or was killed in', async () => {
    const { writer, commit } = writtenChat(folder, 'id');
    const history = newStore();
    commit({ op: 'row', row: { kind: 'agent', id: 'a', content: [] } });
    for (let step = 0; step < 60; step++) {
      if (step % 20 === 0) commit(set({ title: `Title ${step / 20}` }));
      commit({ op: 'append', id: 'a', text: 'é'.repeat(step * 30) });
      writer.flush();
      io.read = 0;
      expect([await titles(history), io.read <= 4096]).toEqual([[`Title ${Math.floor(step / 20)}`], true]);
    }
    commit({ op: 'append', id: 'a', text: 'x'.repeat(10_000) });
    writer.close();
    truncateSync(writer.path, statSync(writer.path).size - 20);
    expect(await titles(history)).toEqual(['Title 2']);
  });

  test('lists a chat that another window moves to a new file meanwhile', async () => {
    storeFormat1Chat(folder, 'id', 1000);
    io.afterReaddir = () => {
      io.afterReaddir = undefined;
      storeChat(folder, 'id', 1000);
      rmSync(join(folder, 'id.00000000.jsonl'));
    };
    expect(await titles()).toEqual(['Renamed id']);
  });

  test('deleting a chat reads only the chats that may share its attachments', async () => {
    for (const id of ids(5)) storeChat(folder, id, 200_000);
    const attachments = new AttachmentStore(join(folder, 'a'));
    const chips = [
      await attachments.add('own', 'a.png', 'image/png', 'AAAA'),
      await attachments.add('own', 'b.png', 'image/png', 'BBBB'),
    ];
    const other = writtenChat(folder, 'other');
    other.writer.flush();
    other.commit(set({ draft: [chips[0]] }));
    other.writer.close();
    await newStore().delete('own', undefined);
    expect(chips.map(({ path }) => existsSync(path))).toEqual([true, false]);
    expect(io.read).toBeLessThan(50_000);
  });

  test('a search that is aborted reads no further chat', async () => {
    for (const id of ids(10)) storeChat(folder, id, 100_000);
    const controller = new AbortController();
    const search = newStore().search('word', controller.signal);
    await search.next();
    io.read = 0;
    controller.abort();
    expect([(await search.next()).done, io.read]).toEqual([true, 0]);
  });
});

describe('a row that grows', () => {
  /** A chat with a file and a view, which `flush` brings up to date. */
  function watchedChat() {
    const { state, writer, commit } = writtenChat(folder, 'id');
    const patched = new Emitter();
    const view = { state: undefined, bytes: 0 };
    const feed = new ViewFeed((message) => {
      const json = JSON.stringify(message);
      const { chat, patches } = JSON.parse(json);
      view.bytes += json.length;
      if (chat) view.state = new ChatState(chat);
      else for (const patch of patches) view.state.apply(patch);
      return json.length;
    });
    feed.start({ state, patched });
    const apply = (patch) => (commit(patch), patched.emit(patch));
    return { state, writer, view, apply, flush: () => (writer.flush(), feed.flush()) };
  }

  const image = (index) => ({ type: 'image', mimeType: 'image/png', data: String(index).padEnd(100_000, 'A') });
  const inTool = (content) => ({ type: 'content', content });
  const tool = (fields) => ({ sessionUpdate: 'tool_call_update', toolCallId: 't', ...fields });
  const chunk = (content) => ({ sessionUpdate: 'agent_message_chunk', messageId: 'm', content });

  test.each([
    ['in a reply, between text', (index) => [chunk(text('Next:')), chunk(image(index))]],
    [
      "as a tool call's chunks, between changes of its title",
      (index) => [
        tool({ sessionUpdate: 'tool_call_content_chunk', content: inTool(image(index)) }),
        tool({ title: `Page ${index}` }),
      ],
    ],
    [
      'as a list that the agent sends again',
      (index) => [tool({ content: Array.from({ length: index + 1 }, (_, each) => inTool(image(each))) })],
    ],
  ])('40 images %s are written and sent about once', (_how, updatesFor) => {
    const { state, writer, view, apply, flush } = watchedChat();
    for (let index = 0; index < 40; index++)
      for (const update of updatesFor(index)) {
        reduce(state, update).forEach(apply);
        flush();
      }
    for (const bytes of [io.written, view.bytes, writer.contentSize]) expect(bytes / (4 * MB)).toBeCloseTo(1, 1);
    for (const copy of [view.state, stored(writer)]) expect(copy.rows).toEqual(state.rows);
  });

  test('any patches, in any batches, leave the view and the file equal to the chat', () => {
    const id = fc.constantFrom('a', 'b');
    const content = fc.array(fc.constantFrom(text('x'), text('xx'), { ...image(0), data: 'A' }), { maxLength: 3 });
    const step = fc.oneof(
      fc.record({ op: fc.constant('row'), row: fc.record({ kind: fc.constant('agent'), id, content }) }),
      fc.record({ op: fc.constant('append'), id, text: fc.constant('x') }),
      fc.record({ op: fc.constant('remove'), id }),
      fc.constant('flush'),
    );
    fc.assert(
      fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
        const { state, writer, view, apply, flush } = watchedChat();
        for (const each of [...steps, 'flush']) (each === 'flush' ? flush : apply)(each);
        for (const copy of [view.state, stored(writer)]) expect(copy.rows).toEqual(state.rows);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

test('on a full disk, saving backs off, still counts the content, and catches up by itself', () => {
  vi.useFakeTimers();
  const onError = vi.fn();
  const { state, writer, commit } = writtenChat(folder, 'id', onError);
  commit({ op: 'row', row: { kind: 'agent', id: 'a', content: [] } });
  io.isFull = true;
  // Five minutes of a reply.
  for (let step = 1; step <= 1500; step++) {
    commit({ op: 'append', id: 'a', text: 'x'.repeat(100) });
    vi.advanceTimersByTime(200);
    expect(writer.contentSize).toBeGreaterThan(step * 100);
  }
  expect([io.writes, onError.mock.calls.length]).toEqual([10, 1]);
  io.isFull = false;
  vi.advanceTimersByTime(60_000);
  expect(stored(writer).rows).toEqual(state.rows);
});

test('a paste is large above 1,000 lines or 50,000 characters', () => {
  const texts = ['a\r\n'.repeat(1000), '\n'.repeat(1001), 'a'.repeat(50_000), 'a'.repeat(50_001)];
  expect(texts.map(isLargePaste)).toEqual([false, true, false, true]);
});
