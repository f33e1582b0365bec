import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { text as readAll } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { relayCommand } from '../../src/host/mcp/relay-command';
import { tempFolder, write } from '../support/files';
import { Host, lines } from '../support/host';
import { editorTools, startDeclared } from '../support/mcp-client';

const NODE = process.execPath;
const ALL = { 1: { mcpCapabilities: { http: true, sse: true } }, 2: { mcp: { stdio: {}, http: {} } } };

async function passedOn(prepare, options: any = {}, settings = {}) {
  const host = new Host();
  const agent = await host.fake({ capabilities: ALL[options.version ?? 2], ...options }, settings);
  prepare(host);
  const chat = await host.newChat();
  const skipped = lines(chat).map((line) => line.replace(/^notice: MCP server (.*?) was skipped\. Reason:/, '$1:'));
  return { host, agent, chat, skipped, servers: agent.calls('session/new')[0].mcpServers };
}
const inSettings = (servers) => (host) => (host.settings.mcpServers = servers);
const inFile = (content) => (host) => write(host.workspace, '.vscode/mcp.json', content);

describe('configured servers', () => {
  const three = inSettings({
    local: { command: NODE },
    web: { url: 'https://example.com/mcp' },
    old: { type: 'sse', url: 'https://example.com/sse' },
  });
  const web = { type: 'http', name: 'web', url: 'https://example.com/mcp', headers: [] };

  test('take the shape of each version, and those that it cannot take are named', async () => {
    const local = { name: 'local', command: NODE, args: [], env: [] };
    expect(await passedOn(three, { version: 1 })).toMatchObject({
      servers: [local, web, { type: 'sse' }],
      skipped: [],
    });
    expect((await passedOn(three, { version: 1 })).servers[0]).toEqual(local);
    expect(await passedOn(three)).toMatchObject({
      servers: [{ type: 'stdio', ...local }, web],
      skipped: ['old: this agent does not support sse servers.'],
    });
    expect((await passedOn(three, { version: 1, name: 'Copilot' })).skipped).toEqual([
      'local: this agent does not support stdio servers.',
    ]);
  });

  test("the profile's mcp.json is read, and the settings replace a server of the same name", async () => {
    const { servers } = await passedOn((host) => {
      const own = { web: { url: 'https://example.com/replaced' }, own: { command: NODE } };
      host.core.editor.profileMcpFile = async () => write(host.home, 'mcp.json', JSON.stringify({ servers: own }));
      host.settings.mcpServers = { web: { url: web.url } };
    });
    expect(servers).toMatchObject([web, { name: 'own', command: NODE }]);
  });

  test("an input of the profile is stored for every workspace, and apart from the workspace's own", async () => {
    const fileWith = (name) => ({
      inputs: [{ type: 'promptString', id: 'key' }],
      servers: { [name]: { command: NODE, args: ['${input:key}'] } },
    });
    const { host, servers } = await passedOn((window) => {
      window.core.editor.profileMcpFile = async () => write(window.home, 'mcp.json', JSON.stringify(fileWith('own')));
      window.core.editor.secret = async (name) => name;
      inFile(JSON.stringify(fileWith('shared')))(window);
    });
    expect(servers.map(({ args }) => args)).toEqual([['key (User/mcp.json)'], [`key (${host.workspace})`]]);
  });

  test('mcp.json as people write it has its variables, envFile and inputs resolved, and none reaches the log', async () => {
    const { host, servers } = await passedOn((window) => {
      window.secrets.key = 'in"put-secret';
      window.settings.mcpServers = { a: { command: 'overridden' } };
      write(window.workspace, '.env', '\uFEFF# Comment\r\nFROM_FILE="file-secret"\r\nBOTH=file\r\n');
      inFile(`\uFEFF{ // Mine
        "inputs": [{ "type": "promptString", "id": "key", "description": "Your key", "password": true },],
        "servers": {
          "a": { "command": "node", "args": ["\${workspaceFolder}/s.js", "~/x", 8], "env": { "BOTH": "\${input:key}", "GONE": null }, "envFile": "\${workspaceFolder}/.env" },
          "b": { "type": "http", "url": "https://example.com/\${workspaceFolderBasename}", "headers": { "X-Mine": "Key \${input:key}" } },
        },
      }`)(window);
    });
    expect(servers).toEqual([
      {
        type: 'stdio',
        name: 'a',
        command: expect.stringMatching(/^\/.*node$/),
        args: [`${host.workspace}/s.js`, `${host.home}/x`, '8'],
        env: expect.arrayContaining([
          { name: 'FROM_FILE', value: 'file-secret' },
          { name: 'BOTH', value: 'in"put-secret' },
        ]),
      },
      {
        type: 'http',
        name: 'b',
        url: 'https://example.com/workspace',
        headers: [{ name: 'X-Mine', value: 'Key in"put-secret' }],
      },
    ]);
    expect([servers[0].env.length, host.questions[0], host.log.join().match(/-secret/)]).toEqual([2, 'Your key', null]);
  });

  test.each([
    [{ command: NODE, args: 'x' }, 'servers.s.args must be a list, such as ["--acp"]'],
    [{ type: 'http' }, 'servers.s.url is missing'],
    [{ url: 'unix:///tmp/s' }, 'servers.s.url must start with https:// or http://'],
    [{ url: 'https://${env:SKILLET_UNSET}/mcp' }, 'servers.s.url has no host'],
    [{ command: '/no/such/server' }, 'its command "/no/such/server" was not found'],
    [{ command: NODE, sandboxEnabled: true }, 'it asks for a sandbox, and the agent would run it without one'],
    [{ command: NODE, envFile: '/no/.env' }, 'its envFile /no/.env does not exist'],
    [{ command: NODE, cwd: 'sub' }, 'it needs a working folder of its own, which ACP does not support'],
    [{ command: NODE, args: ['${input:nope}'] }, 'no input with the id "nope" is declared'],
    [{ command: NODE, args: ['${command:pick}'] }, 'Skillet cannot resolve its variable ${command:pick}'],
  ])('%j is skipped with its reason, and the chat works', async (server, why) => {
    const { servers, skipped } = await passedOn(
      inFile(JSON.stringify({ servers: { s: server, fine: { command: NODE } } })),
    );
    expect([servers.map(({ name }) => name), skipped]).toEqual([['fine'], [`s: ${why}.`]]);
  });

  test.each([
    ['{\n"servers": { "a" }\n}', 'line 2 is not valid JSON (colon expected)'],
    ['{ "mcpServers": {} }', 'its top-level key must be "servers", not "mcpServers"'],
  ])('the file %j gets a message, once', async (content, why) => {
    const { host, chat, skipped } = await passedOn(inFile(content));
    await host.chats.restartAgent('agent');
    expect([skipped, lines(chat).length]).toEqual([[`.vscode/mcp.json: ${why}.`], 1]);
  });
});

describe("the editor's tools", () => {
  const switchedOn = (host) => (host.settings.editorTools = true);

  test.each([
    ['over ACP on v2', { capabilities: { mcp: { acp: {}, stdio: {} } } }, 'acp'],
    ['over ACP on v1', { version: 1, capabilities: { mcpCapabilities: { acp: true } } }, 'acp'],
    ['through the relay on v2', {}, 'stdio'],
    ['through the relay on v1', { version: 1 }, undefined],
  ])("are served %s, read-only and within the session's roots", async (_case, options, type) => {
    const { host, agent } = await passedOn(switchedOn, options);
    const [inside, outside] = [write(host.workspace, 'a.ts', 'INSIDE'), write(host.home, 'b.ts', 'OUTSIDE')];
    symlinkSync(outside, join(host.workspace, 'link.ts'));
    host.queries.problems = () =>
      [inside, outside, join(host.workspace, 'link.ts')].map((path) => ({
        path,
        line: 2,
        column: 3,
        text: 'error: Oops',
      }));
    const tools = await editorTools(agent);
    expect(tools.declared.type).toBe(type);
    expect((await tools.list()).map(({ name, annotations }) => annotations.readOnlyHint && name)).toEqual([
      'problems',
      'open_files',
      'selection',
      'unsaved_text',
      'search_symbols',
      'definitions',
      'references',
    ]);
    expect([await tools.call('problems'), await tools.call('unsaved_text', { path: 'a.ts' })]).toEqual([
      `${inside}:2:3 error: Oops`,
      'INSIDE',
    ]);
    for (const path of [outside, '../home/b.ts', 'link.ts'])
      expect(await tools.call('unsaved_text', { path })).toBe(`${path} is outside this session's folders.`);
  });

  test('the relay sets ELECTRON_RUN_AS_NODE itself, since an agent may not pass it on', () => {
    const script = write(tempFolder(), "a $b='c' & d/relay.cjs", 'console.log(process.env.ELECTRON_RUN_AS_NODE)');
    const relay = { command: NODE, args: [script], env: { ELECTRON_RUN_AS_NODE: '1' } };
    const { command, args, env } = relayCommand(relay, process.platform);
    expect(execFileSync(command, args, { env: { ...env, ELECTRON_RUN_AS_NODE: undefined }, encoding: 'utf8' })).toBe(
      '1\n',
    );
  });

  test("the relay serves only its own session's token, which is not logged, and ends with the chat", async () => {
    const { host, chat, servers } = await passedOn(switchedOn);
    const [{ value: address }, { name, value: token }] = servers[0].env;
    const stranger = startDeclared({
      ...servers[0],
      env: [servers[0].env[0], { name, value: 'f'.repeat(token.length) }],
    });
    stranger.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    expect([await readAll(stranger.stdout), host.log.join().includes(token), existsSync(address)]).toEqual([
      '',
      false,
      true,
    ]);
    const relay = startDeclared(servers[0]);
    await Promise.all([host.chats.close(chat), once(relay, 'exit')]);
    expect(existsSync(address)).toBe(false);
  });

  test.each([
    ['the setting is off', () => {}, {}],
    ['the agent does not share our files', switchedOn, { sharedFilesystem: false }],
  ])('are not offered when %s', async (_case, prepare, settings) => {
    expect((await passedOn(prepare, { capabilities: { mcp: { acp: {}, stdio: {} } } }, settings)).servers).toEqual([]);
  });
});
