import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fileAttachment, pathAttachment } from '../../src/host/chat/attachments';
import { draft, shown, text } from '../support/drafts';
import { isAlive, PNG, write, writeSkill } from '../support/files';
import { ask, chatWith, Host, lines, nextRequest } from '../support/host';

describe.each([1, 2])('v%i', (version) => {
  function withModels(agent, models) {
    const option = (currentValue) => ({
      [version === 1 ? 'id' : 'configId']: 'model',
      name: 'Model',
      category: 'model',
      type: 'select',
      currentValue,
      options: models.map((value) => ({ value, name: value.toUpperCase() })),
    });
    agent.setup = { configOptions: [option('a')] };
    agent.handlers['session/set_config_option'] = ({ value }) => ({ configOptions: [option(value)] });
  }

  test('a picked model holds after a reload and in a new chat, or the user is told', async () => {
    const host = new Host();
    const agent = await host.fake({ version, capabilities: version === 1 ? { loadSession: true } : {} });
    withModels(agent, ['a', 'b']);
    const first = await host.newChat();
    await first.setConfigValue('model', 'b');
    await ask(first, 'Hi');
    await host.shutDown();

    const reloaded = host.twin();
    const chats = [await reloaded.start(await reloaded.load(first.id)), await reloaded.newChat()];
    expect(chats.map(({ state }) => state.fields.options[0].value)).toEqual(['b', 'b']);
    withModels(agent, ['a']);
    expect(lines(await reloaded.newChat())).toEqual([
      'notice: Model "b" is not available, so this chat uses A. The agent no longer offers it.',
    ]);
    expect(lines(await reloaded.newChat())).toEqual([]);
  });

  test('a restart does not undo what the agent has since set itself', async () => {
    const host = new Host();
    const agent = await host.fake({ version });
    withModels(agent, ['a', 'b']);
    const chat = await host.newChat();
    await chat.setConfigValue('model', 'b');
    agent.session.update({ sessionUpdate: 'config_option_update', ...agent.setup });
    await expect.poll(() => chat.state.fields.options[0].value).toBe('a');
    await host.chats.restartAgent('agent');
    expect(chat.state.fields.options[0].value).toBe('a');
  });

  test('a form takes only a valid answer, and a link only a web address', async () => {
    const { agent, chat } = await chatWith({ version });
    const requestedSchema = {
      type: 'object',
      properties: { count: { type: 'integer', minimum: 1 } },
      required: ['count'],
    };
    const answered = agent.session.request('elicitation/create', {
      mode: 'form',
      message: 'How many?',
      requestedSchema,
    });
    const { id } = await nextRequest(chat);
    for (const count of [0, 'two', 2]) chat.answer(id, { action: 'accept', values: { count } });
    expect(await answered).toEqual({ action: 'accept', content: { count: 2 } });
    const link = { mode: 'url', message: 'Open', elicitationId: 'e', url: 'command:workbench.action.quit' };
    expect(await agent.session.request('elicitation/create', link)).toEqual({ action: 'decline' });
  });

  test("a subagent's updates nest under it, and it can be canceled", async () => {
    const { agent, chat } = await chatWith({ version });
    agent.session.tool('t', { title: 'Parent step' });
    agent.session.update({
      sessionUpdate: 'subagent_update',
      sessionId: 'child',
      title: 'Scout',
      capabilities: { cancel: {} },
    });
    agent.session.tool('t', { title: 'Child step' }, 'child');
    await expect
      .poll(() => chat.state.rows.map(({ parent, title }: any) => [title, parent]))
      .toEqual([
        ['Parent step', undefined],
        ['Scout', undefined],
        ['Child step', 'subagent:child'],
      ]);
    await chat.cancelWork('subagent:child');
    await expect.poll(() => agent.calls('session/cancel')).toEqual([{ sessionId: 'child' }]);
  });

  test.each([true, false])(
    'other roots go in additionalDirectories only if the agent takes them (%s), with mappings applied',
    async (takesThem) => {
      const host = new Host();
      host.roots = [host.home, host.workspace];
      const offered = takesThem ? { additionalDirectories: {} } : {};
      const agent = await host.fake(
        { version, capabilities: version === 1 ? { sessionCapabilities: offered } : offered },
        { pathMappings: [{ agent: '/box', local: host.folder }] },
      );
      await host.newChat();
      expect(agent.calls('session/new')).toEqual([
        { cwd: '/box/workspace', mcpServers: [], additionalDirectories: takesThem ? ['/box/home'] : undefined },
      ]);
    },
  );
});

test('v1 modes are a config option', async () => {
  const modes = { currentModeId: 'ask', availableModes: ['ask', 'code'].map((id) => ({ id, name: id })) };
  const { agent, chat } = await chatWith({
    version: 1,
    setup: { modes },
    handlers: { 'session/set_mode': () => ({}) },
  });
  await chat.setConfigValue(chat.state.fields.options[0].id, 'code');
  expect([agent.calls('session/set_mode'), chat.state.fields.options]).toMatchObject([
    [{ modeId: 'code' }],
    [{ category: 'mode', value: 'code' }],
  ]);
});

const v1Models = (currentModelId, ...ids) => ({
  currentModelId,
  availableModels: ids.map((modelId) => ({ modelId, name: modelId.toUpperCase() })),
});
const v1Select = (id, category, currentValue, ...values) => ({
  type: 'select',
  id,
  name: id,
  category,
  currentValue,
  options: values.map((value) => ({ value, name: value })),
});

test('v1 models are a config option, which keeps an unlisted current model and is set again in a new chat', async () => {
  const models = v1Models('custom', 'small', 'large');
  const { host, agent, chat } = await chatWith({
    version: 1,
    setup: { models: { ...models, availableModels: [...models.availableModels, { name: 'No id' }, null] } },
    handlers: { 'session/set_model': () => ({}) },
  });
  await chat.setConfigValue(chat.state.fields.options[0].id, 'large');
  const choices = [{ name: 'custom' }, { name: 'SMALL' }, { name: 'LARGE' }];
  for (const { state } of [chat, await host.newChat()])
    expect(state.fields.options).toMatchObject([{ category: 'model', value: 'large', choices }]);
  expect(agent.calls('session/set_model')).toMatchObject([{ modelId: 'large' }, { modelId: 'large' }]);
});

test('v1 modes and models that repeat a config option get no picker of their own', async () => {
  const modes = { currentModeId: 'low', availableModes: ['low', 'high'].map((id) => ({ id, name: id })) };
  const withLevels = (...levels) => [
    v1Select('model', 'model', 'small', 'small', 'large'),
    v1Select('thinking', 'thought_level', levels[0], ...levels),
  ];
  const { agent, chat } = await chatWith({
    version: 1,
    setup: { modes, models: v1Models('small', 'small', 'large'), configOptions: withLevels('low', 'high') },
    handlers: { 'session/set_config_option': () => ({ configOptions: withLevels('off') }) },
  });
  const values = () => chat.state.fields.options.map(({ id, value }) => `${id}: ${value}`);
  agent.sessions[0].update({ sessionUpdate: 'current_mode_update', currentModeId: 'high' });
  await expect.poll(values).toEqual(['model: small', 'thinking: high']);
  // Another model has other levels, and the list of modes is never sent again.
  await chat.setConfigValue('model', 'large');
  expect(values()).toEqual(['model: small', 'thinking: off']);
});

test.each([
  ['thought_level', { 'skillet/mode': 'high' }, 'high'],
  ['thought_level', { level: 'medium', 'skillet/mode': 'high' }, 'high'],
  ['thought_level', { 'skillet/mode': 'high', level: 'medium' }, 'medium'],
  [undefined, { 'skillet/mode': 'high' }, 'high'],
])('an option of category %s that repeats the v1 modes takes the last of %j', async (category, configValues, value) => {
  const levels = ['low', 'medium', 'high'];
  const modes = { currentModeId: 'low', availableModes: levels.map((id) => ({ id, name: id })) };
  const { host } = await chatWith({
    version: 1,
    setup: { modes, configOptions: [v1Select('level', category, 'low', ...levels)] },
    handlers: {
      'session/set_config_option': ({ value: set }) => ({
        configOptions: [v1Select('level', category, set, ...levels)],
      }),
    },
  });
  const chat = await host.newChat('agent', { configValues });
  expect(chat.state.fields.options).toMatchObject([{ id: 'level', category: category ?? 'mode', value }]);
  expect(chat.state.fields.configValues).toEqual({ level: value });
});

test('v1 chunks without ids form one message until something comes between', async () => {
  const onPrompt = (session) => {
    for (const words of ['a', 'b']) session.say(words, null);
    session.tool('t', { title: 'Edit', content: [{ type: 'diff', path: '/f', oldText: 'x\n', newText: 'y\n' }] });
    session.tool('t', { status: 'completed', title: null, content: null });
    session.say('c', null);
  };
  const { chat } = await chatWith({ version: 1, onPrompt });
  await ask(chat, 'Hi');
  expect(lines(chat)).toEqual(['user: Hi', 'agent: ab', 'tool: Edit (completed)', 'agent: c']);
  expect(chat.state.rows[2]).toMatchObject({
    content: [{ texts: { before: 'x\n', after: 'y\n' }, patch: expect.stringContaining('-x\n+y') }],
  });
});

test('v2 terminal bytes are decoded across chunks, and work is canceled only where allowed', async () => {
  const { agent, chat } = await chatWith({
    handlers: { 'tool_call/cancel': () => ({}), 'terminal/cancel': () => ({}) },
  });
  agent.session.tool('fixed', {});
  agent.session.tool('free', { capabilities: { cancel: {} } });
  agent.session.update({ sessionUpdate: 'terminal_update', terminalId: 't', capabilities: { cancel: {} } });
  for (const byte of Buffer.from('é✓'))
    agent.session.update({
      sessionUpdate: 'terminal_output_chunk',
      terminalId: 't',
      data: Buffer.of(byte).toString('base64'),
    });
  await expect.poll(() => lines(chat).at(-1)).toBe('terminal: é✓');
  for (const { id } of chat.state.rows) await chat.cancelWork(id);
  expect([agent.calls('tool_call/cancel'), agent.calls('terminal/cancel')]).toMatchObject([
    [{ toolCallId: 'free' }],
    [{ terminalId: 't' }],
  ]);
});

describe('attachments', () => {
  const capabilities = { prompt: { image: {}, audio: {}, embeddedContext: {} } };

  test('each kind gets its block, and a SKILL.md is a link that invokes nothing', async () => {
    const { host, agent, chat } = await chatWith({ capabilities });
    const path = write(host.workspace, 'a.txt', 'one\ntwo\nthree\n');
    const skillFile = writeSkill(host.workspace, 'alpha');
    const files = [
      path,
      skillFile,
      write(host.workspace, 'big.log', 'x'.repeat(300_000)),
      write(host.workspace, 'dot.png', Buffer.from(PNG, 'base64')),
      write(host.workspace, 'a.wav', 'RIFF'),
    ];
    await ask(chat, [
      ...files.map((file) => fileAttachment(file)),
      await pathAttachment(host.workspace),
      { type: 'attachment', kind: 'symbol', label: 'f', path, lines: [2, 3] },
    ]);
    expect(agent.prompts[0]).toEqual([
      { type: 'resource', resource: { uri: `file://${path}`, text: 'one\ntwo\nthree\n' } },
      { type: 'resource_link', name: 'SKILL.md', uri: `file://${skillFile}` },
      { type: 'resource_link', name: 'big.log', uri: `file://${files[2]}` },
      { type: 'image', mimeType: 'image/png', data: PNG },
      { type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' },
      { type: 'resource_link', name: 'workspace', uri: `file://${host.workspace}` },
      { type: 'resource', resource: { uri: `file://${path}#L2-L3`, text: 'two\nthree' } },
    ]);
  });

  test('one that cannot go is named, and the draft comes back', async () => {
    const { host, agent, chat } = await chatWith({ capabilities }, { sharedFilesystem: false });
    await ask(chat, draft`See ${fileAttachment(join(host.workspace, 'gone.txt'))}`);
    expect([chat.state.fields.sendError, shown(chat.state.fields.draft)]).toEqual([
      `gone.txt cannot be attached: ${join(host.workspace, 'gone.txt')} no longer exists.`,
      'See <gone.txt>',
    ]);
    await ask(chat, [text('See '), await pathAttachment(host.workspace)]);
    expect([chat.state.fields.sendError, agent.prompts]).toEqual([
      'workspace cannot be attached: it is a folder, and this agent cannot open your files.',
      [],
    ]);
  });
});

test('each chat with Pi has its own process, which stops with that chat', async () => {
  const host = new Host();
  const agent = await host.fake({ version: 1 }, {}, 'pi');
  const [first] = [await host.newChat('pi'), await host.newChat('pi')];
  await host.chats.close(first);
  await expect.poll(() => agent.processes.map(({ pid }) => isAlive(pid))).toEqual([false, true]);
});
