import * as vscode from 'vscode';
import { approval, rejection } from '../../core/chat/permission';
import type { PermissionRequest } from '../../core/chat/state';
import { getArray, getPath } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import type { Chats } from '../../host/chat/chats';
import { reportError, showInfo } from '../ports/notifications';
import type { Views } from './views';

interface Shown {
  chat: Chat;
  request: PermissionRequest;
}

/** The right side of a diff, or of the first file in a diff of several. */
function keyOf(tab: vscode.Tab | undefined): string {
  const side = getPath(getArray(tab?.input, 'textDiffs')?.[0] ?? tab?.input, 'modified');
  return side instanceof vscode.Uri ? side.toString() : '';
}

/** The open diffs of permission requests. Each can answer its request, and closes when that is answered. */
export class RequestDiffs implements vscode.Disposable {
  private readonly shown = new Map<string, Shown>();
  private readonly listeners: vscode.Disposable;
  private isActive = false;

  constructor(
    chats: Chats,
    private readonly views: Views,
  ) {
    const { tabGroups } = vscode.window;
    const update = (): void => void (this.shown.size > 0 && this.update().catch(reportError));
    this.listeners = vscode.Disposable.from(
      { dispose: chats.changed.on(update) },
      tabGroups.onDidChangeTabs(update),
      tabGroups.onDidChangeTabGroups(update),
    );
  }

  /** Call it once the diff is open. */
  add(sides: readonly vscode.Uri[], shown: Shown): Promise<void> {
    for (const side of sides) this.shown.set(side.toString(), shown);
    return this.update();
  }

  /** A title's button passes the right side of its diff, which need not be the active editor. */
  async answer(decision: 'allow' | 'reject', resource: unknown): Promise<void> {
    const { chat, request } = this.shown.get(String(resource)) ?? this.active ?? {};
    if (!chat || !request) return void showInfo('This editor shows no change that is waiting for permission.');
    const answer = decision === 'allow' ? approval(request) : rejection(request);
    if (answer) chat.answer(request.id, answer);
    // Otherwise the file behind the diff would get focus, and the next keys.
    await this.views.reveal(chat, answer ? 'composer' : 'request', { force: true });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private get active(): Shown | undefined {
    return this.shown.get(keyOf(vscode.window.tabGroups.activeTabGroup.activeTab));
  }

  private async update(): Promise<void> {
    const [answered, before] = [new Set<string>(), this.active];
    for (const [key, { chat, request }] of this.shown)
      if (!chat.state.fields.requests.includes(request) && this.shown.delete(key)) answered.add(key);
    const isActive = this.active !== undefined;
    if (isActive !== this.isActive)
      void vscode.commands.executeCommand('setContext', 'skillet.isRequestDiff', isActive);
    this.isActive = isActive;
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => answered.has(keyOf(tab)));
    if (tabs.length > 0) await vscode.window.tabGroups.close(tabs, true);
    if (before && !isActive && this.views.isVisible(before.chat))
      await this.views.reveal(before.chat, 'composer', { force: true });
  }
}
