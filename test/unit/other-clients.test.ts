import { expect, test } from 'vitest';
import { findImportable } from '../../src/host/agents/other-clients';
import { tempFolder, write } from '../support/files';

test('imports agents from all three clients, accepts comments and a BOM, and removes auto-approval', async () => {
  const home = tempFolder();
  write(
    home,
    '.config/zed/settings.json',
    `\uFEFF// Zed\r\n{ "agent_servers": {
    "Mine": { "type": "custom", "command": "~/bin/a", "args": ["--acp", "--yolo", "--approval-mode", "auto_edit", "-y"], "default_mode": "bypassPermissions", },
    "claude": { "env": { "K": "v", "INITIAL_AGENT_MODE": "full" } },
    "pi-acp": { "type": "extension" },
  }, }`,
  );
  write(
    home,
    '.jetbrains/acp.json',
    '{ "agent_servers": { "Jet": { "command": "/opt/j", "args": ["--permission-mode=bypass", "acp"], "use_idea_mcp": true } } }',
  );
  const { agents, problems } = await findImportable(
    home,
    {},
    { Line: { command: 'npx -y "my agent"', args: ['--dangerously-skip-permissions'] } },
  );
  expect(problems).toEqual([]);
  expect(agents).toEqual([
    {
      source: 'Zed',
      name: 'Mine',
      entry: { command: '~/bin/a', args: ['--acp'], env: {} },
      dropped: ['--yolo', '--approval-mode', 'auto_edit', '-y'],
    },
    {
      source: 'Zed',
      name: 'claude',
      registryId: 'claude-acp',
      entry: { args: [], env: { K: 'v' } },
      dropped: ['INITIAL_AGENT_MODE'],
    },
    { source: 'Zed', name: 'pi-acp', registryId: 'pi-acp', entry: { args: [], env: {} }, dropped: [] },
    {
      source: 'JetBrains',
      name: 'Jet',
      entry: { command: '/opt/j', args: ['acp'], env: {} },
      dropped: ['--permission-mode=bypass'],
    },
    {
      source: 'ACP Client',
      name: 'Line',
      entry: { command: 'npx', args: ['-y', 'my agent'], env: {} },
      dropped: ['--dangerously-skip-permissions'],
    },
  ]);
});

test.each([
  [['--full-auto', '--ask-for-approval', 'never'], { GOOSE_MODE: 'auto' }],
  [['--allow-all-tools', '--allow-tool=shell', '--allowedTools', 'Bash'], { OPENCODE_PERMISSION: '{}' }],
  [['--trust-all-tools', '--auto-approve=true'], { MY_AGENT_YOLO: '1' }],
  [['--auto', 'high'], {}],
  [['--auto'], {}],
])('removes %j and %j, whatever the command is', async (args, env) => {
  const { agents } = await findImportable(tempFolder(), {}, { a: { command: 'wrapper', args: [...args, 'acp'], env } });
  expect([agents[0].entry, agents[0].dropped]).toEqual([
    { command: 'wrapper', args: ['acp'], env: {} },
    [...args, ...Object.keys(env)],
  ]);
});

test.each([
  [
    ['--approval-mode', 'plan', '--permission-mode=default'],
    { GOOSE_MODE: 'approve', INITIAL_AGENT_MODE: 'read-only' },
  ],
  [['--ask-for-approval', 'untrusted', '--permission-mode', 'dontAsk'], { OPENCODE_PERMISSION: '{"*":"deny"}' }],
  [['--auto-approve=false'], { MY_AGENT_YOLO: '0', DISABLE_YOLO_MODE: '1' }],
])('keeps the restrictions %j and %j', async (args, env) => {
  const { agents } = await findImportable(tempFolder(), {}, { a: { command: 'wrapper', args, env } });
  expect([agents[0].entry, agents[0].dropped]).toEqual([{ command: 'wrapper', args, env }, []]);
});

test('of a table of permissions, keeps the rules that ask or deny', async () => {
  const env = { OPENCODE_PERMISSION: '{ "edit": "allow", "bash": { "ls": "allow", "rm *": "deny", "*": "ask" } }' };
  const { agents } = await findImportable(tempFolder(), {}, { a: { command: 'opencode', env } });
  expect([agents[0].entry.env, agents[0].dropped]).toEqual([
    { OPENCODE_PERMISSION: '{"bash":{"rm *":"deny","*":"ask"}}' },
    ['part of OPENCODE_PERMISSION'],
  ]);
});

test("variables at the start of ACP Client's command line become variables", async () => {
  const { agents } = await findImportable(tempFolder(), {}, { a: { command: 'API_KEY=k MY_YOLO=1 agent acp' } });
  expect(agents[0].entry).toEqual({ command: 'agent', args: ['acp'], env: { API_KEY: 'k' } });
});

test('reports an invalid file or entry, and still offers the rest', async () => {
  const home = tempFolder();
  write(home, '.config/zed/settings.json', '{\n"agent_servers": {\n');
  const { agents, problems } = await findImportable(
    home,
    {},
    { a: { command: 'a', args: '-x' }, b: {}, c: { command: 'c' } },
  );
  expect([agents.map(({ name }) => name), problems]).toEqual([
    ['c'],
    [
      'In the settings of Zed, line 3 is not valid JSON (close brace expected).',
      'In the settings of ACP Client, acp.agents.a.args must be a list, such as ["--acp"].',
      'In the settings of ACP Client, acp.agents.b.command is missing.',
    ],
  ]);
});
