// Makes the README's screenshot, from the installed VSIX and the demo agent.
import { join } from 'node:path';
import { launchBrowser } from './lib/browser';
import { startCodeServer } from './lib/code-server';
import { Profile } from './lib/profile';
import { ROOT, VSIX } from './lib/project';
import { buildVsix } from './lib/vsix';

await buildVsix();
const profile = new Profile({
  'workbench.colorTheme': 'Dark Modern',
  'editor.wordWrap': 'on',
  'editor.minimap.enabled': false,
  'breadcrumbs.enabled': false,
});
const workspace = profile.copyIn(join(ROOT, 'example'), 'example');
const [server, browser] = await Promise.all([startCodeServer(profile, { vsixes: [VSIX] }), launchBrowser()]);
try {
  const page = await browser.newPage({ viewport: { width: 1100, height: 680 } });
  await page.goto(`${server.url}/?folder=${workspace}`);
  await page.getByRole('tab', { name: 'Skillet' }).click();
  const chat = page.frameLocator('iframe.webview').frameLocator('#active-frame');
  await chat.getByRole('heading').waitFor();
  await page.mouse.move(48 + ((await page.locator('.part.sidebar').boundingBox())?.width ?? 0), 300);
  await page.mouse.down();
  await page.mouse.move(520, 300, { steps: 3 });
  await page.mouse.up();

  const box = chat.getByRole('textbox', { name: 'Message' });
  await box.pressSequentially('Run $code-review then $write-tests\n');
  await box.press('Enter');
  await chat.getByText('words').last().waitFor();
  await chat.getByRole('log').getByRole('button', { name: 'Skill code-review' }).click();
  await page.locator('.view-lines').getByText('Change').first().waitFor();
  await box.click();
  await box.pressSequentially('Now draft the $notes');
  await page.mouse.move(800, 600);
  await page.waitForTimeout(1500);
  await page.screenshot({ path: join(ROOT, 'media', 'screenshot.png') });
} finally {
  await browser.close();
  await server.stop();
  profile.remove();
}
