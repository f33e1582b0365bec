import * as vscode from 'vscode';
import type { Views } from './views';

/** Keeps the views up to date with what Enter does. */
export function shareKeySettings(views: Views): vscode.Disposable {
  const share = (): void => {
    const settings = vscode.workspace.getConfiguration('skillet');
    views.share({
      type: 'keySettings',
      enterSteers: settings.get('enterDuringTurn') === 'steer',
      enterInsertsNewLine: settings.get('enterInsertsNewLine') === true,
    });
  };
  share();
  return vscode.workspace.onDidChangeConfiguration(share);
}
