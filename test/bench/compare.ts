// What a key costs while four agents stream in a comparison.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { chooseAgents, comparisonOf } from '../support/compare';
import { git, commitAll } from '../support/review';
import { makeFiles } from './review';
import type { Rig } from './rig';

const WORKLOAD = 'paced 8000 compared';

/** Times the same keys in the follow-up box and in the sidebar's message box, with the streams and without. */
export async function timeComparison(rig: Rig, keys: string[], inTurns) {
  const { editor } = rig;
  const folder = join(editor.profile.folder, 'compared');
  makeFiles(folder, 1000);
  git(folder, 'init');
  commitAll(folder);
  const agents = Object.fromEntries([1, 2, 3, 4].map((index) => [`agent${index}`, rig.agent(1 + (index % 2))]));
  editor.changeSettings({ 'skillet.agents': { v1: rig.agent(1), v2: rig.agent(2), ...agents } });
  await rig.load(folder);
  await rig.command('skillet.newChat', 'v2');
  const { chat } = editor;
  await chat.ready();
  await chat.box.fill(WORKLOAD);
  await editor.command('Skillet: Compare Agents');
  await chooseAgents(editor, Object.keys(agents));

  const { page, followUp, status } = comparisonOf(editor);
  const allAre = (state: string, timeout?: number) =>
    Promise.all(Object.keys(agents).map((name) => status(name, state, timeout)));
  const time = async () => {
    await delay(1000);
    await followUp.click();
    const inPage = await rig.timeKeys(page, keys);
    await chat.box.click();
    return { inPage, inSidebar: await rig.timeKeys(chat, keys) };
  };
  const stop = async () => {
    await page.button('Stop').click();
    await page.button('Stop').waitFor({ state: 'detached' });
  };
  const streaming = async () => {
    await followUp.fill(WORKLOAD);
    await followUp.press('Enter');
    await allAre('Working');
    const times = await time();
    // The figure counts only if no stream ended early.
    await allAre('Working', 5000);
    await stop();
    return times;
  };
  await allAre('Working');
  await stop();
  const [busy, idle] = await inTurns([streaming, time]);
  await page.button('Discard All').click();
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click();
  await editor.activeTab.waitFor({ state: 'detached' });
  return { busy, idle };
}
