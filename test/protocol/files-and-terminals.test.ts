import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { IS_WINDOWS, isAlive, tempFolder, write } from '../support/files';
import { chatWith, lines, nextRequest } from '../support/host';

async function v1Chat(options = {}, settings = {}) {
  const context = await chatWith({ version: 1, ...options }, settings);
  return { ...context, call: (method, params) => context.agent.session.request(method, params) };
}

describe('fs/*', () => {
  test('a missing file is -32002, a write makes its folder, and a read takes a range', async () => {
    const { host, call } = await v1Chat();
    const path = join(host.workspace, 'new/folder/a.txt');
    await expect(call('fs/read_text_file', { path })).rejects.toMatchObject({
      code: -32002,
      message: expect.stringMatching(/^Resource not found/),
    });
    await call('fs/write_text_file', { path, content: '1\n2\n3\n4\n' });
    expect(await call('fs/read_text_file', { path, line: 2, limit: 2 })).toEqual({ content: '2\n3\n' });
    expect(await host.audit()).toMatchObject([{ event: 'write', path, by: 'editor', agent: 'agent', format: 1 }]);
    await expect(call('fs/read_text_file', { path: 'a.txt' })).rejects.toMatchObject({ code: -32602 });
  });

  test('a missing file reads as empty for an agent that needs that', async () => {
    const { host, call } = await v1Chat({ name: 'gemini-cli' });
    expect(await call('fs/read_text_file', { path: join(host.workspace, 'new.txt') })).toEqual({ content: '' });
  });

  test.each(['../home/out.txt', 'linked-folder/out.txt', 'dangling-link'])(
    'a write to %s needs consent',
    async (name) => {
      const { host, chat, call } = await v1Chat();
      const outside = join(host.home, 'out.txt');
      symlinkSync(host.home, join(host.workspace, 'linked-folder'));
      symlinkSync(outside, join(host.workspace, 'dangling-link'));
      for (const optionId of ['reject', 'allow']) {
        const result = call('fs/write_text_file', { path: `${host.workspace}/${name}`, content: 'x' }).then(
          () => 'allow',
          () => 'reject',
        );
        const request = await nextRequest(chat);
        expect([request.command, existsSync(outside)]).toEqual([outside, false]);
        chat.answer(request.id, { action: 'choose', optionId });
        expect(await result).toBe(optionId);
      }
      expect(readFileSync(outside, 'utf8')).toBe('x');
    },
  );

  test('is neither offered nor served without a shared filesystem', async () => {
    const { host, agent, call } = await v1Chat({}, { sharedFilesystem: false });
    expect(agent.calls('initialize')[1].clientCapabilities).toMatchObject({
      fs: { readTextFile: false, writeTextFile: false },
      terminal: false,
    });
    await expect(call('fs/read_text_file', { path: write(host.workspace, 'a', 'x') })).rejects.toMatchObject({
      code: -32601,
    });
    await expect(call('terminal/create', { command: 'echo' })).rejects.toMatchObject({ code: -32601 });
  });
});

describe.skipIf(IS_WINDOWS)('terminal/*', () => {
  async function run(params) {
    const { host, chat, call } = await v1Chat();
    const terminal = await call('terminal/create', params);
    await call('terminal/wait_for_exit', terminal);
    return { host, chat, ...(await call('terminal/output', terminal)) };
  }

  test('a shell line runs whole, shows in the chat and is audited', async () => {
    const { host, chat, output, exitStatus } = await run({
      command: 'echo a && echo $B',
      env: [{ name: 'B', value: 'b' }],
    });
    expect([output, exitStatus.exitCode, lines(chat)]).toEqual(['a\nb\n', 0, ['terminal: a\nb\n']]);
    expect(await host.audit()).toMatchObject([{ event: 'command', command: 'echo a && echo $B', by: 'editor' }]);
  });

  test('a shell line runs in bash, which reads no rc file', async () => {
    const home = tempFolder();
    write(home, '.bashrc', 'echo FROM_RC');
    const env = Object.entries({ HOME: home, SHLVL: '0' }).map(([name, value]) => ({ name, value }));
    const command = `source ${write(home, 'env.sh', 'A=1')} && [[ $A == 1 ]] && echo yes`;
    expect((await run({ command, env })).output).toBe('yes\n');
  });

  test('arguments stay literal, and a missing program settles', async () => {
    expect((await run({ command: 'echo', args: ['a && $HOME *'] })).output).toBe('a && $HOME *\n');
    expect(await run({ command: 'no-such-program', args: ['x'] })).toMatchObject({
      exitStatus: { exitCode: 127 },
      output: expect.stringContaining('no-such-program could not be run'),
    });
  });

  test("a subagent's terminal nests under it", async () => {
    const { agent, chat, call } = await v1Chat();
    agent.session.update({ sessionUpdate: 'subagent_update', sessionId: 'child' });
    await call('terminal/create', { sessionId: 'child', command: 'echo' });
    expect(chat.state.rows[1]).toMatchObject({ kind: 'terminal', parent: 'subagent:child' });
  });

  test('output is cut from the start, between characters', async () => {
    expect(
      await run({
        command: process.execPath,
        args: ['-e', 'process.stdout.write("é".repeat(5000))'],
        outputByteLimit: 5,
      }),
    ).toMatchObject({ output: 'éé', truncated: true });
  });

  test.each(['terminal/kill', 'terminal/release', 'the user', 'closing the chat'])(
    '%s ends the command and its children',
    async (how) => {
      const { host, chat, call } = await v1Chat();
      const terminal = await call('terminal/create', { command: 'sleep 300 & echo $!; wait' });
      await expect.poll(async () => (await call('terminal/output', terminal)).output).toMatch(/\d\n/);
      const pid = Number((await call('terminal/output', terminal)).output);
      expect(isAlive(pid)).toBe(true);
      if (how === 'the user') await chat.cancelWork(chat.state.rows[0].id);
      else if (how === 'closing the chat') await host.chats.close(chat);
      else await call(how, terminal);
      await expect.poll(() => isAlive(pid)).toBe(false);
      if (how === 'terminal/release')
        await expect(call('terminal/output', terminal)).rejects.toMatchObject({ code: -32002 });
    },
  );
});
