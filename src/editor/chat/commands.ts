import { existsSync } from 'node:fs';
import PQueue from 'p-queue';
import * as vscode from 'vscode';
import { nextMode } from '../../core/chat/options';
import type { Chat } from '../../host/chat/chat';
import type { Host } from '../../host/host';
import { askAboutSelection, fixProblems, runSkillOnSelection } from './ask';
import { addToCurrentChat, explorerSelection, selectionAttachments, uriAttachments } from './attachments';
import type { ChatCommands } from './chat-commands';
import { showInfo } from '../ports/notifications';
import type { ChatHandlers } from '../names';
import { openLocalFile } from '../ports/open-file';
import type { RequestDiffs } from './request-diffs';
import type { Views } from './views';

function isUri(value: unknown): value is vscode.Uri {
  return value instanceof vscode.Uri;
}

async function cycleMode(views: Views): Promise<void> {
  const chat = views.current;
  await chat.start();
  const mode = nextMode(chat.state.fields.options);
  if (!mode) return void showInfo(`${chat.state.fields.agentTitle} has no other mode.`);
  await Promise.all([chat.setConfigValue(mode.id, mode.value), views.reveal(chat)]);
}

export function createChatCommands(
  { chats, audit }: Pick<Host, 'chats' | 'audit'>,
  views: Views,
  chatCommands: ChatCommands,
  requestDiffs: RequestDiffs,
  channel: vscode.OutputChannel,
): ChatHandlers {
  const asking = (task: (chat: Chat) => Promise<void>) => (): Promise<void> =>
    views.keepingFocus(() => task(views.current));
  // Each press starts from the mode that the one before it has set.
  const modeChanges = new PQueue({ concurrency: 1 });
  return {
    focusChat: () => views.reveal(views.current),
    newChat: (agentId) => chatCommands.newChat(typeof agentId === 'string' ? agentId : undefined),
    selectAgent: asking((chat) => chatCommands.switchAgent(chat)),
    continueWithAgent: (agentId) =>
      views.keepingFocus(() =>
        chatCommands.continueWith(views.current, typeof agentId === 'string' ? agentId : undefined),
      ),
    restartAgent: () => chats.restartAgent(views.current.state.fields.agentId),
    stop: () => views.current.stop(),
    cycleMode: () => modeChanges.add(() => cycleMode(views)),
    allowRequest: (resource) => requestDiffs.answer('allow', resource),
    rejectRequest: (resource) => requestDiffs.answer('reject', resource),
    askAboutSelection: () => askAboutSelection(views, 'editor'),
    askAboutTerminalSelection: () => askAboutSelection(views, 'terminal'),
    runSkillOnSelection: () => runSkillOnSelection(views, 'editor'),
    runSkillOnTerminalSelection: () => runSkillOnSelection(views, 'terminal'),
    fixProblem: (uri, diagnostics) => fixProblems(views, uri as vscode.Uri, diagnostics as vscode.Diagnostic[]),
    reviewRequest() {
      const waiting = [views.current, ...chats.all].find(({ state }) => state.fields.requests.length > 0);
      return waiting ? views.reveal(waiting, 'request') : void showInfo('No agent is waiting for you.');
    },
    showHistory: asking(() => chatCommands.showHistory()),
    openInEditor: () => views.moveToEditor(views.current),
    renameChat: asking((chat) => chatCommands.rename(chat)),
    forkChat: () => chatCommands.fork(views.current),
    exportChat: () => chatCommands.export(views.current),
    closeChat: asking((chat) => chatCommands.close(chat)),
    deleteChat: asking((chat) => chatCommands.delete(chat)),
    findInChat: () => views.reveal(views.current, 'find'),
    addSelection() {
      const editor = vscode.window.activeTextEditor;
      return editor
        ? addToCurrentChat(views, selectionAttachments(editor))
        : void showInfo('Select some text in an editor first.');
    },
    async addFile(clicked, selected) {
      const active = vscode.window.tabGroups.activeTabGroup.activeTab?.input as { uri?: unknown } | undefined;
      const chosen: unknown = clicked === 'explorer' ? await explorerSelection() : selected;
      const uris = (Array.isArray(chosen) ? chosen : [isUri(clicked) ? clicked : active?.uri]).filter(isUri);
      return uris.length > 0
        ? addToCurrentChat(views, await uriAttachments(uris))
        : void showInfo('Open a file, or pick one in the Explorer.');
    },
    async toggleFollow() {
      const settings = vscode.workspace.getConfiguration('skillet');
      const isFollowing = !settings.get('followAgent');
      await settings.update('followAgent', isFollowing, vscode.ConfigurationTarget.Global);
      vscode.window.setStatusBarMessage(isFollowing ? 'Following the agent' : 'No longer following the agent', 3000);
    },
    showLog: () => channel.show(),
    showAuditLog: () => (existsSync(audit.path) ? openLocalFile(audit.path) : void showInfo('The audit log is empty.')),
    openSettings: () =>
      vscode.commands.executeCommand('workbench.action.openSettingsJson', {
        revealSetting: { key: 'skillet.agents', edit: true },
      }),
  };
}
