// The editor tabs that show tables of results, one for each skill.
import * as vscode from 'vscode';
import * as z from 'zod';
import { Emitter } from '../../core/emitter';
import { PAGE_ACTIONS, RUN_ACTIONS, type ResultsAction, type ResultsView } from '../../core/evals/results-view';
import { getString } from '../../core/values';
import type { LatestResults } from '../../host/evals/latest-results';
import { loadPage, tabIcon } from '../chat/page';
import { TEST_RESULTS_PANEL } from '../names';
import { reportError, showInfo } from '../ports/notifications';
import { pickOne } from '../ports/quick-input';
import type { VirtualDocuments } from '../ports/virtual-documents';
import { openDiff, openReport, openTranscript } from './run-files';

const UPDATE_DELAY_MS = 200;

const actionSchema: z.ZodType<ResultsAction> = z.discriminatedUnion('type', [
  z.object({ type: z.enum(PAGE_ACTIONS) }),
  z.object({ type: z.enum(RUN_ACTIONS), row: z.int(), column: z.int(), run: z.int() }),
]);

interface Tab {
  panel: vscode.WebviewPanel;
  /** What the page shows, to which its actions refer. */
  shown?: ResultsView;
}

export class ResultsPanels {
  readonly saved = new Emitter();
  /** Both are by the skill's folder. */
  private readonly tabs = new Map<string, Tab>();
  private readonly running = new Map<string, () => ResultsView>();

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly documents: VirtualDocuments,
    private readonly latest: LatestResults,
    private readonly actions: { stop(): Promise<void>; run(folder: string): Promise<void> },
  ) {}

  has(folder: string): boolean {
    return this.running.has(folder) || this.latest.has(folder);
  }

  /** Shows a test that starts now, without taking focus. */
  begin(current: () => ResultsView): { changed: () => void; end: (view: ResultsView) => Promise<void> } {
    const {
      skill: { folder },
      agents,
    } = current();
    this.running.set(folder, current);
    // The file that the user is working on stays in view, unless the table needs the room.
    this.reveal(folder, {
      preserveFocus: true,
      isBeside: agents.length === 1 && Boolean(vscode.window.activeTextEditor),
    });
    let timer: NodeJS.Timeout | undefined;
    return {
      changed: () => {
        timer ??= setTimeout(() => {
          timer = undefined;
          this.update(folder);
        }, UPDATE_DELAY_MS);
      },
      end: async (view) => {
        this.running.set(folder, () => view);
        this.update(folder);
        // If it cannot be stored, it can still be shown until the window closes.
        await this.latest.write(view).then(() => this.running.delete(folder), reportError);
        this.saved.emit();
      },
    };
  }

  /** Shows a skill's latest results. Without a skill, the user picks one. */
  async show(folder?: string): Promise<void> {
    const stored = folder === undefined ? await this.latest.all() : [];
    const running = [...this.running.values()].map((view) => view());
    const items = [...running, ...stored.filter(({ skill }) => !this.running.has(skill.folder))].map((view) => ({
      label: view.skill.name,
      description: [view.summary, new Date(view.startedAt).toLocaleString()].filter(Boolean).join(' · '),
      detail: vscode.workspace.asRelativePath(view.skill.folder),
      folder: view.skill.folder,
    }));
    if (folder === undefined ? items.length === 0 : !this.has(folder))
      return void showInfo('There are no results yet. Run the tests first.');
    const chosen =
      folder ?? (items.length > 1 ? await pickOne(items, { placeHolder: 'Choose a skill' }) : items[0])?.folder;
    if (chosen !== undefined) this.reveal(chosen);
  }

  restore(panel: vscode.WebviewPanel, state: unknown): void {
    const folder = getString(state, 'folder');
    if (folder && this.has(folder) && !this.tabs.has(folder)) this.attach(panel, folder);
    else panel.dispose();
  }

  private reveal(folder: string, { preserveFocus = false, isBeside = false } = {}): void {
    const existing = this.tabs.get(folder)?.panel;
    if (existing) {
      existing.reveal(undefined, preserveFocus);
      return this.update(folder);
    }
    const viewColumn = isBeside ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    this.attach(
      vscode.window.createWebviewPanel(TEST_RESULTS_PANEL, 'Tests', { viewColumn, preserveFocus }, options),
      folder,
    );
  }

  private attach(panel: vscode.WebviewPanel, folder: string): void {
    const tab: Tab = { panel };
    this.tabs.set(folder, tab);
    panel.iconPath = tabIcon(this.extensionUri);
    loadPage(panel.webview, this.extensionUri, 'skillet-test-results', 'evals');
    panel.webview.onDidReceiveMessage((raw: unknown) => {
      const action = actionSchema.safeParse(raw).data;
      if (action) this.act(action, tab, folder).catch(reportError);
    });
    panel.onDidDispose(() => this.tabs.delete(folder));
    this.update(folder);
  }

  private update(folder: string): void {
    const post = (view: ResultsView | undefined): void => {
      const tab = this.tabs.get(folder);
      if (!tab || !view) return;
      tab.shown = view;
      tab.panel.title = `Tests: ${view.skill.name}`;
      void tab.panel.webview.postMessage(view);
    };
    const current = (): ResultsView | undefined => this.running.get(folder)?.();
    if (this.running.has(folder)) post(current());
    else this.latest.read(folder).then((stored) => post(current() ?? stored), reportError);
  }

  private async act(action: ResultsAction, { shown }: Tab, folder: string): Promise<void> {
    if (action.type === 'ready') this.update(folder);
    else if (action.type === 'stop') await this.actions.stop();
    else if (action.type === 'runAgain') await this.actions.run(folder);
    else if ('row' in action) {
      const row = shown?.rows[action.row];
      const run = row?.cells[action.column]?.runs[action.run];
      if (!row || !run?.files) return;
      const title = `Case ${row.test.id} on ${shown?.agents[action.column]}: ${run.title}`;
      await (action.type === 'openDiff' ? openDiff(this.documents, run.files, title) : openTranscript(run.files));
    } else if (shown?.report) await openReport(shown.report, shown.skill.name);
  }
}
