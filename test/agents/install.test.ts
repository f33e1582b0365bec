import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { draft } from '../support/drafts';
import { ask, skillNames } from '../support/host';
import { REAL_AGENTS } from '../support/real-agents';
import { allowEverything, realChat } from '../support/real-chat';
import { CLI } from '../support/sdk-client';
import { Repositories, skillText } from '../support/skill-sources';

test.each(REAL_AGENTS)('%s gets an installed skill in the open chat, and loads it after a restart', async (name) => {
  const { host, model, chat } = await realChat(name);
  allowEverything(chat);
  const repositories = new Repositories(join(host.folder, 'repositories'), host.home);
  repositories.commit({
    'ours/SKILL.md': skillText('ours', 'BODY_OURS'),
    'mine/SKILL.md': skillText('mine', 'BODY_MINE'),
  });
  for (const args of [['acme/skills@ours'], ['acme/skills@mine', '--global']])
    execFileSync(process.execPath, [CLI, 'add', ...args, '--yes'], { cwd: host.workspace, env: repositories.env });

  await expect.poll(() => skillNames(chat)).toEqual(expect.arrayContaining(['ours', 'mine']));
  await ask(chat, [{ type: 'skill', name: 'ours' }, ...draft` and `, { type: 'skill', name: 'mine' }]);
  expect(model.sawAmong(['BODY_OURS', 'BODY_MINE'])).toHaveLength(2);

  await host.chats.restartAgent('agent');
  const next = await host.newChat();
  await next.skillsListed;
  const isLoaded = async (skill) => {
    const [{ statuses }] = await host.core.configuredAgents.in(next);
    return statuses.of(statuses.context.skills.disk.find((disk) => disk.name === skill)).isLoaded;
  };
  await expect.poll(() => Promise.all(['ours', 'mine'].map(isLoaded)), { timeout: 30_000 }).toEqual([true, true]);
});
