// Runs the built extension against a fake `vscode` module, so that the real storage paths and state keys are used.
import Module, { createRequire } from 'node:module';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { manifest, ROOT } from '../../scripts/lib/project';

/** An object with the given members. Any other member accepts every call and does nothing. */
function lenient(known: object = function () {}): any {
  return new Proxy(known, {
    get: (target, key) => (key in target || key === 'then' || typeof key === 'symbol' ? target[key] : lenient()),
    apply: () => lenient(),
    construct: () => lenient(),
  });
}

const uri = (path) => ({ scheme: 'file', path, fsPath: path, with: () => lenient() });
const memento = (values) => ({
  get: (key) => values[key],
  update: async (key, value) => void (values[key] = value),
});

export async function activate(
  { workspace, storage, home },
  { state = { global: {}, workspace: {} }, settings = {}, secrets = {} }: any = {},
) {
  const commands = new Map();
  const views = new Map();
  /** What the user was shown. */
  const shown = { documents: [], picks: [], messages: [] };
  const register = (into) => (id, value) => (into.set(id, value), lenient());
  const message = async (text) => void shown.messages.push(text);
  const vscode = lenient({
    version: '1.101.0',
    Uri: Object.assign(function () {}, {
      file: uri,
      from: lenient(),
      joinPath: ({ path }, ...names) => uri(join(path, ...names)),
    }),
    env: lenient({ appName: 'Editor', remoteName: undefined }),
    commands: lenient({
      registerCommand: register(commands),
      executeCommand: async (id, target, rows) => {
        if (id === 'vscode.open') shown.documents.push(target.fsPath);
        if (id === 'vscode.changes') shown.documents.push(...rows.map(([file]) => file.fsPath));
      },
    }),
    window: lenient({
      activeTextEditor: undefined,
      visibleTextEditors: [],
      tabGroups: lenient({ all: [] }),
      registerWebviewViewProvider: register(views),
      registerTreeDataProvider: register(views),
      registerWebviewPanelSerializer: register(views),
      showInformationMessage: message,
      showWarningMessage: message,
      showErrorMessage: message,
      showQuickPick: async (items) => void shown.picks.push(await items),
      withProgress: (_options, task) => task(lenient(), lenient()),
    }),
    workspace: lenient({
      isTrusted: true,
      textDocuments: [],
      workspaceFolders: [{ uri: uri(workspace) }],
      getConfiguration: () => ({ ...memento(settings), inspect: (key) => ({ globalValue: settings[key] }) }),
      openTextDocument: async (what) => (shown.documents.push(what.content ?? what.fsPath), lenient()),
    }),
  });
  // The bundler copies a module's own members, and inherits the rest from its prototype.
  Object.setPrototypeOf(vscode, lenient({}));

  const loader = Module as any;
  const load = loader._load;
  loader._load = (name, ...rest) => (name === 'vscode' ? vscode : load(name, ...rest));
  vi.stubEnv('HOME', home);
  const require = createRequire(import.meta.url);
  for (const path of Object.keys(require.cache)) if (path.startsWith(join(ROOT, 'dist'))) delete require.cache[path];
  const extension = require(join(ROOT, manifest.main as string));
  onTestFinished(async () => {
    await extension.deactivate();
    loader._load = load;
    vi.unstubAllEnvs();
  });
  await extension.activate({
    subscriptions: [],
    extension: { packageJSON: manifest },
    extensionPath: ROOT,
    extensionUri: uri(ROOT),
    globalStorageUri: uri(storage),
    globalState: memento(state.global),
    workspaceState: memento(state.workspace),
    secrets: {
      get: async (name) => secrets[name],
      store: memento(secrets).update,
      delete: async (name) => delete secrets[name],
    },
    asAbsolutePath: (path) => join(ROOT, path),
  });

  return {
    commands,
    views,
    shown,
    run: (command, ...args) => commands.get(command)(...args),
    /** Restores a chat's editor tab, as after a reload, and resolves to its title. */
    restoreTab: async (tabState) => {
      const webview = lenient({ cspSource: '', asWebviewUri: ({ path }) => path });
      const panel = lenient({ title: undefined, visible: false, webview });
      await views.get('skillet.chatPanel').deserializeWebviewPanel(panel, tabState);
      return panel.title;
    },
  };
}
