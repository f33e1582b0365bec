import { join } from 'node:path';
import * as vscode from 'vscode';
import { getString } from '../../core/values';
import type { Host } from '../../host/host';
import { DEMO_AGENT_ID } from '../../host/settings/settings';
import { shareAgentList } from '../chat/agent-list';
import type { ChatCommands } from '../chat/chat-commands';
import type { AgentHandlers } from '../names';
import { showProgress } from '../ports/notifications';
import type { Secrets } from '../ports/secrets';
import type { Views } from '../chat/views';
import { AgentAdder, findNewAgentsOnPath } from './add-agent';
import { createAgentEntries } from './agent-entries';
import type { AgentManager } from './manage-agents';
import { RegistryCommands } from './registry-commands';
import { deleteSecret, setSecret } from './secret-commands';
import { SignIn } from './sign-in';

interface Dependencies {
  context: vscode.ExtensionContext;
  host: Host;
  views: Views;
  chatCommands: ChatCommands;
  secrets: Secrets;
}

/** The commands that add, manage, sign in to and check agents. */
export function createAgentCommands({ context, host, views, chatCommands, secrets }: Dependencies): AgentHandlers {
  const entries = createAgentEntries(context, secrets);
  const signIn = new SignIn(host, entries);
  const signOut = (id: string): Promise<void> => signIn.signOut(id, views.current.roots.cwd);
  const manager = async (): Promise<AgentManager> =>
    new (await import('./manage-agents')).AgentManager(host, entries, signOut);

  const suggestAgents = async (): Promise<void> => {
    const isFirstRun = [...host.settings().agents.keys()].every((id) => id === DEMO_AGENT_ID);
    views.suggestAgents(isFirstRun ? (await findNewAgentsOnPath(host)).map(({ title }) => title) : undefined);
  };
  /** Installing and uninstalling change no setting, so no event reports them. */
  const followAgents = (): void => {
    host.chats.followAgents();
    shareAgentList(views, host);
    void suggestAgents();
  };
  const chatWith = async (
    choose: (adder: AgentAdder, registry: RegistryCommands) => Promise<string | undefined>,
  ): Promise<void> => {
    // An install takes long, and the user may go on to something else. So the chat takes focus before it, and not after.
    let preserveFocus = false;
    const registry = new RegistryCommands(
      host.installedAgents,
      join(context.globalStorageUri.fsPath, 'registry.json'),
      {
        async beforeWaiting() {
          preserveFocus = true;
          await views.reveal(views.current);
        },
        uninstall: async (id) => (await manager()).uninstall(id),
      },
    );
    const id = await choose(new AgentAdder(host, entries, registry), registry).finally(followAgents);
    if (id !== undefined) await chatCommands.moveDraft(views.current, id, { preserveFocus });
  };
  context.subscriptions.push(
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration('skillet.agents') && followAgents(),
    ),
    vscode.workspace.onDidGrantWorkspaceTrust(() => void suggestAgents()),
  );
  void suggestAgents();

  return {
    addAgent: (title) => chatWith((adder) => (typeof title === 'string' ? adder.addFromPath(title) : adder.pick())),
    browseRegistry: () => chatWith((_adder, registry) => registry.browse()),
    importAgents: () => chatWith((adder) => adder.import()),
    tryDemo: () => chatWith(() => Promise.resolve(DEMO_AGENT_ID)),
    manageAgents: async (id) => (await manager()).manage(typeof id === 'string' ? id : undefined).finally(followAgents),
    signIn: () => signIn.signIn(views.current),
    signOut: () => signOut(views.current.state.fields.agentId),
    setSecret: () => setSecret(secrets),
    deleteSecret: () => deleteSecret(secrets),
    async checkAgent() {
      const client = `Skillet ${getString(context.extension.packageJSON, 'version')} in ${vscode.env.appName} ${vscode.version}${vscode.env.remoteName ? ' (remote)' : ''}`;
      const content = await showProgress(
        vscode.ProgressLocation.Notification,
        'Checking the agent',
        host.agentReport(views.current, client),
      );
      await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'markdown', content }));
    },
  };
}
