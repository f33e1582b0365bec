import * as vscode from 'vscode';

/** Offers "Fix with Skillet" on errors and warnings. */
export function registerCodeActions(): vscode.Disposable {
  const kind = vscode.CodeActionKind.QuickFix;
  const provider: vscode.CodeActionProvider = {
    provideCodeActions({ uri }, _range, context) {
      const diagnostics = context.diagnostics.filter(({ severity }) => severity !== vscode.DiagnosticSeverity.Hint);
      if (diagnostics.length === 0) return [];
      const title = 'Fix with Skillet';
      const command = { title, command: 'skillet.fixProblem', arguments: [uri, diagnostics] };
      return [Object.assign(new vscode.CodeAction(title, kind), { diagnostics, command })];
    },
  };
  const documents = ['file', 'untitled', 'vscode-notebook-cell'].map((scheme) => ({ scheme }));
  return vscode.languages.registerCodeActionsProvider(documents, provider, { providedCodeActionKinds: [kind] });
}
