// What recording costs a turn, in the host alone, with a scripted agent.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { createHost } from '../../src/host/host';
import { median } from './rig';

const RUNS = 11;

export function makeFiles(folder, count) {
  for (let index = 0; index < count; index++) {
    const parent = join(folder, `package-${index % 50}`, `module-${index % 1000}`);
    mkdirSync(parent, { recursive: true });
    writeFileSync(join(parent, `component-${index}.ts`), `export const value${index} = ${index};\n`.repeat(20));
  }
}

export async function timed(task) {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

/** Resolves to a function that runs git in it. */
export async function makeRepository(root) {
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', '-c', 'gc.auto=0', ...args], {
      cwd: root,
    });
  makeFiles(root, 20_000);
  for (let index = 0; index < 10; index++)
    writeFileSync(
      join(root, `large-${index}.txt`),
      Array.from({ length: 2400 }, (_, line) => `${(line * 7919) % 2400} ${'x'.repeat(400)}\n`).join(''),
    );
  // Git reads a file again while it is as new as the index.
  await delay(2500);
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    ['commit', '-qm', 'Start'],
  ])
    git(...args);
  return git;
}

export async function timeReview(folder) {
  const root = join(folder, 'repository');
  const git = await makeRepository(root);
  const stamp = join(folder, 'received');
  const agents = {
    agent: { command: process.execPath, args: [join(import.meta.dirname, 'editing-agent.mjs'), stamp] },
  };
  const host = createHost({
    storage: join(folder, 'storage'),
    home: folder,
    version: '0',
    log() {},
    getSetting: (key) => ({ agents })[key],
    editor: { workspaceFolders: () => [root] },
  });
  const chat = host.chats.create('agent', root);
  const send = (text) => chat.send([{ type: 'text', text }]);
  const first = await timed(() => host.snapshots.open(root));
  await chat.start();

  /** From Enter until the agent has the prompt, after the user has changed ten files. */
  const timeSending = async () => {
    const [ours, theirs] = [[], []];
    await chat.review.settled;
    await delay(2500);
    for (let run = 0; run < RUNS; run++) {
      for (let index = 0; index < 10; index++)
        appendFileSync(join(root, `package-${index}`, `module-${index}`, `component-${index}.ts`), '//\n');
      theirs.push(await timed(() => git('status')));
      const sentAt = Date.now();
      await send('hello');
      ours.push(Number(readFileSync(stamp, 'utf8')) - sentAt);
      await chat.review.settled;
    }
    return { ours: median(ours), status: median(theirs) };
  };
  const clean = await timeSending();
  await send('sort');
  const pending = await timeSending();
  if (chat.state.fields.review.files.length !== 10) throw new Error('The large files are not pending.');
  await chat.review.keep(chat.state.fields.review.files.map(({ id }) => id));

  // The baseline's agent does the same work, but reports each call as a read, which is not recorded.
  const [live, unrecorded] = [[], []];
  for (let run = 0; run < 3; run++)
    for (const [times, text] of [
      [live, 'work'],
      [unrecorded, 'work quietly'],
    ] as const) {
      times.push(await timed(() => send(text)));
      await chat.review.settled;
    }
  await host.shutDown();
  return { first, clean, pending, live: median(live), unrecorded: median(unrecorded) };
}
