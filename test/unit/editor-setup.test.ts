// The parts of adding and editing an agent that need only a few of the editor's functions.
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { AgentAdder } from '../../src/editor/agents/add-agent';
import { AgentEditor } from '../../src/editor/agents/edit-agent';
import { readSettings } from '../../src/host/settings/settings';
import { entriesInMemory } from '../support/agent-entries';
import { tempFolder, write } from '../support/files';

const user = vi.hoisted(() => ({ types: [] as string[], isTold: [] as string[] }));
vi.mock('vscode', () => ({
  ThemeIcon: Object,
  QuickPickItemKind: {},
  workspace: { getConfiguration: () => ({ inspect: () => undefined }) },
  window: {
    showWarningMessage: (text) => user.isTold.push(text),
    showQuickPick: async (rows, { canPickMany }) =>
      canPickMany ? rows : (await rows).find(({ label }) => label.includes('URL')),
    async showInputBox({ validateInput }) {
      const text = user.types.shift();
      const problem = validateInput?.(text);
      return problem ? void user.isTold.push(problem) : text;
    },
  },
}));

beforeEach(() => {
  user.isTold = [];
  return () => vi.unstubAllEnvs();
});

function adderFor(entries, home = tempFolder()) {
  const settings = () => readSettings(() => undefined, { home, env: {} }, new Map());
  const host: any = { home, settings, editor: { isTrusted: () => false } };
  return new AgentAdder(host, entries, { ensureInstalled: async () => true } as any);
}

describe("an agent's URL", () => {
  async function edited(url) {
    const { entries } = entriesInMemory({ a: { url: 'wss://old.test' } });
    user.types = [url];
    await new AgentEditor(entries, 'a').url();
    return [entries.get('a').url, user.isTold];
  }

  test.each([
    ['wss://${env:PART}/acp', 'a.test'],
    ['https://a.test:${env:PART}/acp', '8443'],
    ['${env:PART}', 'https://a.test/acp'],
  ])('can be changed to %s', async (url, value) => {
    vi.stubEnv('PART', value);
    expect(await edited(url)).toEqual([url, []]);
  });

  test.each([
    ['', 'The variable PART is not set in this window.'],
    ['a.test', 'Start with https://, http://, wss:// or ws://.'],
    ['wss://me:pw@a.test', 'Leave out the user name and password. Credentials go in a header.'],
  ])('is refused if its variable is "%s"', async (value, problem) => {
    vi.stubEnv('PART', value);
    expect(await edited('${env:PART}')).toEqual(['wss://old.test', [problem]]);
  });

  test('is refused if the variable for its host is not set, so that its path is not taken for the host', async () => {
    vi.stubEnv('PART', undefined);
    expect(await edited('wss://${env:PART}/acp')).toEqual([
      'wss://old.test',
      ['The variable PART is not set in this window.'],
    ]);
  });

  test('names a new agent by the value of its variable', async () => {
    vi.stubEnv('PART', 'a.test');
    const { entries, settings } = entriesInMemory();
    user.types = ['wss://${env:PART}/acp', ''];
    await adderFor(entries).pick();
    expect(settings.user.agents).toEqual({ 'a.test': { url: 'wss://${env:PART}/acp' } });
  });
});

describe('an import onto a registry agent that has an entry', () => {
  async function imported(own, inZed, stored = {}) {
    const home = tempFolder();
    for (const name of ['XDG_CONFIG_HOME', 'APPDATA']) vi.stubEnv(name, `${home}/.config`);
    const folder = process.platform === 'win32' ? 'Zed' : 'zed';
    write(home, `.config/${folder}/settings.json`, JSON.stringify({ agent_servers: { gemini: inZed } }));
    const { entries, secrets } = entriesInMemory({ gemini: own }, stored);
    await adderFor(entries, home).import();
    return [entries.get('gemini'), secrets, user.isTold];
  }

  test('adds the arguments that it lacks', async () => {
    const own = { name: 'Mine', args: ['--debug', '--model=pro'] };
    const args = ['--model', 'pro', '--approval-mode', 'plan', '--debug', '--deny', 'a', '--deny', 'b'];
    expect(await imported(own, { args })).toEqual([
      { name: 'Mine', args: [...own.args, '--approval-mode', 'plan', '--deny', 'a', '--deny', 'b'] },
      {},
      [],
    ]);
  });

  test('adds the variables that it lacks, and keeps its own key', async () => {
    const env = { API_KEY: '${secret:gemini.API_KEY}', REGION: 'eu' };
    const inZed = { env: { API_KEY: 'theirs', REGION: 'eu', TOKEN: 'new', DEBUG: '1' } };
    expect((await imported({ env }, inZed, { 'gemini.API_KEY': 'own' })).slice(0, 2)).toEqual([
      { env: { ...env, TOKEN: '${secret:gemini.TOKEN}', DEBUG: '1' } },
      { 'gemini.API_KEY': 'own', 'gemini.TOKEN': 'new' },
    ]);
  });

  test('does not take a key that it imported before for another value', async () => {
    const own = { args: ['--token', '${secret:gemini.token}'], env: { API_KEY: '${secret:gemini.API_KEY}' } };
    const stored = { 'gemini.token': 'one', 'gemini.API_KEY': 'two' };
    const inZed = { args: ['--token', 'one'], env: { API_KEY: 'two' } };
    expect(await imported(own, inZed, { ...stored })).toEqual([own, stored, []]);
  });

  test('names what it leaves out because the entry has another value', async () => {
    const own = { args: ['--approval-mode=default'], env: { REGION: 'eu', DEBUG: true } };
    expect(await imported(own, { args: ['--approval-mode', 'plan'], env: { REGION: 'us', DEBUG: 'true' } })).toEqual([
      own,
      {},
      [expect.stringContaining('--approval-mode, REGION.')],
    ]);
  });
});
