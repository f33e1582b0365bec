import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { IS_WINDOWS } from '../support/files';
import { activate } from './extension';
import { exportOf, registryThatIsDown, sampleHost, workspaceFiles } from './support';

/** With a name, that chat is the only open one. */
async function sampleWindow(name?: string, more = {}) {
  const { host, state, opened } = sampleHost();
  if (name) Object.assign(state.workspace.openChats, { ids: [opened[name].id], current: opened[name].id });
  const settings: any = { editorTools: false };
  return { host, opened, settings, ...(await activate(host, { state, settings, ...more })) };
}
const labels = (items) => items.map(({ label }) => label);

describe.skipIf(IS_WINDOWS)('a window on the storage and state of format 1', () => {
  test('opens the chats that were open, with the same current one and their editor tabs', async () => {
    const { run, shown, opened, restoreTab } = await sampleWindow();
    await run('skillet.exportChat');
    expect(shown).toEqual({ documents: [exportOf(opened.appended)], picks: [], messages: [] });
    const titles = [];
    for (const name of ['cutOff', 'appended', 'outgoing', 'review'])
      titles.push(await restoreTab({ chatId: opened[name].id }));
    expect(titles).toEqual(['Take your time', 'Every row', 'Draft', undefined]);
  });

  test("knows the secrets' names, and finds a value by its name", async () => {
    const { host, run, shown } = await sampleWindow('appended', { secrets: { gemini: 'Looks around' } });
    await run('skillet.deleteSecret');
    expect(shown.picks.map(labels)).toEqual([['gemini', `token (${host.workspace})`]]);
    // An export masks the value of each secret.
    await run('skillet.exportChat');
    expect(shown.documents[0]).toContain('Scout');
    expect(shown.documents[0]).not.toContain('Looks around');
  });

  test('gives each of two agents that shared a key its own, as it opens', async () => {
    const using = (name) => ({ command: 'a', env: { KEY: `\${secret:${name}}` } });
    const settings = { agents: { работа: using('-.KEY'), личный: using('-.KEY') } };
    const secrets = { '-.KEY': 'shared' };
    const { run, shown } = await sampleWindow('appended', { settings, secrets });
    await run('skillet.deleteSecret');
    expect([settings.agents, secrets, labels(shown.picks[0]).slice(2)]).toEqual([
      { работа: using('работа.KEY'), личный: using('личный.KEY') },
      { '-.KEY': 'shared', 'работа.KEY': 'shared', 'личный.KEY': 'shared' },
      ['работа.KEY', 'личный.KEY'],
    ]);
  });

  test('does not copy a shared key again for an agent whose copy was deleted', async () => {
    const { host, state } = sampleHost();
    const secrets = { '-.KEY': 'shared' };
    const agents = { работа: { command: 'a', env: { KEY: '${secret:-.KEY}' } } };
    const openWindow = async () => {
      const { run } = await activate(host, { state: { ...state, workspace: {} }, settings: { agents }, secrets });
      await run('skillet.deleteSecret');
    };
    await openWindow();
    delete secrets['работа.KEY'];
    await openWindow();
    expect(secrets).toEqual({ '-.KEY': 'shared' });
  });

  test("makes the agent's remembered picks in a new chat", async () => {
    const { host, settings, run } = await sampleWindow();
    const choices = ['small', 'large'].map((value) => ({ value, name: value }));
    const configOptions = [
      { configId: 'model', name: 'Model', type: 'select', currentValue: 'small', options: choices },
      { configId: 'fast', name: 'Fast', type: 'boolean', currentValue: false },
    ];
    const agent = await host.fake({
      setup: { configOptions },
      handlers: { 'session/set_config_option': () => ({ configOptions }) },
    });
    settings.agents = { agent: agent.settings };
    await run('skillet.newChat', 'agent');
    await run('skillet.checkAgent');
    expect(agent.calls('session/new')).toHaveLength(1);
    expect(agent.calls('session/set_config_option')).toMatchObject([
      { configId: 'model', value: 'large' },
      { configId: 'fast', value: true },
    ]);
  });

  test('finds the review and the snapshots of a turn that was cut off', async () => {
    const { host, run, shown } = await sampleWindow('cutOff');
    await run('skillet.reviewChanges');
    // Only the snapshot tells of the second file.
    expect(shown.documents).toEqual(['open.txt', 'open-unreported.txt'].map((name) => join(host.workspace, name)));
    await run('skillet.undoAllChanges');
    expect(workspaceFiles(host)['open.txt']).toBe('before the turn\n');
  });

  test("finds the demo's session", async () => {
    const { run, shown, opened } = await sampleWindow('demo');
    await run('skillet.checkAgent');
    await run('skillet.exportChat');
    // A session that was not found would have added a notice.
    expect(shown.documents).toEqual([expect.stringContaining('Session: ready'), opened.demo.markdown]);
  });

  test("finds the installed agent, the registry's index and the audit log", async () => {
    const { host, settings, run, shown } = await sampleWindow();
    settings.registryUrl = (await registryThatIsDown(host)).url;
    await run('skillet.browseRegistry');
    expect(labels(shown.picks[0])).toEqual(expect.arrayContaining(['Installed', 'Pan', 'Pot']));
    await run('skillet.showAuditLog');
    expect(shown.documents).toEqual([join(host.storage, 'audit.jsonl')]);
  });
});
