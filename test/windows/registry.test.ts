import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { zipSync } from 'fflate';
import { create } from 'tar';
import { expect, onTestFinished, test } from 'vitest';
import { findOnPath } from '../../src/acp/process/find-command';
import { platformName } from '../../src/host/agents/registry/index-file';
import { PUPPET } from '../support/fake-agent';
import { tempFolder, write } from '../support/files';
import { ask, Host, lines } from '../support/host';
import { FixtureRegistry } from '../support/registry';
import { PUPPET_BATCH } from './support';

async function setUp() {
  const host = new Host(join(tempFolder(), 'Given Name'));
  const registry = await FixtureRegistry.start();
  onTestFinished(() => registry.stop());
  const args = [(await host.fake()).settings.args[1]];
  const path = `${dirname(process.execPath)};${process.env.PATH}`;
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(?:npm_|path$)/i.test(name))),
    Path: path,
    USERPROFILE: host.home,
    npm_config_cache: join(host.home, 'cache'),
    npm_config_registry: registry.url,
  };
  const job = { env, signal: new AbortController().signal, report() {} };
  const install = (agent) => host.installed.install(agent, job);
  const reply = async () => {
    const chat = await host.newChat('pan');
    await ask(chat, 'Hi');
    return lines(chat).at(-1) ?? chat.state.fields.connection;
  };
  return { host, registry, args, job, install, reply };
}

const zip = (name, content) => Buffer.from(zipSync({ [name]: Buffer.from(content) }));

function tarball(files: Record<string, string>) {
  const cwd = tempFolder();
  for (const [name, content] of Object.entries(files)) write(cwd, name, content);
  create({ cwd, gzip: true, sync: true, file: join(cwd, 'all.tgz') }, Object.keys(files));
  return readFileSync(join(cwd, 'all.tgz'));
}

test('a Windows build is installed from a zip, updated from a tar while it runs, and removed', async () => {
  const { host, registry, args, job, install, reply } = await setUp();
  const build = { cmd: '.\\bin\\pan.cmd', args };
  expect(platformName()).toMatch(/^windows-/);
  await install(registry.binary('1.0.0', 'pan.zip', zip('bin/pan.cmd', PUPPET_BATCH), build));
  expect(await reply()).toBe('agent: Done.');
  await install(registry.binary('2.0.0', 'pan.tar.gz', tarball({ 'bin/pan.cmd': PUPPET_BATCH }), build));
  expect(host.installed.programs().get('pan').command).toMatch(/2\.0\.0\\bin\\pan\.cmd$/);
  await host.shutDown();
  await host.installed.remove('pan', job);
  expect(existsSync(join(host.storage, 'agents', 'pan'))).toBe(false);
});

test.each(['..\\..\\out.cmd', 'C:\\out.cmd'])('a program at %s, outside its folder, is refused', async (cmd) => {
  const { registry, install } = await setUp();
  await expect(install(registry.binary('1.0.0', 'pan.zip', zip('a', ''), { cmd }))).rejects.toThrow('outside');
});

// Wine's cmd.exe cannot run that batch file: it ends at the `goto` on the line that starts Node.
test('a package is installed with the real npm.cmd, and its program is the batch file that npm writes', async () => {
  const { host, registry, args, install } = await setUp();
  const manifest = { name: '@fixture/pan', version: '1.0.0', bin: { 'pan-acp': 'main.mjs' } };
  const main = `#!/usr/bin/env node\n${readFileSync(PUPPET, 'utf8')}`;
  const versions = { '1.0.0': { ...manifest, dist: { tarball: `${registry.url}/pan.tgz` } } };
  registry.files.set(
    '/pan.tgz',
    tarball({ 'package/package.json': JSON.stringify(manifest), 'package/main.mjs': main }),
  );
  registry.files.set(
    '/@fixture/pan',
    JSON.stringify({ name: manifest.name, 'dist-tags': { latest: '1.0.0' }, versions }),
  );
  await install(registry.list('1.0.0', { npx: { package: '@fixture/pan@1.0.0', args, env: {} } }));
  const { command } = host.installed.programs().get('pan');
  expect(await findOnPath(command, host.workspace, process.env)).toMatch(/\\\.bin\\pan-acp\.cmd$/);
});
