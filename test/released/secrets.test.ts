// The entries and the names of secrets here are as version 0.1.0 wrote them.
import { expect, test } from 'vitest';
import { entriesInMemory } from '../support/agent-entries';
import { Host } from '../support/host';

const using = (name, variable = 'API_KEY') => ({ command: 'a', env: { [variable]: `\${secret:${name}}` } });

test('agents that shared a stored key get one each, and the others are left as they are', async () => {
  const untouched = {
    'Gemini CLI': using('Gemini-CLI.API_KEY'),
    'gpt-4.1': using('gpt-4.1.API_KEY'),
    own: using('mine'),
  };
  const theirs = { 'Gemini-CLI.API_KEY': 'gemini', 'gpt-4.1.API_KEY': 'gpt', mine: 'own' };
  const { entries, settings, secrets } = entriesInMemory(
    {
      ...untouched,
      'gpt-4': using('gpt-4.1.API_KEY'),
      работа: using('-.API_KEY'),
      'a b': using('a-b.API_KEY'),
      'a-b': using('a-b.API_KEY'),
    },
    { ...theirs, '-.API_KEY': 'shared', 'a-b.API_KEY': 'both' },
    { личный: using('-.API_KEY') },
  );
  await entries.migrateSecrets();
  const migrated = structuredClone([settings.user.agents, settings.workspace.agents, secrets]);
  expect(migrated).toEqual([
    {
      ...untouched,
      'gpt-4': using('gpt-4.1.API_KEY'),
      работа: using('работа.API_KEY'),
      'a b': using('a-b.API_KEY'),
      'a-b': using('a-b.API_KEY-2'),
    },
    { личный: using('личный.API_KEY') },
    {
      ...theirs,
      '-.API_KEY': 'shared',
      'работа.API_KEY': 'shared',
      'личный.API_KEY': 'shared',
      'a-b.API_KEY': 'both',
      'a-b.API_KEY-2': 'both',
    },
  ]);
  await entries.migrateSecrets();
  expect([settings.user.agents, settings.workspace.agents, secrets]).toEqual(migrated);
});

test('a workspace that is opened later still finds the key that it shared, even after Sign Out in the first', async () => {
  const secrets = { '-.API_KEY': 'shared' };
  const first = entriesInMemory({}, secrets, { работа: using('-.API_KEY') });
  await first.entries.migrateSecrets();
  await first.entries.deleteKeys('работа');
  const second = entriesInMemory({}, secrets, { личный: using('-.API_KEY') });
  await second.entries.migrateSecrets();
  expect(second.entries.secretsOf('личный').map((name) => secrets[name])).toEqual(['shared']);
});

test('after Sign Out, settings that still name the shared key do not give it back to that agent', async () => {
  const host = new Host();
  const secrets = { '-.API_KEY': 'shared' };
  const old = { работа: using('-.API_KEY') };
  const first = entriesInMemory({}, secrets, old, host.memory);
  await first.entries.migrateSecrets();
  await first.entries.deleteKeys('работа');

  host.settings.agents = { ...old, личный: using('-.API_KEY') };
  expect(Object.fromEntries(host.core.settings().agents)).toMatchObject({
    работа: using('работа.API_KEY'),
    личный: using('-.API_KEY'),
  });
  await entriesInMemory({}, secrets, old, host.memory).entries.migrateSecrets();
  expect(secrets).toEqual({ '-.API_KEY': 'shared' });
});

test('an agent that is in two workspaces has one copy of the shared key, which Sign Out deletes in either', async () => {
  const [secrets, state] = [{ '-.API_KEY': 'shared' }, new Map()];
  const [first, second] = [1, 2].map(() => entriesInMemory({}, secrets, { работа: using('-.API_KEY') }, state).entries);
  for (const entries of [first, second]) await entries.migrateSecrets();
  await second.deleteKeys('работа');
  expect(secrets).toEqual({ '-.API_KEY': 'shared' });
});

test('a new key does not take the name of the one that the agent shared', async () => {
  const { entries, secrets } = entriesInMemory(
    { 'a b': using('a-b.API_KEY'), 'a-b': using('a-b.API_KEY') },
    { 'a-b.API_KEY': 'both' },
  );
  await entries.migrateSecrets();
  for (const id of ['a b', 'a-b']) await entries.deleteKeys(id);
  await entries.update('a-b', (entry, hide) => ({ ...entry, env: { API_KEY: hide('API_KEY', 'new') } }));
  expect(entries.secretsOf('a-b').map((name) => secrets[name])).toEqual(['new']);
});

test('an imported MAX_TOKENS outlasts Sign Out, and goes with the agent', async () => {
  const env = { ...using('Jet.MAX_TOKENS', 'MAX_TOKENS').env, ...using('Jet.API_KEY').env };
  const { entries, settings, secrets } = entriesInMemory(
    { Jet: { command: 'a', env } },
    { 'Jet.MAX_TOKENS': '8192', 'Jet.API_KEY': 'key' },
  );
  await entries.deleteKeys('Jet');
  expect([settings.user.agents.Jet, secrets]).toEqual([
    using('Jet.MAX_TOKENS', 'MAX_TOKENS'),
    { 'Jet.MAX_TOKENS': '8192' },
  ]);
  await entries.remove('Jet');
  expect(secrets).toEqual({});
});
