import * as vscode from 'vscode';

/** What these commands copy. The editor has no other way to ask a terminal for its text, or the Explorer for its selection. */
export async function copiedText(...commands: string[]): Promise<string> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  try {
    // A command that has nothing to copy leaves the clipboard as it is.
    await clipboard.writeText('');
    for (const command of commands) await vscode.commands.executeCommand(command);
    return await clipboard.readText();
  } finally {
    await clipboard.writeText(before);
  }
}
