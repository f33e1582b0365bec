import * as vscode from 'vscode';
import { isTestFile } from './test-files';
import { rangeIn } from './test-tree';
import type { TestedSkills } from './tested-skills';

/** The editor's JSON support reports these itself, with our schemas. */
const SCHEMA_RULES = new Set(['test-json', 'test-field']);

/** Shows the problems of the test files that are open. */
export function showTestProblems(skills: TestedSkills): vscode.Disposable {
  const collection = vscode.languages.createDiagnosticCollection('skillet.tests');
  const update = (): void => {
    collection.clear();
    const files = skills.all.flatMap(({ cases, queries }) => [cases ?? [], queries ?? []].flat());
    for (const { uri } of vscode.workspace.textDocuments.filter(isTestFile)) {
      const file = files.find(({ path }) => path === uri.fsPath);
      const diagnostics = file?.problems
        .filter(({ rule }) => !SCHEMA_RULES.has(rule))
        .map((found) => {
          const severity = vscode.DiagnosticSeverity[found.severity === 'error' ? 'Error' : 'Warning'];
          const diagnostic = new vscode.Diagnostic(rangeIn(file.text, found), `${found.message}.`, severity);
          return Object.assign(diagnostic, { code: found.rule, source: 'Skillet' });
        });
      collection.set(uri, diagnostics);
    }
  };
  const onDocument = (document: vscode.TextDocument): unknown => isTestFile(document) && update();
  return vscode.Disposable.from(
    collection,
    { dispose: skills.changed.on(update) },
    vscode.workspace.onDidOpenTextDocument(onDocument),
    vscode.workspace.onDidCloseTextDocument(onDocument),
  );
}
