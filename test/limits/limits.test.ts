// These run with a small heap and a short timeout (vitest.config.mts), so a limit that is not enforced early fails them.
import { truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { WIRE_LIMITS } from '../../src/acp/transport/limits';
import { fileAttachment } from '../../src/host/chat/attachments';
import { lexPiece } from '../../webview/markdown/lex';
import { MarkdownPieces } from '../../webview/markdown/pieces';
import { shown } from '../support/drafts';
import { skillEntry } from '../support/fake-agent';
import { IS_WINDOWS, write } from '../support/files';
import { ask, chatWith, lines, skillNames } from '../support/host';

const MIB = 2 ** 20;
const frame = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
const outcomes = (requests) =>
  Promise.all(
    requests.map((request) =>
      request.then(
        () => 'done',
        ({ message }) => message,
      ),
    ),
  );

test('a message of a gigabyte ends the connection, with that reason', async () => {
  const { agent, chat } = await chatWith();
  agent.process.order({ stdout: 'x'.repeat(MIB), times: 1024 });
  await expect
    .poll(() => chat.state.fields.connection)
    .toMatchObject({ reason: 'The agent sent a message longer than the limit of 32 MiB.' });
});

test('attachments past the limit are refused, and the draft stays', async () => {
  const { host, agent, chat } = await chatWith();
  const picture = (name, size) => (
    truncateSync(write(host.workspace, `node_modules/${name}`, ''), size),
    fileAttachment(`${host.workspace}/node_modules/${name}`)
  );
  for (const [message, reason] of [
    [[picture('huge.png', 2048 * MIB)], 'huge.png cannot be attached: it is larger than 10 MiB.'],
    [Array(500).fill(picture('large.png', 9 * MIB)), "The message is larger than the protocol's limit of 32 MiB."],
  ] as const) {
    await ask(chat, message);
    expect([chat.state.fields.sendError, shown(chat.state.fields.draft), agent.prompts]).toEqual([
      reason,
      shown(message),
      [],
    ]);
  }
});

test('a long list is cut, and deep data is pruned, each with a notice', async () => {
  const { host, chat } = await chatWith({
    onPrompt(session) {
      session.list(Array.from({ length: 100_000 }, (_, index) => skillEntry(`s${index}`)));
      const update = {
        sessionUpdate: 'tool_call_update',
        toolCallId: 't',
        title: 'Deep',
        status: 'completed',
        rawInput: 'DEEP',
      };
      session.process.order({
        stdout: frame({ method: 'session/update', params: { sessionId: session.id, update } }).replace(
          '"DEEP"',
          '['.repeat(200_000) + ']'.repeat(200_000),
        ),
      });
    },
  });
  await ask(chat, 'Go');
  expect([skillNames(chat).length, lines(chat)]).toEqual([
    WIRE_LIMITS.listLength,
    [
      'user: Go',
      expect.stringContaining('more than 10,000 items'),
      'tool: Deep (completed)',
      expect.stringContaining('nested more than 100 deep'),
    ],
  ]);
  host.chats.flush();
  expect(lines(await host.twin().load(chat.id))).toEqual(lines(chat));
});

test('a flood of requests is refused past the limits, and each gets its one answer', async () => {
  const { agent, chat } = await chatWith();
  const answers = outcomes(Array.from({ length: 10_000 }, () => agent.session.permission({ toolCallId: 't' })));
  await expect.poll(() => agent.received.filter(({ error }) => error)).toHaveLength(10_000 - WIRE_LIMITS.openRequests);
  expect(chat.state.fields.requests).toHaveLength(WIRE_LIMITS.openRequests);
  for (const { id } of chat.state.fields.requests) chat.answer(id, { action: 'cancel' });
  expect(new Set(await answers)).toEqual(
    new Set([
      'done',
      'Skillet refuses more than 256 requests at once',
      'Skillet refuses more than 2,000 requests in a second',
    ]),
  );
  expect(lines(chat)).toContain('notice: The agent sent more than 256 requests at once, which was refused.');
});

test('a request with too many options is canceled', async () => {
  const { agent, chat } = await chatWith();
  const options = Array.from({ length: 5000 }, (_, index) => ({
    optionId: `${index}`,
    name: 'Yes',
    kind: 'allow_once',
  }));
  expect([await agent.session.permission({ toolCallId: 't' }, options), lines(chat).at(-1)]).toEqual([
    'cancelled',
    expect.stringContaining('more than 100 options'),
  ]);
});

test.skipIf(IS_WINDOWS)(
  'terminals past the limit are refused, and one that prints without end keeps only its tail',
  async () => {
    const { agent, chat } = await chatWith({ version: 1 });
    const { session } = agent;
    const { terminalId } = await session.request('terminal/create', { command: 'yes | head -c 500000000' });
    await session.request('terminal/wait_for_exit', { terminalId });
    const { truncated, output } = await session.request('terminal/output', { terminalId });
    expect([truncated, output.length]).toEqual([true, 4 * MIB]);
    const results = await outcomes(
      Array.from({ length: 100 }, () => session.request('terminal/create', { command: 'sleep', args: ['60'] })),
    );
    expect([results.filter((result) => result === 'done').length, results.at(-1)]).toEqual([
      32,
      expect.stringContaining('at most 32 terminals'),
    ]);
    expect(chat.state.rows).toHaveLength(33);
  },
);

test('a flood on stderr is counted and not logged, and the turn goes on', async () => {
  const { host, agent, chat } = await chatWith();
  agent.process.order({ stderr: `${'noise '.repeat(16)}\n`.repeat(10_000), times: 200 });
  await ask(chat, 'Go');
  await expect.poll(() => host.log.some((line) => /\d+ lines came too fast/.test(line))).toBe(true);
  expect([lines(chat).at(-1), host.log.length < 100_000]).toEqual(['agent: Done.', true]);
});

test('an agent that asks and never reads is ended once 64 MiB wait for it', async () => {
  const { host, agent, chat } = await chatWith({ version: 1 });
  const path = write(host.workspace, 'large.txt', 'x'.repeat(2 * MIB));
  const requests = Array.from({ length: 40 }, (_, id) =>
    frame({ id, method: 'fs/read_text_file', params: { sessionId: agent.session.id, path } }),
  );
  agent.process.order({ deafen: true, stdout: requests.join('') });
  await expect
    .poll(() => chat.state.fields.connection)
    .toMatchObject({ reason: expect.stringContaining('The agent stopped reading') });
});

test('output that is sent again and again counts once toward the size of a chat', async () => {
  const onPrompt = async (session) => {
    session.say('x'.repeat(25 * MIB), 'first');
    session.say('x'.repeat(25 * MIB), 'second');
    for (let count = 0; count < 70; count++) {
      session.tool('t', { title: `${count}`, rawOutput: 'x'.repeat(MIB) });
      await expect.poll(() => chat.state.rows.at(-1).title, { interval: 5 }).toBe(`${count}`);
      host.chats.flush();
    }
  };
  const { host, chat } = await chatWith({ onPrompt });
  expect([await ask(chat, 'Go'), chat.state.fields.connection]).toMatchObject([
    { outcome: 'completed' },
    { phase: 'ready' },
  ]);
});

test.each([1, 2])(
  'v%i: a closed chat is garbage collected, while its agent keeps running for another',
  async (version) => {
    const { host } = await chatWith({ version });
    host.settings.editorTools = true;
    const use = async () => {
      const chat = await host.newChat();
      await ask(chat, 'Go');
      await host.chats.close(chat);
      return new WeakRef(chat.state);
    };
    const closed = await use();
    await expect
      .poll(() => (globalThis.gc(), closed.deref() === undefined), { interval: 500, timeout: 10_000 })
      .toBe(true);
  },
);

test.each(['> ', '- ', '[', '*a ', '![', '<a ', '`', '| a '])(
  'a megabyte of %j is lexed a small piece at a time',
  (unit) => {
    const source = unit.repeat(MIB / unit.length).replace(/^```/, 'a');
    const pieces = new MarkdownPieces().append(source);
    const [first, last] = [pieces.at(0), pieces.at(pieces.count - 1)];
    expect([pieces.count > 100, lexPiece(first, []).length > 0, lexPiece(last, []).length > 0]).toEqual([
      true,
      true,
      true,
    ]);
  },
);
