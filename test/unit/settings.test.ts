import { expect, test } from 'vitest';
import { agentSettings, readSettings } from '../../src/host/settings/settings';

const PROVIDED = new Map([['demo', { title: 'Demo', command: 'demo', args: ['--own'], env: { A: '1' } }]]);
const read = (values) =>
  readSettings((key) => values[key], { home: '/home/u', workspaceFolder: '/ws', env: { KEY: 'k' } }, PROVIDED);

test('expands ~ and variables, and converts numbers to strings', () => {
  const a = {
    command: '~/bin/a',
    args: ['${workspaceFolder}/x', 80, 'a~b', '$HOME'],
    env: { K: '${env:KEY}', DEBUG: true },
    pathMappings: [{ agent: '/box', local: '${workspaceFolder}' }],
  };
  expect(agentSettings(read({ agents: { a } }), 'a')).toEqual({
    command: '/home/u/bin/a',
    args: ['/ws/x', '80', 'a~b', '$HOME'],
    env: { K: 'k', DEBUG: 'true' },
    filesystem: { shared: true, mappings: [{ agent: '/box', local: '/ws' }] },
  });
});

test.each([
  ['text', 'skillet.agents.a must be an object with a "command"'],
  [{}, 'skillet.agents.a.command must name the program to start'],
  [{ url: 'example.com' }, 'skillet.agents.a.url must start with https://'],
  [{ url: 'wss://${env:UNSET}/acp' }, 'skillet.agents.a.url must start with https://'],
  [{ url: 'https://example.com', args: [] }, 'skillet.agents.a.args is not a supported key'],
  [{ url: 'https://me:pw@example.com' }, 'skillet.agents.a.url must not contain a user name'],
  [{ comand: 'x' }, 'skillet.agents.a.comand is not a supported key'],
  [{ command: 'x', args: '--acp' }, 'skillet.agents.a.args must be a list'],
  [{ command: 'x', env: { K: null } }, 'skillet.agents.a.env.K must be a string'],
  [{ command: 'x', protocolVersion: 3 }, 'skillet.agents.a.protocolVersion must be 1 or 2'],
  [
    { command: 'x', pathMappings: [{ agent: 'box', local: '/ws' }] },
    'skillet.agents.a.pathMappings.0 must have two absolute paths',
  ],
])('%j is rejected with its key, and does not affect other agents', (a, message) => {
  const settings = read({ agents: { a, b: { command: 'b' } } });
  expect(() => agentSettings(settings, 'a')).toThrow(message);
  expect(agentSettings(settings, 'b')).toMatchObject({ command: 'b' });
});

test('the default agent is the named one, else the first, else the demo', () => {
  const agents = { a: { command: 'a' }, b: { command: 'b' } };
  expect(
    [{ agents, defaultAgent: 'b' }, { agents, defaultAgent: '' }, {}].map((values) => read(values).defaultAgent),
  ).toEqual(['b', 'a', 'demo']);
  expect(() => agentSettings(read({ agents }), 'c')).toThrow(
    'There is no agent "c" in skillet.agents. Available agents: a, b, demo.',
  );
});

test('naming an installed agent changes neither the order of agents nor the default', () => {
  const provided = new Map(['first', 'second', 'demo'].map((id) => [id, PROVIDED.get('demo')]));
  const order = (agents) => {
    const settings = readSettings((key) => ({ agents })[key], { home: '/home/u', env: {} }, provided);
    return `${settings.defaultAgent}: ${[...settings.agents.keys()].join(' ')}`;
  };
  expect([
    order({ second: { name: 'Mine' } }),
    order({ second: { name: 'Mine' }, own: { name: 'Own', command: 'own' } }),
    order({ notInstalledHere: { name: 'Mine' } }),
    order({ second: { env: { A: '2' } } }),
  ]).toEqual([
    'first: first second demo',
    'own: own first second demo',
    'first: first second demo notInstalledHere',
    'second: second first demo',
  ]);
});

test('an entry without a command adds to an installed agent, and an agent at a URL does not share files', () => {
  const settings = read({
    agents: { demo: { args: ['--more'], env: { B: '${secret:b}' } }, remote: { url: 'wss://example.com/acp' } },
  });
  expect(agentSettings(settings, 'demo')).toMatchObject({
    command: 'demo',
    args: ['--own', '--more'],
    env: { A: '1', B: '${secret:b}' },
  });
  expect(agentSettings(settings, 'remote').filesystem.shared).toBe(false);
});
