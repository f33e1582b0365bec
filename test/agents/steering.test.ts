import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { draft, text } from '../support/drafts';
import { idle, lines, nextRequest } from '../support/host';
import { MODEL_REPLY } from '../support/model-server';
import { REAL_AGENTS } from '../support/real-agents';
import { allowEverything, realChat } from '../support/real-chat';

const STEERABLE = ['claude', 'codex', 'qwen'];
const steps = (count) => ({ steps: Array.from({ length: count }, (_, index) => `sleep 1; echo STEP_${index + 1}`) });
const userLines = (chat) => lines(chat).filter((line) => line.startsWith('user'));

describe.each([
  ['claude', 2],
  ['claude', 1],
  ['codex', 2],
  ['codex', 1],
  ['qwen', 1],
])('%s on v%i', (name, protocolVersion) => {
  const start = async () => {
    const started = await realChat(name, undefined, (host) => (host.settings.agents.agent = { protocolVersion }));
    allowEverything(started.chat);
    return started;
  };

  test('a steer with a skill reaches the model once, before the later steps of the same turn', async () => {
    const { model, chat } = await start();
    const turn = chat.send([text(model.cue(steps(6)))]);
    await expect.poll(() => lines(chat).join()).toContain('tool: ');
    const steer = chat.send(draft`PERIWINKLE, and use [alpha]`, { steers: true });
    expect([(await turn).outcome, (await steer).outcome]).toEqual(['completed', 'completed']);
    expect([model.timesSeen('PERIWINKLE'), model.timesSeen('BODY_ALPHA')]).toEqual([1, 1]);
    expect(model.firstSaw('PERIWINKLE')).toBeLessThan(model.firstSaw('STEP_5'));
    const kinds = chat.state.rows.map(({ kind }) => kind).filter((kind) => ['user', 'tool', 'turn'].includes(kind));
    expect(kinds.join(' ')).toMatch(/^user( tool)+ user( tool)+ turn$/);
  });

  test('a steer during the last words of a turn is answered once', async () => {
    const { model, chat } = await start();
    for (const word of ['ASTER', 'BORAGE', 'CLOVER']) {
      const before = lines(chat).length;
      const steered = new Promise((resolve) => {
        const stop = chat.patched.on(() => {
          if (!lines(chat).slice(before).join().includes('agent: The model')) return;
          stop();
          setImmediate(() => resolve(chat.send([text(word)], { steers: true })));
        });
      });
      await Promise.all([chat.send([text('Go on')]), steered]);
      await expect.poll(() => [model.timesSeen(word), lines(chat).at(-1)]).toEqual([1, `agent: ${MODEL_REPLY}`]);
      await idle(chat);
      expect(userLines(chat).filter((line) => line.includes(word))).toHaveLength(1);
    }
  });
});

test.each(REAL_AGENTS.filter((name) => !STEERABLE.includes(name)))('%s is stopped for a steer', async (name) => {
  const { model, chat } = await realChat(name);
  const turn = chat.send([text(model.cue({ dawdle: true }))]);
  await expect.poll(() => lines(chat).join()).toContain('Still going 1');
  const steer = chat.send([text('PERIWINKLE')], { steers: true });
  expect([chat.state.fields.canSteer, (await turn).outcome, (await steer).outcome]).toEqual([
    false,
    'stopped',
    'completed',
  ]);
  expect(model.timesSeen('PERIWINKLE')).toBe(1);
});

test.each(REAL_AGENTS.filter((name) => name !== 'pi'))(
  '%s gets the reason for a rejection before it takes another step',
  async (name) => {
    const { host, model, chat } = await realChat(name);
    const path = join(host.workspace, 'touched.txt');
    void chat.send([text(model.cue({ shell: `touch ${path}` }))]);
    const result = await chat.reject((await nextRequest(chat)).id, [text('Use PERIWINKLE instead')]);
    expect([result.outcome, model.timesSeen('PERIWINKLE'), existsSync(path)]).toEqual(['completed', 1, false]);
    const messages = lines(chat).filter((line) => !line.startsWith('notice'));
    expect(messages.slice(-2)).toEqual(['user: Use PERIWINKLE instead', `agent: ${MODEL_REPLY}`]);
  },
);

test.each(REAL_AGENTS)('%s runs a skill in the same way with a selection as context', async (name) => {
  const { host, model, chat } = await realChat(name);
  const path = join(host.workspace, 'a.ts');
  const context = {
    type: 'attachment',
    kind: 'selection',
    label: 'a.ts:1-2',
    path,
    lines: [1, 2],
    text: 'ASTER\n$beta',
  };
  await chat.send(draft`[alpha] this`, { context });
  expect(model.sawAmong(['BODY_ALPHA', 'BODY_BETA', 'ASTER'])).toEqual(['BODY_ALPHA', 'ASTER']);
});
