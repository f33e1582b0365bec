// What the first History listing costs, in the host alone.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { createHost } from '../../src/host/host';
import { storeChat, storeFormat1Chat } from '../support/stored-chats';
import { timed } from './review';
import { median } from './rig';

const CHAT_COUNT = 2000;
const RUNS = 7;

/** By this process, as Linux counts them. */
const bytesRead = () => Number(/rchar: (\d+)/.exec(readFileSync('/proc/self/io', 'utf8'))[1]);

/** Each run is a new host, which has listed nothing. The stores take turns. */
async function measure(folder, store, sizes) {
  const stores = sizes.map((size) => {
    const storage = join(folder, `history-${size}`);
    let stored = 0;
    for (let index = 0; index < CHAT_COUNT; index++) stored += store(join(storage, 'chats'), `chat${index}`, size);
    return { storage, stored, times: [], reads: [] };
  });
  for (let run = 0; run < RUNS; run++)
    for (const { storage, times, reads } of stores) {
      const host = createHost({ storage, home: folder, version: '0', log() {}, getSetting() {} });
      const before = bytesRead();
      let chats;
      times.push(await timed(async () => (chats = await host.history.list())));
      reads.push(bytesRead() - before);
      if (chats.filter(({ sessions }) => sessions.length === 1).length !== CHAT_COUNT)
        throw new Error('Chats are missing.');
      await host.shutDown();
    }
  for (const { storage } of stores) rmSync(storage, { recursive: true });
  return stores.map(({ stored, times, reads }) => ({ stored, time: median(times), read: Math.max(...reads) }));
}

/** `row` prints one row of the table, and `noise` is the target for a figure that should be flat. */
export async function benchHistory(folder, row, noise) {
  for (const [what, store] of [
    ['chats', storeChat],
    ['chats of format 1', storeFormat1Chat],
  ] as const) {
    const [large, small] = await measure(folder, store, [1_000_000, 20_000]);
    const work = `First History listing, 2,000 ${what} of 1 MB`;
    row(`${work}: read, against stored`, large.read / 1e6, large.stored / 1e6, 'MB', 0.01);
    row(`${work}: time, against 20 kB`, large.time, small.time, 'ms', noise);
  }
}
