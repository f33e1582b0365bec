import * as vscode from 'vscode';
import type { Host } from '../../host/host';
import { agentTitle, DEMO_AGENT_ID } from '../../host/settings/settings';
import type { Views } from './views';

/** Tells the views which agents a chat that has failed can continue with. */
export function shareAgentList(views: Views, host: Pick<Host, 'settings'>): void {
  const settings = host.settings();
  const usable = [...settings.agents].filter(([id, agent]) => id !== DEMO_AGENT_ID && !('problem' in agent));
  views.share({ type: 'agents', agents: usable.map(([id]) => ({ id, title: agentTitle(settings, id) })) });
}

export function shareAgents(views: Views, host: Pick<Host, 'settings' | 'chats'>): vscode.Disposable {
  const share = (): void => shareAgentList(views, host);
  share();
  // Another window may have installed an agent, which changes no setting.
  return vscode.Disposable.from(
    { dispose: host.chats.opened.on(share) },
    vscode.workspace.onDidChangeConfiguration(share),
  );
}
