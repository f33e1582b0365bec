// Finds test files. Every window loads this file, so it imports little.
import * as vscode from 'vscode';
import { findTestedSkills } from '../../host/evals/find-tests';

const PATTERN = '**/{evals/evals.json,eval_queries.json}';

export function isTestFile(document: vscode.TextDocument): boolean {
  return vscode.languages.match({ scheme: 'file', pattern: PATTERN }, document) > 0;
}

/** The folders of the workspace's tested skills. An untrusted workspace is not searched. */
export async function findInWorkspace(): Promise<string[]> {
  const { isTrusted, workspaceFolders = [] } = vscode.workspace;
  const roots = isTrusted ? workspaceFolders.filter(({ uri }) => uri.scheme === 'file') : [];
  return (await Promise.all(roots.map(({ uri }) => findTestedSkills(uri.fsPath)))).flat();
}

/** Calls `listener` once, when there is a test file. Until then, Skillet adds nothing to the Testing view. */
export function onFirstTestFile(listener: () => void): vscode.Disposable {
  let isWaiting = true;
  const found = (): void => {
    if (isWaiting) listener();
    isWaiting = false;
    listeners.dispose();
  };
  const search = (): void => void findInWorkspace().then(({ length }) => length > 0 && found());
  const watcher = vscode.workspace.createFileSystemWatcher(PATTERN, false, true, true);
  const listeners = vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(found),
    vscode.workspace.onDidOpenTextDocument((document) => isTestFile(document) && found()),
    vscode.workspace.onDidChangeWorkspaceFolders(search),
    vscode.workspace.onDidGrantWorkspaceTrust(search),
  );
  if (vscode.workspace.textDocuments.some(isTestFile)) found();
  else search();
  return listeners;
}
