import { describe, expect, test } from 'vitest';
import { joinCommandLine, parseCommand, splitCommandLine } from '../../src/core/command-line';
import { isCredentialName } from '../../src/core/credentials';
import { withKeysHidden, withScheme } from '../../src/host/agents/agent-entries';
import { entriesInMemory } from '../support/agent-entries';

const add = (entries, id, entry) => entries.update(id, (_none, hide) => withKeysHidden(entry, hide));
const withKey = (key) => ({ command: 'a', env: { API_KEY: key } });

test('a credential is told from a setting with a similar name', () => {
  const credentials =
    'KEY BROWSER_USE_API_KEY apiKey --api-key TOKEN2 API_TOKENS DB_PASS DB_PW GITHUB_PAT X-Auth Authorization';
  const others = 'MAX_TOKENS --max-tokens contextTokens TOKEN_LIMIT KEY_FILE --no-auth KEYBOARD AUTHOR PWD PATH';
  expect(`${credentials} ${others}`.split(' ').filter(isCredentialName)).toEqual(credentials.split(' '));
});

describe('a typed command', () => {
  test.each([
    ['KEY=secret /path/agent a=b', { command: '/path/agent', args: ['a=b'], env: { KEY: 'secret' } }],
    [`env A="x y" B='p$SS1x' C= agent`, { command: 'agent', args: [], env: { A: 'x y', B: 'p$SS1x', C: '' } }],
    ['A=$B PATH=$HOME/bin x', { command: 'x', args: [], env: { A: '${env:B}', PATH: '${env:HOME}/bin' } }],
    ['KEY=secret', { args: [], env: { KEY: 'secret' } }],
  ])('%s', (line, parsed) => expect(parseCommand(line)).toEqual(parsed));

  test('is the same after it has been shown for editing', () => {
    const args = [String.raw`C:\Program Files\a.exe`, '', `{"it's": "x y"}`, '${secret:a.b}', "'"];
    expect(splitCommandLine(joinCommandLine(args))).toEqual(args);
  });
});

describe('keys', () => {
  test('go into secret storage from wherever they are, and Sign Out leaves nothing that refers to them', async () => {
    const { entries, settings, secrets } = entriesInMemory();
    const args = '--key s1 --key=s2== --max-tokens 9 -e TOKEN=s3 -i PASSWORD=s4 --api-key abc= acp'.split(' ');
    await add(entries, 'a', { command: 'docker', args, env: { API_KEY: 's5', MAX_TOKENS: '8192' } });
    await add(entries, 'b', { url: 'wss://a.test/acp?token=s6&team=x' });
    expect(Object.values(secrets).sort()).toEqual(['abc=', 's1', 's2==', 's3', 's4', 's5', 's6']);
    expect(JSON.stringify(settings)).not.toMatch(/s\d|abc/);
    expect([await entries.deleteKeys('a'), await entries.deleteKeys('b'), await entries.deleteKeys('a')]).toEqual([
      true,
      true,
      false,
    ]);
    expect([settings.user.agents, secrets]).toEqual([
      {
        a: { command: 'docker', args: ['--max-tokens', '9', '-i', 'acp'], env: { MAX_TOKENS: '8192' } },
        b: { url: 'wss://a.test/acp?team=x' },
      },
      {},
    ]);
  });

  test.each([
    ['gpt-4', 'gpt-4.1'],
    ['работа', 'личный'],
    ['my agent', 'my-agent'],
    ['🙂', '🙃'],
  ])('of %s and %s are apart, through Sign Out and removal', async (first, second) => {
    const { entries, secrets } = entriesInMemory();
    await add(entries, first, withKey('one'));
    await add(entries, second, withKey('two'));
    await entries.deleteKeys(first);
    expect(entries.secretsOf(second).map((name) => secrets[name])).toEqual(['two']);
    expect(Object.values(secrets)).toEqual(['two']);
    await entries.remove(second);
    expect(secrets).toEqual({});
  });

  test('keep their name when they are entered again', async () => {
    const { entries, secrets } = entriesInMemory();
    await add(entries, 'a', withKey('old'));
    await add(entries, 'a', withKey('new'));
    expect(secrets).toEqual({ 'a.API_KEY': 'new' });
  });

  test("stay if they are the user's own, or if another agent or an MCP server uses them", async () => {
    const stored = { mine: '1', 'a.API_KEY': '2', 'a.TOKEN': '3' };
    const env = { OWN_KEY: '${secret:mine}', API_KEY: '${secret:a.API_KEY}', TOKEN: '${secret:a.TOKEN}' };
    const { entries, settings, secrets } = entriesInMemory(
      { a: { command: 'a', env } },
      { ...stored },
      { copy: withKey(env.API_KEY) },
    );
    settings.user.mcpServers = { docs: { env: { TOKEN: env.TOKEN } } };
    await entries.deleteKeys('a');
    expect(settings.user.agents.a.env).toEqual({ OWN_KEY: '${secret:mine}' });
    await entries.remove('a');
    expect(secrets).toEqual(stored);
  });

  test('of gpt-4.1 in another workspace stay when gpt-4, which borrows one, is signed out and removed', async () => {
    const stored = { 'gpt-4.1.API_KEY': 'theirs' };
    const { entries, secrets } = entriesInMemory({ 'gpt-4': withKey('${secret:gpt-4.1.API_KEY}') }, { ...stored });
    await entries.update('gpt-4', (entry: any, hide) => ({
      ...entry,
      env: { ...entry.env, 'x.key': hide('x.key', 'own') },
    }));
    await entries.deleteKeys('gpt-4');
    expect(secrets).toEqual(stored);
    await entries.remove('gpt-4');
    expect(secrets).toEqual(stored);
  });

  test("in the user's settings are not overwritten by a new key for the workspace that overrides them", async () => {
    const { entries, settings, secrets } = entriesInMemory(
      { a: withKey('${secret:a.API_KEY}') },
      { 'a.API_KEY': 'personal' },
      { a: { env: { API_KEY: '${env:TEAM_KEY}' } } },
    );
    await add(entries, 'a', withKey('team'));
    expect([settings.workspace.agents.a.env, secrets]).toEqual([
      { API_KEY: '${secret:a.API_KEY-2}' },
      { 'a.API_KEY': 'personal', 'a.API_KEY-2': 'team' },
    ]);
  });

  test.each([
    ['new', 'Bearer ${secret:a.token}', 'Bearer ', 'new'],
    ['Basic new==', 'Bearer ${secret:a.token}', 'Basic ', 'new=='],
    ['new', '${secret:a.token}', '', 'new'],
  ])('in a header keep their scheme: %s after %s', (typed, before, scheme, credential) =>
    expect(withScheme(typed, before)).toEqual({ scheme, credential }),
  );

  test('stay, with an error, if the entry is also in settings that cannot be written from here', async () => {
    const { entries, scoped, secrets } = entriesInMemory({ a: withKey('${secret:a.API_KEY}') }, { 'a.API_KEY': 'k' });
    scoped.write = async () => {};
    await expect(entries.remove('a')).rejects.toThrow('Remove it in a local window');
    expect(secrets).toEqual({ 'a.API_KEY': 'k' });
  });

  test('are as they were if the settings cannot be written', async () => {
    const { entries, scoped, secrets } = entriesInMemory({ a: withKey('${secret:a.API_KEY}') }, { 'a.API_KEY': 'k' });
    scoped.write = () => Promise.reject(new Error('The file has unsaved changes'));
    for (const change of [
      () => add(entries, 'b', withKey('new')),
      () => entries.deleteKeys('a'),
      () => entries.remove('a'),
    ])
      await expect(change()).rejects.toThrow('unsaved');
    expect(secrets).toEqual({ 'a.API_KEY': 'k' });
  });
});

test("an entry in both the user's and the workspace's settings is changed where each value is, and removed from both", async () => {
  const { entries, settings, secrets } = entriesInMemory(
    { a: { command: 'a', args: ['user'], env: { API_KEY: '${secret:a.API_KEY}' } }, z: { command: 'z' } },
    { 'a.API_KEY': 'k' },
    { a: { args: ['workspace'], env: { MODEL: 'small' } } },
  );
  settings.workspace.defaultAgent = 'a';
  await entries.update('a', (entry: any) => ({ ...entry, name: 'B', args: [], env: { ...entry.env, MODEL: 'large' } }));
  await entries.deleteKeys('a');
  expect([settings.user.agents.a, settings.workspace.agents.a, secrets]).toEqual([
    { command: 'a', args: ['user'], name: 'B' },
    { args: [], env: { MODEL: 'large' } },
    {},
  ]);
  await entries.remove('a');
  expect(settings).toEqual({ user: { agents: { z: { command: 'z' } } }, workspace: { agents: {} } });
});
