import * as vscode from 'vscode';
import type { EditorPort } from '../../host/editor-port';
import { profileMcpFile } from '../../host/mcp/profile-file';
import { readText, writeText } from './documents';
import { confirm, showProgress } from './notifications';
import { editorQueries } from './queries';
import type { Secrets } from './secrets';
import type { UnsavedEdits } from './unsaved-edits';

export function createEditorPort(
  context: vscode.ExtensionContext,
  secrets: Secrets,
  unsavedEdits: UnsavedEdits,
): EditorPort {
  const accepted = new Set<string>();
  return {
    isTrusted: () => vscode.workspace.isTrusted,
    workspaceFolders: () =>
      (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === 'file').map(({ uri }) => uri.fsPath),
    profileMcpFile: () =>
      profileMcpFile({
        globalStorage: context.globalStorageUri.fsPath,
        workspace: (vscode.workspace.workspaceFile ?? vscode.workspace.workspaceFolders?.[0]?.uri)?.toString(),
      }),
    readText,
    writeText,
    mergeUnsaved: unsavedEdits.merge,
    // The caller awaits the task too, and handles its failure.
    showProgress: (title, task) => void showProgress(vscode.ProgressLocation.Window, title, Promise.allSettled([task])),
    secret: (name, question) => secrets.getOrAsk(name, question),
    async confirm(warning, action) {
      if (!accepted.has(warning) && (await confirm(warning, action))) accepted.add(warning);
      return accepted.has(warning);
    },
    queries: editorQueries,
  };
}
