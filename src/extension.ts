// Activation only registers names. Everything else is in a second bundle, which loads on first use.
import * as vscode from 'vscode';
import { CHAT_PANEL, CHAT_VIEW, COMMANDS, SKILL_FILES, SKILLS_VIEW } from './editor/names';
import type { Skillet } from './editor/skillet';
import type { SkillNode } from './editor/skills-view';

let loaded: Promise<Skillet> | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const skillsChanged = new vscode.EventEmitter<void>();
  const skillet = (): Promise<Skillet> =>
    (loaded ??= import('./editor/skillet').then(({ createSkillet }) => createSkillet(context, skillsChanged)));

  let authoring: Promise<void> | undefined;
  const noticeSkillFile = (document: vscode.TextDocument): void => {
    if (vscode.languages.match(SKILL_FILES, document) > 0)
      authoring ??= skillet().then((started) => started.startAuthoring());
  };
  vscode.workspace.textDocuments.forEach(noticeSkillFile);

  context.subscriptions.push(
    skillsChanged,
    vscode.workspace.onDidOpenTextDocument(noticeSkillFile),
    vscode.window.registerWebviewViewProvider(
      CHAT_VIEW,
      { resolveWebviewView: async (view) => (await skillet()).views.resolveSidebar(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    vscode.window.registerWebviewPanelSerializer(CHAT_PANEL, {
      deserializeWebviewPanel: async (panel, state) => (await skillet()).views.restorePanel(panel, state),
    }),
    vscode.window.registerTreeDataProvider<SkillNode>(SKILLS_VIEW, {
      onDidChangeTreeData: skillsChanged.event,
      getChildren: async (node) => (await skillet()).skillsView.children(node),
      getTreeItem: (node) => node.item,
    }),
    ...COMMANDS.map((name) =>
      vscode.commands.registerCommand(`skillet.${name}`, async (...args: unknown[]) =>
        (await skillet()).commands[name](...args),
      ),
    ),
  );
}

export async function deactivate(): Promise<void> {
  await (await loaded)?.shutDown();
}
