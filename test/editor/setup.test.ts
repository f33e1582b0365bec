import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { FakeAgent, PUPPET, rpcError } from '../support/fake-agent';
import { write } from '../support/files';
import { editorTools } from '../support/mcp-client';
import { FixtureRegistry, PUPPET_SCRIPT } from '../support/registry';
import { useEditor } from '../support/use-editor';

const [agent, registry] = await Promise.all([
  FakeAgent.start({ capabilities: { mcp: { stdio: {} } } }),
  FixtureRegistry.start(),
]);
const port = agent.settings.args[1];
const { initialize, 'session/new': openSession } = agent.handlers;
// The fixture is also the editor's proxy. This server refuses a direct request, so only the proxy can reach the registry.
const blockedServer = createServer((_request, response) => response.writeHead(403).end());
await once(blockedServer.listen(0, '127.0.0.2'), 'listening');
const registryUrl = `http://127.0.0.2:${(blockedServer.address() as any).port}/registry.json`;
registry.server.on('connect', (_request, socket) => {
  const upstream = connect(Number(new URL(registry.url).port), '127.0.0.1', () =>
    socket.write('HTTP/1.1 200 OK\r\n\r\n'),
  );
  // A canceled download resets these sockets, which is expected.
  socket
    .on('error', () => {})
    .pipe(upstream)
    .on('error', () => {})
    .pipe(socket);
});
afterAll(() => {
  blockedServer.close();
  registry.stop();
  agent.stop();
});

const suite = useEditor(
  ({ profile, workspace }) => {
    // With "login" it is a sign-in program. Otherwise it is the agent, and leaves its key where the test can see it.
    const script = `#!/bin/sh\ncase "$*" in *login*) echo "Who are you?"; read name; echo "$name" > "$HOME/signed-in"; exit;; esac
      echo "$GEMINI_API_KEY" > "$HOME/key"; exec "${process.execPath}" "${PUPPET}" ${port} "$@"`;
    write(profile.home, 'bin/gemini', script, 0o755);
    write(profile.home, '.profile', `export PATH="$HOME/bin:${process.env.PATH}"`);
    write(profile.home, 'signed-in', '');
    write(workspace, 'style.css', ':root { --heat: 1; }\n.pan { width: var(--heat); colr: red; }\n');
    write(workspace, 'guide.md', '# Seasoning\n');
    return {};
  },
  { settings: { 'skillet.registryUrl': registryUrl, 'http.proxy': registry.url } },
);
const userSettings = () => readFileSync(join(suite.editor.profile.userData, 'User/settings.json'), 'utf8');
const dialog = () => suite.editor.page.getByRole('dialog');
const inHome = (name) => readFileSync(join(suite.editor.profile.home, name), 'utf8').trim();

/** Restarts the agent as one that opens a session only once `isSignedIn`. */
async function signedOut(authMethods, isSignedIn) {
  agent.handlers.initialize = (...args) => ({ ...initialize(...args), authMethods });
  agent.handlers['session/new'] = (...args) =>
    isSignedIn() ? openSession(...args) : Promise.reject(rpcError(-32000, 'Authentication required'));
  const { editor } = suite;
  await editor.command('Skillet: Restart Agent');
  await editor.freshChat();
  await editor.chat.frame.getByText('Sign in to Gemini CLI').waitFor();
  return editor.chat;
}

test('a first run offers the agent on PATH, which answers after one click, and the registry is not contacted', async () => {
  const { editor } = suite;
  const { chat } = editor;
  await chat.ready();
  await chat.button('Use Gemini CLI').waitFor();
  await editor.command('Welcome: Open Walkthrough...');
  await editor.choose('Get Started with Skillet');
  await editor.page.getByRole('button', { name: 'Add an Agent', exact: true }).click();
  await editor.quickPick.getByText('gemini --acp').waitFor();
  await editor.page.screenshot({ path: 'test-results/first-run.png' });
  await editor.page.keyboard.press('Escape');
  await chat.button('Use Gemini CLI').click();
  await chat.button('Agent: Gemini CLI').waitFor();
  await chat.send('Hello');
  await chat.reply('Done.');
  expect([JSON.parse(userSettings())['skillet.agents'], agent.process.args, registry.requests]).toEqual([
    { 'Gemini CLI': { command: 'gemini', args: ['--acp'] } },
    ['--acp'],
    [],
  ]);
});

test("the editor's tools report what the real editor knows", async () => {
  const { editor } = suite;
  const tools = await editorTools(agent);
  const file = join(editor.workspace, 'style.css');
  await editor.openFile('guide.md');
  await editor.openFile('style.css');
  await editor.page.keyboard.press('End');
  await editor.page.keyboard.type(' ');
  await editor.page.keyboard.press('Shift+Home');
  const becomes = (name, input?) => expect.poll(() => tools.call(name, input));
  await becomes('problems').toBe(`${file}:2:28 warning: Unknown property: 'colr'`);
  await becomes('open_files').toContain(`${file} (active) (unsaved)`);
  await becomes('selection').toBe(`${file}:1:1 \n:root { --heat: 1; }`);
  await becomes('unsaved_text', { path: 'style.css' }).toContain('1; } \n');
  await becomes('definitions', { path: file, line: 2, column: 22 }).toBe(`${file}:1:9`);
  await becomes('references', { path: file, line: 1, column: 12 }).toBe(`${file}:1:9\n${file}:2:19`);
  await becomes('search_symbols', { query: 'Season' }).toContain('guide.md:1:1 # Seasoning');
  await editor.revertAndCloseEditor();
});

test.each([
  ['a terminal method', { type: 'terminal', args: ['login'] }],
  ['_meta.terminal-auth', { type: 'agent', _meta: { 'terminal-auth': { command: 'gemini', args: ['login'] } } }],
])('with %s, Sign In opens a terminal, reconnects and keeps the prompt', async (_case, method) => {
  const { editor } = suite;
  write(editor.profile.home, 'signed-in', '');
  const chat = await signedOut(
    [{ methodId: 'tui', name: 'Log in here', ...method }],
    () => inHome('signed-in') === 'me',
  );
  await chat.send('My prompt');
  await expect.poll(() => chat.draft()).toBe('My prompt');
  await editor.page.screenshot({ path: 'test-results/signed-out.png' });
  await chat.button('Sign In').click();
  await editor.choose('Log in here');
  await editor.page.locator('.xterm-rows').getByText('Who are you?').waitFor();
  await editor.page.keyboard.type('me\n');
  await chat.ready();
  expect([await chat.draft(), agent.calls('auth/login')]).toEqual(['My prompt', []]);
});

test('a login that hangs can be canceled, and one that works opens the chat', async () => {
  const { editor } = suite;
  let isSignedIn = false;
  const chat = await signedOut([{ methodId: 'web', type: 'agent', name: 'With a browser' }], () => isSignedIn);
  agent.handlers['auth/login'] = () => new Promise(() => {});
  await chat.button('Sign In').click();
  await editor.choose('With a browser');
  await expect.poll(() => agent.calls('auth/login')).toHaveLength(1);
  await editor.notification('Signing in to Gemini CLI').getByRole('button', { name: 'Cancel' }).click();
  agent.handlers['auth/login'] = () => ((isSignedIn = true), {});
  await chat.button('Sign In').click();
  await editor.choose('With a browser');
  await chat.ready();
});

test('an API key lives in secret storage, stays out of settings, exports and reports, and is deleted by Sign Out', async () => {
  const { editor } = suite;
  agent.name = 'gemini-cli';
  agent.handlers['auth/logout'] = () => ({});
  agent.onPrompt = (session) => session.say(`My key is ${inHome('key')}.`);
  const chat = await signedOut(
    [{ methodId: 'key', type: 'agent', name: 'Gemini API key', _meta: { 'api-key': {} } }],
    () => inHome('key') !== '',
  );
  await chat.button('Sign In').click();
  await editor.choose('Gemini API key');
  await editor.answer('Enter the key for GEMINI_API_KEY', 'periwinkle-42');
  await chat.ready();
  expect(JSON.parse(userSettings())['skillet.agents']['Gemini CLI'].env).toEqual({
    GEMINI_API_KEY: '${secret:Gemini-CLI.GEMINI_API_KEY}',
  });
  await chat.send('Tell me');
  await chat.reply('My key is periwinkle-42.');
  await editor.command('Skillet: Export Chat as Markdown');
  await editor.shows(/My.key.is.(?:\\\*){3}/);
  await editor.command('Skillet: Check Agent');
  await editor.shows(/Command:.~\/bin\/gemini.--acp.*Variables.set:.GEMINI_API_KEY.*Protocol:.ACP.v2/);
  await editor.page.screenshot({ path: 'test-results/check-agent.png' });

  await editor.command('Skillet: Sign Out');
  await editor.notification('Signed out of Gemini CLI').waitFor();
  expect([agent.calls('auth/logout').length, inHome('key'), userSettings().includes('secret:')]).toEqual([
    1,
    '',
    false,
  ]);
  Object.assign(agent.handlers, { initialize, 'session/new': openSession });
  await editor.command('Skillet: Restart Agent');
  await editor.freshChat();
  await chat.ready();
  await editor.command('Skillet: Sign Out');
  await editor.notification('offers no way to sign out, and Skillet has stored no key for it').waitFor();
});

test("an agent is installed from the registry through the editor's proxy, updated, rolled back and removed", async () => {
  const { editor } = suite;
  const manage = async (action) => {
    await editor.command('Skillet: Browse Agent Registry');
    await editor.choose(/^Pan$/);
    if (action) await editor.choose(action);
  };
  const runs = (version) => expect.poll(() => agent.process.args).toEqual([version]);
  const opensNewChat = async (action) => {
    await editor.chat.frame.locator('main').evaluate((main) => main.setAttribute('data-previous', ''));
    await action();
    await editor.chat.frame
      .locator('main:not([data-previous])')
      .getByRole('heading', { name: 'Chat with Pan' })
      .waitFor();
  };
  registry.binary('1.0', 'pan', 'hang');
  await manage('');
  await dialog().getByText('The registry gives no checksum').waitFor();
  await dialog().getByRole('button', { name: 'Install' }).click();
  await editor
    .notification(/Installing Pan.*Downloading/)
    .getByRole('button', { name: 'Cancel' })
    .click();

  registry.binary('1.0', 'pan', PUPPET_SCRIPT, { args: [port, '1.0'] });
  await manage('');
  await dialog().getByRole('button', { name: 'Install' }).click();
  await editor.chat.frame.getByRole('heading', { name: 'Chat with Pan' }).waitFor();
  await editor.chat.waitForFocus();
  await runs('1.0');

  // The user opens the palette during the download, and it is still theirs when the new chat has opened.
  let finishDownload;
  const download = new Promise((resolve) => (finishDownload = () => resolve(PUPPET_SCRIPT)));
  registry.binary('2.0', 'pan', download, { args: [port, '2.0'] });
  await opensNewChat(async () => {
    await manage('Update to 2.0');
    await dialog().getByRole('button', { name: 'Install' }).click();
    await expect.poll(() => registry.requests).toContain('/2.0/pan');
    await editor.chat.waitForFocus();
    await editor.page.keyboard.press('F1');
    await editor.quickPick.waitFor();
    finishDownload();
  });
  await runs('2.0');
  await editor.page.keyboard.type('still here');
  expect(await editor.quickPick.locator('input[type="text"]').inputValue()).toBe('>still here');
  await editor.page.keyboard.press('Escape');

  await opensNewChat(() => manage('Roll Back to 1.0'));
  await editor.chat.waitForFocus();
  await runs('1.0');
  await manage('Remove');
  await editor.notification('Pan was removed').waitFor();
  await editor.chat.frame.getByRole('alert').getByText('Pan is not available').waitFor();
});

test('an import moves a key into secret storage and drops auto-approval', async () => {
  const { editor } = suite;
  write(
    editor.profile.home,
    '.jetbrains/acp.json',
    JSON.stringify({
      agent_servers: {
        Jet: { command: '~/bin/gemini', args: ['--yolo', '--acp'], env: { GEMINI_API_KEY: 'imported-key' } },
      },
    }),
  );
  await editor.command('Skillet: Import Agents');
  await editor.quickPick.getByText('Auto-approval is not imported: --yolo').waitFor();
  await editor.page.keyboard.press('Enter');
  await editor.chat.frame.getByRole('heading', { name: 'Chat with Jet' }).waitFor();
  expect([agent.process.args, inHome('key'), userSettings().includes('imported-key')]).toEqual([
    ['--acp'],
    'imported-key',
    false,
  ]);
});
