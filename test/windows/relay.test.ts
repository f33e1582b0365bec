import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../scripts/lib/project';
import { serveThroughRelay } from '../../src/host/mcp/serve';
import { tempFolder, write } from '../support/files';
import { Host } from '../support/host';
import { editorTools, startDeclared } from '../support/mcp-client';

test("the editor's tools are served over a named pipe, which closes with the chat", async () => {
  const host = new Host();
  host.settings.editorTools = true;
  const agent = await host.fake({ version: 1 });
  const chat = await host.newChat();
  write(host.workspace, 'a.ts', 'INSIDE');
  const tools = await editorTools(agent);
  const address = tools.declared.env.find(({ name }) => name === 'SKILLET_RELAY_ADDRESS').value;
  expect([address.slice(0, 9), await tools.call('unsaved_text', { path: 'A.TS' })]).toEqual([
    '\\\\.\\pipe\\',
    'INSIDE',
  ]);
  await host.chats.close(chat);
  await expect(once(connect(address), 'connect')).rejects.toThrow('ENOENT');
});

test('the relay runs as Node although the agent drops ELECTRON_RUN_AS_NODE', async () => {
  const folder = join(tempFolder(), 'R&D (é)');
  const check = `if (process.env.ELECTRON_RUN_AS_NODE !== '1') process.exit(1); require('./relay.cjs');`;
  const relay = {
    command: process.execPath,
    args: [write(folder, 'editor.cjs', check)],
    env: { ELECTRON_RUN_AS_NODE: '1' },
  };
  cpSync(join(ROOT, 'dist', 'mcp-relay.js'), join(folder, 'relay.cjs'));
  const session = new AbortController();
  onTestFinished(() => session.abort());
  const create = () => new McpServer({ name: 'sample', version: '1' });
  const declared: any = await serveThroughRelay('sample', create, relay, session.signal, () => {});
  const child = startDeclared({ ...declared, env: declared.env.filter(({ name }) => !name.startsWith('ELECTRON_')) });
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })}\n`);
  const [answer] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  expect(String(answer)).toContain('"name":"sample"');
});
