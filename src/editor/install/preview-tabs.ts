import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { revealInLine } from '../../core/install/hidden-text';
import { createQuickPick, toRow, type PickItem } from '../ports/quick-input';

const SCHEME = 'skillet-install';
const RESUME_COMMAND = 'skillet.resumeInstall';

export interface Choice extends PickItem {
  /** Set on an item that opens something to read. It resolves to false if it opened nothing. The choice stays open. */
  open?: () => Promise<boolean | void>;
}

export interface DiffFile {
  path: string;
  before?: () => string;
  after?: () => string;
}

/** The read-only tabs in which the user reads what would be installed, and the choice that goes with them. */
export class PreviewTabs {
  /** Set while a list is put away for reading. It brings that list back. */
  static resume?: () => void;
  private readonly documents = new Map<string, { text: () => string; links: vscode.DocumentLink[] }>();
  private diffTitle?: string;
  private readonly registrations = vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => this.documents.get(query)?.text(),
    }),
    // The editor's own checks of that language would stay in the Problems view after the tab has closed.
    vscode.workspace.onDidOpenTextDocument((document) => {
      if (document.uri.scheme === SCHEME && document.languageId === 'skill')
        void vscode.languages.setTextDocumentLanguage(document, 'markdown');
    }),
    vscode.languages.registerDocumentLinkProvider(
      { scheme: SCHEME },
      { provideDocumentLinks: ({ uri }) => this.documents.get(uri.query)?.links },
    ),
  );

  add(path: string, text: () => string, links: vscode.DocumentLink[] = []): vscode.Uri {
    const query = randomUUID();
    this.documents.set(query, { text, links });
    return vscode.Uri.from({ scheme: SCHEME, path: `/${revealInLine(path)}`, query });
  }

  async show(uri: vscode.Uri, preserveFocus = false): Promise<void> {
    await vscode.window.showTextDocument(uri, { preview: false, preserveFocus });
  }

  /** Returns what shows the diff, each time in the same tab. */
  addDiff(title: string, files: readonly DiffFile[]): () => Promise<void> {
    const resources = files.map(({ path, before, after }) => {
      const [left, right] = [before, after].map((text) => text && this.add(path, text));
      return [right ?? left, left, right];
    });
    this.diffTitle = title;
    return async () => {
      // The editor opens a new tab for each call.
      await vscode.window.tabGroups.close(
        this.tabs.filter((tab) => this.isDiff(tab)),
        true,
      );
      await vscode.commands.executeCommand('vscode.changes', title, resources);
    };
  }

  /** Resolves to an item that has no `open`, or to undefined for Escape. */
  async choose<Item extends Choice>(
    items: readonly Item[],
    title: string,
    placeholder: string,
  ): Promise<Item | undefined> {
    for (let last: Item | undefined; ;) {
      last = await this.pick(items, title, placeholder, last);
      if (!last?.open) return last;
      if ((await last.open()) !== false) await this.whileReading(title);
    }
  }

  async close(): Promise<void> {
    await vscode.window.tabGroups.close(this.tabs, true);
    this.registrations.dispose();
  }

  private get tabs(): vscode.Tab[] {
    return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.filter((tab) => this.isOwn(tab)));
  }

  /** The API has no type for a tab with several diffs. */
  private isDiff({ label }: vscode.Tab): boolean {
    return this.diffTitle !== undefined && label.startsWith(this.diffTitle);
  }

  private isOwn(tab: vscode.Tab): boolean {
    const { input } = tab;
    const uri =
      input instanceof vscode.TabInputText ? input.uri : input instanceof vscode.TabInputTextDiff && input.modified;
    return uri ? uri.scheme === SCHEME && this.documents.has(uri.query) : this.isDiff(tab);
  }

  private pick<Item extends Choice>(
    items: readonly Item[],
    title: string,
    placeholder: string,
    active?: Item,
  ): Promise<Item | undefined> {
    const list = createQuickPick<Item>();
    Object.assign(list, { title, placeholder, ignoreFocusOut: true, items: items.map(toRow) });
    if (active) list.activeItems = list.items.filter(({ item }) => item === active);
    return new Promise<Item | undefined>((resolve) => {
      list.onDidAccept(() => list.selectedItems[0] && resolve(list.selectedItems[0].item));
      list.onDidHide(() => resolve(undefined));
      list.show();
    }).finally(() => list.dispose());
  }

  /** A list would cover the text and keep the keyboard, so it stays away until a tab is closed or the user asks for it. */
  private async whileReading(title: string): Promise<void> {
    const button = vscode.window.createStatusBarItem('install', vscode.StatusBarAlignment.Left);
    button.name = title;
    button.text = `$(cloud-download) ${title}: Continue…`;
    button.tooltip = 'Nothing has been written yet. Closing the tab also returns to the choice.';
    button.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    button.command = `${RESUME_COMMAND}.${randomUUID()}`;
    const subscriptions: vscode.Disposable[] = [button];
    const command = button.command;
    await new Promise<void>((resolve) => {
      PreviewTabs.resume = resolve;
      subscriptions.push(
        vscode.commands.registerCommand(command, () => resolve()),
        vscode.window.tabGroups.onDidChangeTabs(({ closed }) => closed.some((tab) => this.isOwn(tab)) && resolve()),
      );
      button.show();
    });
    PreviewTabs.resume = undefined;
    vscode.Disposable.from(...subscriptions).dispose();
  }
}
