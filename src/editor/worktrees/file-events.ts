import * as vscode from 'vscode';
import type { Host } from '../../host/host';
import { watchFiles } from '../review/file-events';

/** The editor watches only the workspace, and a review has to follow its files in a worktree too. */
export function watchWorktrees({ chats, files }: Pick<Host, 'chats' | 'files'>): vscode.Disposable {
  const watchers = new Map<string, vscode.Disposable>();
  const update = (): void => {
    const wanted = new Set(chats.all.flatMap(({ state: { fields } }) => (fields.worktree ? fields.cwd : [])));
    for (const [folder, watcher] of watchers) if (!wanted.has(folder) && watchers.delete(folder)) watcher.dispose();
    for (const folder of wanted)
      if (!watchers.has(folder))
        watchers.set(folder, watchFiles(files, new vscode.RelativePattern(vscode.Uri.file(folder), '**/*')));
  };
  chats.opened.on(update);
  chats.closed.on(update);
  return new vscode.Disposable(() => void vscode.Disposable.from(...watchers.values()).dispose());
}
