import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { draftText } from '../../core/chat/draft';
import { chatTitle } from '../../core/chat/text';
import type { Chat } from '../../host/chat/chat';
import type { Host } from '../../host/host';
import { repositoryRootOf } from '../../host/review/repository';
import { agentTitle } from '../../host/settings/settings';
import type { Worktree } from '../../host/worktrees/worktrees';
import { pickFolder } from '../chat/folder-picker';
import type { Views } from '../chat/views';
import type { WorktreeHandlers } from '../names';
import { confirm, reportError, showInfo, showProgress, withCancelableProgress } from '../ports/notifications';
import { listFiles } from '../review/undo-outcome';
import { applyWithReport } from './apply';
import { discardAfterAsking } from './discard';
import { isHere, pickAction, pickWorktrees, type WorktreeAction } from './pickers';
import { saveAfterAsking, unsavedNames } from './unsaved';

export class WorktreeCommands {
  constructor(
    private readonly host: Pick<Host, 'worktrees' | 'chats' | 'history' | 'editor' | 'settings'>,
    private readonly views: Views,
  ) {
    host.worktrees.lastChatClosed.on((worktree) => void this.offerDiscard(worktree).catch(reportError));
  }

  get commands(): WorktreeHandlers {
    const onCurrent = (action?: WorktreeAction) => (): Promise<void> =>
      this.views.keepingFocus(() => this.onCurrent(action));
    return {
      newChatInWorktree: (agentId) => this.newChat(typeof agentId === 'string' ? agentId : undefined),
      applyWorktree: onCurrent('apply'),
      keepWorktreeBranch: onCurrent('keep'),
      openWorktree: onCurrent('window'),
      discardWorktree: onCurrent('discard'),
      showWorktreeActions: onCurrent(),
      manageWorktrees: () => this.views.keepingFocus(() => this.manage()),
    };
  }

  private get lastAgent(): string {
    const [{ agentId }, { agents, defaultAgent }] = [this.views.current.state.fields, this.host.settings()];
    return agents.has(agentId) ? agentId : defaultAgent;
  }

  private async newChat(agentId = this.lastAgent): Promise<void> {
    const { worktrees, editor, chats } = this.host;
    const [old, folders] = [this.views.current, editor.workspaceFolders()];
    if (folders.length === 0) return void showInfo('Open a folder with a git repository to use a worktree.');
    const repositories = folders.filter((folder) => repositoryRootOf(folder));
    const source = repositories.length > 1 ? await pickFolder(repositories) : (repositories[0] ?? folders[0]);
    if (source === undefined) return;
    worktrees.checkAgent(agentId, source);
    const isUnused = (): boolean => !old.hasConversation && old.state.fields.turn === 'idle';
    const name = (isUnused() && draftText(old.state.fields.draft).trim()) || agentTitle(this.host.settings(), agentId);
    let made: Worktree[] = [];
    await withCancelableProgress(`Creating a worktree of ${basename(source)}`, async ({ signal }) => {
      made = await worktrees.create(source, { name, signal });
    });
    const [worktree] = made;
    if (!worktree) return;
    const chat = worktrees.startChat(worktree, agentId, { draft: isUnused() ? old.state.fields.draft : [] });
    if (isUnused()) old.setDraft([]);
    const unsaved = unsavedNames(source);
    if (unsaved)
      chat.notify({ severity: 'info', title: `The worktree does not have your unsaved edits in ${unsaved}.` });
    const showing = this.views.reveal(chat);
    if (old.isEmpty && !old.state.fields.worktree) void chats.close(old);
    await showing;
  }

  private async onCurrent(action?: WorktreeAction): Promise<void> {
    const chat = this.views.current;
    const own = chat.state.fields.worktree;
    if (!own) return this.manage(action);
    const worktree = this.host.worktrees.get(own.id);
    if (!worktree) return void showInfo("This chat's worktree has been removed.");
    const chosen =
      action ?? (await pickAction(this.host.worktrees, worktree, { offersChat: false, offersApply: true }));
    if (chosen) await this.run(chosen, worktree, chat);
  }

  private async manage(action?: WorktreeAction): Promise<void> {
    const chosen = await pickWorktrees(this.host, action);
    const [worktree] = chosen;
    if (!worktree) return;
    if (chosen.length > 1) return this.discard(chosen);
    const next =
      action ??
      (await pickAction(this.host.worktrees, worktree, { offersChat: true, offersApply: isHere(this.host, worktree) }));
    if (next) await this.run(next, worktree);
  }

  private async run(action: WorktreeAction, worktree: Worktree, chat?: Chat): Promise<void> {
    if (action === 'discard') return this.discard([worktree]);
    if (action === 'keep') return this.keepBranch(worktree, chat);
    if (!this.host.worktrees.exists(worktree)) throw new Error(`The worktree of ${worktree.branch} no longer exists.`);
    if (action === 'window') {
      const folder = vscode.Uri.file(existsSync(worktree.cwd) ? worktree.cwd : worktree.path);
      return vscode.commands.executeCommand('vscode.openFolder', folder, { forceNewWindow: true });
    }
    const target = chat ?? (await this.showChat(worktree));
    if (action === 'apply') await applyWithReport(this.host, worktree, target);
  }

  private async discard(chosen: readonly Worktree[]): Promise<void> {
    await discardAfterAsking(this.host, chosen);
  }

  /** Its latest chat, or a new one. */
  private async showChat(worktree: Worktree): Promise<Chat> {
    const { worktrees, chats, history } = this.host;
    const open = worktrees.chatsIn(worktree).at(-1);
    const stored = open ? undefined : (await history.list()).find(({ cwd }) => cwd === worktree.cwd);
    const chat = open ?? (stored ? await chats.load(stored.path) : worktrees.startChat(worktree, this.lastAgent));
    await this.views.reveal(chat);
    return chat;
  }

  private async keepBranch(worktree: Worktree, chat = this.host.worktrees.chatsIn(worktree).at(-1)): Promise<void> {
    const { worktrees } = this.host;
    if (!(await saveAfterAsking(worktree, 'Save and Continue'))) return;
    const lost = await worktrees.notOnBranch(worktree);
    const detail = [
      "Its changes are committed to the branch, on top of any that were uncommitted in the workspace. The worktree's folder is deleted, and its chats close.",
      ...(lost.length > 0 ? [`The branch cannot hold the changes to ${listFiles(lost)}, which will be lost.`] : []),
    ].join('\n');
    const severity = lost.length > 0 ? 'warning' : 'info';
    if (!(await confirm(`Keep only the branch ${worktree.branch}?`, 'Keep Branch', { detail, severity }))) return;
    const message = chat?.hasConversation ? chatTitle(chat.state.fields) : 'Changes from a worktree';
    const keeping = worktrees.keepBranch(worktree, message);
    const branch = await showProgress(vscode.ProgressLocation.Window, 'Committing the worktree', keeping);
    void showInfo(`The work is on the branch ${branch}.`, 'Copy Name').then(
      (copies) => copies && vscode.env.clipboard.writeText(branch),
    );
  }

  private async offerDiscard(worktree: Worktree): Promise<void> {
    const text = `The worktree of ${worktree.branch} is still there. "Skillet: Manage Worktrees" lists it.`;
    if ((await showInfo(text, 'Discard…')) && this.host.worktrees.get(worktree.id)) await this.discard([worktree]);
  }
}
