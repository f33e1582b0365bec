// What every window needs, but not at once. It is a bundle of its own, which loads shortly after activation.
import * as vscode from 'vscode';
import { useGitPathSetting } from '../acp/process/find-git';
import { registerCodeActions } from './chat/code-actions';
import { onFirstTestFile } from './evals/test-files';
import { readGitPath } from './ports/git-path';

export function startBackground(startTesting: () => void): vscode.Disposable {
  // This bundle has its own copy of the code that finds git.
  useGitPathSetting(readGitPath);
  return vscode.Disposable.from(registerCodeActions(), onFirstTestFile(startTesting));
}
