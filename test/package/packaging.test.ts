import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { unzipSync } from 'fflate';
import { expect, onTestFinished, test } from 'vitest';
import { bundles } from '../../scripts/lib/bundles';
import { manifest, ROOT, VSIX } from '../../scripts/lib/project';
import { codeServerCommand } from '../../scripts/lib/tools';
import { launchBrowser } from '../../scripts/lib/browser';
import { commandEntry, FakeAgent } from '../support/fake-agent';
import { tempFolder, write } from '../support/files';
import { sdkClient } from '../support/sdk-client';

/** The environment of a user's shell, without the variables that `npm test` adds. */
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

function startScript(cwd, ...args) {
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

/** The README and the manual show these, which the Extensions view could not. */
const PICTURES = ['media/demo.png', 'media/review.png', 'media/screenshot.png'];

const bin = (name) => join(ROOT, 'node_modules', '.bin', name);
const sorted = (names: Iterable<string>) => [...names].sort();
const sortedLines = (output) => sorted(output.split('\n'));

/** The project's files in a VSIX. vsce renames the readme and the license. */
function filesInVsix(path) {
  const renamed = { 'readme.md': 'README.md', 'LICENSE.txt': 'LICENSE' };
  const names = Object.keys(unzipSync(readFileSync(path))).flatMap((name) => /^extension\/(.+)/.exec(name)?.[1] ?? []);
  return sorted(names.map((name) => renamed[name] ?? name));
}

test('the VSIX holds only the bundles, the media and their manifest, readme and licenses', async () => {
  // Each bundle that is built, except the CLI, which is for the npm package.
  const built = bundles('release').flatMap(({ outdir, entryPoints }) =>
    Object.entries(entryPoints).map(([name, source]) => `${outdir}/${name}.${source.endsWith('.css') ? 'css' : 'js'}`),
  );
  expect(filesInVsix(VSIX)).toEqual(
    sorted([
      'LICENSE',
      'README.md',
      'package.json',
      'dist/THIRD-PARTY-NOTICES.txt',
      'dist/webview/main.css',
      'dist/webview/compare.css',
      'dist/webview/evals.css',
      'dist/webview/shared.js',
      ...built.filter((name) => name !== 'dist/cli.js'),
      ...sortedLines(await run(ROOT, 'git', 'ls-files', 'media', ...PICTURES.map((path) => `:!${path}`))),
    ]),
  );
});

test('the VSIX is under 3 MB, and has the licenses of the libraries that load on first use', () => {
  const vsix = readFileSync(VSIX);
  expect(vsix.length).toBeLessThan(3_000_000);
  const notices = Buffer.from(unzipSync(vsix)['extension/dist/THIRD-PARTY-NOTICES.txt']).toString();
  for (const notice of [/^katex \d/m, /^mermaid \d/m, /^highlight\.js \d/m, /^Third-party notices for @mermaid-js/m])
    expect(notices).toMatch(notice);
});

test('the listing has the manual, no local image, and a target for each link', () => {
  const listing = Buffer.from(unzipSync(readFileSync(VSIX))['extension/readme.md']).toString();
  const targets = listing.match(/(?<=\]\()(?!https:)[^)]*/g);
  expect(targets).toContain('#manual--chats--continue-with-another-agent');
  expect(targets.filter((target) => !listing.includes(`<a id="${target.slice(1)}">`))).toEqual([]);
});

test('`vsce ls` lists what the VSIX holds', async () => {
  expect(sortedLines(await run(ROOT, bin('vsce'), 'ls'))).toEqual(filesInVsix(VSIX));
});

test('.vscodeignore decides what the VSIX holds, and stray files stay out of it and of the npm package', async () => {
  const folder = await installedCheckout();
  const addStrayFiles = () => {
    for (const parent of [
      '.',
      'notes',
      'docs',
      'dist',
      'dist/webview',
      'media',
      'media/drafts',
      'media/skills/explain',
    ])
      for (const name of ['.env', 'notes.txt', 'main.js.map', 'a.test.js']) write(folder, join(parent, name), 'Stray');
  };
  addStrayFiles();
  appendFileSync(join(folder, '.vscodeignore'), 'media/icon.svg\n');
  await run(folder, 'npm', 'run', 'package');
  const expected = filesInVsix(VSIX).filter((name) => name !== 'media/icon.svg');
  expect(filesInVsix(join(folder, `skillet-${manifest.version}.vsix`))).toEqual(expected);

  // The build emptied dist/.
  addStrayFiles();
  expect(sortedLines(await run(folder, bin('vsce'), 'ls', '--no-dependencies'))).toEqual(expected);
  const [{ files }] = JSON.parse(await run(folder, 'npm', 'pack', '--dry-run', '--json', '--ignore-scripts'));
  expect(files.map(({ path }) => path).sort()).toEqual([
    'LICENSE',
    'README.md',
    'dist/THIRD-PARTY-NOTICES.txt',
    'dist/cli.js',
    'dist/demo-agent.js',
    'dist/skill-client.js',
    'dist/skillet.vsix',
    'dist/watchdog.js',
    ...sorted(readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)),
    ...sorted([...PICTURES, 'media/icon.png']),
    'package.json',
  ]);
});

test('`tsc -b` checks each project with the types of its runtime, and leaves no untracked files', async () => {
  const folder = await installedCheckout();
  await run(folder, 'git', 'init');
  await run(folder, 'git', 'add', '.');
  await run(folder, bin('tsc'), '-b');
  expect(await run(folder, 'git', 'ls-files', '--others', '--exclude-standard')).toBe('');

  const filesWithErrors = async () => {
    const { stdout } = await run(folder, bin('tsc'), '-b').then(
      () => expect.unreachable('tsc succeeded'),
      (error) => error,
    );
    return sorted(new Set(stdout.match(/^\S+(?=\(\d+,\d+\): error)/gm)));
  };
  const mistakes = {
    'scripts/mistake.ts': 'export const count: number = "one";',
    'src/core/uses-dom.ts': 'export const { title } = document;',
    'src/core/uses-node.ts': 'export const { pid } = process;',
    'src/host/uses-dom.ts': 'export const { title } = document;',
    'webview/uses-node.ts': 'export const { pid } = process;',
  };
  for (const [path, source] of Object.entries(mistakes)) write(folder, path, source);
  expect(await filesWithErrors()).toEqual(Object.keys(mistakes));

  // A change in the core is checked against the webview too, although no file of the webview changed.
  for (const path of Object.keys(mistakes)) rmSync(join(folder, path));
  write(folder, 'src/core/count.ts', 'export const count = 1;');
  write(folder, 'webview/count.ts', "import { count } from '../src/core/count';\nexport const next: number = count;");
  await run(folder, bin('tsc'), '-b');
  write(folder, 'src/core/count.ts', "export const count = 'one';");
  expect(await filesWithErrors()).toEqual(['webview/count.ts']);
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
  const start = startScript(await installedCheckout(), 'start', '--web');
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
  const watch = startScript(folder, 'build', '--watch');
  await expect.poll(watch.output).toMatch(new RegExp(`${signals.beginsPattern}[^]*${signals.endsPattern}`, 'm'));
  await expect.poll(() => readdirSync(join(folder, 'dist'))).toContain('extension.js.map');
  write(folder, 'src/extension.ts', 'const = ;');
  await expect.poll(() => new RegExp(pattern.regexp, 'm').exec(watch.output())?.[1]).toBe('src/extension.ts');
});
