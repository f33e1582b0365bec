import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { draft } from '../support/drafts';
import { write, writeSkill } from '../support/files';
import { ask, Host, lines } from '../support/host';
import { ModelServer } from '../support/model-server';
import { REAL_AGENTS, realAgent, skillFolderOf } from '../support/real-agents';
import { allowEverything } from '../support/real-chat';
import { git, initRepository } from '../support/review';

const TRUST = { gemini: ['.gemini/trustedFolders.json', 'TRUST_FOLDER'], pi: ['.pi/agent/trust.json', true] } as const;

async function chatInWorktree(name, { isTrusted = true } = {}) {
  const [host, model] = [new Host(), await ModelServer.start()];
  onTestFinished(() => model.stop());
  write(host.workspace, '.gitignore', '.agents\n.claude\n.codex\n.qwen\n');
  write(host.workspace, '.worktreeinclude', '.codex/config.toml');
  write(host.workspace, '.codex/config.toml', 'developer_instructions = "FROM_THE_PROJECT_CONFIG"');
  initRepository(host);
  writeSkill(host.workspace, 'alpha', skillFolderOf(name));
  host.settings.agents.agent = realAgent(name, host.home, model.url, { isTrusted: false });
  const [file, level] = TRUST[name] ?? [];
  const trustFile = file && write(host.home, file, JSON.stringify(isTrusted ? { [host.workspace]: level } : {}));
  const path = write(host.workspace, 'notes.txt', 'UNCOMMITTED_NOTES\n');
  await host.core.refresh();
  const [worktree] = await host.core.worktrees.create(host.workspace, { name });
  const chat = host.core.worktrees.startChat(worktree, 'agent');
  onTestFailed(() => console.log(lines(chat), chat.state.fields.sendError, chat.state.fields.connection));
  allowEverything(chat);
  await chat.start();
  await chat.skillsListed;
  return {
    host,
    model,
    worktree,
    chat,
    trustFile,
    chip: { type: 'attachment', kind: 'file', label: 'notes.txt', path },
  };
}

test.each(REAL_AGENTS)('%s: works and commits in a worktree, with its skills and trust', async (name) => {
  const { host, model, worktree, chat, trustFile, chip } = await chatInWorktree(name);
  const { worktrees } = host.core;
  expect(chat.state.fields.distrustMessage).toBeUndefined();
  await ask(chat, draft`[alpha] Read ${chip}`);
  const texts = ['BODY_ALPHA', 'UNCOMMITTED_NOTES', worktree.path];
  expect(model.sawAmong(texts)).toEqual(texts);
  if (name === 'codex') expect(model.timesSeen('FROM_THE_PROJECT_CONFIG')).toBe(1);

  await ask(chat, model.cue({ write: join(worktree.cwd, 'new.txt'), text: 'new\n' }));
  await chat.review.settled;
  expect(chat.state.fields.review.files.map(({ path }) => path)).toEqual([join(worktree.cwd, 'new.txt')]);
  await ask(
    chat,
    model.cue({ shell: 'git add new.txt && git -c user.name=A -c user.email=a@example.com commit -m New' }),
  );
  expect(git(worktree.path, 'log', '-1', '--format=%s')).toBe('New\n');
  expect(model.firstSaw(host.workspace)).toBe(-1);
  expect(git(host.workspace, 'status', '--short')).toBe('?? notes.txt\n');

  expect((await worktrees.apply(worktree, chat)).paths).toEqual([join(host.workspace, 'new.txt')]);
  await worktrees.remove(worktree);
  expect([existsSync(worktree.path), git(host.workspace, 'branch')]).toEqual([false, '* main\n']);
  if (trustFile) expect(Object.keys(JSON.parse(readFileSync(trustFile, 'utf8')))).toEqual([host.workspace]);
});

test('an agent that does not trust the workspace does not trust its worktree', async () => {
  const { chat, trustFile } = await chatInWorktree('gemini', { isTrusted: false });
  await expect.poll(() => chat.state.fields.distrustMessage).toBeDefined();
  expect(readFileSync(trustFile, 'utf8')).toBe('{}');
});
