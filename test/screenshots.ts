// Makes the pictures in media/, from the installed VSIX. Arguments name the parts to make.
import { execSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import upng from '@pdf-lib/upng';
import { ROOT } from '../scripts/lib/project';
import { Editor } from './support/editor';
import { agentEdit } from './support/edits';
import { commandEntry, FakeAgent, skillEntry } from './support/fake-agent';
import { longTask, PROMPTS } from './support/long-task';

const UPNG = upng.default;
const CHECK = "  if (discount < 0 || discount > 1) throw new RangeError('discount');\n";
const TEST = `import { expect, test } from 'vitest';
import { total } from './basket';

test('refuses a discount above 1', () => {
  expect(() => total([], 1.5)).toThrow(RangeError);
});
`;
const SKILLS = {
  'code-review': 'Review a change for bugs',
  'commit-message': 'Write a commit message',
  explain: 'Explain how code works',
  'write-tests': 'Write tests for a change',
};

const editor = await Editor.start({
  'editor.minimap.enabled': false,
  'editor.wordWrap': 'on',
  'editor.occurrencesHighlight': 'off',
  'breadcrumbs.enabled': false,
  'workbench.statusBar.visible': false,
  'skillet.defaultAgent': 'Agent',
});
const { page, chat, workspace } = editor;
const skillFile = (name) => join(workspace, '.agents/skills', name, 'SKILL.md');
const agent = await FakeAgent.start({
  commands: Object.entries(SKILLS).map(([name, description]) => ({
    ...skillEntry(name, skillFile(name)),
    description,
  })),
});
const task = join(editor.profile.folder, 'skillet');
const claude = await FakeAgent.start(longTask('claude', task, { before: () => delay(60) }));

/** Several frames make an animated PNG. With a palette, the file is a third of the size. */
function save(name, frames: { png: Buffer; ms?: number }[]) {
  const images = frames.map(({ png }) => UPNG.decode(png));
  const [{ width, height }] = images;
  const pixels = images.flatMap((image) => UPNG.toRGBA8(image));
  const delays = frames.map(({ ms }) => ms);
  writeFileSync(join(ROOT, 'media', name), Buffer.from(UPNG.encode(pixels, width, height, 256, delays)));
}

async function shoot(name) {
  await page.mouse.move(800, 2);
  await page.waitForTimeout(1500);
  save(name, [{ png: await page.screenshot() }]);
}

const PARTS = {
  async icon() {
    await page.goto(`data:image/svg+xml;base64,${readFileSync(join(ROOT, 'media/icon.svg'), 'base64')}`);
    save('icon.png', [{ png: await page.locator('svg').screenshot({ omitBackground: true }) }]);
  },

  /** Each frame has its own duration, so the animation does not depend on this machine's speed. */
  async demo() {
    const frames = [];
    const frame = async (ms) => {
      await page.waitForTimeout(ms > 200 ? 700 : 100);
      frames.push({ png: await page.screenshot(), ms });
    };
    const type = async (words) => {
      for (const word of words.match(/\S+ ?| /g)) {
        await chat.type(word);
        await frame(160);
      }
    };
    const pick = async (query, name) => {
      await chat.type('$');
      await chat.picker.waitFor();
      await frame(900);
      await chat.type(query);
      await chat.picker.getByRole('option', { name, selected: true }).waitFor();
      await frame(500);
      await chat.press('Enter');
      await frame(400);
    };

    cpSync(join(ROOT, 'example/src'), join(workspace, 'src'), { recursive: true });
    cpSync(join(ROOT, 'media/skills'), join(workspace, '.agents/skills'), { recursive: true });
    await page.setViewportSize({ width: 1000, height: 680 });
    await editor.open();
    await chat.ready();
    await editor.setSidebarWidth(420);
    await editor.openFile('src/basket.ts');
    await page.mouse.move(800, 2);
    await chat.box.focus();
    await frame(700);
    await type('Refuse a discount above 1, then ');
    await pick('wr', 'write-tests');
    await type('and ');
    await pick('co', 'code-review');
    await frame(900);

    agent.onPrompt = async (session) => {
      const path = join(workspace, 'src/basket.ts');
      await frame(600);
      session.tool('read', { title: 'Read basket.ts', kind: 'read', status: 'completed', locations: [{ path }] });
      session.say('A discount above 1 makes the total negative, so `total` now refuses it.', 'before');
      await frame(900);
      agentEdit(session, path, (code) => code.replace('  const sum', `${CHECK}$&`));
      await editor.shows('RangeError');
      await frame(900);
      agentEdit(session, join(workspace, 'src/basket.test.ts'), () => TEST);
      await frame(600);
      session.tool('test', { title: 'Run the tests', kind: 'execute', status: 'in_progress' });
      await frame(700);
      session.tool('test', { status: 'completed' });
      session.say('The new test passes, and the review found nothing else.', 'after');
    };
    await chat.press('Enter');
    await chat.reply('found nothing else', 60_000);
    const keep = page.locator('.codelens-decoration').getByText('Keep');
    await keep.waitFor();
    await shoot('review.png');
    await frame(2000);
    await keep.hover();
    await frame(700);
    await keep.click();
    await keep.waitFor({ state: 'detached' });
    await frame(2200);
    save('demo.png', frames);
  },

  async task() {
    // The task was recorded in a checkout of version 0.1.0.
    cpSync(join(ROOT, 'media/skills/write-tests'), join(task, '.claude/skills/write-tests'), {
      recursive: true,
    });
    execSync(`git archive 1ef79b9 src docs | tar -x -C "${task}"`, { cwd: ROOT });
    editor.changeSettings({ 'editor.wordWrap': 'off' });
    await page.setViewportSize({ width: 1040, height: 900 });
    await editor.open(`folder=${task}`);
    await editor.setSidebarWidth(500);
    await editor.freshChat('Claude');
    await chat.ready();
    await chat.send(PROMPTS.implement);
    for (let asked = 0; asked < 6; asked++) {
      const allow = await chat.button('Yes').elementHandle();
      await allow.click();
      await allow.waitForElementState('hidden');
    }
    await chat.reply('One test still fails');
    await chat.button(/^4 files/).click();
    await chat.log.getByRole('link', { name: 'src/host/history.ts:11' }).click();
    await page.locator('.codelens-decoration').getByText('Undo').first().waitFor();
    await chat.box.click();
    const [{ sessionId }] = claude.calls('session/prompt');
    const availableCommands = [commandEntry('write-tests', { description: 'Write tests (project)' })];
    claude.process.send({
      method: 'session/update',
      params: { sessionId, update: { sessionUpdate: 'available_commands_update', availableCommands } },
    });
    await chat.pick('Fix that test, then $write', 'write-tests');
    await chat.type('for the pins');
    await shoot('screenshot.png');
  },
};

try {
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
  const unknown = chosen.find((name) => !(name in PARTS));
  if (unknown) throw new Error(`There is no part "${unknown}". There is: ${Object.keys(PARTS).join(', ')}.`);
  editor.changeSettings({ 'skillet.agents': { Agent: agent.settings, Claude: claude.settings } });
  for (const name of chosen) await PARTS[name]();
} finally {
  await editor.stop();
  agent.stop();
  claude.stop();
}
