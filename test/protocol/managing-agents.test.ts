import { expect, test } from 'vitest';
import { write } from '../support/files';
import { ask, Host, lines } from '../support/host';

test('a renamed agent keeps its process and saved options, and its open and stored chats get the name', async () => {
  const host = new Host();
  const agent = await host.fake();
  const [open, stored] = [await host.newChat(), await host.newChat()];
  await ask(stored, 'Hi');
  const path = await host.chats.close(stored);
  const { process } = agent;
  host.memory.set('picks.agent', { format: 1, picks: { model: 'large' } });
  host.settings.agents.agent.name = 'Работа';
  host.chats.followAgents();
  const created = host.chats.create('agent', host.workspace);
  expect(created.state.fields.configValues).toEqual({ model: 'large' });
  await created.start();
  expect([open, await host.chats.load(path), created].map(({ state }) => state.fields.agentTitle)).toEqual(
    Array(3).fill('Работа'),
  );
  expect(agent.process).toBe(process);
});

test("a removed agent's chat says so under the name that it had, and goes on when the agent is back", async () => {
  const host = new Host();
  await host.fake({}, { name: 'Work' });
  const chat = await host.newChat();
  await ask(chat, 'Hi');
  const { agents } = host.settings;
  host.settings.agents = {};
  await host.chats.restartAgent('agent');
  host.chats.followAgents();
  expect(chat.state.fields).toMatchObject({
    agentTitle: 'Work',
    connection: { phase: 'failed', isAgentMissing: true },
  });
  host.settings.agents = agents;
  host.chats.followAgents();
  await expect.poll(() => chat.state.fields.connection.phase).toBe('ready');
  expect(lines(chat).slice(0, 2)).toEqual(['user: Hi', 'agent: Done.']);
});

test("of an MCP server's envFile and headers, only the secrets are masked in a chat", async () => {
  const host = new Host();
  await host.fake({ capabilities: { mcp: { stdio: {}, http: {} } } });
  const secrets = {
    API_KEY: 'sesame',
    DB_PASS: 'hunter22',
    AUTH: 'me:parsley',
    STRIPE: 'live_4eC39HqLyjWDarjtT1zd',
    DB: 'pg://me:pw@db/app',
  };
  const others = {
    NODE_ENV: 'production',
    HOST: 'localhost',
    MAX_TOKENS: '200000',
    MODEL: 'claude-sonnet-4-5-20250929',
  };
  const assignments = Object.entries({ ...secrets, ...others }).map((pair) => pair.join('='));
  host.settings.mcpServers = {
    a: { command: process.execPath, envFile: write(host.workspace, '.env', assignments.join('\n')) },
    b: { url: 'https://a.test/', headers: { 'X-Region': 'europe', Authorization: 'Token periwinkle' } },
  };
  const chat = await host.newChat();
  const visible = [...Object.values(others), 'europe'];
  expect([...Object.values(secrets), 'periwinkle', ...visible].map((value) => chat.mask(value))).toEqual([
    ...Array(6).fill('***'),
    ...visible,
  ]);
});

test('an MCP input that is typed in the open is masked if its id or its value says that it is a key', async () => {
  const host = new Host();
  await host.fake({ capabilities: { mcp: { stdio: {} } } });
  const answers = { 'api-key': 'sesame', account: 'live_4eC39HqLyjWDarjtT1zd', region: 'europe' };
  const inputs = Object.keys(answers).map((id) => ({ type: 'promptString', id }));
  const servers = { a: { command: process.execPath, args: inputs.map(({ id }) => `\${input:${id}}`) } };
  write(host.workspace, '.vscode/mcp.json', JSON.stringify({ inputs, servers }));
  const mayBeShown = [];
  host.core.editor.secret = async (name, question) => {
    const answer = answers[name.split(' ')[0]];
    mayBeShown.push(question.mayBeShown(answer));
    return answer;
  };
  const chat = await host.newChat();
  expect([Object.values(answers).map((value) => chat.mask(value)), mayBeShown]).toEqual([
    ['***', '***', 'europe'],
    [false, false, true],
  ]);
});
