import * as vscode from 'vscode';
import { AgentEntries } from '../../host/agents/agent-entries';
import { SecretCopies } from '../../host/agents/secret-copies';
import type { Secrets } from '../ports/secrets';

export function createAgentEntries(context: vscode.ExtensionContext, secrets: Secrets): AgentEntries {
  const settings = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration('skillet');
  return new AgentEntries(
    {
      read: (key, scope) => settings().inspect(key)?.[scope === 'user' ? 'globalValue' : 'workspaceValue'],
      write: (key, scope, value) => settings().update(key, value, scope === 'user'),
    },
    secrets,
    new SecretCopies(context.globalState),
  );
}
