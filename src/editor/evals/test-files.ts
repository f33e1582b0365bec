// Finds test files. Activation loads this file, so it imports nothing of Skillet's.
import * as vscode from 'vscode';

const PATTERN = '**/{evals/evals.json,eval_queries.json}';

export function isTestFile(document: vscode.TextDocument): boolean {
  return vscode.languages.match({ scheme: 'file', pattern: PATTERN }, document) > 0;
}

export function findTestFiles(maxResults?: number): Thenable<vscode.Uri[]> {
  return vscode.workspace.findFiles(PATTERN, '**/{node_modules,.git}/**', maxResults);
}

/** Calls `listener` once, when there is a test file. Until then, Skillet adds nothing to the Testing view. */
export function onFirstTestFile(listener: () => void): vscode.Disposable {
  let isWaiting = true;
  const found = (): void => {
    if (isWaiting) listener();
    isWaiting = false;
    listeners.dispose();
  };
  const search = (): void => void findTestFiles(1).then(({ length }) => length > 0 && found());
  const watcher = vscode.workspace.createFileSystemWatcher(PATTERN, false, true, true);
  const listeners = vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(found),
    vscode.workspace.onDidOpenTextDocument((document) => isTestFile(document) && found()),
    vscode.workspace.onDidChangeWorkspaceFolders(search),
  );
  if (vscode.workspace.textDocuments.some(isTestFile)) found();
  else search();
  return listeners;
}
