import * as vscode from 'vscode';

/** Only the user's own value. Where the Git extension is off, as in Restricted Mode, a workspace could set it too. */
export function readGitPath(): unknown {
  return vscode.workspace.getConfiguration('git').inspect('path')?.globalValue;
}
