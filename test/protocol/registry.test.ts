import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { zipSync } from 'fflate';
import { describe, expect, onTestFinished, test } from 'vitest';
import { distributionOf, loadRegistry, whyNoBuild } from '../../src/host/agents/registry/index-file';
import { InstalledAgents } from '../../src/host/agents/registry/installed-agents';
import { IS_WINDOWS, tempFolder, write } from '../support/files';
import { ask, Host, lines } from '../support/host';
import { FixtureRegistry, PUPPET_SCRIPT, tarball } from '../support/registry';

async function setUp() {
  const host = new Host();
  const registry = await FixtureRegistry.start();
  onTestFinished(() => registry.stop());
  const args = [(await host.fake()).settings.args[1]];
  const reports = [];
  const env = {
    PATH: process.env.PATH,
    HOME: host.home,
    npm_config_registry: registry.url,
    npm_config_prefer_online: 'true',
  };
  const install = (agent, job = {}, window = host) =>
    window.installed.install(agent, {
      env,
      signal: new AbortController().signal,
      report: (message) => reports.push(message),
      ...job,
    });
  const onDisk = () =>
    existsSync(join(host.storage, 'agents/pan')) ? readdirSync(join(host.storage, 'agents/pan')) : [];
  const agentReplies = async () => {
    const chat = await host.newChat('pan');
    await ask(chat, 'Hi');
    await host.chats.close(chat);
    return lines(chat).at(-1) === 'agent: Done.';
  };
  return { host, registry, args, env, install, reports, onDisk, agentReplies };
}
const PACKED = { 'bin/pan': PUPPET_SCRIPT };
const zip = (files) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries<any>(files).map(([name, file]) => [name, typeof file === 'string' ? Buffer.from(file) : file]),
      ),
    ),
  );
const zipLink = (target) => [Buffer.from(target), { os: 3, attrs: (0o120777 << 16) >>> 0 }];

function addFrameworkLinks(folder) {
  symlinkSync('A', join(folder, 'bin/Versions/Current'));
  symlinkSync('Versions/Current/pan', join(folder, 'bin/pan'));
}

test('the index skips invalid entries, and is cached for offline use', async () => {
  const { host, registry } = await setUp();
  registry.agents = [
    null,
    { ...registry.list('1', {}), id: '../up' },
    { ...registry.list('1', {}), version: '../1' },
    { ...registry.list('2026.10.01', { npx: { package: '--flag' } }), extra: 1 },
  ];
  const load = (path = 'registry.json') => loadRegistry(`${registry.url}/${path}`, join(host.storage, 'registry.json'));
  expect(await load()).toEqual({
    agents: [{ id: 'pan', name: 'Pan', description: 'A test agent', version: '2026.10.01', distribution: {} }],
  });
  await expect(load('other.json')).rejects.toThrow(/could not be read: .* responded with 404/);
  registry.stop();
  expect(await load()).toMatchObject({ agents: [{ id: 'pan' }], stale: { reason: expect.any(String) } });
});

describe.skipIf(IS_WINDOWS)('a binary', () => {
  test.each([
    ['pan.tar.gz', () => tarball(PACKED)],
    ['pan.tar.bz2', () => tarball(PACKED, ['-j'])],
    ['pan.zip', () => zip({ 'lib/real': PUPPET_SCRIPT, 'bin/pan': zipLink('../lib/real') })],
    ['pan', () => Buffer.from(PUPPET_SCRIPT)],
    // As in a macOS framework, one link leads through another.
    ['pan.tar', () => tarball({ 'bin/Versions/A/pan': PUPPET_SCRIPT }, ['--sort=name'], addFrameworkLinks)],
  ])('from %s is verified, installed and run', async (name, pack) => {
    const { registry, args, install, reports, agentReplies } = await setUp();
    const bytes = pack();
    await install(
      registry.binary('1.0', name, bytes, {
        args,
        sha256: createHash('sha256').update(bytes).digest('hex').toUpperCase(),
      }),
    );
    expect([await agentReplies(), reports]).toEqual([true, ['Downloading: 0 MiB', 'Unpacking']]);
  });

  test.each([
    [
      'a wrong checksum',
      'pan.tgz',
      () => tarball(PACKED),
      { sha256: '0'.repeat(64) },
      /SHA-256 is \w+, but the registry says 0+/,
    ],
    [
      'a tar entry above its folder',
      'pan.tgz',
      () => tarball(PACKED, ['-zP', '--transform=s,bin/pan,../../out,']),
      {},
      /archive could not be unpacked/,
    ],
    [
      'a tar link that points outside',
      'pan.tgz',
      () => tarball(PACKED, ['-z'], (folder) => symlinkSync('../../..', join(folder, 'bin/up'))),
      {},
      /archive could not be unpacked/,
    ],
    [
      'a tar link that leads outside through another link',
      'pan.tgz',
      () =>
        tarball(PACKED, ['-z'], (folder) => {
          symlinkSync('..', join(folder, 'bin/top'));
          symlinkSync('top/..', join(folder, 'bin/up'));
        }),
      {},
      /bin\/up is outside/,
    ],
    ['a web page for a program', 'pan', () => '<!doctype html>', {}, /The download pan is not a program/],
    ['an archive whose name does not say so', 'latest', () => tarball(PACKED), {}, /latest is not a program/],
    ['a zip entry above its folder', 'pan.zip', () => zip({ '../../out': 'x' }), {}, /archive could not be unpacked/],
    [
      'a zip entry through a link',
      'pan.zip',
      () => zip({ up: zipLink('../..'), 'up/out': 'x' }),
      {},
      /up\/out is outside/,
    ],
    ['a command outside its folder', 'pan', () => 'x', { cmd: '../../out' }, /is outside/],
    ['no such program', 'pan.tgz', () => tarball(PACKED), { cmd: 'other' }, /has no program other/],
    ['bytes that are not an archive', 'pan.tbz2', () => 'not an archive at all', {}, /archive could not be unpacked/],
  ])('with %s is rejected, and leaves no files', async (_case, name, pack, build, message) => {
    const { host, registry, install } = await setUp();
    await expect(install(registry.binary('1.0', name, pack(), build))).rejects.toThrow(message);
    expect(readdirSync(join(host.storage, 'agents'))).toEqual([]);
  });

  test('can be canceled while it downloads', async () => {
    const { registry, install, onDisk } = await setUp();
    const controller = new AbortController();
    await expect(
      install(registry.binary('1.0', 'pan', 'hang'), { signal: controller.signal, report: () => controller.abort() }),
    ).rejects.toThrow(/abort/i);
    expect(onDisk()).toEqual([]);
  });

  test('three updates leave two versions, the user can go back one, and removal leaves none', async () => {
    const { host, registry, args, install, onDisk, agentReplies } = await setUp();
    for (const version of ['1', '2', '3', '4']) await install(registry.binary(version, 'pan', PUPPET_SCRIPT, { args }));
    expect(onDisk()).toEqual(['installed.json', 'v3', 'v4']);
    const job = { signal: new AbortController().signal, report: () => {} };
    await host.installed.rollBack('pan', job);
    expect([host.installed.get('pan').current.version, await agentReplies()]).toEqual(['3', true]);
    await host.installed.remove('pan', job);
    expect([onDisk(), host.installed.list()]).toEqual([[], []]);
  });
});

describe('the choice of a build', () => {
  const offering = (files, more = {}): any => ({
    name: 'Pan',
    distribution: {
      ...more,
      binary: Object.fromEntries(
        Object.entries<string>(files).map(([platform, name]) => [
          platform,
          { archive: `https://a.test/${name}`, sha256: '0' },
        ]),
      ),
    },
  });

  test.each(['windows', 'darwin'])('%s on ARM takes the x64 build, but only if there is nothing else', (system) => {
    const [arm, x64] = [`${system}-aarch64`, `${system}-x86_64`];
    expect([
      distributionOf(offering({ [x64]: 'x64.zip' }), arm),
      distributionOf(offering({ [x64]: 'x64.zip', [arm]: 'arm.zip' }), arm),
      distributionOf(offering({ [x64]: 'x64.zip' }, { npx: { package: 'pan' } }), arm),
      distributionOf(offering({ [arm]: 'arm.zip' }), x64),
    ]).toMatchObject([
      { archive: 'https://a.test/x64.zip', isEmulated: true },
      { archive: 'https://a.test/arm.zip' },
      { kind: 'npx' },
      undefined,
    ]);
  });

  test('without one for this platform, the message lists the platforms that have one', () => {
    const agent = offering({ 'linux-x86_64': 'a.zip', 'darwin-aarch64': 'b.zip' });
    expect([distributionOf(agent, 'linux-aarch64'), whyNoBuild(agent, 'linux-aarch64')]).toEqual([
      undefined,
      'Pan has no build for Linux on ARM, only for Linux on x64 and macOS on ARM.',
    ]);
  });

  test.each(['pan.tar.xz', 'pan.tar.zst', 'pan.gz', 'pan.7z', 'Pan.DMG'])(
    '%s is refused without a download, or gives way to a package',
    async (name) => {
      const { registry, install } = await setUp();
      await expect(install(registry.binary('1', name, 'bytes'))).rejects.toThrow(
        `Pan comes as ${name}. Skillet can install only a .zip,`,
      );
      const withPackage = offering({ 'linux-x86_64': name }, { npx: { package: 'pan' } });
      expect([registry.requests, distributionOf(withPackage, 'linux-x86_64').kind]).toEqual([[], 'npx']);
    },
  );
});

describe('an npm package', () => {
  test.skipIf(IS_WINDOWS)('that runs another program is installed only if that program is there', async () => {
    const { host, registry, install } = await setUp();
    symlinkSync(process.execPath, join(host.home, 'node'));
    write(host.home, 'npm', '#!/bin/sh\necho Reached npm; exit 1', 0o755);
    const env = { PATH: host.home, SHELL: write(host.home, 'shell', '#!/bin/sh\n', 0o755) };
    const installPi = () => install(registry.list('1', { npx: { package: 'pi-acp@0.0.34' } }), { env });
    await expect(installPi()).rejects.toThrow(
      'pi-acp runs the program pi, which was not found. Install it with "npm install -g @earendil-works/pi-coding-agent"',
    );
    write(host.home, 'pi', '#!/bin/sh\n', 0o755);
    await expect(installPi()).rejects.toThrow('Reached npm');
  });

  test('after an interrupted install, two windows install it once, ignoring package.json in parent folders', async () => {
    const { host, registry, args, install, onDisk, agentReplies } = await setUp();
    for (const folder of [host.workspace, host.folder])
      write(folder, 'package.json', '{ "dependencies": { "a": "1" }, "overrides": { "a": "2", "@fixture/pan": "9" } }');
    write(host.storage, 'agents/pan/v1.0.0/node_modules/half', '');
    mkdirSync(join(host.storage, 'agents/pan.lock'));
    utimesSync(join(host.storage, 'agents/pan.lock'), 0, 0);
    const agent = registry.npm('1.0.0', args);
    await Promise.all([install(agent), install(agent, {}, host.twin())]);
    expect([onDisk(), registry.requests.filter((path) => path.endsWith('.tgz')).length, await agentReplies()]).toEqual([
      ['installed.json', 'v1.0.0'],
      1,
      true,
    ]);
    expect(existsSync(join(host.storage, 'agents/pan/v1.0.0/node_modules/half'))).toBe(false);
  });

  test("a failed update shows npm's last lines, or names the Node that is too old, and the old version still works", async () => {
    const { registry, args, install, onDisk, agentReplies } = await setUp();
    await install(registry.npm('1.0.0', args));
    await expect(install(registry.list('2.0.0', { npx: { package: '@fixture/pan@2.0.0' } }))).rejects.toThrow(
      /^npm failed:\n[^]*No matching version/,
    );
    await expect(install(registry.npm('3.0.0', args, { engines: { node: '>=99' } }))).rejects.toThrow(
      /The agent needs Node\.js >=99, but .*node is version \d+.* Update it from/,
    );
    expect([onDisk(), await agentReplies()]).toEqual([['installed.json', 'v1.0.0'], true]);
  });
});

test.each([
  ['npx', 'Node.js'],
  ['uvx', 'uv'],
])('%s: a missing %s is named in an error that says what to do', async (kind, tool) => {
  const { host, registry, install } = await setUp();
  const env = { PATH: host.home, SHELL: write(host.home, 'shell', '#!/bin/sh\n', 0o755) };
  await expect(install(registry.list('1', { [kind]: { package: 'pan' } }), { env })).rejects.toThrow(
    `The agent needs ${tool}, which was not found. Install it from https://`,
  );
});

test.skipIf(IS_WINDOWS)("uvx: uv installs the pinned package into Skillet's folder, unless it is too old", async () => {
  const { host, registry, args, env, install, agentReplies } = await setUp();
  const program = write(host.home, 'program', PUPPET_SCRIPT, 0o755);
  const withUv = (version) => {
    const script = `#!/bin/sh\n[ "$1" = --version ] && exec echo "uv ${version}"\necho "$@" > "${host.home}/asked"\nmkdir "$UV_TOOL_BIN_DIR" && cp "${program}" "$UV_TOOL_BIN_DIR/pan-acp"`;
    write(host.home, 'bin/uv', script, 0o755);
    return install(registry.list('1.2', { uvx: { package: 'pan-acp@1.2', args, env: {} } }), {
      env: { ...env, PATH: `${host.home}/bin:${env.PATH}` },
    });
  };
  await expect(withUv('0.1.5')).rejects.toThrow(/The agent needs uv >=0\.3\.0, but .* is version 0\.1\.5/);
  await withUv('0.9.0 (abc 2026-01-01)');
  expect([readFileSync(join(host.home, 'asked'), 'utf8'), await agentReplies()]).toEqual([
    'tool install pan-acp==1.2\n',
    true,
  ]);
});

test.skipIf(IS_WINDOWS)('an agent that was installed in format 1 still starts', async () => {
  const { host, args, agentReplies } = await setUp();
  write(host.storage, 'agents/pan/v1/bin/pan', PUPPET_SCRIPT, 0o755);
  write(
    host.storage,
    'agents/pan/installed.json',
    `{"format":1,"id":"pan","name":"Pan","current":{"version":"1","program":"bin/pan","args":["${args[0]}"],"env":{},"needsNode":false}}`,
  );
  expect(await agentReplies()).toBe(true);
});

test('a damaged install record is logged, and the other agents are still listed', () => {
  const folder = tempFolder();
  const log = [];
  write(folder, 'damaged/installed.json', '{');
  write(folder, 'pan/installed.json', '{"format":1,"id":"pan"}');
  write(folder, 'pan.lock/empty', '');
  expect(new InstalledAgents(folder, (line) => log.push(line)).list()).toMatchObject([{ id: 'pan' }]);
  expect(log).toEqual([expect.stringMatching(/^Reading .*damaged.installed\.json failed: /)]);
});
