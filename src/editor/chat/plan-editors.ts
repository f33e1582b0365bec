import * as vscode from 'vscode';
import { planRequest } from '../../core/chat/permission';
import type { Chat } from '../../host/chat/chat';
import type { Chats } from '../../host/chat/chats';
import { reportError } from '../ports/notifications';
import { ChatView } from './chat-view';
import { loadPage, tabIcon } from './page';
import type { Views } from './views';

/** It must cover neither the editor that the user is typing in, nor a chat in an editor tab. */
function columnForPlan(): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (!activeTabGroup.activeTab) return vscode.ViewColumn.Active;
  const beside = all[all.indexOf(activeTabGroup) + 1];
  return beside?.activeTab?.input instanceof vscode.TabInputWebview ? all.length + 1 : vscode.ViewColumn.Beside;
}

/** Shows each plan that waits for approval in an editor tab, until it is answered. */
export class PlanEditors {
  private readonly panels = new Map<Chat, vscode.WebviewPanel>();
  /** A plan opens by itself only once. */
  private readonly seen = new WeakSet<object>();

  constructor(
    private readonly extensionUri: vscode.Uri,
    private readonly chats: Chats,
    private readonly views: Views,
  ) {
    views.changed.on(() => this.update());
  }

  open(chat: Chat, preserveFocus = false): void {
    const request = planRequest(chat.state.fields);
    if (!request) return;
    this.seen.add(request);
    const existing = this.panels.get(chat);
    if (existing) return existing.reveal(undefined, preserveFocus);
    const viewColumn = columnForPlan();
    const title = `Plan from ${chat.state.fields.agentTitle}`;
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    const panel = vscode.window.createWebviewPanel('skillet.plan', title, { viewColumn, preserveFocus }, options);
    panel.iconPath = tabIcon(this.extensionUri);
    this.panels.set(chat, panel);
    const view = new ChatView(loadPage(panel.webview, this.extensionUri, 'skillet-plan'), this.chats, (action) => {
      this.views.onAction(action, chat, view);
      if (action.type === 'answer') this.views.reveal(chat, 'composer', { force: true }).catch(reportError);
    });
    panel.onDidChangeViewState(() => view.setVisible(panel.visible));
    panel.onDidDispose(() => {
      view.setVisible(false);
      this.panels.delete(chat);
    });
    view.show(chat);
    view.setVisible(panel.visible);
  }

  private update(): void {
    for (const [chat, panel] of this.panels) {
      if (planRequest(chat.state.fields) || !this.panels.delete(chat)) continue;
      // The next keys would go to the file behind it.
      const needsFocus = panel.active && this.views.isVisible(chat);
      panel.dispose();
      if (needsFocus) this.views.reveal(chat, 'composer', { force: true }).catch(reportError);
    }
    for (const chat of this.chats.all) {
      const request = planRequest(chat.state.fields);
      if (request && !this.seen.has(request) && this.views.isVisible(chat)) this.open(chat, true);
    }
  }
}
