import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fileAttachment } from '../../src/host/chat/attachments';
import { candidateChoices } from '../../src/host/compare/choices';
import { ComparisonFeed } from '../../src/host/compare/comparison-feed';
import { changedFiles, differingFiles } from '../../src/host/compare/file-pairs';
import { draft, shown } from '../support/drafts';
import { rpcError, skillEntry } from '../support/fake-agent';
import { IS_WINDOWS, isAlive, write, writeSkill } from '../support/files';
import { Host, lines } from '../support/host';
import { git, initRepository } from '../support/review';

/** A repository, and scripted agents that are named by their keys. */
async function setUp(options: Record<string, any>) {
  const host = new Host();
  write(host.workspace, 'a.txt', 'old\n');
  initRepository(host);
  const agents: any = {};
  for (const [id, agent] of Object.entries(options)) agents[id] = await host.fake(agent, {}, id);
  const choices = Object.keys(options).map((agentId) => ({ agentId, agentTitle: agentId }));
  const start = (more: any = {}) =>
    host.core.comparisons.start({
      source: more.source ?? host.chats.create(choices[0].agentId, host.workspace),
      message: draft`Do it`,
      choices,
      ...more,
    });
  return { host, agents, start };
}

const writes = (files: Record<string, string>) => ({
  onPrompt(session) {
    for (const [name, content] of Object.entries(files)) write(session.process.cwd, name, content);
    session.say(`Wrote ${Object.keys(files).join(' and ')}.`);
  },
});
const slow = { onPrompt: (session) => session.cancelled };
const each = (comparison, read) =>
  expect.poll(() => comparison.candidates.map(({ summary }) => read(summary)), { interval: 20 });
const statuses = (comparison) => each(comparison, ({ status }) => status);

describe.skipIf(IS_WINDOWS)('a comparison', () => {
  test('runs each agent and its check in its own worktree, and survives a reload', async () => {
    const { host, start } = await setUp({
      good: writes({ 'a.txt': 'new\n', 'same.txt': 'same\n' }),
      bad: writes({ 'b.txt': 'one\ntwo\n', 'same.txt': 'same\n' }),
    });
    const comparison = await start({ checkCommand: 'grep new a.txt' });
    const results = ({ status, reply, changes, check }) => [status, reply?.text, changes?.added, check?.outcome];
    const expected = [
      ['finished', 'Wrote a.txt and same.txt.', 2, 'passed'],
      ['finished', 'Wrote b.txt and same.txt.', 3, 'failed'],
    ];
    await each(comparison, results).toEqual(expected);
    expect(git(host.workspace, 'status', '--porcelain')).toBe('');

    const [good, bad] = comparison.candidates.map(({ worktree }) => worktree);
    expect((await differingFiles(host.core.worktrees, good, bad)).pairs).toEqual([
      { path: 'a.txt', left: 'new\n', right: 'old\n' },
      { path: 'b.txt', left: undefined, right: 'one\ntwo\n' },
    ]);
    const image = write(good.path, 'image.png', Buffer.from([1, 0, 2]));
    expect((await changedFiles(host.core.worktrees, good)).pairs).toEqual([
      { path: 'a.txt', left: 'old\n', right: 'new\n' },
      { path: 'image.png', right: expect.stringContaining('A binary file of 3 bytes') },
      { path: 'same.txt', right: 'same\n' },
    ]);
    rmSync(image);

    comparison.setFollowUpDraft('Half a thou');
    await host.shutDown();
    const damaged = write(host.storage, 'comparisons/newer.json', '{"format":99}');
    const { core } = host.twin();
    await core.comparisons.restore();
    const [restored, ...others] = core.comparisons.all;
    await Promise.all(restored.candidates.map((candidate) => candidate.refreshChanges()));
    await each(restored, results).toEqual(expected);
    expect([restored.followUpDraft, others, existsSync(damaged)]).toEqual(['Half a thou', [], true]);

    await restored.sendFollowUp('And again');
    await each(restored, ({ status, check }) => [status, check?.outcome]).toEqual([
      ['finished', 'passed'],
      ['finished', 'failed'],
    ]);
    for (const { worktree } of restored.candidates) await core.worktrees.remove(worktree);
    await core.shutDown();
    expect([core.comparisons.all, readdirSync(join(host.storage, 'comparisons'))]).toEqual([[], ['newer.json']]);
  });

  test("that starts in another one's chat copies the workspace, and not that worktree", async () => {
    const { host, agents, start } = await setUp({ one: writes({ 'a.txt': 'new\n' }), two: {} });
    const first = await start();
    await statuses(first).toEqual(['finished', 'finished']);
    const [{ chat, worktree }] = first.candidates;
    const second = await start({ source: chat, message: draft`See ${fileAttachment(join(worktree.cwd, 'a.txt'))}` });
    await statuses(second).toEqual(['finished', 'finished']);
    const { source, cwd } = second.candidates[1].worktree;
    expect([source, agents.two.prompts.at(-1).at(-1).resource]).toEqual([
      host.workspace,
      { uri: `file://${cwd}/a.txt`, text: 'old\n' },
    ]);
  });

  test('goes on while others crash, are signed out or are slow, and loses no message', async () => {
    let isSignedIn = false;
    const { agents, start } = await setUp({
      crashes: { onPrompt: (session) => (session.say('Hm'), session.process.order({ exit: 1 }), session.cancelled) },
      signedOut: {
        version: 1,
        onPrompt: (session) => (isSignedIn ? session.say('Done.') : Promise.reject(rpcError(-32000, 'Sign in'))),
      },
      slow,
      fine: {},
    });
    const comparison = await start();
    await statuses(comparison).toEqual(['failed', 'signedOut', 'working', 'finished']);
    await each(comparison, ({ canSendAgain }) => canSendAgain).toEqual([true, true, false, false]);

    isSignedIn = true;
    agents.crashes.onPrompt = slow.onPrompt;
    await comparison.sendFollowUp('With tests');
    await statuses(comparison).toEqual(['working', 'finished', 'working', 'finished']);
    expect([agents.signedOut, agents.fine].map(({ prompts }) => prompts.at(-1)[0].text)).toEqual([
      'Do it\nWith tests',
      'With tests',
    ]);

    comparison.stop();
    await statuses(comparison).toEqual(['stopped', 'finished', 'stopped', 'finished']);
    await each(comparison, ({ queuedCount }) => queuedCount).toEqual([0, 0, 1, 0]);
  });

  test('reopens a chat that was closed, and gives the task again to one that was deleted', async () => {
    const { host, agents, start } = await setUp({ closed: {}, deleted: {} });
    const comparison = await start();
    await statuses(comparison).toEqual(['finished', 'finished']);
    const [closed, deleted] = comparison.candidates;
    await Promise.all([host.chats.close(closed.chat), host.chats.delete(deleted.chat)]);
    await comparison.sendFollowUp('With tests');
    await statuses(comparison).toEqual(['finished', 'finished']);
    expect(lines(closed.chat).filter((line) => line.startsWith('user'))).toEqual(['user: Do it', 'user: With tests']);
    expect(agents.deleted.prompts.at(-1)[0].text).toBe('Do it\nWith tests');
  });

  test('ends a running check on Stop, and when its worktree is removed', async () => {
    const { host, start } = await setUp({ first: {}, second: {} });
    const comparison = await start({ checkCommand: 'echo $$ > pid; exec sleep 600' });
    const [first, second] = comparison.candidates;
    const pidOf = ({ worktree }) => Number(readFileSync(join(worktree.cwd, 'pid'), 'utf8'));
    await expect.poll(() => pidOf(first) > 0 && pidOf(second) > 0).toBe(true);
    const pids = [first, second].map(pidOf);
    await host.core.worktrees.remove(first.worktree);
    await expect.poll(() => pids.map(isAlive)).toEqual([false, true]);
    comparison.stop();
    await each(comparison, ({ check }) => check.outcome).toEqual(['stopped']);
    expect(pids.map(isAlive)).toEqual([false, false]);
  });

  test("gives a skill to an agent that does not list it, and only the worktree's paths", async () => {
    const { host, agents, start } = await setUp({ lists: {}, lacks: { version: 1 } });
    agents.lists.commands = [skillEntry('alpha', writeSkill(host.workspace, 'alpha', '.claude/skills'))];
    const message = draft`Use [alpha] on ${fileAttachment(join(host.workspace, 'a.txt'))}`;
    const comparison = await start({ source: await host.newChat('lists'), message });
    await statuses(comparison).toEqual(['finished', 'finished']);
    expect(shown(comparison.overview.messages[0])).toBe('Use [alpha] on <a.txt>');
    expect(agents.lists.prompts[0]).toContainEqual(expect.objectContaining({ type: 'skill', name: 'alpha' }));
    const prompt = JSON.stringify(agents.lacks.prompts);
    expect(prompt).toContain('BODY_ALPHA');
    expect(prompt).toContain(join(comparison.candidates[1].worktree.cwd, 'a.txt'));
    expect(prompt).not.toContain(host.workspace);
    await host.shutDown();
    const { comparisons } = host.twin().core;
    await comparisons.restore();
    expect(comparisons.all[0].overview.messages).toEqual(comparison.overview.messages);
  });

  test('compares two models of one agent, and sends a page only what has changed', async () => {
    const model = (currentValue) => ({
      configOptions: [
        {
          id: 'model',
          name: 'Model',
          category: 'model',
          type: 'select',
          currentValue,
          options: ['small', 'medium', 'large'].map((value) => ({ value, name: value })),
        },
      ],
    });
    const handlers = { 'session/set_config_option': ({ value }) => model(value) };
    const { host, start } = await setUp({ agent: { version: 1, setup: model('small'), handlers } });
    host.settings.agents.remote = { url: 'http://127.0.0.1:1' };
    const source = await host.newChat();
    const choices = candidateChoices(host.core.settings(), [source.state.fields]);
    expect(choices.map((choice) => choice.model)).toEqual([undefined, 'small', 'medium', 'large']);
    const comparison = await start({ source, choices: choices.slice(2) });
    await each(comparison, ({ name, model: used, status }) => [name, used, status]).toEqual([
      ['agent · medium', 'medium', 'finished'],
      ['agent · large', 'large', 'finished'],
    ]);
    expect(comparison.candidates.map(({ chat }) => chat.state.fields.title)).toEqual(['medium: Do it', 'large: Do it']);
    expect(host.chats.create('agent', host.workspace).state.fields.configValues).toEqual({});

    await Promise.all(comparison.candidates.map((candidate) => candidate.refreshChanges()));
    const posted = [];
    const feed = new ComparisonFeed(comparison, (message) => posted.push(message));
    feed.start();
    expect(posted.splice(0).map(({ type }) => type)).toEqual(['comparison', 'candidate', 'candidate']);
    comparison.candidates[1].markApplied();
    await expect.poll(() => posted).toMatchObject([{ summary: { name: 'agent · large', isApplied: true } }]);
    feed.stop();
  });

  test('that cannot start says why, and leaves nothing', async () => {
    const host = new Host();
    await host.fake({});
    const source = host.chats.create('agent', host.workspace);
    const start = (count) =>
      host.core.comparisons.start({
        source,
        message: draft`Do it`,
        choices: Array.from({ length: count }, () => ({ agentId: 'agent', agentTitle: 'agent' })),
      });
    await expect(start(5)).rejects.toThrow('Choose 2 to 4');
    await expect(start(2)).rejects.toThrow(/git repository/);
    expect([host.core.comparisons.all, host.core.worktrees.list(), host.chats.all]).toEqual([[], [], [source]]);
  });
});
