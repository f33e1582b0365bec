import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { readLines } from '../../src/acp/transport/lines';
import { exportMarkdown } from '../../src/core/chat/export';
import { parseChatFile } from '../../src/host/history/chat-file';
import { shown, text } from '../support/drafts';
import { ask, chatWith, Host, idle, lines } from '../support/host';
import { corrupt, expectIdle, mirrorOf, randoms, saidIn, sampleTurn } from '../support/sample-turns';

const disk = vi.hoisted(() => ({ room: Infinity }));
// Only the chat's writer makes synchronous writes in a chats folder, or to a file descriptor.
vi.mock('node:fs', async (original) => {
  const fs: any = await original();
  const writeFile = (file, data, ...rest) => {
    if ((typeof file !== 'number' && !file.endsWith('.part')) || (disk.room -= data.length) >= 0)
      return fs.writeFileSync(file, data, ...rest);
    fs.writeFileSync(file, data.slice(0, disk.room + data.length));
    disk.room = 0;
    throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' });
  };
  return { ...fs, writeFileSync: writeFile };
});

const frameOf = (session, update) =>
  `${JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: session.id, update } })}\n`;
const typedIn = (chat) =>
  [...lines(chat), shown(chat.state.fields.draft), ...chat.state.fields.queue.map(({ draft }) => shown(draft))].join(
    '\n',
  );

describe.each([1, 2])('v%i', (version) => {
  test("a crash's reason is not followed in the log by a failure to close each session", async () => {
    const capabilities = version === 1 ? { sessionCapabilities: { close: {} } } : undefined;
    const { host, agent, chat } = await chatWith({ version, capabilities });
    await host.newChat();
    agent.process.order({ exit: 3 });
    await expect.poll(() => chat.state.fields.connection.phase).toBe('failed');
    await host.shutDown();
    expect(host.log.at(-1)).toContain('The agent exited with code 3.');
  });

  test('an agent that dies at any byte of a turn loses nothing that it finished saying', async () => {
    const { agent, chat } = await chatWith({
      version,
      capabilities: version === 1 ? { loadSession: true } : undefined,
    });
    const mirror = mirrorOf(chat);
    for (const [run, random] of randoms(version, 8, 3000).entries()) {
      let whole = '';
      agent.onPrompt = (session) => {
        const output = sampleTurn(version, `${run}-`)
          .map((update) => frameOf(session, update))
          .join('')
          .slice(0, random);
        whole = output.slice(0, output.lastIndexOf('\n'));
        if (random % 2) void session.permission({ toolCallId: 'ask', title: 'Ask' });
        session.process.order({ stdout: output, exit: 1 });
        return new Promise(() => {});
      };
      await ask(chat, `Message ${run}`);
      expectIdle(chat.state);
      expect([chat.state.fields.connection.phase, typedIn(chat).split(`Message ${run}`).length - 1]).toEqual([
        'failed',
        1,
      ]);
      expect(saidIn(chat.state.rows)).toEqual(expect.arrayContaining(saidIn(whole)));
    }
    agent.onPrompt = (session) => session.say('Back.');
    await ask(chat, 'Again');
    expect(lines(chat).at(-1)).toBe('agent: Back.');
    await mirror.isInSync();
  });

  test('updates that are reordered, repeated and corrupted affect only themselves, while views come and go', async () => {
    vi.spyOn(console, 'error').mockImplementation(() => {});
    const { agent, chat } = await chatWith({ version });
    const mirror = mirrorOf(chat);
    for (let run = 0; run < 40; run++) {
      const numbers = randoms(run, 100, 1_000_000);
      const valid = sampleTurn(version, `${run}-`);
      const corrupted = [...valid, ...valid].map((update, index) =>
        index % 5 ? corrupt(update, numbers[index]) : update,
      );
      const mixed = [...valid, ...corrupted]
        .map((update, index) => [numbers[99 - index], update])
        .sort(([a], [b]) => a - b);
      agent.onPrompt = async (session) => {
        for (const [random, update] of mixed) {
          session.update(update);
          if (random % 29 === 0) await delay(2).then(mirror.restart);
        }
      };
      await ask(chat, `Message ${run}`);
      expectIdle(chat.state);
      expect([chat.state.fields.connection, saidIn(chat.state.rows)]).toEqual([
        { phase: 'ready' },
        expect.arrayContaining(saidIn(valid)),
      ]);
    }
    await chat.review.settled;
    await mirror.isInSync();
    const stored = [{ format: 2, fields: {} }, ...chat.state.rows.map((row) => ({ op: 'row', row }))].map(
      (line) => `${JSON.stringify(line)}\n`,
    );
    expect([
      parseChatFile('id', stored.join('')).damaged,
      lines(chat).filter((line) => line.includes('could not be recorded')),
    ]).toEqual([0, []]);
  });

  test('whatever a killed host leaves on disk opens idle, with the message and the queue', async () => {
    const { host, agent, chat } = await chatWith({ version });
    const leftovers: Host[] = [];
    const kill = () => {
      leftovers.push(new Host());
      cpSync(host.history.folder, join(leftovers.at(-1).storage, 'chats'), { recursive: true });
    };
    agent.onPrompt = async (session, [{ text: words }]) => {
      for (const [index, pause] of randoms(version, 14, 40).entries()) {
        if (words === 'First') kill();
        session.update(sampleTurn(version)[index]);
        await delay(pause);
      }
    };
    for (const words of ['First', 'Queued']) void chat.send([text(words)]);
    await expect.poll(() => agent.prompts).toHaveLength(2);
    const said = [];
    for (const left of leftovers) {
      const loaded = await left.load(chat.id);
      expectIdle(loaded.state);
      expect([typedIn(loaded).match(/First|Queued/g), saidIn(loaded.state.rows)]).toEqual([
        ['First', 'Queued'],
        expect.arrayContaining(said),
      ]);
      said.push(...saidIn(loaded.state.rows));
    }
    expect(said.length).toBeGreaterThan(0);
    await idle(chat);
  });
});

test('frames arrive whole, wherever the pipe cuts them', async () => {
  const sent = ['{"a":"é😀"}', '{"b":"中"}\r', 'last'];
  const bytes = Buffer.from(sent.join('\n'));
  for (let cut = 0; cut <= bytes.length; cut++) {
    const [pipe, got] = [new PassThrough(), []];
    readLines(
      pipe,
      100,
      (line) => got.push(line),
      () => {},
    );
    pipe.write(bytes.subarray(0, cut));
    await delay(0);
    await new Promise((resolve) => pipe.on('end', resolve).end(bytes.subarray(cut)));
    expect(got).toEqual(sent.map((line) => line.trim()));
  }
});

test('an agent that stops reading can be stopped and restarted, and the message comes back', async () => {
  const { host, agent, chat } = await chatWith();
  agent.process.order({ deafen: true, stderr: 'deaf\n' });
  await expect.poll(() => host.log.join()).toContain('deaf');
  const message = 'x'.repeat(2_000_000);
  void chat.send([text(message)]);
  await expect.poll(() => host.log.join()).toContain('session/prompt');
  chat.stop();
  await expect.poll(() => chat.state.fields.turn).toBe('stuck');
  await host.chats.restartAgent('agent');
  expectIdle(chat.state);
  expect([shown(chat.state.fields.draft) === message, chat.state.fields.connection.phase]).toEqual([true, 'ready']);
});

test('a disk that fills at any byte keeps what was saved, says so, and catches up when there is room', async () => {
  const { host, agent, chat } = await chatWith();
  await ask(chat, 'Saved');
  for (const [run, room] of randoms(8, 8, 1500).entries()) {
    host.chats.flush();
    const saved = lines(chat);
    disk.room = room;
    agent.onPrompt = (session) => sampleTurn(2, `${run}-`).forEach((update) => session.update(update));
    await ask(chat, `Message ${run}`);
    host.chats.flush();
    expect(lines(chat).filter((line) => line.includes('cannot be saved. ENOSPC'))).toHaveLength(run + 1);
    const withoutPlan = (all) => all.filter((line) => !line.startsWith('plan'));
    expect(withoutPlan(lines(await host.twin().load(chat.id))).slice(0, withoutPlan(saved).length)).toEqual(
      withoutPlan(saved),
    );
    disk.room = Infinity;
  }
  host.chats.flush();
  expect([lines(await host.twin().load(chat.id)), readdirSync(host.history.folder).length]).toEqual([lines(chat), 1]);
});

test('damage anywhere in a stored chat costs only the record that it hits, and the file is kept', async () => {
  const { host, chat } = await chatWith({
    onPrompt: (session) => sampleTurn(2).forEach((update) => session.update(update)),
  });
  await ask(chat, 'One');
  await host.shutDown();
  const path = await host.history.pathOf(chat.id);
  const records = readFileSync(path, 'utf8').trimEnd().split('\n');
  const words = saidIn(chat.state.rows);
  const damage = (random) => {
    const record = records[random % records.length];
    const flipped = Buffer.from(record)
      .fill(random % 256, random % record.length, (random % record.length) + 1)
      .toString();
    return `${records.with(random % records.length, random % 3 ? JSON.stringify(corrupt(JSON.parse(record), random >> 5)) : flipped).join('\n')}\n`;
  };
  for (const random of randoms(9, 1500, 1_000_000)) {
    if (/^\{"format":[3-9]/.test(damage(random))) continue;
    const { state } = parseChatFile('id', damage(random));
    expect(exportMarkdown(state).length).toBeGreaterThan(100);
    expect(saidIn(state.rows).length).toBeGreaterThanOrEqual(words.length / 2);
  }
  writeFileSync(path, `${records.with(1, '{"op":"row","row":{"id":"a","kind":"agent"}}').join('\n')}\n`);
  expect(lines(await host.twin().load(chat.id)).at(-1)).toContain('This stored chat is damaged');
  expect(readFileSync(`${path}.damaged`)).toEqual(readFileSync(path));
});
