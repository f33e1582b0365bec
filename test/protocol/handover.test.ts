import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { exportMarkdown } from '../../src/core/chat/export';
import { draft, shown } from '../support/drafts';
import { agentEdit, read, turn } from '../support/edits';
import { commandEntry, rpcError, skillEntry } from '../support/fake-agent';
import { writeSkill } from '../support/files';
import { ask, lines } from '../support/host';
import { project, rewindTo, undoAll } from '../support/review';

/** A chat with `agent`, which has used a skill and changed a file, and a second agent. */
async function begun(otherOptions = {}, otherSettings = {}) {
  const setup = await project({ 'a.txt': 'old\n' }, { capabilities: { prompt: { skill: { inline: {} } }, fork: {} } });
  const { host, agent, chat, at } = setup;
  const skillFile = writeSkill(host.folder, 'alpha', 'plugin');
  agent.session.list([skillEntry('alpha', skillFile), skillEntry('built-in')]);
  await expect.poll(() => chat.state.fields.catalog.skills).toHaveLength(2);
  agent.onPrompt = (session) => {
    const entries = [{ content: 'Write the TODO', status: 'in_progress', priority: 'high' }];
    session.update({ sessionUpdate: 'plan_update', plan: { type: 'items', planId: 'todo', entries } });
    session.update({ sessionUpdate: 'plan_update', plan: { type: 'markdown', planId: 'plan', content: '# The PLAN' } });
    agentEdit(session, at('a.txt'), () => 'new\n');
    session.say('FIRST reply');
  };
  await ask(chat, draft`Do the TASK with [alpha] and [built-in]`);
  agent.onPrompt = (session) => session.say('Back again');
  const other = await host.fake(
    { onPrompt: (session) => session.say('SECOND reply'), ...otherOptions },
    otherSettings,
    'other',
  );
  const moveTo = (id, target = chat) => target.continueWith({ agentId: id, agentTitle: id, configValues: {} });
  return { ...setup, other, skillFile, moveTo };
}

const lastPrompt = (agent) => shown(agent.prompts.at(-1));
const divider = (chat): any => chat.state.rows.findLast(({ kind }) => kind === 'handover');
const among = (text, words) => words.filter((word) => text.includes(word));

test('the next agent gets the conversation, plan, todos, files and skills once, although the first has crashed', async () => {
  const { agent, other, chat, moveTo, at } = await begun();
  agent.process.order({ exit: 1 });
  await expect.poll(() => chat.state.fields.connection.phase).toBe('failed');
  await moveTo('other');
  const preview = (await chat.handover.prepare()).text;
  await ask(chat, 'Go on');
  const parts = [
    'TASK',
    'FIRST reply',
    '# The PLAN',
    '- [ ] Write the TODO',
    '- a.txt (modified, +1 -1)',
    'BODY_ALPHA',
  ];
  expect(among(lastPrompt(other), [...parts, preview])).toEqual([...parts, preview]);
  expect([agent.processes.length, divider(chat)]).toMatchObject([
    1,
    {
      sentText: preview,
      included: ['2 messages', 'the plan', '1 todo', '1 changed file'],
      leftOut: ['the output of 1 tool call'],
      unsentSkills: ['built-in'],
    },
  ]);
  await ask(chat, 'More');
  expect(lastPrompt(other)).toBe('More');
  expect(
    exportMarkdown(chat.state)
      .match(/^## .*|\*\*Continued.*/gm)
      .join(),
  ).toBe('## You,## agent,**Continued with other**,## You,## other,## You,## other');
  await undoAll(chat);
  expect(read(at('a.txt'))).toBe('old\n');
});

test("a skill goes by the agent's own route, and one that is left out or gone holds nothing back", async () => {
  const { other, chat, moveTo } = await begun({ commands: [skillEntry('alpha'), skillEntry('built-in')] });
  await moveTo('other');
  await chat.handover.leaveOutSkill('built-in');
  await ask(chat, 'Go on');
  expect(among(lastPrompt(other), ['[alpha]', '[built-in]', 'BODY_ALPHA'])).toEqual(['[alpha]']);

  const second = await begun();
  rmSync(second.skillFile);
  await second.moveTo('other');
  expect([(await ask(second.chat, 'Go on')).outcome, divider(second.chat).unsentSkills]).toEqual([
    'completed',
    ['built-in', 'alpha'],
  ]);
});

test('going back after a reload resumes the first session with only what it missed', async () => {
  const { host, agent, other, chat, moveTo } = await begun({ commands: [commandEntry('compact')] });
  await moveTo('other');
  await ask(chat, '/compact');
  await ask(chat, 'Go on');
  expect([shown(other.prompts[0]), among(lastPrompt(other), ['TASK'])]).toEqual(['/compact', ['TASK']]);
  await host.shutDown();
  const reopened = await host.twin().load(chat.id);
  await moveTo('agent', reopened);
  await ask(reopened, 'And now?');
  expect(agent.calls('session/resume').map(({ sessionId }) => sessionId)).toEqual(['session-1']);
  expect(among(lastPrompt(agent), ['TASK', 'FIRST', 'a.txt', 'Go on', 'Assistant (other):\nSECOND reply'])).toEqual([
    'Go on',
    'Assistant (other):\nSECOND reply',
  ]);
  const [stored] = await host.history.list();
  expect(stored.sessions.map(({ agentId }) => agentId).toSorted()).toEqual(['agent', 'other']);
});

test('an agent that has lost its session gets the whole conversation', async () => {
  const { agent, chat, moveTo } = await begun();
  await moveTo('other');
  await ask(chat, 'Go on');
  agent.handlers['session/resume'] = () => Promise.reject(rpcError(-32002, 'No such session'));
  await moveTo('agent');
  await ask(chat, 'And now?');
  expect(among(lastPrompt(agent), ['TASK', 'SECOND reply', 'BODY_ALPHA'])).toHaveLength(3);
  expect(lines(chat).filter((line) => line.startsWith('notice'))).toEqual([]);
});

test('trying agents without a message leaves one divider, and none after going back', async () => {
  const { host, agent, chat, moveTo } = await begun();
  host.settings.agents.missing = { command: 'no-such-program' };
  const dividers = () => lines(chat).filter((line) => line.startsWith('handover'));
  await moveTo('missing');
  expect([chat.state.fields.connection.phase, chat.state.fields.catalog.skills]).toEqual(['failed', []]);
  await moveTo('other');
  expect(dividers()).toEqual(['handover: Continued with other']);
  await moveTo('agent');
  await ask(chat, 'Again');
  expect([dividers(), lastPrompt(agent), agent.session.id]).toEqual([[], 'Again', 'session-1']);
});

test('a running turn ends, and its queue waits for the next agent', async () => {
  const { agent, other, chat, moveTo } = await begun();
  agent.onPrompt = (session) => (session.say('Halfway'), session.cancelled);
  const [running, queued] = [ask(chat, 'Work'), ask(chat, draft`Queued [alpha]`)];
  await expect.poll(() => lines(chat).at(-1)).toBe('agent: Halfway');
  await moveTo('other');
  expect([(await running).outcome, other.prompts]).toEqual(['interrupted', []]);
  chat.resumeQueue();
  await queued;
  expect(lastPrompt(other)).toMatch(/^Queued alpha[^]*Halfway[^]*BODY_ALPHA/);
});

test('a rewind to either side of the divider restores the files, and tells the current agent all before it', async () => {
  const setup = await begun({ capabilities: { prompt: {}, fork: {} } });
  const { chat, other, at, moveTo } = setup;
  const edit = (word) => (session) => (agentEdit(session, at('a.txt'), () => word), session.say(`Wrote ${word}`));
  const before = await turn(setup, edit('two'), 'Before');
  await moveTo('other');
  const after = await turn({ ...setup, agent: other }, edit('three'), 'After');
  other.onPrompt = (session) => session.say('Done.');
  for (const [message, content, seen] of [
    [after, 'two', ['TASK', 'Wrote two']],
    [before, 'new\n', ['TASK']],
  ] as any) {
    const fork = await rewindTo({ host: setup.host, chat }, message);
    await ask(fork, 'Instead');
    expect([read(at('a.txt')), among(lastPrompt(other), ['TASK', 'Wrote two', 'Wrote three'])]).toEqual([
      content,
      seen,
    ]);
    expect(lines(fork).filter((line) => line.startsWith('handover'))).toEqual(['handover: Continued with other']);
  }
  expect(other.calls('session/fork')).toEqual([]);
});

test("the first agent's key does not reach the next, even after a reload, and code about keys does", async () => {
  const setup = await project({}, {}, { env: { API_KEY: '9f8e7d6c5b4a' } });
  const { host, chat } = setup;
  await turn(setup, (session) => session.say('It is 9f8e7d6c5b4a, so const token=readToken();'));
  const other = await host.fake({}, {}, 'other');
  await host.shutDown();
  const twin = host.twin();
  const reopened = await twin.load(chat.id);
  await twin.chats.continueWith(reopened, 'other');
  await ask(reopened, '/tmp/out.log has more');
  expect(lastPrompt(other)).toContain('It is ***, so const token=readToken();');
});

test('each agent is told of an undo, and the file no longer counts as changed', async () => {
  const { agent, other, chat, moveTo } = await begun();
  await undoAll(chat);
  await moveTo('other');
  await ask(chat, 'Go on');
  await moveTo('agent');
  await ask(chat, 'Back');
  const told = [other, agent].map(
    (each) => among(lastPrompt(each), ['## Changed files', 'undone changes\n\n- a.txt']).length,
  );
  expect([told, lastPrompt(other).includes('## Changed files')]).toEqual([[1, 1], false]);
});
