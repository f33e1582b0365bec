import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { manifest, ROOT, VSIX } from '../../scripts/lib/project';
import { codeServerCommand } from '../../scripts/lib/tools';
import { launchBrowser } from '../../scripts/lib/browser';
import { commandEntry, FakeAgent } from '../support/fake-agent';
import { tempFolder, write } from '../support/files';
import { sdkClient } from '../support/sdk-client';

/** Without what `npm test` itself put in the environment, as in a user's shell. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(?:npm_(?:config_local_prefix|lifecycle|package)|NODE_ENV|INIT_CWD)/.test(name),
  ),
);
const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd, env })).stdout.trim();

/** The working tree as a fresh clone would have it, so that nothing here rebuilds the dist/ that other tests use. */
async function checkout() {
  const folder = tempFolder();
  const files = (await run(ROOT, 'git', 'ls-files', '--cached', '--others', '--exclude-standard')).split('\n');
  for (const file of files) if (existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  return folder;
}

async function installedCheckout() {
  const folder = await checkout();
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'), 'junction');
  return folder;
}

function background(cwd, ...args) {
  const child = spawn(process.execPath, ['scripts/run.mjs', ...args], { cwd, env });
  const exited = once(child, 'exit');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
  const stop = () => (child.kill('SIGINT'), exited);
  onTestFinished(async () => {
    await stop();
  });
  return { output: () => output, stop };
}

test('the VSIX holds only bundles, media and what describes them', () => {
  const names = new Set(
    readFileSync(VSIX, 'latin1').match(
      /(?<=extension\/)[\w./-]+?\.(?:json|js|css|ttf|md|txt|svg|png|ts|map|mjs)(?![a-z])/g,
    ),
  );
  const allowed =
    /^(?:dist\/(?:webview\/[\w-]+\.(?:js|css)|(?:extension|editor|language-(?:client|server)|demo-agent|mcp-relay)\.js|THIRD-PARTY-NOTICES\.txt)|media\/.*|package\.json|readme\.md|LICENSE\.txt)$/;
  expect([...names].filter((name) => !allowed.test(name))).toEqual([]);
  expect([...names]).toEqual(
    expect.arrayContaining(['dist/editor.js', 'dist/webview/main.js', 'media/skills/explain/SKILL.md']),
  );
});

test.each(['npm pack', 'a git URL'])(
  'the package works outside the checkout, from %s',
  { timeout: 400_000 },
  async (source) => {
    const folder = source === 'npm pack' ? await installedCheckout() : await checkout();
    const git = (...args) =>
      run(
        folder,
        'git',
        '-c',
        'user.name=Test',
        '-c',
        'user.email=test@example.com',
        '-c',
        'commit.gpgsign=false',
        ...args,
      );
    if (source === 'npm pack') await run(folder, 'npm', 'pack');
    else for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Snapshot']]) await git(...args);
    const user = tempFolder();
    write(user, 'package.json', '{}');
    await run(
      user,
      'npm',
      'install',
      '--prefer-offline',
      source === 'npm pack' ? join(folder, `skillet-${manifest.version}.tgz`) : `git+file://${folder}`,
    );
    const skillet = join(user, 'node_modules/.bin/skillet');
    expect(await run(user, skillet, '--version')).toBe(manifest.version);
    await expect(run(user, skillet, 'proxy')).rejects.toMatchObject({
      code: 2,
      stderr: expect.stringContaining('proxy needs the command'),
    });

    const agent = await FakeAgent.start({ capabilities: {}, commands: [commandEntry('$pdf')] });
    onTestFinished(() => agent.stop());
    const client = await sdkClient(
      { command: skillet, args: ['proxy', '--', agent.settings.command, ...agent.settings.args] },
      { cwd: user, home: user },
    );
    expect((await client.request('session/new', { cwd: user })).availableCommands).toMatchObject([
      { type: 'skill', name: 'pdf' },
    ]);

    const editor = write(
      user,
      'editor',
      `#!/bin/sh\nHOME="${user}" EXTENSIONS_GALLERY={} exec "${codeServerCommand().join('" "')}" "$@"`,
      0o755,
    );
    await run(user, skillet, 'install', '--editor', editor, '--', '--extensions-dir', join(user, 'extensions'));
    expect(readdirSync(join(user, 'extensions'))).toContain(`skillet.skillet-${manifest.version}`);
  },
);

test('npm start opens the example with the chat showing, behind a password, and cleans up', async () => {
  const start = background(await installedCheckout(), 'start', '--web');
  await expect.poll(start.output, { timeout: 90_000 }).toContain('Password');
  const [, url, password] = /Open (\S+)\nPassword: (\S+)/.exec(start.output());
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  await page.locator('input[type="password"]').fill(password);
  await page.keyboard.press('Enter');
  const chat = page.frameLocator('iframe.webview[src*="extensionId=skillet.skillet"]').frameLocator('#active-frame');
  await chat.getByRole('button', { name: /^Skill release-notes/ }).waitFor({ timeout: 60_000 });
  await page.screenshot({ path: 'test-results/start.png' });
  await start.stop();
  expect(existsSync(new URL(url).searchParams.get('folder'))).toBe(false);
});

test('the watch build writes source maps, and reports in the form that the F5 task reads', async () => {
  const folder = await installedCheckout();
  const { pattern, background: signals } = JSON.parse(readFileSync(join(ROOT, '.vscode/tasks.json'), 'utf8')).tasks[0]
    .problemMatcher;
  const watch = background(folder, 'build', '--watch');
  await expect.poll(watch.output).toMatch(new RegExp(`${signals.beginsPattern}[^]*${signals.endsPattern}`, 'm'));
  await expect.poll(() => readdirSync(join(folder, 'dist'))).toContain('extension.js.map');
  write(folder, 'src/extension.ts', 'const = ;');
  await expect.poll(() => new RegExp(pattern.regexp, 'm').exec(watch.output())?.[1]).toBe('src/extension.ts');
});
