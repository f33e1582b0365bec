import * as vscode from 'vscode';

/** A notification renders `[text](command:…)` as a link, and agents and skills choose much of what we show in one. */
function plain(text: string): string {
  return text.replaceAll('](', ']\u2060(');
}

export function inform<Button extends string>(text: string, ...buttons: Button[]): Thenable<Button | undefined> {
  return vscode.window.showInformationMessage(plain(text), ...buttons);
}

export function warn<Button extends string>(text: string, ...buttons: Button[]): Thenable<Button | undefined> {
  return vscode.window.showWarningMessage(plain(text), ...buttons);
}

/** A quick pick renders `$(name)` as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}
