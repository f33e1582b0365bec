import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { ProtocolLog } from '../../acp/transport/protocol-log';
import { sessionsOf, type ChatSession } from '../../core/chat/handover';
import { chatTitle } from '../../core/chat/text';
import { errorMessage } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import type { StoredChat } from '../../host/history/chat-store';
import type { Host } from '../../host/host';
import type { Chats } from '../../host/chat/chats';
import { pickFromHistory } from './history-picker';
import { pickAgent } from '../agents/agent-picker';
import { confirm, reportError, showInfo, showWarning } from '../ports/notifications';
import { showInputBox } from '../ports/quick-input';
import { defaultFolder, pickFolder } from './folder-picker';
import type { Secrets } from '../ports/secrets';
import type { Views } from './views';

/** Operations on a whole chat: start, change agent, reopen, rename, fork, export, close and delete. */
export class ChatCommands {
  private readonly chats: Chats;

  constructor(
    private readonly host: Pick<Host, 'chats' | 'history' | 'agents' | 'editor' | 'settings'>,
    private readonly views: Views,
    private readonly secrets: Secrets,
  ) {
    this.chats = host.chats;
  }

  async newChat(agentId?: string): Promise<void> {
    const folders = this.host.editor.workspaceFolders();
    const old = this.views.current;
    const cwd = folders.length > 1 ? await pickFolder(folders) : defaultFolder(folders);
    if (cwd === undefined) return;
    const { agents, defaultAgent } = this.host.settings();
    const lastAgent = old.state.fields.agentId;
    const chat = this.chats.create(agentId ?? (agents.has(lastAgent) ? lastAgent : defaultAgent), cwd);
    // Starting the new chat before the old one closes keeps the agent's process running.
    void chat.start();
    await this.show(chat, old);
  }

  /** A new chat gets only the draft. */
  async switchAgent(old: Chat): Promise<void> {
    const picked = await pickAgent(
      this.host.settings(),
      old.state.fields.agentId,
      old.hasConversation ? 'both' : 'new',
    );
    if (picked) await (picked.continues ? this.continueWith(old, picked.id) : this.moveDraft(old, picked.id));
  }

  async continueWith(chat: Chat, agentId?: string): Promise<void> {
    const id = agentId ?? (await pickAgent(this.host.settings(), chat.state.fields.agentId, 'continue'))?.id;
    if (id === undefined) return;
    if (!chat.hasConversation) return this.moveDraft(chat, id);
    const { turn, agentTitle } = chat.state.fields;
    if (turn !== 'idle' && !(await confirm(`${agentTitle} is still working in this chat.`, 'Stop and Continue')))
      return;
    // The chat shows the agent starting.
    this.chats.continueWith(chat, id).catch(reportError);
    await this.views.reveal(chat);
  }

  async switchFolder(old: Chat): Promise<void> {
    const { agentId, cwd } = old.state.fields;
    // The chat's own folder may not be in the workspace.
    const picked = await pickFolder([...this.host.editor.workspaceFolders(), cwd]);
    if (picked !== undefined && picked !== cwd) await this.moveDraft(old, agentId, { cwd: picked });
  }

  /** The workspace's `defaultAgent` was ignored while it was untrusted, so an unused chat switches to it now. */
  startAfterTrust(): void {
    const { defaultAgent } = this.host.settings();
    for (const old of this.chats.all.filter(({ state }) => state.fields.connection.phase === 'untrusted')) {
      if (old.hasConversation || old.state.fields.agentId === defaultAgent) void old.start();
      else this.moveDraft(old, defaultAgent).catch(reportError);
    }
  }

  /** Replaces a chat with a new one on the given agent, keeping the draft. */
  moveDraft(old: Chat, agentId: string, { cwd = old.state.fields.cwd, preserveFocus = false } = {}): Promise<void> {
    const { draft, worktree } = old.state.fields;
    const chat = this.chats.create(agentId, cwd, { draft, ...(cwd === old.roots.cwd && { worktree }) });
    old.setDraft([]);
    return this.show(chat, old, { replaces: true, preserveFocus });
  }

  async showHistory(): Promise<void> {
    const { current } = this.views;
    const roots = this.host.editor.workspaceFolders();
    const choice = await pickFromHistory(this.host, current, roots.length > 0 ? roots : [defaultFolder(roots)]);
    if (!choice) return;
    const { agentId } = current.state.fields;
    if ('session' in choice) {
      const { sessionId, cwd, title } = choice.session;
      if (choice.action !== 'delete')
        return this.show(
          this.chats.create(agentId, cwd, { sessionId, title, imported: true, configValues: {} }),
          current,
        );
      return this.deleteEverywhere({ title: title ?? 'Untitled', cwd, sessions: [{ agentId, sessionId }] });
    }
    const { id, path } = choice.stored;
    const open = this.chats.forFile(path);
    if (choice.action === 'delete')
      return open ? this.delete(open) : this.deleteEverywhere(choice.stored, () => this.chats.deleteStored(id, path));
    const chat = open ?? (await this.chats.load(path));
    if (choice.action === 'open') return this.show(chat, current);
    await this.rename(chat);
    if (!open) await this.chats.close(chat);
  }

  async rename(chat: Chat): Promise<void> {
    const title = await showInputBox({ prompt: 'Name this chat', value: chatTitle(chat.state.fields) });
    if (title?.trim()) await chat.rename(title.trim());
  }

  async fork(source: Chat): Promise<void> {
    await source.start();
    const { agentTitle, turn } = source.state.fields;
    if (!source.hasConversation) await showInfo('There is nothing to fork yet.');
    else if (turn !== 'idle') await showInfo('Wait for the turn to end, or stop it, before you fork this chat.');
    else if (!source.capabilities) await showInfo(`${agentTitle} is not running. See the chat for details.`);
    else if (!source.capabilities.fork) await showInfo(`${agentTitle} cannot fork chats.`);
    else await this.views.reveal(this.chats.fork(source));
  }

  async export(chat: Chat): Promise<void> {
    // Loading the Markdown parser would slow down start-up.
    const { exportMarkdown } = await import('../../core/chat/export');
    // An agent can print its own key, as in the output of `env`.
    const masker = new ProtocolLog('', () => undefined);
    masker.addSecrets(await this.secrets.values());
    const content = exportMarkdown(chat.state, (text) => masker.mask(chat.mask(text)));
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
  }

  async close(chat: Chat): Promise<void> {
    const question = 'The agent is still working in this chat.';
    if (chat.state.fields.turn !== 'idle' && !(await confirm(question, 'Stop and Close'))) return;
    this.chats.close(chat).catch(reportError);
  }

  delete(chat: Chat): Promise<void> {
    const { fields } = chat.state;
    const sessions = chat.hasConversation ? sessionsOf(fields) : [];
    return this.deleteEverywhere({ cwd: fields.cwd, title: chatTitle(fields), sessions }, () =>
      this.chats.delete(chat),
    );
  }

  /** Also deletes the agent's session if it supports that. Otherwise the chat would reappear in the history. */
  private async deleteEverywhere(
    { title, cwd, sessions }: Pick<StoredChat, 'title' | 'cwd' | 'sessions'>,
    deleteOurCopy?: () => Promise<void>,
  ): Promise<void> {
    if (!(await confirmDeletion(title))) return;
    const { agents, editor } = this.host;
    const isReachable = ({ agentId }: ChatSession): boolean =>
      editor.isTrusted() && 'filesystem' in (this.host.settings().agents.get(agentId) ?? {});
    const folder = existsSync(cwd) ? cwd : defaultFolder(editor.workspaceFolders());
    // Taken first, so that closing the chat does not stop the agent.
    const leased = sessions
      .filter(isReachable)
      .map(({ agentId, sessionId }) => ({ sessionId, lease: agents.lease(agentId, folder) }));
    const remove = async (): Promise<void> => {
      await deleteOurCopy?.();
      for (const { sessionId, lease } of leased) {
        const agent = await lease.run.ready;
        if (agent.info.can.delete) await agent.delete(sessionId);
      }
    };
    // The agent may take seconds to start, and focus returns to the chat when the command ends.
    void remove()
      .catch((error: unknown) => void showWarning(`"${title}" could not be fully deleted: ${errorMessage(error)}`))
      .finally(() => leased.forEach(({ lease }) => lease.release()));
  }

  private async show(chat: Chat, old: Chat, { replaces = false, preserveFocus = false } = {}): Promise<void> {
    const showing = replaces ? this.views.replace(old, chat, { preserveFocus }) : this.views.reveal(chat);
    if (old !== chat && old.isEmpty) void this.chats.close(old);
    await showing;
  }
}

function confirmDeletion(title: string): Promise<boolean> {
  const detail = "The agent's copy is deleted too, if the agent supports that. This cannot be undone.";
  return confirm(`Delete "${title}"?`, 'Delete', { detail });
}
