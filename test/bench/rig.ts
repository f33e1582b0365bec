// The editor with Skillet, the baseline and the probe, and the ways to time what their pages show.
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { ROOT } from '../../scripts/lib/project';
import { ChatPage, Editor } from '../support/editor';

const HERE = join(ROOT, 'test/bench');

/** Runs in a page. Resolves once the mark has been painted. */
const WATCH = `(mark) => new Promise((resolve) => {
  let [last, longestGap] = [performance.now(), 0];
  const frame = () => {
    longestGap = Math.max(longestGap, performance.now() - last);
    last = performance.now();
    const log = document.querySelector('[role=log]');
    const walker = document.createTreeWalker(log ?? document.head, NodeFilter.SHOW_TEXT);
    let [node, tail] = [walker.lastChild(), ''];
    for (let count = 0; node && tail.trim().length < 100 && count < 60; node = walker.previousNode(), count++) tail = node.data.slice(-200) + tail;
    const found = new RegExp('END ' + mark + '\\\\d* (\\\\d+) (\\\\d+) ---').exec(tail);
    if (!found) return requestAnimationFrame(frame);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve({ shownAt: Date.now(), total: Date.now() - found[1], lag: Date.now() - found[2], longestGap });
    port2.postMessage(0);
  };
  requestAnimationFrame(frame);
})`;

/** Runs in a page. Times each key from its event until a frame has been painted. */
const TIME_KEYS = `() => {
  window.keyTimes = [];
  const frame = (start) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => window.keyTimes.push(performance.now() - start);
    port2.postMessage(0);
  };
  window.onkeydown = ({ timeStamp }) => void requestAnimationFrame(() => frame(timeStamp));
}`;

async function inPage(page: ChatPage, expression: string): Promise<any> {
  return (await (await page.frame.locator('body').elementHandle()).ownerFrame()).evaluate(expression);
}

export function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export class Rig {
  editor: Editor;
  private socket;
  private answers;
  private serial = 0;
  private readonly server = createServer();

  static async start() {
    const rig = new Rig();
    await once(rig.server.listen(0, '127.0.0.1'), 'listening');
    const agents = { v1: rig.agent(1), v2: rig.agent(2) };
    rig.editor = await Editor.start(
      { 'skillet.agents': agents },
      { env: { BENCH_PORT: String((rig.server.address() as any).port) } },
    );
    rig.editor.page.setDefaultTimeout(90_000);
    const index = join(rig.editor.profile.extensions, 'extensions.json');
    const added = ['baseline', 'probe'].map((name) => {
      const path = join(rig.editor.profile.extensions, `bench.${name}-1.0.0`);
      cpSync(join(HERE, name), path, { recursive: true });
      return {
        identifier: { id: `bench.${name}` },
        version: '1.0.0',
        location: { $mid: 1, scheme: 'file', path },
        relativeLocation: `bench.${name}-1.0.0`,
      };
    });
    writeFileSync(index, JSON.stringify([...JSON.parse(readFileSync(index, 'utf8')), ...added]));
    return rig;
  }

  agent(version: number) {
    return { command: process.execPath, args: [join(HERE, 'agent.mjs'), `${version}`] };
  }

  /** A new window, in which neither extension has been activated. */
  async load(folder = this.editor.workspace) {
    const { page, server } = this.editor;
    if (this.socket) await this.command('workbench.view.explorer');
    const connected = once(this.server, 'connection', { signal: AbortSignal.timeout(90_000) });
    await page.goto(`${server.url}/?folder=${folder}`);
    [this.socket] = await connected;
    this.socket.setNoDelay().on('error', () => {});
    this.answers = createInterface({ input: this.socket }).on('error', () => {});
    await delay(3000);
  }

  async probe(...task): Promise<any> {
    this.socket.write(`${JSON.stringify(task)}\n`);
    return JSON.parse((await once(this.answers, 'line', { signal: AbortSignal.timeout(60_000) }))[0]);
  }

  command(...command) {
    return this.probe('command', ...command);
  }

  pageOf(side: 'skillet' | 'baseline') {
    return new ChatPage(
      this.editor.page
        .frameLocator(`iframe.webview[src*="extensionId=${side === 'skillet' ? 'skillet.skillet' : 'bench.baseline'}"]`)
        .frameLocator('#active-frame'),
    );
  }

  /** Shows one side, with an empty transcript. */
  async fresh(side: 'skillet' | 'baseline', version: number) {
    const page = this.pageOf(side);
    if (side === 'baseline') await this.command('baseline.log.focus');
    else {
      await this.command('skillet.closeChat');
      await this.command('skillet.newChat', `v${version}`);
      await page.frame.getByRole('heading', { name: `Chat with v${version}` }).waitFor();
    }
    await page.box.click();
    await delay(700);
    return page;
  }

  watch(page: ChatPage, mark: string): Promise<any> {
    return inPage(page, `(${WATCH})(${JSON.stringify(mark)})`);
  }

  /** Has the agent play a workload on one side. `meanwhile` runs as it streams. */
  async play(
    side: 'skillet' | 'baseline',
    version: number,
    workload: string,
    meanwhile = async (_page: ChatPage) => {},
  ) {
    const page = await this.fresh(side, version);
    const mark = `run${++this.serial}x`;
    await this.editor.page.keyboard.insertText(`${side === 'baseline' ? `${version} ` : ''}${workload} ${mark}`);
    const shown = this.watch(page, mark);
    await delay(300);
    await page.press('Enter');
    await meanwhile(page);
    const result = { ...(await shown), mark };
    await page.button('Stop').waitFor({ state: 'detached' });
    return result;
  }

  /** The median time of these keys. The pauses are uneven, so that keys do not fall in step with frames. */
  async timeKeys(page: ChatPage, keys: string[]) {
    await inPage(page, `(${TIME_KEYS})()`);
    for (const [index, key] of keys.entries()) {
      await page.press(key);
      await delay(90 + ((index * 7) % 23));
    }
    return median(await inPage(page, 'window.keyTimes'));
  }

  /** Writes a CPU profile of the extension host, and one of the window with its webviews. */
  async profiled(stem, task) {
    const session = await this.editor.page.context().newCDPSession(this.editor.page);
    await session.send('Profiler.enable');
    await Promise.all([session.send('Profiler.start'), this.probe('startProfile')]);
    await task();
    mkdirSync(dirname(stem), { recursive: true });
    writeFileSync(`${stem}-page.cpuprofile`, JSON.stringify((await session.send('Profiler.stop')).profile));
    await this.probe('saveProfile', `${stem}-host.cpuprofile`);
  }

  async stop() {
    this.socket?.destroy();
    this.server.close();
    await this.editor.stop();
  }
}
