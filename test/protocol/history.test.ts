import { appendFileSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PASTED_TEXT_TYPE } from '../../src/core/chat/pasted-text';
import { parseChatFile } from '../../src/host/history/chat-file';
import { draft, shown, skill, text } from '../support/drafts';
import { rpcError, skillEntry } from '../support/fake-agent';
import { ask, chatWith, lines } from '../support/host';

const TWO_TURNS = ['user: one', 'agent: Done.', 'user: two', 'agent: Done.'];

async function afterReload(options, change = (_agent) => {}) {
  const { host, agent, chat } = await chatWith(options);
  await ask(chat, 'one');
  await ask(chat, 'two');
  await host.shutDown();
  change(agent);
  const reloaded = host.twin();
  return { agent, host: reloaded, chat: await reloaded.start(await reloaded.load(chat.id)) };
}

function replaying(method, when: 'before' | 'after' | 'never') {
  return (agent) => {
    agent.handlers[method] = ({ sessionId }, process) => {
      const response = agent.open(process, sessionId);
      const replay = () => {
        for (const words of ['one', 'two']) {
          agent.session.update({ sessionUpdate: 'user_message_chunk', messageId: `u-${words}`, content: text(words) });
          agent.session.say('Done.', `a-${words}`);
        }
      };
      if (when === 'before') replay();
      if (when === 'after') setImmediate(replay);
      return response;
    };
  };
}

describe('resuming', () => {
  test.each([
    [1, 'session/load', 'never'],
    [1, 'session/load', 'before'],
    [1, 'session/load', 'after'],
    [1, 'session/resume', 'before'],
    [2, 'session/resume', 'before'],
  ] as const)('v%i %s that replays %s its response gives two turns', async (version, method, when) => {
    const capabilities =
      version === 2
        ? undefined
        : method === 'session/load'
          ? { loadSession: true }
          : { sessionCapabilities: { resume: {} } };
    const { agent, chat } = await afterReload({ version, capabilities }, replaying(method, when));
    await ask(chat, 'three');
    expect([lines(chat), agent.calls(method).length]).toEqual([[...TWO_TURNS, 'user: three', 'agent: Done.'], 1]);
  });

  test.each([
    [{ version: 1 }, 'It cannot resume chats.'],
    [
      { handlers: { 'session/resume': () => Promise.reject(rpcError(-32002, 'Not found')) } },
      'It could not resume this session: Not found',
    ],
  ])('says so when the agent has lost the context: %j', async (options, why) => {
    const { chat } = await afterReload(options);
    expect(lines(chat)).toEqual([...TWO_TURNS, `notice: The agent has lost the context of the messages above. ${why}`]);
    // The old session may only be out of reach for now, so it is given up with the next message.
    expect(chat.state.fields.sessionId).toBe('session-1');
    await ask(chat, 'three');
    expect(chat.state.fields.sessionId).toBe('session-2');
  });

  test('the sessions of each workspace folder are listed in full, by an agent that lists one folder at a time', async () => {
    const { host, agent, chat } = await chatWith();
    const roots = [host.workspace, host.home];
    agent.handlers['session/list'] = ({ cwd = host.workspace, cursor = '1' }) => ({
      sessions: [{ sessionId: `${roots.indexOf(cwd)}.${cursor}`, cwd }],
      nextCursor: cursor === '3' ? undefined : String(Number(cursor) + 1),
    });
    const found = [];
    for await (const page of chat.listSessions(roots)) found.push(...page.map(({ sessionId }) => sessionId));
    expect(found).toEqual(['0.1', '0.2', '0.3', '1.1', '1.2', '1.3']);
  });

  test("the agent's own sessions are listed by page, through a link, and replay as chips with their recorded cwd", async () => {
    const { host, agent, chat } = await chatWith({ commands: [skillEntry('alpha')] });
    const alias = join(host.folder, 'alias');
    symlinkSync(host.workspace, alias, 'junction');
    agent.handlers['session/list'] = ({ cursor }) =>
      cursor
        ? { sessions: [{ sessionId: 'old', cwd: alias, title: 'Old' }] }
        : { sessions: [{ sessionId: 'far', cwd: host.home }], nextCursor: 'next' };
    const found = [];
    for await (const page of chat.listSessions(host.roots)) found.push(...page);
    expect(found).toEqual([{ sessionId: 'old', cwd: alias, title: 'Old' }]);

    agent.handlers['session/resume'] = ({ sessionId }, process) => {
      const response = agent.open(process, sessionId);
      agent.session.update({ sessionUpdate: 'user_message', messageId: 'm', content: [] });
      for (const content of [text('Use '), skill('alpha')])
        agent.session.update({ sessionUpdate: 'user_message_chunk', messageId: 'm', content });
      return response;
    };
    const opened = await host.start(host.chats.create('agent', alias, { sessionId: 'old', imported: true }));
    expect([lines(opened), agent.calls('session/resume')]).toMatchObject([
      ['user: Use [alpha]'],
      [{ cwd: alias, replayFrom: { type: 'start' } }],
    ]);
  });

  test('a session that is still working shows as working', async () => {
    const { chat } = await afterReload({}, (agent) => {
      agent.handlers['session/resume'] = ({ sessionId }, process) => {
        const response = agent.open(process, sessionId);
        agent.session.update({ sessionUpdate: 'state_update', state: 'running' });
        return response;
      };
    });
    expect(chat.state.fields.turn).toBe('running');
  });

  test('a fork continues separately, and a rename reaches the agent', async () => {
    const { host, agent, chat } = await chatWith({
      capabilities: { fork: {}, title: {} },
      handlers: { 'session/set_title': ({ title }) => ({ title }) },
    });
    await ask(chat, 'one');
    const fork = host.chats.fork(chat);
    await ask(fork, 'two');
    await fork.rename('Mine');
    agent.session.update({ sessionUpdate: 'session_info_update', title: 'Theirs' });
    await ask(fork, 'three');
    expect([lines(chat), lines(fork).slice(0, 4), fork.state.fields.title]).toEqual([
      TWO_TURNS.slice(0, 2),
      TWO_TURNS,
      'Mine',
    ]);
    expect([agent.calls('session/fork')[0].sessionId, agent.calls('session/set_title')]).toEqual([
      'session-1',
      ['one (fork)', 'Mine'].map((title) => ({ sessionId: 'session-2', title })),
    ]);
  });
});

describe('the store', () => {
  test('keeps the draft, the queue, and a message that the agent had not taken', async () => {
    const { host, agent, chat } = await chatWith({ handlers: { 'session/prompt': () => new Promise(() => {}) } });
    for (const words of ['in flight', 'queued']) void chat.send([text(words)]);
    chat.setDraft(draft`typing [alpha]`);
    await expect.poll(() => agent.calls('session/prompt')).toHaveLength(1);
    host.chats.flush();
    const { fields, rows } = (await host.twin().load(chat.id)).state;
    expect([shown(fields.draft), fields.queue.map((queued) => shown(queued.draft)), rows]).toEqual([
      'in flight\ntyping [alpha]',
      ['queued'],
      [],
    ]);
  });

  test('opens a file that was cut at any byte, with all that came before', async () => {
    const { host, chat } = await chatWith();
    for (const words of ['één', 'two']) {
      await ask(chat, words);
      host.chats.flush();
    }
    const bytes = readFileSync(await host.history.pathOf(chat.id));
    let rows = 0;
    for (let end = bytes.indexOf('\n'); end <= bytes.length; end++) {
      const { state, damaged } = parseChatFile('id', bytes.toString('utf8', 0, end));
      expect([damaged, state.rows.length >= rows]).toEqual([0, true]);
      rows = state.rows.length;
    }
    expect(rows).toBe(6);
  });

  test('says when a file is damaged, and leaves one of a newer format alone', async () => {
    const { host, chat } = await afterReload({});
    await host.shutDown();
    const path = await host.history.pathOf(chat.id);
    appendFileSync(path, 'garbage\n');
    expect(lines(await host.twin().load(chat.id))).toEqual([
      ...TWO_TURNS,
      expect.stringContaining('This stored chat is damaged. 1 of its records'),
    ]);
    writeFileSync(path, '{"format":99}\n');
    await expect(host.twin().load(chat.id)).rejects.toThrow('A newer version of Skillet stored this chat.');
  });

  test('two windows that continue one chat lose nothing', async () => {
    const { host, chat } = await chatWith();
    await ask(chat, 'shared');
    host.chats.flush();
    const other = host.twin();
    const copy = await other.load(chat.id);
    for (const [window, open, words] of [
      [other, copy, 'b1'],
      [host, chat, 'a1'],
      [other, copy, 'b2'],
      [host, chat, 'a2'],
    ] as const) {
      await ask(open, words);
      window.chats.flush();
    }
    const third = host.twin();
    const stored = await Promise.all((await third.history.list()).map(({ path }) => third.chats.load(path)));
    const prompts = stored.map((loaded) =>
      lines(loaded)
        .filter((line) => line.startsWith('user'))
        .join()
        .replaceAll('user: ', ''),
    );
    expect(prompts.sort()).toEqual(['shared,a1,a2', 'shared,b1,b2']);
    for (const loaded of stored) await ask(loaded, 'apart');
    expect(new Set(stored.map(({ state }) => state.fields.sessionId)).size).toBe(2);
  });

  test('keeps one file for a chat, none for an empty one, and searches their content', async () => {
    const { host, chat } = await afterReload({
      onPrompt: (session) => ['A peri', 'winkle\nflower'].forEach((words) => session.say(words)),
    });
    await ask(chat, 'three');
    await host.newChat();
    host.chats.flush();
    expect(readdirSync(host.history.folder)).toHaveLength(1);
    const found = [];
    for (const query of ['PERIWINKLE flower', 'sessionId'])
      for await (const { chat: hit, excerpt } of host.history.search(query)) found.push([hit.title, excerpt]);
    expect(found).toEqual([['one', 'A periwinkle flower']]);
  });

  test('searches pasted text, even after a paste that is gone, but no attached file', async () => {
    const { host, chat } = await chatWith();
    const attach = (content, type = PASTED_TEXT_TYPE) => host.core.attachments.add(chat.id, 'a', type, btoa(content));
    const [gone, paste] = [await attach('Gone'), await attach(`${'line\n'.repeat(2000)}A periwinkle\nflower`)];
    await ask(chat, draft`See ${gone} ${paste} ${await attach('A marigold', 'text/plain')}`);
    rmSync(gone.path);
    host.chats.flush();
    const found = [];
    for (const query of ['PERIWINKLE flower', 'marigold'])
      for await (const { excerpt } of host.history.search(query)) found.push(excerpt);
    expect(found).toEqual([expect.stringMatching(/line A periwinkle flower$/)]);
  });

  test('says when it cannot write, and catches up when it can', async () => {
    const { host, chat } = await chatWith();
    writeFileSync(host.storage, 'not a folder');
    await ask(chat, 'one');
    await chat.review.settled;
    expect(lines(chat)).toContainEqual(expect.stringMatching(/^notice: This chat cannot be saved\./));
    rmSync(host.storage);
    host.chats.flush();
    expect(lines(await host.twin().load(chat.id))).toEqual(lines(chat));
  });
});
