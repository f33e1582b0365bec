import { describe, expect, test } from 'vitest';
import { draft, shown } from '../support/drafts';
import { commandEntry, rpcError } from '../support/fake-agent';
import { ask, chatWith, Host, nextRequest } from '../support/host';

const rejects = (code, message) => () => Promise.reject(rpcError(code, message));
const COPILOT_SIGNED_OUT = 'Error: Authentication failed with provider (HTTP 401).';
const says = (words, then?) => (session) => (session.say(words), then?.());

test.each([
  [
    '-32000 at session/new',
    { handlers: { 'session/new': rejects(-32000, 'Gemini API key is missing or not configured.') } },
  ],
  ['-32000 as the end of a v2 turn', { onPrompt: rejects(-32000, 'Authentication required') }],
  [
    '-32000 after some text',
    { version: 1, onPrompt: says('Failed to authenticate.', rejects(-32000, 'Authentication required')) },
  ],
  ['code 401', { version: 1, onPrompt: rejects(401, '{"type":"error"}') }],
  ['-32603 about the key', { version: 1, onPrompt: rejects(-32603, 'Internal error: invalid api key') }],
  ...[
    '401 status code (no body)',
    'Internal error: 401 User not found.',
    'Error code: 401 - denied',
    'HTTP/1.1 401',
  ].map((message) => [message, { version: 1, onPrompt: rejects(-32603, message) }] as const),
  ['an empty turn', { version: 1, name: 'pi-acp', onPrompt: () => {} }],
  ['error text and end_turn', { version: 1, name: 'Copilot', onPrompt: says(COPILOT_SIGNED_OUT) }],
  [
    'an exit at the start',
    {
      handlers: {
        initialize: (_params, process) =>
          new Promise(() => process.order({ stderr: 'Error: not logged in\n', exit: 1 })),
      },
    },
  ],
])('%s offers a sign-in and keeps the prompt', async (_case, options) => {
  const { chat } = await chatWith(options);
  await ask(chat, draft`My prompt`);
  expect([chat.state.fields.signInMessage, shown(chat.state.fields.draft)]).toEqual([
    expect.stringMatching(/^agent [^{]* its key (?:was|is) rejected\.[^{]*$/),
    'My prompt',
  ]);
});

test.each([
  { onPrompt: rejects(-32603, 'Overloaded') },
  { onPrompt: says('Error: Authentication failed, says your test') },
  { onPrompt: () => {} },
  { version: 1, name: 'Copilot', onPrompt: says('Your test prints "Error: Authentication failed" here.') },
  {
    version: 1,
    name: 'Copilot',
    onPrompt: (session) => (session.tool('t', { title: 'Run' }), session.say(COPILOT_SIGNED_OUT)),
  },
  { version: 1, name: 'pi-acp', onPrompt: () => 'cancelled' },
  { onPrompt: rejects(-32603, 'Unexpected token at line 401') },
  ...[
    'TypeError: x is not a function\n    at run (/app/main.js:401:7)\n    at Unauthorized.check (/app/a.js:1:1)',
    '/app/main.js:401\n  if (status === UNAUTHORIZED) go();\n  ^\nReferenceError: go is not defined',
    'Traceback:\n  File "main.py", line 401, in run\n    check(unauthorized)\nKeyError: 1',
    '401 |   if (unauthorized) go();\nerror: go is not defined',
    'panic: nil map\nmain.(*Client).unauthorized(0x1)\n\t/app/main.go:401 +0x1d',
  ].map((stderr) => ({
    handlers: { initialize: (_params, process) => new Promise(() => process.order({ stderr, exit: 1 })) },
  })),
])('another failure does not: %#', async (options) => {
  const { chat } = await chatWith(options);
  await ask(chat, 'Hi');
  expect(chat.state.fields.signInMessage).toBeUndefined();
});

describe.each([
  [1, 'authenticate', 'logout'],
  [2, 'auth/login', 'auth/logout'],
])('v%i', (version, login, logout) => {
  async function withMethods() {
    const host = new Host();
    const agent = await host.fake({ version });
    const method = (id, more = {}) => ({
      [version === 1 ? 'id' : 'methodId']: id,
      name: id,
      ...(version === 2 && { type: 'agent' }),
      ...more,
    });
    const authMethods = [
      method('browser'),
      method('tui', {
        type: 'terminal',
        args: ['login'],
        env: version === 1 ? { A: '1' } : [{ name: 'A', value: '1' }],
      }),
      method('older', { _meta: { 'terminal-auth': { command: 'other', args: ['login'] } } }),
      method('key', { description: 'Set `OPENAI_API_KEY`', _meta: { type: 'terminal', args: ['--x'] } }),
    ];
    agent.capabilities = version === 1 ? { auth: { logout: {} } } : {};
    const { initialize } = agent.handlers;
    agent.handlers.initialize = (...given) => ({ ...initialize(...given), authMethods });
    const chat = await host.newChat();
    return { host, agent, chat, info: await chat.agentInfo() };
  }

  test('each kind of method is read, and none is started while sessions open', async () => {
    const { agent, info } = await withMethods();
    expect(info.signInMethods.map(({ id, terminal, needsApiKey }) => [id, terminal, needsApiKey])).toEqual([
      ['browser', undefined, false],
      ['tui', { args: ['login'], env: { A: '1' } }, false],
      ['older', { command: 'other', args: ['login'], env: {} }, false],
      ['key', undefined, true],
    ]);
    expect([agent.calls(login), agent.calls('initialize')[0]]).toMatchObject([
      [],
      { capabilities: { auth: { terminal: {} } }, clientCapabilities: { auth: { terminal: true } } },
    ]);
  });

  test("a login shows the agent's link, and one that hangs can be canceled", async () => {
    const { host, agent, chat, info } = await withMethods();
    const link = { mode: 'url', requestId: 1, elicitationId: 'e', message: 'Visit', url: 'https://example.com/' };
    agent.handlers[login] = (_params, process) => process.request('elicitation/create', link);
    agent.handlers[logout] = () => ({});
    const canceller = new AbortController();
    const signingIn = chat.signIn('browser', canceller.signal);
    expect(await nextRequest(chat)).toMatchObject({ kind: 'link' });
    canceller.abort();
    await expect(signingIn).rejects.toThrow(/cancel/i);
    await host.core.agents.signOut('agent', host.workspace);
    expect([agent.calls('$/cancel_request').length, agent.calls(logout), info.can.signOut]).toEqual([1, [{}], true]);
  });
});

test('a secret reaches the agent and neither the log nor the report, and a missing one is named', async () => {
  const host = Object.assign(new Host(), { secrets: { mine: 'sesame "seed" 42' } });
  const agent = await host.fake({ name: 'pi-acp', version: 1, commands: [commandEntry('skill:a')] });
  host.settings.agents.agent.args.push('${secret:mine}', `${host.home}/file`);
  const chat = await host.newChat();
  const report = await host.core.agentReport(chat, 'Skillet test');
  expect(agent.process.args[0]).toBe('sesame "seed" 42');
  expect(host.log.join() + report).not.toMatch(/sesame|seed/);
  expect(report).not.toContain(host.home);
  for (const fact of [
    `Command: ${process.execPath} `,
    'Agent: pi-acp 1.0.0',
    'Protocol: ACP v1',
    'Sign-in state: not reported',
    'Skill blocks: not supported',
    'Skills: 1 as commands',
    '## Capabilities',
  ]) {
    expect(report).toContain(fact);
  }

  host.settings.agents.other = { command: 'x', env: { KEY: '${secret:absent}' } };
  const failed = await host.newChat('other');
  expect(await host.core.agentReport(failed, '')).toContain(
    'Failure: The secret "absent" is not set. Run "Skillet: Set Secret".',
  );
});
