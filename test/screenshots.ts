// Makes the pictures in media/, from the installed VSIX.
import { execSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import upng from '@pdf-lib/upng';
import { ROOT } from '../scripts/lib/project';
import { Editor } from './support/editor';
import { agentEdit } from './support/edits';
import { commandEntry, FakeAgent } from './support/fake-agent';
import { longTask, PROMPTS } from './support/long-task';

const UPNG = upng.default;
const editor = await Editor.start({
  'editor.minimap.enabled': false,
  'breadcrumbs.enabled': false,
  'workbench.statusBar.visible': false,
  'skillet.defaultAgent': 'scripted',
});
const { page, chat, workspace } = editor;

const CHECK = "  if (discount < 0 || discount > 1) throw new RangeError('discount');\n";
const TEST = `import { expect, test } from 'vitest';
import { total } from './basket';

test('refuses a discount above 1', () => {
  expect(() => total([], 1.5)).toThrow(RangeError);
});
`;
const agent = await FakeAgent.start({
  name: 'scripted',
  onPrompt(session) {
    session.say('A discount above 1 makes the total negative, so `total` now refuses it.', 'before');
    agentEdit(session, join(workspace, 'src/basket.ts'), (code) => code.replace('  const sum', `${CHECK}$&`));
    agentEdit(session, join(workspace, 'src/basket.test.ts'), () => TEST);
    session.say('I added the check, and a test for it.', 'after');
  },
});

const task = join(editor.profile.folder, 'skillet');
const claude = await FakeAgent.start(longTask('claude', task, { before: () => delay(60) }));

async function shoot(name) {
  await page.mouse.move(800, 2);
  await page.waitForTimeout(1500);
  const image = UPNG.decode(await page.screenshot());
  // With a palette, the file is a third of the size.
  writeFileSync(
    join(ROOT, 'media', name),
    Buffer.from(UPNG.encode(UPNG.toRGBA8(image), image.width, image.height, 256)),
  );
}

try {
  cpSync(join(ROOT, 'example'), workspace, { recursive: true });
  editor.changeSettings({ 'skillet.agents': { scripted: agent.settings, Claude: claude.settings } });
  await page.setViewportSize({ width: 1100, height: 680 });
  await editor.open();
  await chat.ready();
  await editor.setSidebarWidth(470);

  await chat.send('Can a basket cost less than nothing?');
  await chat.reply('a test for it');
  await editor.openFile('src/basket.ts');
  await page.locator('.codelens-decoration').getByText('Undo').waitFor();
  await shoot('review.png');

  // The task was recorded in a checkout of version 0.1.0.
  cpSync(join(ROOT, 'media/skills/write-tests'), join(task, '.claude/skills/write-tests'), {
    recursive: true,
  });
  execSync(`git archive 1ef79b9 src docs | tar -x -C "${task}"`, { cwd: ROOT });
  await page.setViewportSize({ width: 1040, height: 980 });
  await editor.open(`folder=${task}`);
  await editor.setSidebarWidth(500);
  await editor.freshChat('Claude');
  await chat.ready();
  await chat.send(PROMPTS.implement);
  for (let asked = 0; asked < 7; asked++) {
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
} finally {
  await editor.stop();
  agent.stop();
  claude.stop();
}
