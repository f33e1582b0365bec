// A short run of the agents that the other suites leave out, and of the model pickers.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { PINNED_AGENTS } from '../../scripts/lib/real-agents';
import { commandOf } from '../../src/core/chat/command';
import { summarizeTool } from '../../src/core/chat/tool-summary';
import { fileAttachment } from '../../src/host/chat/attachments';
import { draft, shown, text } from '../support/drafts';
import { read } from '../support/edits';
import { PNG, write } from '../support/files';
import { ask, idle, lines, nextRequest } from '../support/host';
import { MORE_AGENTS } from '../support/real-agents';
import { allowEverything, realChat } from '../support/real-chat';
import { rewindTo } from '../support/review';
import { NAMES, PLACES } from '../support/skill-places';
import { skillWorld } from '../support/skill-world';

const BODIES = ['BODY_ALPHA', 'BODY_BETA', 'BODY_GAMMA'];
const withField =
  (field) =>
  ({ put, own }) =>
    put(own, { change: (skill) => skill.replace('\n---', `\n${field}\n---`) });
const CASES = {
  ...PLACES,
  ...NAMES,
  '`disabled: true`': withField('disabled: true'),
  '`enabled: false`': withField('enabled: false'),
};

/** Cline's model is told only the names, in the description of a tool. */
function namesToldToCline(model) {
  return /Available skills: ([^"]*)\."/.exec(model.requestsWith('Hello').at(-1))[1].split(', ');
}

describe.each(MORE_AGENTS)('%s', (agent) => {
  test('loads the skills that are predicted, in each place and with each name', async () => {
    // Cline reads only the repository's root, so that is where its own folder is.
    const world = await skillWorld(agent, CASES, { isOwnAtRoot: agent === 'cline' });
    const predicted = await world.statuses();
    await world.start();
    await ask(world.chat, 'Hello');
    const confirmed = await world.statuses();
    const summary = ({ isLoaded, route, problem }) => ({ isLoaded, route, problem: problem?.summary });
    for (const { label, path, description } of world.skills) {
      const status = confirmed(path);
      expect.soft(summary(status), label).toEqual(summary(predicted(path)));
      if (agent !== 'cline') expect.soft(world.model.timesSeen(description) > 0, label).toBe(status.isLoaded);
    }
    if (agent !== 'cline') return;
    const loaded = [...world.chat.skillContext.skills.predictions.values()].filter(({ state }) => state === 'loaded');
    expect(namesToldToCline(world.model).sort()).toEqual(loaded.map(({ name }) => name).sort());
    allowEverything(world.chat);
    await ask(world.chat, world.model.cue({ skill: 'twice', path: '' }));
    for (const { label, path, body } of world.skills.filter((skill) => skill.label.startsWith('One name twice')))
      expect(world.model.timesSeen(body) > 0, label).toBe(confirmed(path).isLoaded);
  });

  test('runs chips, asks before it acts, has its edit reviewed, stops, and reports a refused key', async () => {
    const { host, model, chat } = await realChat(agent, undefined, (made) => {
      write(made.workspace, 'notes.txt', 'It names /gamma here.\n    INDENTED\n');
      write(made.workspace, 'edited.txt', 'one\ntwo\n');
      write(made.workspace, 'dot.png', Buffer.from(PNG, 'base64'));
      made.settings.editorTools = true;
      made.queries.problems = () => [{ path: join(made.workspace, 'a.ts'), line: 1, text: 'FROM_THE_EDITOR' }];
    });
    expect(PINNED_AGENTS[agent][0]).toContain(`@${chat.profile.testedVersion}`);
    const [notes, edited] = ['notes.txt', 'edited.txt'].map((name) => join(host.workspace, name));
    const lastTool = (): any => chat.state.rows.findLast(({ kind }) => kind === 'tool');
    const answered = async (act, kind) => {
      void chat.send([text(model.cue(act))]);
      const request = await nextRequest(chat);
      const { optionId } = request.options.find((option) => option.kind === kind);
      chat.answer(request.id, { action: 'choose', optionId });
      await idle(chat);
      return request;
    };

    await ask(chat, draft`[alpha] please`);
    expect(model.sawAmong(BODIES)).toEqual(['BODY_ALPHA']);
    await ask(chat, draft`Now use [beta] on ${fileAttachment(notes)} please`);
    expect(model.sawAmong([...BODIES, '    INDENTED'])).toEqual(['BODY_ALPHA', 'BODY_BETA', '    INDENTED']);
    const { outcome } = await ask(chat, draft`[alpha] on ${fileAttachment(join(host.workspace, 'dot.png'))}`);
    // Cline advertises images but drops them, so the message is refused.
    expect([outcome, model.timesSeen('data:image/')]).toEqual(agent === 'cline' ? ['rejected', 0] : ['completed', 1]);

    const edit = await answered({ edit: edited, from: 'two', to: 'three' }, 'allow_once');
    expect(edit.tool.content.find(({ type }) => type === 'diff').patch).toMatch(/-two\n[^]*\+three/);
    expect(edit.title).not.toMatch(/[`{]/);
    await chat.review.settled;
    expect([readFileSync(edited, 'utf8'), chat.state.fields.review.files]).toMatchObject([
      'one\nthree\n',
      [{ path: edited, isByAgent: true, lines: { added: 1, removed: 1 } }],
    ]);

    const touched = join(host.workspace, 'touched.txt');
    const shell = `echo ${'long '.repeat(40)}&& touch ${touched} && exit 3`;
    expect((await answered({ shell }, 'reject_once')).command).toBe(shell);
    expect([existsSync(touched), summarizeTool(lastTool(), chat.state).status]).toEqual([false, 'rejected']);
    await answered({ shell }, 'allow_once');
    expect([existsSync(touched), summarizeTool(lastTool(), chat.state)]).toMatchObject([
      true,
      { status: 'failed', facts: ['exit 3', expect.any(String)] },
    ]);

    allowEverything(chat);
    await ask(chat, model.cue({ skill: 'gamma', path: '' }));
    expect(lastTool().skill).toMatchObject({ name: 'gamma' });
    await ask(chat, model.cue({ use: 'problems' }));
    expect(model.timesSeen('FROM_THE_EDITOR') > 0).toBe(agent === 'kilo');

    const requests = model.requestsWith('').length;
    const stopped = chat.send([text(model.cue({ dawdle: true }))]);
    await expect.poll(() => model.requestsWith('').length).toBeGreaterThan(requests);
    chat.stop();
    expect([(await stopped).outcome, lines(chat).at(-1)]).toEqual([
      'stopped',
      expect.stringMatching(/^notice: Stopped/),
    ]);

    const refused = model.cue({ status: 401 });
    await ask(chat, refused);
    expect([chat.state.fields.signInMessage, shown(chat.state.fields.draft)]).toEqual([expect.any(String), refused]);
  });

  test('is stopped for a steer, resumes after a restart in mid-turn, and is rewound', async () => {
    const { host, model, chat } = await realChat(agent);
    const [rejected, made] = ['rejected.txt', 'made.txt'].map((name) => join(host.workspace, name));
    const words = ['ASTER', 'BORAGE', 'CLOVER', 'DAISY', 'BODY_ALPHA', 'FENNEL', 'an earlier session'];
    void chat.send([text(`ASTER ${model.cue({ shell: `touch ${rejected}` })}`)]);
    const { outcome } = await chat.reject((await nextRequest(chat)).id, [text('Use BORAGE instead')]);
    expect([outcome, model.timesSeen('BORAGE'), existsSync(rejected)]).toEqual(['completed', 1, false]);

    allowEverything(chat);
    const command = `echo x > ${made}; sleep 60`;
    const turn = chat.send([text(`CLOVER ${model.cue({ shell: command })}`)]);
    await expect.poll(() => read(made)).toBe('x\n');
    const steer = chat.send(draft`DAISY, and use [alpha]`, { steers: true });
    expect([(await turn).outcome, (await steer).outcome]).toEqual(['stopped', 'completed']);
    expect([model.timesSeen('DAISY'), model.timesSeen('BODY_ALPHA')]).toEqual([1, 1]);
    const stopped: any = chat.state.rows.findLast(({ kind }) => kind === 'tool');
    expect([commandOf(stopped, chat.state), summarizeTool(stopped, chat.state).status]).toEqual([command, 'cancelled']);

    const before = lines(chat);
    const unfinished = `FENNEL ${model.cue({ dawdle: true })}`;
    void chat.send([text(unfinished)]);
    // Droid says nothing until its model has finished, so its message still counts as unsent.
    await expect
      .poll(() => (agent === 'droid' ? model.timesSeen('FENNEL') > 0 : /Still going/.test(lines(chat).join())))
      .toBe(true);
    await host.shutDown();
    const reloaded = host.twin();
    const resumed = await reloaded.start(await reloaded.load(chat.id));
    expect(lines(resumed).slice(0, before.length)).toEqual(before);
    expect([lines(resumed)[before.length], shown(resumed.state.fields.draft)]).toEqual(
      agent === 'droid' ? [undefined, unfinished] : [`user: ${unfinished}`, ''],
    );
    await ask(resumed, 'Go on.');
    expect(model.sawAmong(words)).toEqual(words.slice(0, -1));

    await resumed.review.settled;
    const clover = resumed.state.rows.filter(({ kind }) => kind === 'user')[2];
    await ask(await rewindTo({ host: reloaded, chat: resumed }, clover), 'Do this instead.');
    expect([read(made), model.sawAmong(words)]).toEqual([undefined, ['ASTER', 'BORAGE', 'an earlier session']]);
  });
});

test.each([
  ['gemini', ['mode', 'model'], 'gemini-2.5-pro', 'gemini-2.5-pro'],
  ['pi', ['model', 'thought_level'], 'scripted/thinker', 'thinker'],
  ['droid', ['mode', 'model', 'thought_level'], 'custom:thinker', 'thinker'],
])('%s has one picker for each option, and asks for the picked model in a new chat too', async (agent, ...rest) => {
  const [categories, value, requested] = rest;
  const { host, model, chat } = await realChat(agent);
  const picker = ({ state }) => state.fields.options.find(({ category }) => category === 'model');
  expect(picker(chat).value).not.toBe(value);
  await chat.setConfigValue(picker(chat).id, value);
  for (const current of [chat, await host.newChat()]) {
    model.lastModel = undefined;
    expect(current.state.fields.options.map(({ category }) => category)).toEqual(categories);
    expect(picker(current).value).toBe(value);
    await ask(current, 'Hello');
    expect(model.lastModel).toBe(requested);
  }
});
