import type { Editor } from './editor';

/** The editor's parts for skill tests. */
export function skillTestsOf(editor: Editor) {
  const { page } = editor;
  const results = editor.chatInTab;
  const dialog = page.locator('.monaco-dialog-box');
  return {
    results,
    dialog,
    lens: (title: string) => page.locator('.codelens-decoration').getByText(new RegExp(title.replaceAll(' ', '.'))),
    answer: (button: string) => dialog.getByRole('button', { name: button, exact: true }).click(),
    /** Columns count from the first agent. */
    cell: (row: string, column = 0) =>
      results.frame
        .getByRole('row')
        .filter({ has: results.frame.getByRole('rowheader', { name: row }) })
        .getByRole('cell')
        .nth(column),
    /** A row of the Testing view, whose name ends with its state. */
    item: (name: RegExp) => page.locator('.test-explorer').getByRole('treeitem', { name }),
  };
}
