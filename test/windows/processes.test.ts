import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { variableOf } from '../../src/acp/process/environment';
import { ProcessTree } from '../../src/acp/process/process-tree';
import { runCheck } from '../../src/host/compare/run-check';
import { isAlive, tempFolder, write } from '../support/files';
import { ask, chatWith, Host, lines } from '../support/host';
import { batchAgent, CLI, endAfterTest, endlessScript } from './support';

async function batchChat(settings = (command) => ({ command }), args = []) {
  const host = new Host();
  const agent = await host.fake();
  const entry = settings(batchAgent(host.home));
  host.settings.agents.agent = { ...entry, args: [agent.settings.args[1], ...args] };
  return { host, agent, chat: await host.newChat() };
}

/** Makes the agent ignore the end of its input and start a child. Resolves to both ids. */
async function harden(agent) {
  const file = join(tempFolder(), 'pid');
  agent.process.order({ harden: file });
  await expect.poll(() => Number(readFileSync(file, 'utf8'))).toBeGreaterThan(0);
  const pids = [agent.process.pid, Number(readFileSync(file, 'utf8'))];
  endAfterTest(...pids);
  return pids;
}

test('these tests run on Windows Node', () => expect(process.platform).toBe('win32'));

describe('a .cmd agent', () => {
  test('starts from a folder with spaces and parentheses, and its arguments stay literal', async () => {
    const args = ['two words', 'a&b|c', '', 'C:\\folder\\', 'é'];
    const { agent, chat } = await batchChat(undefined, args);
    await ask(chat, 'Hi');
    expect([lines(chat), agent.process.args]).toEqual([['user: Hi', 'agent: Done.'], args]);
  });

  test.each(['PATH', 'path'])('is found without its extension in a quoted entry of %s', async (name) => {
    const { chat } = await batchChat((file) => ({
      command: 'MY AGENT',
      env: { [name]: `C:\\missing;"${dirname(file)}"` },
    }));
    expect(chat.state.fields.connection.phase).toBe('ready');
  });

  test('is never taken from the workspace', async () => {
    const host = new Host();
    write(host.workspace, 'planted.cmd', '@echo ran> ran.txt\r\n');
    host.settings.agents.agent = { command: 'planted' };
    expect((await host.newChat()).state.fields.connection.reason).toContain('"planted" is not on');
    expect(existsSync(join(host.workspace, 'ran.txt'))).toBe(false);
  });

  test('that crashes is reported with its exit code', async () => {
    const { agent, chat } = await batchChat();
    agent.onPrompt = () => new Promise(() => agent.process.order({ exit: 3 }));
    await ask(chat, 'Hi');
    expect(chat.state.fields.connection.reason).toBe('The agent exited with code 3.');
  });
});

describe('stopping', () => {
  test('lets a program finish when its input ends, and then ends what it left running', async () => {
    const [folder, { script, started }] = [tempFolder(), await endlessScript()];
    const main = `
      require('child_process').spawn(process.execPath, [process.argv[2]], { detached: true, stdio: 'ignore' }).unref();
      process.stdin.resume().on('end', () => require('fs').writeFileSync('saved', ''));`;
    const args = [write(folder, 'main.cjs', main), script];
    const tree = new ProcessTree(process.execPath, args, { cwd: folder, env: process.env }, () => {});
    const child = await started;
    endAfterTest(child);
    await tree.stop();
    expect([await tree.exited, existsSync(join(folder, 'saved'))]).toEqual([{ code: 0 }, true]);
    await expect.poll(() => isAlive(child)).toBe(false);
  });

  test('a program starts although the cmd.exe of its watchdog cannot', async () => {
    const [root, env, logged] = [tempFolder(), { ...process.env }, []];
    write(root, 'System32/cmd.exe', 'Not a program');
    process.env.SystemRoot = root;
    onTestFinished(() => void (process.env.SystemRoot = variableOf(env, 'SystemRoot')));
    const tree = new ProcessTree(process.execPath, ['-e', ''], { cwd: root, env }, (line) => logged.push(line));
    expect([await tree.exited, logged]).toEqual([{ code: 0 }, [expect.stringContaining('watchdog')]]);
  });

  test('ends a .cmd agent that ignores its input, with its child, and no other agent', async () => {
    const [{ host, agent }, other] = [await batchChat(), await batchChat()];
    const pids = await harden(agent);
    await host.shutDown();
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
    expect(await ask(other.chat, 'Hi')).toMatchObject({ outcome: 'completed' });
    expect(other.agent.processes).toHaveLength(1);
  });

  test('a .cmd agent and its child end when Skillet is killed', async () => {
    const host = new Host();
    const agent = await host.fake({ onPrompt: () => new Promise(() => {}) });
    const args = [CLI, 'run', 'Hi', '--', batchAgent(host.home), agent.settings.args[1]];
    const env = { ...process.env, USERPROFILE: host.home, TEMP: host.home };
    const skillet = spawn(process.execPath, args, { cwd: host.workspace, env, stdio: 'ignore' });
    await expect.poll(() => agent.prompts.length).toBe(1);
    const pids = await harden(agent);
    expect(pids.filter(isAlive)).toEqual(pids);
    skillet.kill();
    await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  });
});

describe('terminals', () => {
  async function start(params) {
    const { agent } = await chatWith({ version: 1 });
    const terminal = await agent.session.request('terminal/create', params);
    return (method) => agent.session.request(`terminal/${method}`, terminal);
  }

  async function run(params) {
    const call = await start(params);
    const { exitCode } = await call('wait_for_exit');
    return [exitCode, (await call('output')).output];
  }

  test('a line for cmd.exe runs there, with its variables and exit code', async () => {
    const env = [{ name: 'WORD', value: 'b' }];
    expect(await run({ command: 'echo "a"&& echo %WORD%&& exit 3', env })).toEqual([3, '"a"\r\nb\r\n']);
  });

  test('a line that fails with exit code 1 is not taken for a missing program', async () => {
    expect(await run({ command: 'echo %OS%&& exit 1' })).toEqual([1, 'Windows_NT\r\n']);
  });

  test('a line given to cmd.exe as an argument keeps its quotes', async () => {
    expect(await run({ command: 'cmd.exe', args: ['/d', '/s', '/c', 'echo "a b"'] })).toEqual([0, '"a b"\r\n']);
  });

  test("a variable replaces the inherited one, whatever its case, and the editor's own are not inherited", async () => {
    Object.assign(process.env, { SKILLET_SAMPLE: 'old', VSCODE_PID: '1' });
    const args = ['-p', 'process.env.SKILLET_SAMPLE + process.env.VSCODE_PID'];
    const result = await run({ command: process.execPath, args, env: [{ name: 'skillet_sample', value: 'new ' }] });
    for (const name of ['SKILLET_SAMPLE', 'VSCODE_PID']) delete process.env[name];
    expect(result).toEqual([0, 'new undefined\n']);
  });

  test('killing one ends the program behind the shell', async () => {
    const { script, started } = await endlessScript();
    const call = await start({ command: `"${process.execPath}" "${script}" %OS%` });
    const pid = await started;
    endAfterTest(pid);
    await call('kill');
    await expect.poll(() => isAlive(pid)).toBe(false);
  });

  test('a check command runs in cmd.exe', async () => {
    const options = { cwd: tempFolder(), signal: new AbortController().signal, log: () => {} };
    expect(await runCheck('echo %CI%&& exit 1', options)).toMatchObject({ exitCode: 1, output: 'true\r\n' });
  });
});
