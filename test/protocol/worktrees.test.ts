import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { uncommittedChanges } from '../../src/host/chat/git-attachments';
import { draft } from '../support/drafts';
import { agentEdit, NINE } from '../support/edits';
import { IS_WINDOWS, isAlive, write, writeSkill } from '../support/files';
import { ask, Host, lines } from '../support/host';
import { editorTools } from '../support/mcp-client';
import { commitAll, git, initRepository, undoAll } from '../support/review';

const read = (...path) => readFileSync(join(...path), 'utf8');

function repository(files: Record<string, string | Buffer> = { 'a.txt': NINE }) {
  const host = new Host();
  for (const [name, content] of Object.entries(files)) write(host.workspace, name, content);
  initRepository(host);
  return host;
}

/** The chat is not started, for tests that edit the worktree themselves. */
async function inWorktree(host: Host, source = host.workspace) {
  const { worktrees } = host.core;
  const [worktree] = await worktrees.create(source, { name: 'Fix it!' });
  const { id, branch, cwd } = worktree;
  const chat = host.chats.create('agent', cwd, { worktree: { id, branch, source } });
  const pending = () => chat.state.fields.review.files.map(({ kind, path }) => `${kind} ${relative(source, path)}`);
  return { worktrees, worktree, chat, pending, apply: () => worktrees.apply(worktree, chat) };
}

function traces({ workspace, home }: Host) {
  return {
    refs: git(workspace, 'for-each-ref', '--format=%(refname)').trim().split('\n'),
    worktrees: git(workspace, 'worktree', 'list').trim().split('\n').length,
    files: readdirSync(join(home, '.skillet/worktrees')).filter((name) => name !== '.gitignore'),
  };
}
const NO_TRACES = { refs: ['refs/heads/main'], worktrees: 1, files: [] };

describe.skipIf(IS_WINDOWS)('a new worktree', () => {
  test('has the workspace as it is, and leaves its index, stash, branch and hooks alone', async () => {
    const ignore = '.env*\n.claude/\nbuild/\n';
    const host = repository({ 'a.txt': NINE, 'gone.txt': 'x', '.gitignore': ignore });
    const { workspace } = host;
    write(workspace, 'a.txt', 'staged\n');
    git(workspace, 'add', 'a.txt');
    write(workspace, 'a.txt', 'unstaged\n');
    rmSync(join(workspace, 'gone.txt'));
    write(workspace, 'new/run me.sh', 'echo', 0o755);
    write(workspace, '.worktreeinclude', '\uFEFF.env*\r\n!.env.prod\r\n');
    for (const name of ['.env', '.env.prod', 'build/out.js']) write(workspace, name, 'private');
    writeSkill(workspace, 'ignored', '.claude/skills');
    writeSkill(workspace, 'cloned');
    git(join(workspace, '.agents/skills/cloned'), 'init');
    symlinkSync(join(workspace, '.agents/skills/cloned'), join(workspace, '.claude/skills/linked'));
    write(workspace, '.git/hooks/post-checkout', '#!/bin/sh\nexit 1\n', 0o755);
    const state = () => [read(workspace, '.git/index'), read(workspace, '.git/HEAD'), git(workspace, 'stash', 'list')];
    const before = state();

    const { worktrees, worktree } = await inWorktree(host);
    const { path } = worktree;
    expect(state()).toEqual(before);
    expect(git(path, 'branch', '--show-current')).toMatch(/^skillet\/fix-it-\w+\n$/);
    expect(read(path, 'a.txt')).toBe('unstaged\n');
    expect(statSync(join(path, 'new/run me.sh')).mode & 0o100).toBeTruthy();
    const names = [
      'gone.txt',
      '.env',
      '.env.prod',
      'build',
      '.claude/skills/ignored',
      '.claude/skills/linked/SKILL.md',
    ];
    expect(names.filter((name) => existsSync(join(path, name)))).toEqual([names[1], names[4], names[5]]);
    expect(readlinkSync(join(path, '.claude/skills/linked'))).toBe('../../.agents/skills/cloned');
    expect(await uncommittedChanges(path, worktree)).toContain('+unstaged');
    write(path, '.gitignore', '');
    expect(await worktrees.changes(worktree)).toEqual([{ path: '.gitignore', kind: 'modified', added: 0, removed: 3 }]);

    await worktrees.remove(worktree);
    expect(traces(host)).toEqual(NO_TRACES);
  });

  test('gets the skills that untracked links lead to, outside the repository or ignored in it', async () => {
    const host = repository({ '.gitignore': 'vendor', '.agents/skills/README.md': '' });
    writeSkill(host.folder, 'outside', 'shared');
    writeSkill(host.workspace, 'ignored', 'vendor');
    symlinkSync('../../../shared/outside', join(host.workspace, '.agents/skills/outside'));
    symlinkSync('../../vendor/ignored', join(host.workspace, '.agents/skills/ignored'));
    const { worktrees, worktree } = await inWorktree(host);
    for (const name of ['outside', 'ignored'])
      expect(read(worktree.path, '.agents/skills', name, 'SKILL.md')).toContain(`name: ${name}`);
    expect((await worktrees.unapplied(worktree)).paths).toEqual([]);
  });

  test('has the edits that git is told to overlook, and no link into the workspace', async () => {
    const host = repository({ 'a.txt': NINE, 'lib/b.txt': NINE });
    const { workspace } = host;
    git(workspace, 'branch', 'skillet');
    git(workspace, 'update-index', '--assume-unchanged', 'a.txt');
    git(workspace, 'update-index', '--skip-worktree', 'lib/b.txt');
    for (const name of ['a.txt', 'lib/b.txt']) write(workspace, name, 'local');
    symlinkSync(join(workspace, 'lib'), join(workspace, 'link'));
    const { worktrees, worktree } = await inWorktree(host);
    expect([read(worktree.path, 'a.txt'), read(worktree.path, 'link/b.txt')]).toEqual(['local', 'local']);
    expect(readlinkSync(join(worktree.path, 'link'))).toBe('lib');
    expect(await worktrees.changes(worktree)).toEqual([]);
    expect(git(workspace, 'ls-files', '-v')).toBe('h a.txt\nS lib/b.txt\n');
  });

  test('needs a repository and a first commit, and leaves nothing behind if it fails', async () => {
    const host = new Host();
    const create = () => host.core.worktrees.create(host.workspace, { name: '', count: 2 });
    await expect(create()).rejects.toThrow('workspace is not in a git repository');
    git(host.workspace, 'init', '--initial-branch=main');
    await expect(create()).rejects.toThrow('workspace has no commits yet');
    write(host.workspace, '.gitattributes', '* filter=broken');
    commitAll(host.workspace);
    for (const [key, value] of Object.entries({ clean: 'cat', smudge: 'false', required: 'true' }))
      git(host.workspace, 'config', `filter.broken.${key}`, value);
    await expect(create()).rejects.toThrow('git failed');
    expect(traces(host)).toEqual(NO_TRACES);
  });
});

describe.skipIf(IS_WINDOWS)('applying a worktree', () => {
  test('merges commits and files into a pending review, which can be undone, redone and applied again', async () => {
    const host = repository({ 'a.txt': NINE, 'gone.txt': 'x', 'run.sh': 'echo', 'logo.bin': '\0old' });
    const { worktrees, worktree, chat, apply, pending } = await inWorktree(host);
    const [{ path }, { workspace }] = [worktree, host];
    write(path, 'a.txt', NINE.replace('1', 'one'));
    commitAll(path);
    rmSync(join(path, 'gone.txt'));
    chmodSync(join(path, 'run.sh'), 0o755);
    write(path, 'logo.bin', '\0new');
    write(path, 'deep/new.txt', 'new\n');
    symlinkSync('a.txt', join(path, 'link'));
    write(workspace, 'a.txt', NINE.replace('9', 'nine'));
    const untouched = git(workspace, 'status', '--short');

    expect(await apply()).toMatchObject({ conflicts: [], failures: [] });
    const all = ['modified a.txt', 'added deep/new.txt', 'deleted gone.txt', 'added link'];
    expect(pending()).toEqual([...all, 'modified logo.bin', 'modified run.sh']);
    expect(read(workspace, 'link')).toBe(NINE.replace('1', 'one').replace('9', 'nine'));
    expect((await worktrees.unapplied(worktree)).paths).toEqual([]);

    await undoAll(chat);
    expect(git(workspace, 'status', '--short')).toBe(untouched);
    expect(existsSync(join(workspace, 'deep'))).toBe(false);
    expect((await worktrees.unapplied(worktree)).paths).toHaveLength(6);
    expect(await chat.review.noteForAgent()).toBeUndefined();
    await chat.review.redo();
    expect(pending()).toHaveLength(6);

    write(workspace, 'deep/new.txt', 'new, and edited by the user\n');
    write(path, 'a.txt', NINE.replace('1', 'first'));
    write(path, 'gone.txt', 'x');
    const paths = ['a.txt', 'gone.txt'].map((name) => join(workspace, name));
    expect(await apply()).toEqual({
      paths: expect.toSatisfy((own) => own.sort().join() === paths.join()),
      conflicts: [],
      failures: [],
    });
    expect(read(workspace, 'a.txt')).toBe(NINE.replace('1', 'first').replace('9', 'nine'));

    const [successor] = await worktrees.remove(worktree);
    expect(host.chats.all).toEqual([successor]);
    expect(successor.roots.cwd).toBe(workspace);
    await undoAll(successor);
    expect(read(workspace, 'a.txt')).toBe(NINE.replace('9', 'nine'));
  });

  test('shows each kind of conflict, and one that was undone is still to be applied', async () => {
    const host = repository({
      'a.txt': NINE,
      'mine.txt': 'mine',
      'theirs.txt': 'theirs',
      'logo.bin': '\0',
      '.gitignore': '.env',
    });
    const { workspace } = host;
    write(workspace, '.worktreeinclude', '.env');
    write(workspace, '.env', 'A=1');
    const { worktrees, worktree, chat, apply } = await inWorktree(host);
    for (const [root, word, deleted, changed] of [
      [workspace, 'user', 'mine.txt', 'theirs.txt'],
      [worktree.path, 'agent', 'theirs.txt', 'mine.txt'],
    ]) {
      write(root, 'a.txt', NINE.replace('5', word));
      for (const name of ['logo.bin', changed, '.env']) write(root, name, `\0${word}`);
      rmSync(join(root, deleted));
    }

    const { conflicts, failures } = await apply();
    expect(conflicts.map(({ path, kind }) => `${relative(workspace, path)} ${kind}`).sort()).toEqual([
      'a.txt lines',
      'logo.bin notText',
      'mine.txt deletedInWorkspace',
      'theirs.txt deletedInWorktree',
    ]);
    expect(failures.map(({ path }) => path)).toEqual([join(workspace, '.env')]);
    expect(read(workspace, 'a.txt')).toContain('4\n<<<<<<< Workspace\nuser\n=======\nagent\n>>>>>>> Worktree\n6');
    expect(['logo.bin', 'theirs.txt', 'mine.txt'].map((name) => read(workspace, name))).toEqual([
      '\0user',
      '\0user',
      '\0agent',
    ]);
    expect((await apply()).paths).toEqual([]);
    await undoAll(chat);
    expect((await worktrees.unapplied(worktree)).paths).toContain(join(workspace, 'a.txt'));
  });

  test('does not count as applied once it was undone, whatever takes the place of its lines', async () => {
    const host = repository();
    const [first, second] = [await inWorktree(host), await inWorktree(host)];
    const unapplied = async () => (await first.worktrees.unapplied(first.worktree)).paths;
    write(first.worktree.path, 'a.txt', NINE.replace('5', 'return total'));
    write(second.worktree.path, 'a.txt', NINE.replace('5', 'return total + 1'));
    await first.apply();
    write(host.workspace, 'a.txt', NINE.replace('5', 'from another branch'));
    expect(await unapplied()).toEqual([join(host.workspace, 'a.txt')]);

    write(host.workspace, 'a.txt', read(first.worktree.path, 'a.txt'));
    await undoAll(first.chat);
    await second.apply();
    expect(await unapplied()).toEqual([join(host.workspace, 'a.txt')]);
    expect((await first.apply()).conflicts).toMatchObject([{ kind: 'lines' }]);
  });

  test('brings nothing again after a conflict was resolved, or kept lines were rewritten', async () => {
    const host = repository({ 'a.txt': NINE, 'b.txt': NINE });
    const { worktree, chat, apply } = await inWorktree(host);
    for (const name of ['a.txt', 'b.txt']) write(worktree.path, name, NINE.replace('5', 'agent'));
    write(host.workspace, 'b.txt', NINE.replace('5', 'user'));
    await apply();
    await chat.review.keep([chat.state.fields.review.files[0].id]);
    for (const name of ['a.txt', 'b.txt']) write(host.workspace, name, NINE.replace('5', 'better'));
    expect(await apply()).toEqual({ paths: [], conflicts: [], failures: [] });
  });

  test("leaves the user's uncommitted work when the agent amends, resets or switches branch", async () => {
    const host = repository();
    const [{ workspace }, mine] = [host, NINE.replace('1', 'mine')];
    write(workspace, 'a.txt', mine);
    write(workspace, 'notes.md', 'my\nown\nnotes\n');
    const { worktree, apply } = await inWorktree(host);
    const { path } = worktree;
    const applied = async () => [(await apply()).conflicts, read(workspace, 'a.txt'), read(workspace, 'notes.md')];
    git(path, 'commit', '--amend', '-m', 'Amended');
    git(path, 'reset', '--soft', 'main');
    write(path, 'a.txt', mine.replace('9', 'nine'));
    write(path, 'notes.md', 'my\nown\nNOTES\n');
    expect(await applied()).toEqual([[], mine.replace('9', 'nine'), 'my\nown\nNOTES\n']);
    git(path, 'checkout', '--force', '-b', 'fix', 'main');
    for (const word of ['five', 'FIVE']) {
      write(path, 'a.txt', NINE.replace('5', word));
      expect(await applied()).toEqual([[], mine.replace('9', 'nine').replace('5', word), 'my\nown\nNOTES\n']);
    }
  });

  test('does not delete a file that the agent only removed from git', async () => {
    const host = repository({ '.env': 'A=1' });
    const { worktrees, worktree, apply, pending } = await inWorktree(host);
    write(worktree.path, '.gitignore', '.env');
    git(worktree.path, 'rm', '--cached', '.env');
    await apply();
    expect([pending(), (await worktrees.unapplied(worktree)).paths]).toEqual([['added .gitignore'], []]);
    const branch = await worktrees.keepBranch(worktree, 'Ignore it');
    expect(git(host.workspace, 'ls-tree', '--name-only', branch)).toBe('.gitignore\n');
  });

  test("follows renames on both sides, and keeps the workspace's line endings and permissions", async () => {
    const [letters, crlf] = [
      'a\nb\nc\nd\ne\nf\ng\n'.replaceAll('\n', ' line\n'),
      (text) => text.replaceAll('\n', '\r\n'),
    ];
    const host = repository({
      'a.txt': NINE,
      'b.txt': letters,
      'lf.txt': 'x\ny\n',
      '.gitattributes': '*.txt eol=crlf',
    });
    const { workspace } = host;
    chmodSync(join(workspace, 'lf.txt'), 0o600);
    const { worktree, apply } = await inWorktree(host);
    git(worktree.path, 'mv', 'a.txt', 'by-agent.txt');
    write(workspace, 'a.txt', NINE.replace('9', 'nine'));
    git(workspace, 'mv', 'b.txt', 'by-user.txt');
    write(worktree.path, 'b.txt', crlf(letters.replace('a', 'A')));
    write(worktree.path, 'new.txt', crlf('new\n'));
    write(worktree.path, 'lf.txt', crlf('x\nY\n'));

    expect(await apply()).toMatchObject({ conflicts: [], failures: [] });
    expect(
      readdirSync(workspace)
        .filter((name) => name.endsWith('.txt'))
        .map((name) => [name, read(workspace, name)]),
    ).toEqual([
      ['by-agent.txt', NINE.replace('9', 'nine')],
      ['by-user.txt', letters.replace('a', 'A')],
      ['lf.txt', 'x\nY\n'],
      ['new.txt', 'new\r\n'],
    ]);
    expect(statSync(join(workspace, 'lf.txt')).mode & 0o777).toBe(0o600);
    expect(await apply()).toEqual({ paths: [], conflicts: [], failures: [] });
  });

  test('works for a subfolder of another worktree, with a submodule', async () => {
    const [host, library] = [repository({ 'app/a.txt': NINE }), repository({ 'lib.txt': NINE })];
    const outer = join(host.folder, 'outer');
    git(host.workspace, 'worktree', 'add', outer);
    git(outer, 'submodule', 'add', library.workspace, 'lib');
    write(outer, 'lib/lib.txt', NINE.replace('1', 'one'));
    const { worktrees, worktree, apply, pending } = await inWorktree(host, join(outer, 'app'));
    expect([worktree.cwd, await worktrees.changes(worktree)]).toEqual([join(worktree.path, 'app'), []]);
    write(worktree.path, 'lib/lib.txt', read(worktree.path, 'lib/lib.txt').replace('9', 'nine'));
    write(worktree.cwd, 'a.txt', 'changed');

    expect(await apply()).toMatchObject({ conflicts: [], failures: [] });
    expect(pending()).toEqual(['modified a.txt', 'modified ../lib/lib.txt']);
    expect(read(outer, 'lib/lib.txt')).toBe(NINE.replace('1', 'one').replace('9', 'nine'));
    expect(await worktrees.notOnBranch(worktree)).toEqual(['lib/lib.txt']);
    const branch = await worktrees.keepBranch(worktree, 'The work');
    expect(git(outer, 'show', '--format=%s', '--name-only', branch)).toBe('The work\n\napp/a.txt\n');
    expect([existsSync(worktree.path), worktrees.list()]).toEqual([false, []]);
  });
});

describe.skipIf(IS_WINDOWS)('finishing a worktree', () => {
  test('names new ignored files, but not those that were copied in or that the setup command made', async () => {
    const host = repository({ '.gitignore': 'plans/\n.claude/\nmodules/\n.env\n', '.worktreeinclude': '.env' });
    writeSkill(host.workspace, 'old', '.claude/skills');
    write(host.workspace, '.env', 'A=1');
    host.settings.worktreeSetupCommand = 'mkdir modules; touch modules/a.js; echo B=2 >> .env';
    const { worktrees, worktree, apply } = await inWorktree(host);
    await worktrees.setUp(worktree.cwd, new AbortController().signal);
    for (const name of ['plans/design.md', 'plans/steps.md', 'modules/cache']) write(worktree.path, name, 'new');
    writeSkill(worktree.path, 'new', '.claude/skills');
    const names = ['.claude/skills/new', 'plans'];
    expect(await worktrees.notOnBranch(worktree)).toEqual(names);
    expect((await worktrees.unapplied(worktree)).paths).toEqual(names.map((name) => join(host.workspace, name)));
    expect((await apply()).failures).toEqual([]);
  });

  test('names the commits on a branch that the agent left, and removes the branch with its settings', async () => {
    const host = repository();
    const { worktrees, worktree } = await inWorktree(host);
    write(worktree.path, 'work.txt', 'work');
    commitAll(worktree.path);
    git(worktree.path, 'branch', '--set-upstream-to=main');
    git(worktree.path, 'checkout', '--detach', 'main');
    expect(await worktrees.unapplied(worktree)).toEqual({ paths: [], commits: 1 });
    rmSync(worktree.path, { recursive: true });
    expect(await worktrees.unapplied(worktree)).toEqual({ paths: [], commits: 1 });
    await worktrees.remove(worktree);
    expect(traces(host)).toEqual(NO_TRACES);
    expect(read(host.workspace, '.git/config')).not.toContain('skillet');
  });

  test('keeps only the branch that the agent switched to, and not during a merge', async () => {
    const host = repository();
    const { worktrees, worktree } = await inWorktree(host);
    git(worktree.path, 'checkout', '-b', 'fix');
    for (const root of [host.workspace, worktree.path]) {
      write(root, 'a.txt', root);
      commitAll(root);
    }
    expect(() => git(worktree.path, 'merge', 'main')).toThrow('merge');
    await expect(worktrees.keepBranch(worktree, 'Work')).rejects.toThrow('unfinished merge');
    git(worktree.path, 'merge', '--abort');
    expect(await worktrees.keepBranch(worktree, 'Work')).toBe('fix');
    expect(traces(host).refs).toEqual(['refs/heads/fix', 'refs/heads/main']);
  });
});

describe.skipIf(IS_WINDOWS)('a chat in a worktree', () => {
  async function started(host: Host, options = {}) {
    const agent = await host.fake(options);
    const { worktrees } = host.core;
    const [worktree] = await worktrees.create(host.workspace, { name: 'chat' });
    return { agent, worktrees, worktree, chat: worktrees.startChat(worktree, 'agent') };
  }

  test("waits for the setup command, and gets the worktree's paths in chips, context and editor tools", async () => {
    const host = repository({ 'a.txt': NINE, 'b.txt': NINE, '.gitignore': '*.log' });
    const at = (name) => join(host.workspace, name);
    write(host.workspace, 'run.log', 'ONLY_IN_THE_WORKSPACE');
    Object.assign(host.settings, {
      editorTools: true,
      worktreeSetupCommand: 'echo ready > setup.log; echo Oops >&2; exit 3',
    });
    const { agent, worktree, chat } = await started(host, {
      capabilities: { prompt: { embeddedContext: {} }, mcp: { acp: {} } },
    });
    let setupLog;
    agent.onPrompt = (session) => {
      setupLog = read(worktree.path, 'setup.log');
      agentEdit(session, join(worktree.path, 'b.txt'), () => 'edited');
    };
    const chip = (kind, name, more = {}) => ({ type: 'attachment', kind, label: name, path: at(name), ...more });
    const terminal = { type: 'attachment', kind: 'terminal', label: 'terminal', text: `at ${at('a.txt')}:3` };
    await chat.send(draft`See ${chip('file', 'a.txt')} ${chip('file', 'run.log')} ${chip('folder', '')} ${terminal}`, {
      context: chip('selection', 'b.txt', { lines: [1, 1], text: '1' }),
    });
    expect(setupLog).toBe('ready\n');
    expect(lines(chat).join('\n')).toMatch(/The setup command failed with exit code 3.\s+Its output ended with: Oops/);
    const sent = JSON.stringify(agent.received);
    expect(sent).not.toContain(host.workspace);
    for (const text of [`${worktree.path}/a.txt:3`, `${worktree.path}/b.txt#L1`, 'ONLY_IN_THE_WORKSPACE'])
      expect(sent).toContain(text);

    const locations = ['a.txt', 'b.txt'].map((name) => ({ path: at(name), line: 2, text: 'error' }));
    Object.assign(host.queries, { problems: () => locations, openFiles: () => locations });
    const tools = await editorTools(agent);
    const listed = async (name) => (await tools.call(name)).split('\n\n')[0].replaceAll(worktree.path, '');
    expect([await listed('problems'), await listed('open_files')]).toEqual([
      '/a.txt:2 error',
      '/a.txt:2 error\n/b.txt:2 error',
    ]);
  });

  test('is not applied from any window while it works, and removing it ends its processes', async () => {
    const host = repository();
    const { agent, worktrees, worktree, chat } = await started(host, { onPrompt: (session) => session.cancelled });
    void ask(chat, 'Go');
    await expect.poll(() => agent.prompts.length).toBe(1);
    await expect(worktrees.apply(worktree, chat)).rejects.toThrow('still working');
    await expect(host.twin().core.worktrees.keepBranch(worktree, 'Work')).rejects.toThrow('still working');
    await worktrees.remove(worktree);
    expect([isAlive(agent.process.pid), host.chats.all]).toEqual([false, []]);

    host.settings.worktreeSetupCommand = 'echo $$ > pid; exec tail -f pid';
    const second = await started(host);
    const pidFile = join(second.worktree.path, 'pid');
    await expect.poll(() => existsSync(pidFile) && read(pidFile)).toBeTruthy();
    const pid = Number(read(pidFile));
    await worktrees.remove(second.worktree);
    expect([isAlive(pid), traces(host)]).toEqual([false, NO_TRACES]);
  });

  test('survives a reload before its first message, and says so if its worktree is deleted from outside', async () => {
    const host = repository();
    const { worktree, chat: first } = await started(host);
    await first.start();
    await host.shutDown();
    const reloaded = host.twin();
    const chat = await reloaded.start(await reloaded.load(first.id));
    expect([chat.roots.cwd, chat.state.fields.connection.phase]).toEqual([worktree.cwd, 'ready']);

    rmSync(worktree.path, { recursive: true });
    const reason = expect.stringContaining("This chat's worktree no longer exists.");
    await expect.poll(() => chat.state.fields.connection).toMatchObject({ title: 'The worktree was removed', reason });
    await chat.start();
    expect(chat.state.fields.connection).toMatchObject({ reason });
    await reloaded.core.worktrees.remove(worktree);
    expect(traces(host)).toEqual(NO_TRACES);
    await expect.poll(() => reloaded.history.list()).toEqual([]);
  });
});
