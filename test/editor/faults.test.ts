import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { isAlive } from '../support/files';
import { randoms, saidIn, story } from '../support/stories';
import { begin, useEditor } from '../support/use-editor';

const suite = useEditor(() => ({ agent: {} }));
const spinners = () => suite.editor.chat.frame.locator('.codicon-modifier-spin').count();

/** Starts a turn that plays its story up to a point, with a message queued and another being typed. */
async function playUntil(point, rest: Promise<unknown>) {
  const updates = story(2);
  const started = await begin(suite, 'agent', async (session, [{ text: words }]) => {
    if (words !== 'First') return session.say('Next.');
    for (const [index, update] of updates.entries()) {
      if (index === point) await rest;
      session.update(update);
      await delay(20);
    }
  });
  for (const words of ['First', 'Queued']) await started.chat.send(words);
  await started.chat.type('Draft');
  // Past the pause in which writes are batched.
  await delay(1000);
  return { ...started, said: saidIn(updates.slice(0, point)) };
}

test.each(randoms(1, 2, 14))('a view that is killed at step %i comes back with everything', async (point) => {
  const { promise, resolve } = resolvers();
  const { editor, chat } = await playUntil(point, promise);
  await chat.box.evaluate(() => ((window as any).isOld = true));
  await editor.command('Developer: Reload Webviews');
  resolve();
  await expect.poll(() => chat.box.evaluate(() => (window as any).isOld).catch(() => true)).toBeUndefined();
  await chat.reply('Next.');
  expect([saidIn(await chat.log.innerText()), await chat.draft(), await spinners()]).toEqual([
    saidIn(story(2)),
    'Draft',
    0,
  ]);
});

test.each(randoms(2, 2, 14))(
  'an extension host that is killed at step %i loses nothing, and leaves no agent behind',
  async (point) => {
    const { editor, agent, chat, said } = await playUntil(point, new Promise(() => {}));
    const { pid, parentPid } = agent.process;
    process.kill(parentPid, 'SIGKILL');
    await expect.poll(() => isAlive(pid)).toBe(false);
    await editor.open();
    await expect.poll(spinners).toBe(0);
    expect([saidIn(await chat.log.innerText()), await chat.draft()]).toEqual([said, 'Draft']);
    await chat.frame
      .getByRole('listitem')
      .filter({ hasText: 'Queued' })
      .getByRole('button', { name: 'Send now' })
      .click();
    await chat.reply('Next.');
  },
);

function resolvers() {
  let resolve = () => {};
  return { promise: new Promise<void>((settle) => (resolve = settle)), resolve };
}
