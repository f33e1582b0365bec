import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { FakeAgent, PUPPET } from '../support/fake-agent';
import { write } from '../support/files';
import { FixtureRegistry, PUPPET_SCRIPT } from '../support/registry';
import { useEditor } from '../support/use-editor';

const agent = await FakeAgent.start({ capabilities: { mcp: { stdio: {} } } });
const registry = await FixtureRegistry.start();
afterAll(() => {
  agent.stop();
  registry.stop();
});
let program: string;
const suite = useEditor(
  ({ profile }) => {
    const script = `#!/bin/sh\necho "$API_KEY $MODEL" > "$HOME/env"; exec "${process.execPath}" "${PUPPET}" ${agent.settings.args[1]} "$@"`;
    program = write(profile.home, 'my bin/pan', script, 0o755);
    return {};
  },
  { settings: { 'skillet.registryUrl': `${registry.url}/registry.json` } },
);
const read = (...path) => readFileSync(join(...path), 'utf8');
const userAgents = () => JSON.parse(read(suite.editor.profile.userData, 'User/settings.json'))['skillet.agents'];
const agentEnv = () => read(suite.editor.profile.home, 'env').trim();
const screenshot = (name) => suite.editor.page.screenshot({ path: `test-results/manage-${name}.png` });

async function manage(name, action) {
  const { editor } = suite;
  await editor.command('Skillet: Manage Agents');
  await editor.quickPick.getByPlaceholder('Choose an agent to manage').waitFor();
  await editor.pickByKeys(name);
  await editor.quickPick.getByPlaceholder('Choose what to do').waitFor();
  await editor.pickByKeys(action);
}

async function confirmRemoval(text) {
  const dialog = suite.editor.page.getByRole('dialog');
  await dialog.getByText(text).waitFor();
  await dialog.getByRole('button', { name: 'Remove' }).press('Enter');
}

async function secretNames() {
  const { editor } = suite;
  await editor.command('Skillet: Set Secret');
  await editor.quickPick.getByText(/^(New Secret…|Name the secret)$/).waitFor();
  const names = await editor.quickPick.locator('.monaco-list-row .label-name:visible').allTextContents();
  await editor.page.keyboard.press('Escape');
  return names.slice(1);
}

test('Escape at the token prompt adds nothing, and a key before a typed command becomes a secret', async () => {
  const { editor } = suite;
  await editor.chat.ready();
  await editor.command('Skillet: Add Agent');
  await editor.pickByKeys('Connect to a URL');
  await editor.answer("The agent's URL", 'ws://127.0.0.1:1/acp');
  await editor.quickPick.getByText('Enter the bearer token').waitFor();
  await editor.page.keyboard.press('Escape');

  await editor.command('Skillet: Add Agent');
  await editor.pickByKeys('Enter a Command');
  await editor.answer('The command that starts', `API_KEY=periwinkle "${program}" --acp`);
  await editor.quickPick.getByText('Name this agent').waitFor();
  expect(await editor.quickPick.locator('.quick-input-box input').inputValue()).toBe('pan');
  await editor.answer('Name this agent', 'работа');
  await editor.chat.frame.getByRole('heading', { name: 'Chat with работа' }).waitFor();
  expect([userAgents(), agentEnv()]).toEqual([
    { работа: { command: program, args: ['--acp'], env: { API_KEY: '${secret:работа.API_KEY}' } } },
    'periwinkle',
  ]);
  await editor.chat.waitForFocus();
  await editor.chat.send('Hello');
  await editor.chat.reply('Done.');
});

test('an agent is renamed from the agent picker, and has its chat and key after a reload', async () => {
  const { editor } = suite;
  await editor.chat.button('Agent: работа').press('Enter');
  await editor.pickByKeys('Manage Agents');
  await editor.quickPick.getByText('User settings').waitFor();
  await screenshot('agents');
  await editor.page.keyboard.press('Enter');
  await editor.quickPick.getByText('Edit Command…').waitFor();
  await screenshot('actions');
  await editor.page.keyboard.press('Enter');
  await editor.answer('Name this agent', 'Work');
  await editor.chat.button('Agent: Work').waitFor();
  await editor.chat.waitForFocus();
  write(editor.profile.home, 'env', '');
  await editor.reload();
  await editor.chat.button('Agent: Work').waitFor();
  await editor.chat.reply('Done.');
  await expect.poll(agentEnv).toBe('periwinkle');
});

test('an edit of the variables or the command restarts the agent with it', async () => {
  const { editor } = suite;
  await manage('Work', 'Edit Environment');
  await editor.pickByKeys('Add a Variable');
  await editor.answer('Name the variable', 'MODEL');
  await editor.answer('The value of MODEL', 'large');
  await editor.quickPick.locator('.monaco-list-row').getByText('large').waitFor();
  await screenshot('variables');
  await editor.pickByKeys('API_KEY');
  await editor.pickByKeys('Change the Value');
  await editor.answer('The value of API_KEY', 'cornflower');
  await editor.pickByKeys('Done');
  await expect.poll(agentEnv).toBe('cornflower large');

  await manage('Work', 'Edit Command');
  await editor.quickPick.getByText('The command that starts').waitFor();
  expect(await editor.quickPick.locator('.quick-input-box input').inputValue()).toBe(`"${program}" --acp`);
  await screenshot('command');
  await editor.answer('The command that starts', '/no/such/agent --token sesame');
  await editor.chat.button('Edit Agent…').waitFor();
  expect(await secretNames()).toEqual(['работа.API_KEY', 'работа.token']);
});

test('Sign Out deletes the keys of an agent that cannot start, and the chat offers to fix its command', async () => {
  const { editor } = suite;
  await manage('Work', 'Sign Out');
  await editor.notification('The stored keys of Work were deleted').waitFor();
  await screenshot('sign-out');
  expect([userAgents(), await secretNames()]).toEqual([
    { работа: { name: 'Work', command: '/no/such/agent', env: { MODEL: 'large' } } },
    [],
  ]);
  await editor.chat.button('Edit Agent…').click();
  await editor.pickByKeys('Edit Command');
  await editor.answer('The command that starts', `API_KEY=lavender "${program}"`);
  await expect.poll(agentEnv).toBe('lavender large');
  await editor.chat.button('Edit Agent…').waitFor({ state: 'detached' });
});

test("removal takes the agent's key, and its chat says so and continues with a workspace's agent", async () => {
  const { editor } = suite;
  editor.setWorkspaceSettings({ 'skillet.agents': { team: { command: program } } });
  await manage('Work', 'Remove');
  await confirmRemoval('Its stored keys will be deleted.');
  await editor.chat.frame.getByRole('alert').getByText('Work is not available').waitFor();
  await editor.chat.button('Continue with team').waitFor();
  await screenshot('removed');
  expect([userAgents(), await secretNames()]).toEqual([{}, []]);
  await editor.chat.button('Continue with team').click();
  await editor.chat.button('Agent: team').waitFor();
  await editor.chat.waitForFocus();
  await manage('team', 'Rename');
  await editor.answer('Name this agent', 'Team');
  await editor.chat.button('Agent: Team').waitFor();
  expect([userAgents(), JSON.parse(read(editor.workspace, '.vscode/settings.json'))]).toEqual([
    {},
    { 'skillet.agents': { team: { command: program, name: 'Team' } } },
  ]);
});

test('an MCP input that is left empty is passed on, and neither asked for again nor masked', async () => {
  const { editor } = suite;
  const inputs = ['proxy', 'stage'].map((id) => ({ type: 'promptString', id, description: `The ${id}` }));
  const servers = { docs: { command: process.execPath, env: { PROXY: '${input:proxy}', STAGE: '${input:stage}' } } };
  write(editor.workspace, '.vscode/mcp.json', JSON.stringify({ inputs, servers }));
  const passedOn = async (action) => {
    const before = agent.calls('session/new').length;
    await action();
    await expect.poll(() => agent.calls('session/new').length).toBe(before + 1);
    return agent
      .calls('session/new')
      .at(-1)
      .mcpServers.find(({ name }) => name === 'docs').env;
  };
  const env = [
    { name: 'PROXY', value: '' },
    { name: 'STAGE', value: 'production' },
  ];
  const answer = async () => {
    await editor.command('Skillet: New Chat', /New Chat$/);
    await editor.answer('The proxy', '');
    await editor.answer('The stage', 'production');
  };
  expect([await passedOn(answer), await passedOn(() => editor.freshChat())]).toEqual([env, env]);
  await editor.chat.send('Is it safe for production?');
  await editor.chat.reply('Done.');
  await editor.command('Skillet: Export Chat as Markdown');
  await editor.shows(/safe.for.production/);
  await editor.page.locator('.monaco-editor.focused').waitFor();
});

test("a remote agent's URL and token are edited, and the token keeps its scheme", async () => {
  const { editor } = suite;
  // It is no agent, but it shows what one would get.
  let request;
  registry.server.on('request', ({ url, headers }) => (request = [url, headers.authorization]));
  const id = new URL(registry.url).host;
  await editor.command('Skillet: Add Agent');
  await editor.pickByKeys('Connect to a URL');
  await editor.answer("The agent's URL", `${registry.url}/old`);
  await editor.answer('Enter the bearer token', 'first');
  await expect.poll(() => request).toEqual(['/old', 'Bearer first']);
  await editor.chat.button('Edit Agent…').waitFor();
  await manage(id, 'Edit URL');
  await editor.answer("The agent's URL", `${registry.url}/new?key=sesame`);
  await expect.poll(() => request).toEqual(['/new?key=sesame', 'Bearer first']);
  await manage(id, 'Edit Headers');
  await editor.pickByKeys('Authorization');
  await editor.pickByKeys('Change the Value');
  await editor.quickPick.getByText('"Bearer" stays').waitFor();
  await screenshot('header');
  await editor.answer('The value of Authorization', 'second');
  await editor.pickByKeys('Done');
  await expect.poll(() => request).toEqual(['/new?key=sesame', 'Bearer second']);
  expect(JSON.stringify(userAgents())).not.toMatch(/sesame|second/);
});

test('a registry agent is renamed, also in History, and gets arguments, a path mapping and a protocol version', async () => {
  const { editor } = suite;
  registry.binary('1.0', 'pan', PUPPET_SCRIPT, { args: [agent.settings.args[1]] });
  await editor.command('Skillet: Browse Agent Registry');
  await editor.pickByKeys('Pan');
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Install' }).press('Enter');
  await editor.chat.frame.getByRole('heading', { name: 'Chat with Pan' }).waitFor();
  await editor.chat.waitForFocus();
  await editor.chat.send('Stir');
  await editor.chat.reply('Done.');
  await editor.chat.button('Close Stir').click();
  await editor.chat.button('Close Stir').waitFor({ state: 'detached' });
  await editor.chat.waitForFocus();
  await editor.freshChat('Pan');
  await manage('Pan', 'Rename');
  await editor.answer('Name this agent', 'Wok');
  await editor.chat.button('Agent: Wok').waitFor();
  await editor.command('Skillet: Show History');
  await editor.quickPick.locator('.monaco-list-row').filter({ hasText: 'Stir' }).getByText('Wok ·').waitFor();
  await editor.page.keyboard.press('Escape');
  await editor.chat.waitForFocus();
  await manage('Wok', 'Edit Arguments');
  await editor.answer('Arguments to add', '--hot "a b"');
  await expect.poll(() => agent.process.args).toEqual(['--hot', 'a b']);

  await manage('Wok', 'Edit Protocol');
  await editor.pickByKeys('Add a Path Mapping');
  await editor.answer('as the editor sees it', '${workspaceFolder}');
  await editor.answer('as the agent sees it', 'project');
  await editor.quickPick.getByText('Enter an absolute path.').waitFor();
  await editor.answer('as the agent sees it', '/project');
  await editor.pickByKeys('Files');
  await editor.pickByKeys('Not shared');
  await editor.pickByKeys('Protocol Version');
  await editor.pickByKeys('ACP 2 only');
  await editor.quickPick.getByText('is /project for the agent').waitFor();
  await screenshot('options');
  await editor.pickByKeys('Done');
  await expect.poll(() => agent.calls('session/new').at(-1).cwd).toBe('/project');
  const pathMappings = [{ agent: '/project', local: '${workspaceFolder}' }];
  const entry = { name: 'Wok', args: ['--hot', 'a b'] };
  expect(userAgents().pan).toEqual({ ...entry, pathMappings, sharedFilesystem: false, protocolVersion: 2 });

  await manage('Wok', 'Edit Protocol');
  for (const label of ['${workspaceFolder}', 'Remove', 'Files', 'Shared', 'Protocol Version', 'Negotiated', 'Done'])
    await editor.pickByKeys(label);
  await expect.poll(() => userAgents().pan).toEqual(entry);
});
