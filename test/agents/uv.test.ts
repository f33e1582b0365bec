// Installs a `uvx` agent from the registry with the real uv, which finds its packages in a local folder.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { uvFolder } from '../../scripts/lib/tools';
import { write } from '../support/files';
import { ask, Host, lines } from '../support/host';
import { wheel } from '../support/python-package';

async function setUp() {
  const host = new Host();
  const agent = await host.fake();
  const packages = join(host.folder, 'packages');
  mkdirSync(packages);
  const env = {
    PATH: uvFolder() + delimiter + process.env.PATH,
    HOME: host.home,
    UV_CONFIG_FILE: write(
      host.home,
      'uv.toml',
      `no-index = true\noffline = true\nfind-links = [${JSON.stringify(packages)}]`,
    ),
    UV_PYTHON_DOWNLOADS: 'never',
  };
  const job = { env, signal: new AbortController().signal, report: () => {} };
  const publish = (...args: Parameters<typeof wheel>) => {
    const { file, bytes } = wheel(...args);
    writeFileSync(join(packages, file), bytes);
  };
  const install = (version, specifier) => {
    const uvx = { package: specifier, args: [agent.settings.args[1]], env: {} };
    return host.installed.install({ id: 'pan', name: 'Pan', description: '', version, distribution: { uvx } }, job);
  };
  const runningVersion = async () => {
    const chat = await host.newChat('pan');
    await ask(chat, 'Hi');
    await host.chats.close(chat);
    expect(lines(chat).at(-1)).toBe('agent: Done.');
    return agent.process.args.at(-1);
  };
  return { host, job, publish, install, runningVersion };
}

test('the pinned version is installed, updated, rolled back and removed, and leaves nothing in the home folder', async () => {
  const { host, job, publish, install, runningVersion } = await setUp();
  for (const version of ['1.0', '2.0', '3.0']) publish('pan-acp', version, { programs: ['other', 'pan-acp'] });
  await install('1.0', 'pan-acp==1.0');
  expect(await runningVersion()).toBe('1.0');
  await install('2.0', 'pan-acp@2.0');
  rmSync(join(host.home, '.cache'), { recursive: true });
  expect(await runningVersion()).toBe('2.0');
  await host.installed.rollBack('pan', job);
  expect(await runningVersion()).toBe('1.0');
  await host.installed.remove('pan', job);
  expect([readdirSync(join(host.storage, 'agents')), readdirSync(host.home)]).toEqual([[], ['uv.toml']]);
});

test.each([
  ['pan-acp@latest', ['pan-acp']],
  ['pan-acp@v1.0', ['pan-acp']],
  ['pan-acp[all]@1.0', ['other', 'pan-acp']],
  ['Pan_ACP==1.0', ['other', 'pan-acp']],
  ['pan-acp>=1', ['pan']],
])('%s with the programs %j runs', async (specifier, programs) => {
  const { publish, install, runningVersion } = await setUp();
  publish('pan-acp', '1.0', { programs, metadata: ['Provides-Extra: all'] });
  await install('1.0', specifier);
  expect(await runningVersion()).toBe('1.0');
});

test('a failed update names the cause, and the old version still works', async () => {
  const { host, publish, install, runningVersion } = await setUp();
  publish('pan-acp', '1.0');
  await install('1.0', 'pan-acp==1.0');
  for (const [version, options, cause] of [
    ['2.0', { metadata: ['Requires-Python: >=4'] }, /Python ?>=4/],
    ['3.0', { metadata: ['Requires-Dist: lost-lid'] }, /lost-lid/],
    ['4.0', { programs: [] }, /no executables/i],
    ['5.0', { programs: ['pot', 'lid'] }, /no program named pan-acp, only lid and pot/],
  ] as any) {
    publish('pan-acp', version, options);
    await expect(install(version, `pan-acp==${version}`)).rejects.toThrow(cause);
  }
  expect([readdirSync(join(host.storage, 'agents/pan')), await runningVersion()]).toEqual([
    ['installed.json', 'v1.0'],
    '1.0',
  ]);
});
