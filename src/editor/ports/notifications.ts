// Notifications, dialogs and progress. Everything passed here is shown as plain text.
import * as vscode from 'vscode';
import { errorMessage } from '../../core/values';
import { plainText } from './plain-text';

export function showInfo<Button extends string>(text: string, ...buttons: Button[]): Thenable<Button | undefined> {
  return vscode.window.showInformationMessage(plainText(text), ...buttons);
}

export function showWarning<Button extends string>(text: string, ...buttons: Button[]): Thenable<Button | undefined> {
  return vscode.window.showWarningMessage(plainText(text), ...buttons);
}

/** A `catch` handler for anything the user started. Left to VS Code, the error would be shown with live links. */
export function reportError(error: unknown): void {
  void vscode.window.showErrorMessage(plainText(errorMessage(error)));
}

/** Resolves to whether the user chose `button`. A modal dialog renders no links or icons, so nothing is escaped. */
export async function confirm(
  message: string,
  button: string,
  { detail, severity = 'warning' }: { detail?: string; severity?: 'info' | 'warning' } = {},
): Promise<boolean> {
  const show = severity === 'info' ? 'showInformationMessage' : 'showWarningMessage';
  return (await vscode.window[show](message, { modal: true, detail }, button)) !== undefined;
}

/** A modal dialog with several buttons. Resolves to undefined if the user canceled. */
export async function ask<Button extends string>(
  message: string,
  detail: string,
  ...buttons: Button[]
): Promise<Button | undefined> {
  return vscode.window.showWarningMessage(message, { modal: true, detail }, ...buttons);
}

export async function showErrorDialog(message: string, detail: string): Promise<void> {
  await vscode.window.showErrorMessage(message, { modal: true, detail });
}

/** Shows progress until the task settles, and passes on its result. */
export async function showProgress<Result>(
  location: vscode.ProgressLocation,
  title: string,
  task: Promise<Result>,
): Promise<Result> {
  return vscode.window.withProgress({ location, title: plainText(title) }, () => task);
}

/** Runs a task under a notification with Cancel. A failure caused by canceling is not an error. */
export async function withCancelableProgress(
  title: string,
  task: (job: { signal: AbortSignal; report: (message: string) => void }) => Promise<void>,
): Promise<void> {
  const options = { location: vscode.ProgressLocation.Notification, title: plainText(title), cancellable: true };
  await vscode.window.withProgress(options, async (progress, token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    try {
      await task({ signal: controller.signal, report: (message) => progress.report({ message: plainText(message) }) });
    } catch (error) {
      if (!controller.signal.aborted) throw error;
    }
  });
}
