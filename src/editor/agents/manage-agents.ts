import * as vscode from 'vscode';
import type { AgentEntries } from '../../host/agents/agent-entries';
import type { Host } from '../../host/host';
import { agentTitle, DEMO_AGENT_ID } from '../../host/settings/settings';
import { confirm, reportError, showInfo, withCancelableProgress } from '../ports/notifications';
import { pickOne, separator, type PickItem } from '../ports/quick-input';
import { describeAgent } from './agent-picker';
import { AgentEditor } from './edit-agent';
import { editOptions } from './edit-options';
import { askForName, takenNames } from './entry-inputs';

type Action = PickItem & { run?: () => PromiseLike<unknown> };

/** Renames, edits, signs out of and removes agents, wherever they came from. */
export class AgentManager {
  constructor(
    private readonly host: Pick<Host, 'chats' | 'installedAgents' | 'settings'>,
    private readonly entries: AgentEntries,
    private readonly signOut: (id: string) => Promise<void>,
  ) {}

  /** Without an agent that can be managed, it lists them all first. */
  manage(id?: string): Promise<void> {
    return id !== undefined && this.placesOf(id).length > 0 ? this.pickAction(id) : this.pickAgent();
  }

  /** For the registry's list. It asks only if more is lost than a download, and keeps an entry with its own command. */
  async uninstall(id: string): Promise<void> {
    const { command, url } = this.entries.get(id);
    if (command ?? url) return this.remove(id, { keepsEntry: true });
    const losesMore = this.isWorking(id) || this.entries.scopesOf(id).length > 0;
    return losesMore ? this.confirmAndRemove(id) : this.remove(id);
  }

  private async confirmAndRemove(id: string): Promise<void> {
    const scopes = this.entries.scopesOf(id);
    const detail = [
      this.isWorking(id) && 'It is still working in a chat, and will be stopped.',
      this.host.installedAgents.get(id) && 'It will be uninstalled.',
      scopes.length > 0 && `Its entry will be deleted from the ${scopes.join(' and ')} settings.`,
      this.entries.secretsOf(id).length > 0 && 'Its stored keys will be deleted.',
      'Its chats stay in the history.',
    ];
    const question = `Remove ${agentTitle(this.host.settings(), id)}?`;
    if (await confirm(question, 'Remove', { detail: detail.filter(Boolean).join(' ') })) await this.remove(id);
  }

  private async remove(id: string, { keepsEntry = false } = {}): Promise<void> {
    const { chats, installedAgents } = this.host;
    const title = agentTitle(this.host.settings(), id);
    // Windows cannot delete a program that is running.
    const stopped = keepsEntry ? [] : await chats.stopAgent(id);
    try {
      if (installedAgents.get(id))
        await withCancelableProgress(`Removing ${title}`, (job) => installedAgents.remove(id, job));
      if (installedAgents.get(id)) return;
      if (!keepsEntry) await this.entries.remove(id);
      void showInfo(`${title} was ${keepsEntry ? 'uninstalled' : 'removed'}. Its chats stay in the history.`);
    } finally {
      // Each then says that its agent is gone, or goes on if it is not.
      for (const chat of stopped) void chat.start();
    }
  }

  private placesOf(id: string): string[] {
    const version = this.host.installedAgents.get(id)?.current.version;
    const places = this.entries.scopesOf(id).map((scope) => `${scope === 'user' ? 'User' : 'Workspace'} settings`);
    return version ? [`Version ${version} from the registry`, ...places] : places;
  }

  private isWorking(id: string): boolean {
    return this.host.chats.all.some(({ state: { fields } }) => fields.agentId === id && fields.turn !== 'idle');
  }

  private async pickAgent(): Promise<void> {
    const settings = this.host.settings();
    const agents = [...settings.agents.keys()]
      .filter((id) => id !== DEMO_AGENT_ID || this.placesOf(id).length > 0)
      .map((id): Action => ({
        icon: 'hubot',
        ...describeAgent(settings, id),
        detail: this.placesOf(id).join(' · '),
        run: () => (this.placesOf(id).length > 0 ? this.pickAction(id) : runCommand('openSettings')),
      }));
    const items = [
      ...agents,
      separator(''),
      { label: 'Add an Agent…', icon: 'add', run: () => runCommand('addAgent') },
    ];
    const placeHolder = agents.length > 0 ? 'Choose an agent to manage' : 'There is only the built-in demo';
    await (await pickOne<Action>(items, { placeHolder }))?.run?.();
  }

  private async pickAction(id: string): Promise<void> {
    const entry = this.entries.get(id);
    const editor = new AgentEditor(this.entries, id);
    const edit = (label: string, icon: string, change: () => Promise<boolean>): Action => ({
      label,
      icon,
      run: async () => (await change()) && this.applyEdit(id),
    });
    const edits =
      'url' in entry
        ? [
            edit('Edit URL…', 'globe', () => editor.url()),
            edit('Edit Headers…', 'list-flat', () => editor.table('headers')),
          ]
        : [
            this.host.installedAgents.get(id) && !entry.command
              ? edit('Edit Arguments…', 'terminal', () => editor.extraArguments())
              : edit('Edit Command…', 'terminal', () => editor.command()),
            edit('Edit Environment Variables…', 'symbol-variable', () => editor.table('env')),
          ];
    const actions: Action[] = [
      { label: 'Rename…', icon: 'edit', run: () => this.rename(id) },
      ...edits,
      edit('Edit Protocol and File Access…', 'settings', () => editOptions(this.entries, id)),
      { label: 'Sign Out', icon: 'sign-out', run: () => this.signOut(id) },
      { label: 'Remove…', icon: 'trash', run: () => this.confirmAndRemove(id) },
    ];
    if (this.entries.scopesOf(id).length > 0)
      actions.push(separator(''), { label: 'Open in Settings (JSON)', icon: 'json', run: () => this.openSettings(id) });
    const title = agentTitle(this.host.settings(), id);
    await (await pickOne(actions, { title, placeHolder: 'Choose what to do with this agent' }))?.run?.();
  }

  private async rename(id: string): Promise<void> {
    const settings = this.host.settings();
    const name = await askForName(agentTitle(settings, id), takenNames(settings, id));
    if (name === undefined) return;
    await this.entries.update(id, (entry) => {
      const usualName = (!entry.command && !entry.url && this.host.installedAgents.get(id)?.name) || id;
      return { ...entry, name: name === usualName ? undefined : name };
    });
  }

  /** The chats show the restart, so the command does not wait for it. A turn is never interrupted unasked. */
  private applyEdit(id: string): void {
    const title = agentTitle(this.host.settings(), id);
    const restart = (): void => void this.host.chats.restartAgent(id).catch(reportError);
    if (this.isWorking(id)) {
      const text = `${title} is still working. Its open chats get the change when it restarts.`;
      void showInfo(text, 'Restart Agent').then((answer) => answer && restart());
    } else {
      restart();
      vscode.window.setStatusBarMessage('The agent was saved', 3000);
    }
  }

  private openSettings(id: string): Thenable<unknown> {
    const command = this.entries.scopesOf(id).includes('workspace') ? 'openWorkspaceSettingsFile' : 'openSettingsJson';
    return vscode.commands.executeCommand(`workbench.action.${command}`, { revealSetting: { key: 'skillet.agents' } });
  }
}

function runCommand(name: 'addAgent' | 'openSettings'): Thenable<unknown> {
  return vscode.commands.executeCommand(`skillet.${name}`);
}
