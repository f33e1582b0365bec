// Saves a chat's turn as a case in a skill's `evals.json`.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import type { Attachment } from '../../core/chat/draft';
import { CASES_FILE } from '../../core/evals/files';
import { caseInsertion, casesText } from '../../core/evals/new-tests';
import { casePrompt, savedTurn } from '../../core/evals/saved-turn';
import { pluralize } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import { copyTurnInputs } from '../../host/evals/turn-inputs';
import type { Host } from '../../host/host';
import { showInfo, showWarning } from '../ports/notifications';
import { columnBesideChat } from '../ports/open-file';
import { showInputBox } from '../ports/quick-input';
import { chooseSkill } from './choose-skill';
import { createTestFile } from './create-tests';

function labelOf({ label, comment }: Attachment): string {
  return comment ? `${label}: ${comment.body}` : label;
}

export async function saveCase(
  chat: Chat,
  rowId: string | undefined,
  host: Host,
  testedFolders: readonly string[],
): Promise<void> {
  if (!host.editor.isTrusted()) return void showInfo('Trust this workspace first.');
  const turn = savedTurn(chat.state, rowId);
  if (!turn) return void showInfo('There is no finished turn to save. Send a message first.');
  const skill = await chooseSkill(turn.skills, testedFolders, chat, host);
  if (!skill) return;
  const { folder } = skill;
  const typed =
    casePrompt(turn.draft, skill.name, labelOf) === ''
      ? await showInputBox({
          title: 'Save as Test Case',
          prompt: 'The message had only the skill. Enter the task as a user would ask for it',
          ignoreFocusOut: true,
          validateInput: (text) => (text.trim() ? undefined : 'Enter a prompt.'),
        })
      : '';
  if (typed === undefined) return;

  const path = join(folder, CASES_FILE);
  if (!existsSync(path)) await createTestFile(folder, CASES_FILE, casesText(basename(folder), []));
  const document = await vscode.workspace.openTextDocument(path);
  const show = (selection?: vscode.Range): Thenable<unknown> =>
    vscode.window.showTextDocument(document, { selection, viewColumn: columnBesideChat(), preview: false });
  const refuse = async (): Promise<void> => {
    await show();
    void showWarning(`The case was not saved, because ${CASES_FILE} is not valid JSON with a list in "evals".`);
  };
  if (!caseInsertion(document.getText(), { prompt: '', expectedOutput: '' })) return refuse();

  const { files, names, skipped } = await copyTurnInputs(chat, turn, folder);
  const nameOf = (attachment: Attachment): string => {
    const [name, { lines, comment }] = [names.get(attachment), attachment];
    if (!name) return labelOf(attachment);
    return name + (lines ? ` (lines ${lines.join('-')})` : '') + (comment ? `: ${comment.body}` : '');
  };
  const context = [...names.keys()].filter((attachment) => !turn.draft.includes(attachment)).map(nameOf);
  const prompt = [
    typed.trim() || casePrompt(turn.draft, skill.name, nameOf),
    ...context.map((name) => `I am looking at ${name}.`),
  ].join('\n\n');
  const insertion = caseInsertion(document.getText(), {
    prompt: chat.mask(prompt),
    expectedOutput: chat.mask(turn.reply),
    files,
  });
  if (!insertion) return refuse();
  const edit = new vscode.WorkspaceEdit();
  edit.insert(document.uri, document.positionAt(insertion.offset), insertion.text);
  const wasDirty = document.isDirty;
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error(`${path} could not be changed.`);
  const start = document.positionAt(insertion.offset + insertion.text.indexOf('{'));
  await show(new vscode.Range(start, start));
  // The user's own unsaved edits are theirs to save.
  const isSaved = !wasDirty && (await document.save());
  const copies = files.length > 0 ? `, with ${pluralize(files.length, 'file')} in evals/files` : '';
  const summary = `Added case ${insertion.id} to ${basename(folder)}${copies}.${isSaved ? '' : ' The file is not saved yet.'}`;
  void (skipped.length > 0 ? showWarning([summary, ...skipped].join(' ')) : showInfo(summary));
}
