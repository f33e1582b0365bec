import * as vscode from 'vscode';
import { isInRepositoryData } from '../../host/review/disk';
import type { FileHistory } from '../../host/review/file-history';

function pathsOf(uris: readonly vscode.Uri[]): string[] {
  return uris.filter(({ scheme }) => scheme === 'file').map(({ fsPath }) => fsPath);
}

export function watchFiles(files: FileHistory, pattern: vscode.GlobPattern): vscode.Disposable {
  const watcher = vscode.workspace.createFileSystemWatcher(pattern);
  const changed = ({ fsPath }: vscode.Uri): void => {
    if (!isInRepositoryData(fsPath)) files.diskChanged.emit(fsPath);
  };
  return vscode.Disposable.from(
    watcher,
    ...[watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete].map((event) => event(changed)),
  );
}

/** Tells the host what changes on disk, and which of that the user does in the editor. */
export function reportFileChanges(files: FileHistory): vscode.Disposable {
  const { workspace } = vscode;
  const before = (uris: readonly vscode.Uri[]): Promise<undefined> =>
    Promise.all(pathsOf(uris).map((path) => files.willSave(path))).then(() => undefined);
  const after = (uris: readonly vscode.Uri[]): void => {
    for (const path of pathsOf(uris)) {
      files.didSave(path);
      files.diskChanged.emit(path);
    }
  };
  const bothNames = ({ files: renamed }: vscode.FileRenameEvent): vscode.Uri[] =>
    renamed.flatMap(({ oldUri, newUri }) => [oldUri, newUri]);
  return vscode.Disposable.from(
    watchFiles(files, '**/*'),
    workspace.onWillSaveTextDocument((event) => event.waitUntil(before([event.document.uri]))),
    workspace.onDidSaveTextDocument(({ uri }) => after([uri])),
    ...[workspace.onWillCreateFiles, workspace.onWillDeleteFiles].map((event) =>
      event((change) => change.waitUntil(before(change.files))),
    ),
    ...[workspace.onDidCreateFiles, workspace.onDidDeleteFiles].map((event) => event((change) => after(change.files))),
    workspace.onWillRenameFiles((event) => event.waitUntil(before(bothNames(event)))),
    workspace.onDidRenameFiles((event) => after(bothNames(event))),
  );
}
