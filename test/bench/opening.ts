// Times a window's first chat: from activation until the message box has taken a key.
import { readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Rig } from './rig';

/**
 * Runs in the window, whose webviews have its origin in code-server. Playwright's own waits poll too coarsely.
 * It types into the box as soon as that works, and then waits for the element that shows that the page is complete.
 */
const TYPE_AT_ONCE = `async (complete) => {
  const inside = (page, selector) => page?.querySelector(selector)?.contentDocument;
  const page = () => inside(inside(document, 'iframe.webview'), '#active-frame');
  const box = () => page()?.querySelector('[aria-label=Message]');
  const text = () => box().value ?? box().textContent;
  const type = () => (box().focus(), page().execCommand('insertText', false, 'x') && text() === 'x');
  const paintedAfter = async (isDone) => {
    for (const end = Date.now() + 60000; !isDone(); await new Promise((resolve) => setTimeout(resolve, 5)))
      if (Date.now() > end) throw new Error('Timed out: ' + isDone);
    await new Promise(requestAnimationFrame);
    return Date.now();
  };
  const typedAt = await paintedAfter(() => box() && type());
  const completeAt = await paintedAfter(() => page().querySelector(complete));
  if (text() !== 'x') throw new Error('The key was lost. The box has: ' + text());
  box().focus();
  page().execCommand('delete');
  return { startedAt: page().defaultView.performance.timeOrigin, typedAt, completeAt };
}`;

/** Skillet activates itself once a window has started, which would leave nothing to time. Returns a way to undo this. */
function activateOnDemand(extensions: string) {
  const index = join(extensions, 'extensions.json');
  const installed = JSON.parse(readFileSync(index, 'utf8')).find(
    ({ identifier }) => identifier.id === 'skillet.skillet',
  );
  const path = join(extensions, installed.relativeLocation, 'package.json');
  const original = readFileSync(path, 'utf8');
  const save = (text) => {
    writeFileSync(path, text);
    // The editor caches manifests until this file changes.
    utimesSync(index, new Date(), new Date());
  };
  const manifest = JSON.parse(original);
  const activationEvents = manifest.activationEvents.filter((event) => event !== 'onStartupFinished');
  save(JSON.stringify({ ...manifest, activationEvents }));
  return () => save(original);
}

export async function timeOpening(rig: Rig, inTurns, row) {
  const open = (id, focus, complete) => async () => {
    await rig.load();
    const activation = await rig.probe('activate', id);
    if (activation === null) throw new Error(`${id} was active already.`);
    const typed = rig.editor.page.evaluate<any>(`(${TYPE_AT_ONCE})(${JSON.stringify(complete)})`);
    const start = Date.now();
    await rig.command(focus);
    const { startedAt, typedAt, completeAt } = await typed;
    await delay(500);
    return {
      activation,
      typing: activation + typedAt - start,
      frame: startedAt - start,
      box: typedAt - startedAt,
      complete: activation + completeAt - start,
    };
  };
  const restore = activateOnDemand(rig.editor.profile.extensions);
  const [ours, theirs] = await inTurns([
    open('skillet.skillet', 'skillet.chat.focus', 'skillet-composer [aria-label=Message]'),
    open('bench.baseline', 'baseline.log.focus', '[role=log]'),
  ]).finally(restore);
  row('Activation', ours.activation, theirs.activation, 'ms', 1.5);
  row('Activation until the message box takes typing', ours.typing, theirs.typing, 'ms', 1.5);
  row("Step 1: until the editor starts the view's page", ours.frame, theirs.frame, 'ms');
  row('Step 2: until the box has taken a key', ours.box, theirs.box, 'ms');
  row('Activation until the whole chat shows', ours.complete, theirs.complete, 'ms');
}
