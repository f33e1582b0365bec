// Runs inside the editor's extension host, where Vitest cannot. The results go to a file.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { readText, writeText } from '../../../src/editor/ports/documents';
import { COMMANDS, SIDEBAR_COMMANDS, TEST_COMMANDS } from '../../../src/editor/names';

const root = () => vscode.workspace.workspaceFolders[0].uri.fsPath;
const NINE = '1\n2\n3\n4\n5\n6\n7\n8\n9\n';

function fileWith(content) {
  const path = join(mkdtempSync(join(root(), 'case-')), 'file.txt');
  writeFileSync(path, content);
  return path;
}

async function withUnsavedFirstLine() {
  const path = fileWith(NINE);
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(path));
  await editor.edit((edit) => edit.insert(new vscode.Position(0, 1), ' mine'));
  return { path, document: editor.document };
}

const CASES = {
  async 'activation registers every contributed command, and loads the main bundle only on first use'() {
    const extension = vscode.extensions.getExtension('skillet.skillet');
    await extension.activate();
    const isLoaded = () => join(extension.extensionPath, 'dist', 'editor.js') in require.cache;
    const registered = await vscode.commands.getCommands();
    const contributed = extension.packageJSON.contributes.commands.map(({ command }) => command);
    const names = [...COMMANDS, ...TEST_COMMANDS, ...SIDEBAR_COMMANDS.map((name) => `sidebar.${name}`)];
    assert.deepEqual(contributed.toSorted(), names.map((name) => `skillet.${name}`).toSorted());
    assert.deepEqual(
      contributed.filter((command) => !registered.includes(command)),
      [],
    );
    assert.equal(isLoaded(), false);
    await vscode.commands.executeCommand('skillet.showLog');
    assert.equal(isLoaded(), true);
  },

  async "a command whose row was lost in a refresh does not act on the editor's skill"() {
    const folder = join(root(), '.gemini', 'skills', 'open');
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'SKILL.md'), '---\nname: open\ndescription: d\n---\n');
    await vscode.window.showTextDocument(vscode.Uri.file(join(folder, 'SKILL.md')));
    const isShared = () => existsSync(join(root(), '.claude', 'skills', 'open'));
    await vscode.commands.executeCommand('skillet.shareSkill', undefined);
    assert.equal(isShared(), false);
    await vscode.commands.executeCommand('skillet.shareSkill');
    assert.equal(isShared(), true);
  },

  async 'a read sees unsaved text, and a write made from the saved text keeps it'() {
    const { path, document } = await withUnsavedFirstLine();
    assert.equal(await readText(path), NINE.replace('1', '1 mine'));
    await writeText(path, NINE.replace('9', 'nine'));
    const both = NINE.replace('1', '1 mine').replace('9', 'nine');
    assert.deepEqual([document.getText(), readFileSync(path, 'utf8')], [both, both]);
  },

  async 'a write to the line that the user has changed is refused'() {
    const { path, document } = await withUnsavedFirstLine();
    await assert.rejects(writeText(path, NINE.replace('1', 'one'), NINE), /The same lines were edited/);
    assert.deepEqual([document.lineAt(0).text, readFileSync(path, 'utf8')], ['1 mine', NINE]);
    await document.save();
  },

  async 'an unsaved edit is not saved over a change on disk'() {
    const { path, document } = await withUnsavedFirstLine();
    writeFileSync(path, NINE.replace('9', 'nine'));
    await writeText(path, NINE.replace('9', 'nine'));
    assert.match(document.getText(), /^1 mine\n/);
    assert.match(readFileSync(path, 'utf8'), /nine\n$/);
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  },

  async 'a write that would leave the file as it is is refused'() {
    await assert.rejects(
      writeText(fileWith('reverted\n'), 'mine\n', 'mine\n'),
      /has changed since the agent last saw it/,
    );
  },

  async 'a write keeps a BOM, each line end and trailing space'() {
    const path = fileWith('\uFEFFa  \r\nb\r\nc\nd\r\n');
    await writeText(path, (await readText(path)).replaceAll('\r', '').replace('b', 'é\nB'));
    assert.equal(readFileSync(path, 'utf8'), '\uFEFFa  \r\né\r\nB\r\nc\nd\r\n');
  },

  async 'a write keeps GBK and UTF-16, and refuses text that cannot be encoded'() {
    const gbk = fileWith(Buffer.from('d6d0cec40a610a', 'hex'));
    await writeText(gbk, (await readText(gbk)).replace('a', 'b'));
    assert.equal(readFileSync(gbk, 'hex'), 'd6d0cec40a620a');
    await vscode.window.showTextDocument(
      await vscode.workspace.openTextDocument(vscode.Uri.file(gbk), { encoding: 'gbk' }),
    );
    await writeText(gbk, '中文\n文\n');
    assert.equal(readFileSync(gbk, 'hex'), 'd6d0cec40acec40a');
    await assert.rejects(writeText(gbk, '中文\n🍳\n'), /cannot be encoded in gbk/);

    const wide = fileWith(Buffer.from('\uFEFFa\r\nb\r\n', 'utf16le'));
    await writeText(wide, 'a\nc\n');
    assert.equal(readFileSync(wide, 'utf16le'), '\uFEFFa\r\nc\r\n');
  },

  async 'a write makes a new file and its folders, and fills an empty one'() {
    for (const path of [join(root(), 'new', 'folder', 'a.txt'), fileWith('')]) {
      await writeText(path, 'text\n');
      assert.equal(readFileSync(path, 'utf8'), 'text\n');
    }
  },
};

export async function run() {
  const results = [];
  for (const [name, check] of Object.entries(CASES))
    results.push([
      name,
      await check().then(
        () => 'passed',
        (error) => error.stack,
      ),
    ]);
  writeFileSync(join(root(), 'results.json'), JSON.stringify(results));
}
