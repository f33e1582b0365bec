import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { NINE } from '../support/edits';
import { IS_WINDOWS, write, writeSkill } from '../support/files';
import { Host } from '../support/host';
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
    write(path, '.gitignore', '');
    expect(await worktrees.changes(worktree)).toEqual([{ path: '.gitignore', kind: 'modified', added: 0, removed: 3 }]);

    await worktrees.remove(worktree);
    expect(traces(host)).toEqual(NO_TRACES);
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
    expect(await worktrees.unapplied(worktree)).toEqual([]);

    await undoAll(chat);
    expect(git(workspace, 'status', '--short')).toBe(untouched);
    expect(existsSync(join(workspace, 'deep'))).toBe(false);
    expect(await worktrees.unapplied(worktree)).toHaveLength(6);
    expect(await chat.review.noteForAgent()).toBeUndefined();
    await chat.review.redo();
    expect(pending()).toHaveLength(6);

    write(workspace, 'deep/new.txt', 'rewritten by the user\n');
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
});
