// Stands in for desktop VS Code's executable, so that @vscode/test-electron can run a suite in code-server.
import { parseArgs } from 'node:util';
import { startCodeServer } from '../../../scripts/lib/code-server';
import { Profile } from '../../../scripts/lib/profile';
import { launchBrowser } from '../../../scripts/lib/browser';

const { values, positionals } = parseArgs({ strict: false });
const profile = new Profile();
const [server, browser] = await Promise.all([startCodeServer(profile, {}), launchBrowser()]);
try {
  const page = await browser.newPage();
  const exited = new Promise<number>((resolve) => {
    void page.exposeFunction('codeAutomationExit', resolve);
    setTimeout(() => resolve(1), 110_000).unref();
  });
  await page.exposeFunction('codeAutomationLog', () => {});
  const remote = (key) => [key, `vscode-remote://${new URL(server.url).host}${String(values[key])}`];
  const payload = JSON.stringify([
    remote('extensionDevelopmentPath'),
    remote('extensionTestsPath'),
    ['skipWelcome', 'true'],
  ]);
  await page.goto(`${server.url}/?${new URLSearchParams({ folder: positionals[0], payload })}`);
  process.exitCode = await exited;
} finally {
  await browser.close();
  await server.stop();
  profile.remove();
}
