import * as vscode from 'vscode';

/** An SSH, WSL or container window. code-server also has a remote name, but its settings and files are on one machine. */
export function isRemoteWindow(): boolean {
  return vscode.env.remoteName !== undefined && vscode.env.uiKind === vscode.UIKind.Desktop;
}
