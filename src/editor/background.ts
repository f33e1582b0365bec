// What every window needs, but not at once. It is a bundle of its own, which loads shortly after activation.
import * as vscode from 'vscode';
import { registerCodeActions } from './chat/code-actions';
import { onFirstTestFile } from './evals/test-files';

export function startBackground(startTesting: () => void): vscode.Disposable {
  return vscode.Disposable.from(registerCodeActions(), onFirstTestFile(startTesting));
}
