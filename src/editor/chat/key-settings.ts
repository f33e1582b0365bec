import * as vscode from 'vscode';
import type { KeySettings } from '../../core/chat/view';
import type { Views } from './views';

export function readKeySettings(): KeySettings {
  const settings = vscode.workspace.getConfiguration('skillet');
  return {
    enterSteers: settings.get('enterDuringTurn') === 'steer',
    enterInsertsNewLine: settings.get('enterInsertsNewLine') === true,
  };
}

/** Keeps the views up to date with what Enter does. */
export function shareKeySettings(views: Views): vscode.Disposable {
  const share = (): void => views.share({ type: 'keySettings', ...readKeySettings() });
  share();
  return vscode.workspace.onDidChangeConfiguration(share);
}
