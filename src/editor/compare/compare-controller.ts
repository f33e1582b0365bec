import * as vscode from 'vscode';
import { isBlank, textPart, type Draft } from '../../core/chat/draft';
import { MIN_CANDIDATES } from '../../core/compare/view';
import { getString } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import { candidateChoices } from '../../host/compare/choices';
import type { Comparison } from '../../host/compare/comparison';
import type { Host } from '../../host/host';
import type { ActionHandler } from '../chat/chat-view';
import type { ContextSources } from '../chat/context-sources';
import type { Views } from '../chat/views';
import { COMPARISON_PANEL, type CompareHandlers } from '../names';
import { reportError, showInfo, withCancelableProgress } from '../ports/notifications';
import { pickOne, showInputBox } from '../ports/quick-input';
import type { VirtualDocuments } from '../ports/virtual-documents';
import { unsavedNames } from '../worktrees/unsaved';
import { ComparisonActions } from './comparison-actions';
import { ComparisonView } from './comparison-view';
import { pickAgents } from './pick-agents';

/** Starts comparisons, and shows each in one editor tab. */
export class CompareController {
  readonly commands: CompareHandlers = {
    compareAgents: () => this.compareAgents(),
    showComparison: () => this.showComparison(),
  };
  private readonly tabs = new Map<Comparison, ComparisonView>();
  private readonly actions: ComparisonActions;
  private isStarting = false;

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly host: Host,
    private readonly views: Views,
    private readonly sources: ContextSources,
    documents: VirtualDocuments,
  ) {
    this.actions = new ComparisonActions(host, views, documents);
  }

  restorePanel(panel: vscode.WebviewPanel, state: unknown): void {
    const comparison = this.host.comparisons.get(getString(state, 'comparisonId') ?? '');
    if (comparison && !this.tabs.has(comparison)) this.attach(panel, comparison);
    else panel.dispose();
  }

  private async compareAgents(): Promise<void> {
    if (this.isStarting) return void showInfo('A comparison is already starting.');
    const source = this.views.current;
    if (isBlank(source.state.fields.draft)) {
      const text = await showInputBox({
        title: 'Compare Agents',
        prompt: 'The message for each agent. To add skills or files, write it in the chat first.',
        ignoreFocusOut: true,
      });
      if (!text?.trim()) return;
      // It is in the draft until the comparison has started, so that no failure can lose it.
      source.insertIntoDraft([textPart(text)], 'top');
    }
    const chats = this.host.chats.all.map(({ state }) => state.fields);
    const offered = candidateChoices(this.host.settings(), chats);
    if (offered.length < MIN_CANDIDATES) {
      const reason = 'A comparison needs two agents on this machine, or two models of one.';
      if (await showInfo(reason, 'Add an Agent…')) await vscode.commands.executeCommand('skillet.addAgent');
      return;
    }
    const choices = await pickAgents(offered);
    if (!choices) return;
    this.isStarting = true;
    await withCancelableProgress(`Creating ${choices.length} worktrees`, async ({ signal }) => {
      const { draft } = source.state.fields;
      const message = await this.sources.read(draft, source);
      const checkCommand = getString(vscode.workspace.getConfiguration('skillet').get('compareCheckCommand'));
      const comparison = await this.host.comparisons.start({ source, message, choices, checkCommand, signal });
      clearIfUnchanged(source, draft);
      this.show(comparison);
      const unsaved = unsavedNames(source.state.fields.worktree?.source ?? source.roots.cwd);
      if (unsaved) void showInfo(`The agents do not have your unsaved edits in ${unsaved}.`);
    }).finally(() => (this.isStarting = false));
  }

  private async showComparison(): Promise<void> {
    const { comparisons } = this.host;
    comparisons.dropRemoved();
    const items = comparisons.all.toReversed().map((comparison) => ({
      comparison,
      label: comparison.title,
      description: comparison.candidates.map(({ record }) => record.name).join(', '),
    }));
    if (items.length === 0) return void showInfo('There are no comparisons. Start one with Compare Agents.');
    const picked = items.length > 1 ? await pickOne(items, { placeHolder: 'Choose a comparison' }) : items[0];
    if (picked) this.show(picked.comparison);
  }

  private show(comparison: Comparison): void {
    const existing = this.tabs.get(comparison);
    if (existing) return existing.panel.reveal();
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    this.attach(vscode.window.createWebviewPanel(COMPARISON_PANEL, '', vscode.ViewColumn.Active, options), comparison);
  }

  private attach(panel: vscode.WebviewPanel, comparison: Comparison): void {
    const view = new ComparisonView(panel, comparison, {
      extensionUri: this.extensionUri,
      chats: this.host.chats,
      onAction: (action) => this.actions.run(action, comparison).catch(reportError),
      onChatAction: this.onChatAction,
    });
    this.tabs.set(comparison, view);
    panel.onDidDispose(() => this.tabs.delete(comparison));
  }

  /** A command such as Sign In acts on the current chat, and comments on a plan go in that chat's message box. */
  private readonly onChatAction: ActionHandler = (action, chat, view) => {
    const run = (): void => this.views.onAction(action, chat, view);
    if (action.type === 'command' || action.type === 'openPlan') this.views.reveal(chat).then(run, reportError);
    else run();
  };
}

/** The user may have typed more while the worktrees were made. */
function clearIfUnchanged(chat: Chat, sent: Draft): void {
  if (JSON.stringify(chat.state.fields.draft) === JSON.stringify(sent)) chat.clearDraft();
}
