// Activation only registers commands and views. Everything else is in other bundles, which load later.
import * as vscode from 'vscode';
import {
  CHAT_PANEL,
  CHAT_VIEW,
  COMMANDS,
  COMPARISON_PANEL,
  REVIEW_SCHEME,
  SIDEBAR_COMMANDS,
  SKILL_FILES,
  SKILLS_VIEW,
  TEST_COMMANDS,
  TEST_RESULTS_PANEL,
} from './editor/names';
import { loadPage } from './editor/chat/page';
import type { SkillTesting } from './editor/evals/skill-testing';
import { reportError } from './editor/ports/notifications';
import type { Skillet } from './editor/skillet';
import type { SkillNode } from './editor/skills/skills-view';

/** The longest that the main bundle waits for the sidebar's page. */
const PAINT_TIMEOUT_MS = 1000;
/** The search for test files runs git, which would compete with a chat that opens with the window. */
const BACKGROUND_DELAY_MS = 1000;

let onActivate: (context: vscode.ExtensionContext) => void;
const activated = new Promise<vscode.ExtensionContext>((resolve) => (onActivate = resolve));
const skillsChanged = new vscode.EventEmitter<void>();
let loaded: Promise<Skillet> | undefined;
let sidebarPainted: Promise<unknown> | undefined;
let registrations: vscode.Disposable | undefined;

function skillet(): Promise<Skillet> {
  return (loaded ??= activated.then(async (context) =>
    (await import('./editor/skillet')).createSkillet(context, skillsChanged),
  ));
}

async function testing(): Promise<SkillTesting> {
  return (await skillet()).testing();
}

/** Loading the main bundle takes the processor from VS Code while it starts the page, so the views let the page go first. */
function afterPaint(): Promise<Skillet> {
  return loaded ?? Promise.resolve(sidebarPainted).then(skillet);
}

function register(): vscode.Disposable {
  return (registrations ??= vscode.Disposable.from(
    vscode.window.registerWebviewViewProvider(
      CHAT_VIEW,
      {
        async resolveWebviewView(view) {
          const page = loadPage(view.webview, (await activated).extensionUri);
          let isDisposed = false;
          view.onDidDispose(() => (isDisposed = true));
          sidebarPainted = Promise.race([
            page.painted,
            new Promise((resolve) => setTimeout(resolve, PAINT_TIMEOUT_MS)),
          ]);
          const { views } = await afterPaint();
          if (!isDisposed) views.resolveSidebar(view, page);
        },
      },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    vscode.window.registerWebviewPanelSerializer(CHAT_PANEL, {
      deserializeWebviewPanel: async (panel, state) => (await skillet()).views.restorePanel(panel, state),
    }),
    vscode.window.registerWebviewPanelSerializer(COMPARISON_PANEL, {
      deserializeWebviewPanel: async (panel, state) => (await skillet()).compare.restorePanel(panel, state),
    }),
    vscode.window.registerWebviewPanelSerializer(TEST_RESULTS_PANEL, {
      deserializeWebviewPanel: async (panel, state) => (await testing()).panels.restore(panel, state),
    }),
    ...TEST_COMMANDS.map((name) =>
      vscode.commands.registerCommand(`skillet.${name}`, (...args: unknown[]) =>
        testing()
          .then(({ commands }) => commands[name](...args))
          .catch(reportError),
      ),
    ),
    vscode.window.registerTreeDataProvider<SkillNode>(SKILLS_VIEW, {
      onDidChangeTreeData: skillsChanged.event,
      getChildren: async (node) => (await afterPaint()).skillsView.children(node),
      getTreeItem: (node) => node.item,
      resolveTreeItem: (item, node) => Object.assign(item, { tooltip: item.tooltip ?? node.tooltip?.() }),
    }),
    ...COMMANDS.map((name) =>
      vscode.commands.registerCommand(`skillet.${name}`, (...args: unknown[]) =>
        // Until the main bundle has loaded, the only chat to focus is the sidebar's.
        name === 'focusChat' && !loaded
          ? vscode.commands.executeCommand(`${CHAT_VIEW}.focus`)
          : skillet()
              .then(({ commands }) => commands[name](...args))
              .catch(reportError),
      ),
    ),
    ...SIDEBAR_COMMANDS.map((name) =>
      vscode.commands.registerCommand(`skillet.sidebar.${name}`, async () => {
        (await skillet()).views.useSidebar();
        await vscode.commands.executeCommand(`skillet.${name}`);
      }),
    ),
  ));
}

// Between loading this file and calling `activate`, VS Code waits for the window to send the extension's stored state.
// Registering during that wait takes no time of its own.
setTimeout(register);

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  onActivate(context);
  const loadBackground = async (): Promise<void> => {
    const { startBackground } = await import('./editor/background');
    context.subscriptions.push(startBackground(() => void testing().catch(reportError)));
  };
  const backgroundTimer = setTimeout(() => void loadBackground().catch(reportError), BACKGROUND_DELAY_MS);

  // A review diff that is restored after a reload reads its content from the chats.
  const isReviewTab = ({ input }: vscode.Tab): boolean =>
    input instanceof vscode.TabInputTextDiff && input.original.scheme === REVIEW_SCHEME;
  const started = vscode.window.tabGroups.all.some(({ tabs }) => tabs.some(isReviewTab)) ? skillet() : undefined;
  let authoring: Promise<void> | undefined;
  const onDocumentOpened = (document: vscode.TextDocument): void => {
    if (vscode.languages.match(SKILL_FILES, document) > 0)
      authoring ??= skillet().then((ready) => ready.startAuthoring());
  };
  vscode.workspace.textDocuments.forEach(onDocumentOpened);

  context.subscriptions.push(skillsChanged, register(), vscode.workspace.onDidOpenTextDocument(onDocumentOpened), {
    dispose: () => clearTimeout(backgroundTimer),
  });
  // A chord would take Ctrl+K from Cursor's inline edit.
  if (/cursor/i.test(vscode.env.appName))
    void vscode.commands.executeCommand('setContext', 'skillet.isCtrlKTaken', true);
  await started;
}

export async function deactivate(): Promise<void> {
  await (await loaded)?.shutDown();
}
