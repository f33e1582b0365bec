// The skills that have tests, kept current as their files change.
import { realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { Emitter } from '../../core/emitter';
import { logError, type Log } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import { isTestedSkill, skillFolderOf } from '../../host/evals/find-tests';
import { readTests, type SkillTests } from '../../host/evals/read-tests';
import { ignoreMissing } from '../../host/fs/missing';
import { isInResultFolder } from '../../host/skills/skill-check';
import { findInWorkspace, isTestFile } from './test-files';

const REREAD_DELAY_MS = 150;

export interface TestedSkill extends SkillTests {
  /** The path by which the editor opens it. */
  folder: string;
  realFolder: string;
}

function openText(path: string): string | undefined {
  return vscode.workspace.textDocuments
    .find(({ uri, isDirty }) => isDirty && uri.scheme === 'file' && uri.fsPath === path)
    ?.getText();
}

/** An agent's folder often has a link to the skill, and the tests should point at the skill itself. */
async function preferredPath(folder: string, realFolder: string): Promise<string> {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const below = segmentsBelow((await realpath(uri.fsPath).catch(ignoreMissing)) ?? uri.fsPath, realFolder);
    if (below) return join(uri.fsPath, ...below);
  }
  return folder;
}

export class TestedSkills implements vscode.Disposable {
  readonly changed = new Emitter();
  /** By real folder. */
  private readonly skills = new Map<string, TestedSkill>();
  /** For the skills outside the workspace, which are listed once they have been opened. */
  private readonly outsideWatchers = new Map<string, vscode.Disposable>();
  private readonly stale = new Set<string>();
  /** Folders that have appeared. Only a search can tell whether a skill among them is ignored. */
  private readonly added = new Set<string>();
  private readonly listeners: vscode.Disposable;
  private reading: Promise<unknown> = Promise.resolve();
  private timer?: NodeJS.Timeout;

  constructor(private readonly log: Log) {
    const onDocument = (document: vscode.TextDocument): void => {
      if (isTestFile(document)) this.schedule(skillFolderOf(document.uri.fsPath));
    };
    const search = (): void => void this.search().catch(logError(log, 'Searching for skill tests'));
    this.listeners = vscode.Disposable.from(
      this.watch('**/*'),
      vscode.workspace.onDidOpenTextDocument(onDocument),
      vscode.workspace.onDidCloseTextDocument(onDocument),
      vscode.workspace.onDidChangeTextDocument(({ document }) => onDocument(document)),
      vscode.workspace.onDidRenameFiles(search),
      vscode.workspace.onDidChangeWorkspaceFolders(search),
      vscode.workspace.onDidGrantWorkspaceTrust(search),
    );
    vscode.workspace.textDocuments.forEach(onDocument);
    search();
  }

  get all(): TestedSkill[] {
    return [...this.skills.values()];
  }

  async search(): Promise<void> {
    const found = [...(await findInWorkspace()), ...this.outsideWatchers.keys()];
    for (const folder of new Set([...this.all.map((skill) => skill.folder), ...found])) await this.read(folder);
  }

  /** Reads one skill's tests again. Resolves to undefined if it has none. */
  read(folder: string): Promise<TestedSkill | undefined> {
    // One at a time, so that an earlier read cannot finish last.
    const result = this.reading.then(() => this.readNow(folder));
    this.reading = result.catch(() => undefined);
    return result;
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.listeners, ...this.outsideWatchers.values()).dispose();
  }

  private async readNow(path: string): Promise<TestedSkill | undefined> {
    const hasSkillFile = await stat(join(path, 'SKILL.md')).catch(ignoreMissing);
    const realFolder = hasSkillFile && !(await isInResultFolder(path)) ? await realpath(path) : undefined;
    const folder = realFolder ? await preferredPath(path, realFolder) : path;
    const tests = realFolder ? await readTests(folder, openText) : {};
    const skill = realFolder && (tests.cases ?? tests.queries) ? { folder, realFolder, ...tests } : undefined;
    const before = this.all.find((known) => known.folder === folder || known.realFolder === realFolder);
    if (JSON.stringify(before) === JSON.stringify(skill)) return before;
    if (before) this.skills.delete(before.realFolder);
    if (skill) this.skills.set(skill.realFolder, skill);
    const uri = vscode.Uri.file(folder);
    if (skill && !vscode.workspace.getWorkspaceFolder(uri) && !this.outsideWatchers.has(folder))
      this.outsideWatchers.set(folder, this.watch(new vscode.RelativePattern(uri, '**/*')));
    this.changed.emit();
    return skill;
  }

  private watch(pattern: vscode.GlobPattern): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    const onChange = ({ fsPath }: vscode.Uri): void => {
      // A case's input may have come or gone, and a deleted folder is reported without its files.
      for (const { folder } of this.all)
        if (segmentsBelow(folder, fsPath) ?? segmentsBelow(fsPath, folder)) this.schedule(folder);
    };
    watcher.onDidChange(onChange);
    watcher.onDidDelete(onChange);
    watcher.onDidCreate((uri) => {
      onChange(uri);
      const name = basename(uri.fsPath);
      if (/[\\/](?:node_modules|\.git)[\\/]/.test(uri.fsPath)) return;
      if (['SKILL.md', 'evals', 'evals.json', 'eval_queries.json'].includes(name))
        this.schedule(skillFolderOf(uri.fsPath), this.added);
      // It may be a skill's folder that was moved here. A skill's name has no dot.
      else if (!name.includes('.')) this.schedule(uri.fsPath, this.added);
    });
    return watcher;
  }

  private schedule(folder: string, list = this.stale): void {
    list.add(folder);
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const path of this.stale) this.read(path).catch(logError(this.log, `Reading the tests in ${path}`));
      if ([...this.added].some(isTestedSkill)) this.search().catch(logError(this.log, 'Searching for skill tests'));
      this.stale.clear();
      this.added.clear();
    }, REREAD_DELAY_MS);
  }
}
