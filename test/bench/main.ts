// Prints the table in docs/performance.md, which also gives the method.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ROOT, VSIX } from '../../scripts/lib/project';
import { timeComparison } from './compare';
import { benchHistory } from './history';
import { timeOpening } from './opening';
import { median, Rig } from './rig';
import { makeFiles, timeReview } from './review';
import { timeWorktree } from './worktree';

const RUNS = Number(process.env.BENCH_RUNS ?? 5);
/** For the parts that take long, and whose figures vary little or are far from their targets. */
const FEW_RUNS = Math.min(RUNS, 3);
const VERSIONS = [1, 2];
/** What is exactly linear, or flat, measures a little above that half of the time. */
const NOISE = 1.2;
let misses = 0;

function row(work, ours, theirs, unit, target?: number) {
  const figure = (value) =>
    `${value < 10 && !Number.isInteger(value) ? value.toFixed(1) : Math.round(value).toLocaleString('en')}${unit && ` ${unit}`}`;
  const ratio = ours / theirs;
  const isMissed = target !== undefined && !(ratio <= target);
  misses += Number(isMissed);
  console.log(
    `| ${work} | ${figure(ours)} | ${figure(theirs)} | ${Number.isFinite(ratio) ? ratio.toFixed(2) : ''} | ${target ?? ''}${isMissed ? ' MISSED' : ''} |`,
  );
}

/** Takes turns between the measurements, so that a busy spell hits all alike. Gives each one's medians, by key. */
async function inTurns(measurements, runs = RUNS) {
  const samples = measurements.map(() => []);
  for (let run = 0; run < runs; run++)
    for (const [index, measure] of measurements.entries()) samples[index].push(await measure());
  return samples.map((all) =>
    Object.fromEntries(Object.keys(all[0]).map((key) => [key, median(all.map((sample) => sample[key]))])),
  );
}

const rig = await Rig.start();

const bothSides = (version, workload, runs?) =>
  inTurns(
    (['skillet', 'baseline'] as const).map((side) => () => rig.play(side, version, workload)),
    runs,
  );

/** Once the page has filled its window, which it does not while the transcript moves fast. */
async function elementCount() {
  await delay(1000);
  return rig.pageOf('skillet').frame.getByRole('log').locator('*').count();
}

async function reopen(version, title, mark) {
  const page = await rig.fresh('skillet', version);
  await rig.editor.command('Skillet: Show History');
  await rig.editor.quickPick.locator('.monaco-list-row').filter({ hasText: title }).first().waitFor();
  await delay(700);
  const shown = rig.watch(page, mark);
  const picked = rig.editor.quickPick.locator('.monaco-list-row').filter({ hasText: title }).first();
  await picked.hover();
  const start = Date.now();
  await rig.editor.page.mouse.down();
  await rig.editor.page.mouse.up();
  const total = (await shown).shownAt - start;
  await page.button('Stop').waitFor({ state: 'detached' });
  return { total };
}

async function processCount() {
  const parents = readdirSync('/proc').flatMap((pid) => {
    try {
      const [state, parent] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
      return state === 'Z' ? [] : [[pid, parent]];
    } catch {
      return [];
    }
  });
  const family = [String(await rig.probe('pid'))];
  for (const member of family) family.push(...parents.filter(([, parent]) => parent === member).map(([pid]) => pid));
  return family.length;
}

const retyping = (word) =>
  Array.from({ length: 3 }, () => [...word.split(''), ...word.split('').map(() => 'Backspace')]).flat();

const PARTS = {
  activation: () => timeOpening(rig, inTurns, row),

  async stream() {
    for (const version of VERSIONS) {
      const [ours, theirs] = await bothSides(version, 'chunks 20000');
      row(`v${version}: 20,000 chunks`, ours.total, theirs.total, 'ms', 1);
    }
  },

  async tasks() {
    for (const [name, version] of [
      ['claude', 2],
      ['codex', 2],
      ['opencode', 1],
    ] as const) {
      await rig.play('skillet', version, `${name} 20`);
      row(
        `A long task of ${name}, 20 times over: elements in the page, against 1,000`,
        await elementCount(),
        1000,
        '',
        1,
      );
    }
  },

  async rows() {
    for (const version of VERSIONS) {
      let mark;
      const [live, stored, replayed, theirs] = await inTurns([
        async () => ({ mark } = await rig.play('skillet', version, 'rows 5000')),
        () => reopen(version, mark, mark),
        () => reopen(version, 'own history', 'replay'),
        () => rig.play('baseline', version, 'rows 5000'),
      ]);
      row(`v${version}: 5,000 messages and tool calls, live`, live.total, theirs.total, 'ms', 1.25);
      row(`v${version}: the same, reopened from Skillet's history`, stored.total, theirs.total, 'ms', 2);
      row(`v${version}: the same, replayed from the agent's history`, replayed.total, theirs.total, 'ms', 1.5);
    }
  },

  async paced() {
    for (const version of VERSIONS) {
      const [ours, theirs] = await bothSides(version, 'paced 2000', FEW_RUNS);
      row(`v${version}: 200 chunks a second, lag at the end`, ours.lag, theirs.lag, 'ms', 2);
      row(`v${version}: 200 chunks a second, longest frame gap`, ours.longestGap, theirs.longestGap, 'ms', 2);
    }
  },

  async typing() {
    const folder = join(rig.editor.profile.folder, 'large');
    makeFiles(folder, 50_000);
    await rig.load(folder);
    for (const version of VERSIONS) {
      const page = await rig.fresh('skillet', version);
      await rig.play('skillet', version, 'chunks 1');
      const idle = await rig.timeKeys(page, retyping('service'));
      for (const [sigil, word, what] of [
        ['$', 'service', '1,000 skills'],
        ['@', 'nent-47', '50,000 files'],
      ]) {
        await page.type(sigil);
        await page.picker.getByRole('group', { name: sigil === '$' ? 'Skills' : 'Files' }).waitFor();
        row(
          `v${version}: a key that filters ${what}, against an idle key`,
          await rig.timeKeys(page, retyping(word)),
          idle,
          'ms',
          3,
        );
        await page.press('Backspace');
      }
      let busy;
      await rig.play(
        'skillet',
        version,
        'paced 2000',
        async () => void (busy = await rig.timeKeys(page, retyping('service'))),
      );
      row(`v${version}: a key during that stream, against an idle key`, busy, idle, 'ms', 3);
    }
  },

  async compare() {
    const { busy, idle } = await timeComparison(rig, retyping('service'), (all) => inTurns(all, FEW_RUNS));
    row('A key in a comparison of four streams, against an idle key', busy.inPage, idle.inPage, 'ms', 3);
    row("The same in the sidebar's message box", busy.inSidebar, idle.inSidebar, 'ms', 3);
  },

  async growth() {
    const withMemory = (version, workload) => async () => {
      await rig.fresh('skillet', version);
      const before = await rig.probe('memory');
      const result = await rig.play('skillet', version, workload);
      return { ...result, nodes: await elementCount(), memory: (await rig.probe('memory')) - before };
    };
    for (const version of VERSIONS)
      for (const [name, size, what] of [
        ['chunks', 20_000, '200,000 chunks'],
        ['rows', 5000, '50,000 rows'],
        // Both sizes end on a whole piece, so that both pages show the same.
        ['code', 2600, 'a 1 MB code block'],
      ] as const) {
        const [small] = await inTurns([withMemory(version, `${name} ${size}`)], FEW_RUNS);
        const large = await withMemory(version, `${name} ${10 * size}`)();
        row(`v${version}: ${what}, against a tenth: time`, large.total, small.total, 'ms', 10 * NOISE);
        row(`v${version}: ${what}, against a tenth: host memory`, large.memory, small.memory, 'MiB', 10 * NOISE);
        row(`v${version}: ${what}, against a tenth: elements in the page`, large.nodes, small.nodes, '', NOISE);
      }
  },

  async chats() {
    const cycle = async (count) => {
      const page = rig.pageOf('skillet');
      for (let index = 0; index < count; index++) {
        await rig.command('skillet.newChat', `v${1 + (index % 2)}`);
        await page.frame.getByRole('heading', { name: `Chat with v${1 + (index % 2)}` }).waitFor();
        await page.box.fill(`rows 100 chat${index}x`);
        await page.press('Enter');
        await page.reply(`END chat${index}x`);
      }
      for (let index = 0; index < count; index++) await rig.command('skillet.closeChat');
      await rig.fresh('skillet', 1);
      await delay(20_000);
      return { memory: await rig.probe('memory'), processes: await processCount() };
    };
    const [before, after] = [await cycle(10), await cycle(100)];
    row('100 chats opened and closed, against before: host memory', after.memory, before.memory, 'MiB', 1.05);
    row('100 chats opened and closed, against before: processes', after.processes, before.processes, '', 1);
  },

  async snapshots() {
    const { first, clean, pending, live, unrecorded } = await timeReview(rig.editor.profile.folder);
    row('Enter until the prompt is sent, at 20,000 files, against `git status`', clean.ours, clean.status, 'ms', 2);
    row('The same with ten large files pending, against none', pending.ours, clean.ours, 'ms', 1.5);
    row('A turn of 200 tool calls, against one that is not recorded live', live, unrecorded, 'ms', 1.1);
    row('The first snapshot, in the background', first, clean.status, 'ms');
  },

  async worktree() {
    const { ours, git } = await timeWorktree(rig.editor.profile.folder);
    row('A worktree is ready, at 20,000 files, against `git worktree add`', ours, git, 'ms', 1.5);
  },

  history: () => benchHistory(rig.editor.profile.folder, row, NOISE),

  async size() {
    row('The VSIX, against 3 MB', statSync(VSIX).size / 1000, 3000, 'kB', 1);
  },
};

try {
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
  const unknown = chosen.find((name) => !(name in PARTS));
  if (unknown) throw new Error(`There is no part "${unknown}". There is: ${Object.keys(PARTS).join(', ')}.`);
  console.log(`${cpus().length} cores of ${cpus()[0].model}, medians of ${RUNS} runs\n`);
  console.log('| Work | Skillet | Baseline | Ratio | Target |\n| - | -: | -: | -: | -: |');
  for (const name of chosen) {
    await rig.load();
    // These load new windows, and so new extension hosts.
    const isProfiled = process.env.BENCH_PROFILE && !['activation', 'typing', 'compare'].includes(name);
    await (isProfiled ? rig.profiled(join(ROOT, 'test-results', name), PARTS[name]) : PARTS[name]());
  }
  console.log(`\n${misses} targets missed`);
  process.exitCode = Number(misses > 0);
} catch (error) {
  await rig.editor.page.screenshot({ path: 'test-results/bench.png' });
  throw error;
} finally {
  await rig.stop();
}
