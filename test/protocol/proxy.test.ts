import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CLAUDE, CODEX } from '../support/catalogs';
import { skill, text } from '../support/drafts';
import { commandEntry, FakeAgent, skillEntry } from '../support/fake-agent';
import { isAlive, tempFolder, write, writeSkill } from '../support/files';
import { CLI, sdkClient } from '../support/sdk-client';

async function proxied(options, asksForSkills = true) {
  const cwd = tempFolder();
  const path = writeSkill(cwd, 'alpha', options.name === CLAUDE ? '.claude/skills' : undefined);
  const agent = await FakeAgent.start({ capabilities: { prompt: { embeddedContext: {} } }, ...options });
  onTestFinished(() => agent.stop());
  const { command, args } = agent.settings;
  const client = await sdkClient(
    { command, args: [CLI, 'proxy', '--', command, ...args] },
    { cwd, home: tempFolder(), asksForSkills },
  );
  return { cwd, path, agent, client, ...(await client.request('session/new', { cwd })) };
}
const codex = {
  name: CODEX,
  commands: [
    commandEntry('review'),
    commandEntry('$alpha'),
    commandEntry('$review'),
    { type: '_macro', name: 'm', description: '' },
  ],
};

test('presents skills as entries with paths and unique names, and advertises inline', async () => {
  const { client, path, availableCommands } = await proxied(codex);
  expect(client.initializeResponse.capabilities.session.prompt).toEqual({ embeddedContext: {}, skill: { inline: {} } });
  expect(availableCommands).toEqual([
    codex.commands[0],
    codex.commands[3],
    { type: 'skill', name: 'alpha', description: 'About $alpha', path },
    { type: 'skill', name: 'skill:review', description: 'About $review' },
  ]);
});

test('translates blocks, reports them once, and rejects unknown names with -32602', async () => {
  const { agent, client, sessionId } = await proxied(codex);
  for (const name of ['nosuch', 'review', '$alpha']) {
    await expect(client.request('session/prompt', { sessionId, prompt: [skill(name)] })).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining(name),
    });
  }
  const prompt = [text('Use '), skill('alpha'), text(' then '), skill('skill:review')];
  await client.turn(sessionId, prompt);
  expect(agent.prompts).toEqual([[text('Use $alpha then $review')]]);
  expect(
    client.updates.filter(({ sessionUpdate }) => sessionUpdate.startsWith('user')).map(({ content }) => content),
  ).toEqual([prompt]);
});

test('converts a replay back to blocks', async () => {
  const { cwd, agent, client, sessionId } = await proxied({ name: CLAUDE, commands: [commandEntry('alpha')] });
  agent.handlers['session/resume'] = (_params, process) => {
    const response = agent.open(process, sessionId);
    for (const chunk of ['/alpha Use ', 'alpha please'])
      agent.session.update({ sessionUpdate: 'user_message_chunk', messageId: 'm', content: text(chunk) });
    agent.session.say('Reply');
    return response;
  };
  await client.request('session/resume', { sessionId, cwd, replayFrom: { type: 'start' } });
  expect([client.userMessages(), client.updates.at(-1).content]).toEqual([
    [[text('Use '), skill('alpha'), text(' please')]],
    text('Reply'),
  ]);
});

test("sends the list again when the agent's list or the disk changes", async () => {
  const { cwd, agent, client } = await proxied(codex);
  const names = () => client.updates.at(-1)?.availableCommands.map(({ type, name }) => `${type} ${name}`);
  agent.session.list([commandEntry('$alpha')]);
  await expect.poll(names).toEqual(['skill alpha']);
  writeSkill(cwd, 'beta', '.claude/skills');
  await expect.poll(names).toEqual(['skill alpha', 'skill beta']);
});

test('translates the messages in a batch', async () => {
  const { agent, client, sessionId } = await proxied(codex);
  const update = { sessionUpdate: 'available_commands_update', availableCommands: [commandEntry('$alpha')] };
  const batch = [{ jsonrpc: '2.0', method: 'session/update', params: { sessionId, update } }];
  agent.process.order({ stdout: `${JSON.stringify(batch)}\n` });
  await expect.poll(() => client.updates.at(-1)?.availableCommands).toMatchObject([{ type: 'skill', name: 'alpha' }]);
});

test('passes other requests through in both directions, and stops its agent', async () => {
  const { agent, client, sessionId } = await proxied({
    ...codex,
    handlers: { 'session/list': () => ({ sessions: [], _meta: { mine: 1 } }) },
  });
  expect(await client.request('session/list', {})).toEqual({ sessions: [], _meta: { mine: 1 } });
  expect(await agent.session.permission({ toolCallId: 't' })).toBe('no');
  await client.turn(sessionId, [text('  plain  ')]);
  expect(agent.prompts).toEqual([[text('  plain  ')]]);
  await client.stop();
  expect(isAlive(agent.process.pid)).toBe(false);
});

test.each([
  ['a client without the capability', codex, false],
  [
    'an agent that has the capability',
    { capabilities: { prompt: { skill: {} } }, commands: [skillEntry('own'), commandEntry('$x')] },
    true,
  ],
])('changes nothing for %s', async (_case, options: any, asksForSkills) => {
  const { agent, client, sessionId, availableCommands } = await proxied(options, asksForSkills);
  await client.turn(sessionId, [skill('nosuch')]);
  const vendorLine = '{ "jsonrpc": "2.0", "method": "_vendor/note", "params": { "n": 1.0 } }';
  agent.process.order({ stdout: `${vendorLine}\n`, exit: 7 });
  expect([client.initializeResponse.capabilities.session, availableCommands, agent.prompts]).toEqual([
    agent.capabilities,
    options.commands,
    [[skill('nosuch')]],
  ]);
  expect(await client.exited).toBe(7);
  await expect.poll(() => client.lines.at(-1)).toBe(vendorLine);
});

test('a client that stops reading holds the agent back, can still reach it, and loses nothing', async () => {
  // The agent writes 64 MB as fast as it is read, and answers each line on stderr with how much of that has gone.
  const agent = `
    let count = 0;
    const write = () => ++count <= 1000 ? process.stdout.write(String(count).padEnd(65535, '.') + '\\n', write) : process.exit();
    write();
    require('readline').createInterface(process.stdin).on('line', () => console.error(count));`;
  const proxy = spawn(process.execPath, [CLI, 'proxy', '--', process.execPath, '-e', agent.replaceAll('\n', '')]);
  onTestFinished(() => void proxy.kill());
  const answers = createInterface(proxy.stderr)[Symbol.asyncIterator]();
  let written;
  for (let round = 0; round < 200; round++) {
    proxy.stdin.write('How far?\n');
    written = Number((await answers.next()).value);
  }
  expect(written).toBeLessThan(30);

  const numbers = [];
  createInterface(proxy.stdout).on('line', (line) => numbers.push(line.length === 65535 && Number.parseInt(line)));
  await once(proxy, 'close');
  expect(numbers).toEqual(Array.from({ length: 1000 }, (_, index) => index + 1));
});

/** A proxy in front of a script. Nothing reads its output until the test does. */
function proxyOn(script) {
  const home = tempFolder();
  const args = [CLI, 'proxy', '--', process.execPath, write(home, 'agent.cjs', script)];
  const proxy = spawn(process.execPath, args, { env: { ...process.env, HOME: home } });
  onTestFinished(() => {
    proxy.stdout.destroy();
    proxy.kill();
  });
  return { proxy, home, errors: createInterface(proxy.stderr)[Symbol.asyncIterator]() };
}

test('a replay that is too long to hold reaches the client at its pace, whole and in order', async () => {
  // The agent replays 100 MB as fast as it is read, and answers each notification on stderr with how much has gone.
  const { proxy, home, errors } = proxyOn(`
    const send = (message, then) => process.stdout.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\\n', then);
    const update = (update, then) => send({ method: 'session/update', params: { sessionId: 's', update } }, then);
    const content = { type: 'text', text: '.'.repeat(2 ** 20) };
    let count = 0;
    const replay = (id) => ++count <= 100
      ? update({ sessionUpdate: 'user_message_chunk', messageId: String(count), content }, () => replay(id))
      : send({ id, result: {} });
    require('readline').createInterface(process.stdin).on('line', (line) => {
      const { id, method } = JSON.parse(line);
      if (method === 'initialize') send({ id, result: { protocolVersion: 2, info: { name: '${CODEX}' }, capabilities: { session: {} } } });
      else if (id === undefined) console.error(count);
      else update({ sessionUpdate: 'available_commands_update', availableCommands: [${JSON.stringify(commandEntry('$alpha'))}] }, () => replay(id));
    });`);
  const send = (message) => proxy.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  send({ id: 1, method: 'initialize', params: { capabilities: { session: { commands: { skill: {} } } } } });
  await once(proxy.stdout, 'readable');
  send({ id: 2, method: 'session/resume', params: { sessionId: 's', cwd: home } });
  let written;
  for (let round = 0; round < 2000; round++) {
    send({ method: '_how_far' });
    written = Number((await errors.next()).value);
  }
  expect(written).toBeLessThan(40);

  const received = [];
  for await (const line of createInterface(proxy.stdout)) {
    const { id, params } = JSON.parse(line);
    if (id === 2) break;
    if (params) received.push(params.update.messageId ?? params.update.availableCommands[0].type);
  }
  expect(received).toEqual([...Array.from({ length: 100 }, (_, index) => String(index + 1)), 'skill']);
});

describe('an agent that does not read its input', () => {
  async function sent(megabytes) {
    const { proxy, errors } = proxyOn('console.error(process.pid); setInterval(() => {}, 1000);');
    const pid = Number((await errors.next()).value);
    proxy.stdin.on('error', () => {}).write(`${'.'.repeat(2 ** 20)}\n`.repeat(megabytes));
    return { proxy, errors, isRunning: () => isAlive(pid) || proxy.exitCode === null };
  }

  test('is stopped when the client disconnects', async () => {
    const { proxy, isRunning } = await sent(4);
    proxy.stdin.end();
    await expect.poll(isRunning).toBe(false);
  });

  test('is stopped when too much is waiting', async () => {
    const { errors, isRunning } = await sent(70);
    await expect.poll(isRunning).toBe(false);
    expect((await errors.next()).value).toContain('more than 64 MiB was waiting');
  });
});
