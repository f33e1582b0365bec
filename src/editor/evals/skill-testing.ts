// Wiring for skill tests in the editor. It loads when there is a test file, a `SKILL.md` opens, or a command needs it.
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { segmentsBelow } from '../../core/paths';
import { getString } from '../../core/values';
import { skillFolderOf } from '../../host/evals/find-tests';
import { LatestResults } from '../../host/evals/latest-results';
import type { Host } from '../../host/host';
import type { Views } from '../chat/views';
import type { TestHandlers } from '../names';
import type { LensOptions } from '../ports/code-lens';
import { reportError, showInfo } from '../ports/notifications';
import { pickOne } from '../ports/quick-input';
import type { VirtualDocuments } from '../ports/virtual-documents';
import { createTests } from './create-tests';
import { showTestProblems } from './diagnostics';
import { ChosenOptions } from './options';
import { ResultsPanels } from './results-panels';
import { saveCase } from './save-case';
import { isTestFile } from './test-files';
import { TestRunner, UNTRUSTED } from './test-runner';
import { skillItemOf, TestTree } from './test-tree';
import { TestedSkills } from './tested-skills';

interface TestingView {
  controller: vscode.TestController;
  profile: vscode.TestRunProfile;
  tree: TestTree;
  runner: TestRunner;
}

/** The skill that a command is for: that of a code lens, of a row in the Skills view, or of the active file. */
function folderFrom(argument: unknown): string | undefined {
  const given = argument instanceof vscode.Uri ? argument.fsPath : getString(argument, 'localPath');
  if (given) return dirname(given);
  const document = vscode.window.activeTextEditor?.document;
  const isOfSkill =
    document?.uri.scheme === 'file' && (isTestFile(document) || basename(document.fileName) === 'SKILL.md');
  return isOfSkill ? skillFolderOf(document.fileName) : undefined;
}

export class SkillTesting {
  readonly commands: TestHandlers = {
    testSkill: (argument) => this.testSkill(folderFrom(argument)),
    createSkillTests: (argument) => this.createTests(folderFrom(argument)),
    configureSkillTests: () => this.options.edit(),
    showSkillTestResults: (argument) => this.showResults(argument),
    saveTestCase: (rowId) =>
      saveCase(
        this.views.current,
        getString(rowId),
        this.host,
        this.skills.all.map(({ folder }) => folder),
      ),
  };
  readonly panels: ResultsPanels;
  private readonly skills: TestedSkills;
  private readonly latest: LatestResults;
  private readonly options: ChosenOptions;
  /** Made with the first tested skill, since a controller adds the Testing view to the window. */
  private view?: TestingView;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly host: Host,
    private readonly views: Views,
    documents: VirtualDocuments,
    refreshLenses: () => void,
  ) {
    this.skills = new TestedSkills(host.log);
    this.options = new ChosenOptions(
      context.workspaceState,
      () => host.settings(),
      () => views.current.state.fields.agentId,
    );
    const storage = (context.storageUri ?? context.globalStorageUri).fsPath;
    this.latest = new LatestResults(join(storage, 'skill-tests'));
    this.panels = new ResultsPanels(context.extensionUri, documents, this.latest, {
      stop: () => this.stop(),
      run: (folder) => this.testSkill(folder),
    });
    this.panels.saved.on(refreshLenses);
    let count = 0;
    this.skills.changed.on(() => {
      const { all } = this.skills;
      (this.view ??= this.createView()).tree.update(all);
      if (count !== all.length) refreshLenses();
      count = all.length;
    });
    context.subscriptions.push(
      this.skills,
      showTestProblems(this.skills),
      vscode.workspace.onDidSaveTextDocument(({ uri }) =>
        this.view?.controller.items.forEach(
          (item) => segmentsBelow(item.id, uri.fsPath) && this.view?.controller.invalidateTestResults(item),
        ),
      ),
    );
  }

  /** For the top of a `SKILL.md`. */
  async lenses(uri: vscode.Uri): Promise<LensOptions[]> {
    const lens = (icon: string | undefined, title: string, name: keyof TestHandlers): LensOptions => ({
      icon,
      title,
      command: `skillet.${name}`,
      arguments: [uri],
    });
    if (basename(uri.fsPath) !== 'SKILL.md') return [];
    const skill = await this.skills.read(dirname(uri.fsPath));
    if (!skill) return [lens('beaker', 'Create Tests', 'createSkillTests')];
    const results = this.panels.has(skill.folder) ? [lens(undefined, 'Results', 'showSkillTestResults')] : [];
    return [lens('beaker', 'Run Tests', 'testSkill'), ...results];
  }

  /** Resolves when every process of a running test has ended. */
  async stop(): Promise<void> {
    await this.view?.runner.stop();
  }

  private createView(): TestingView {
    const { context, host, skills, options, panels, latest } = this;
    const controller = vscode.tests.createTestController('skillet.skillTests', 'Skills');
    const tree = new TestTree(controller, host.home);
    const version = getString(context.extension.packageJSON, 'version') ?? '';
    const runner = new TestRunner({
      host,
      memento: context.globalState,
      version,
      controller,
      tree,
      skills,
      options,
      panels,
      latest,
    });
    const profile = controller.createRunProfile(
      'Run Skill Tests',
      vscode.TestRunProfileKind.Run,
      (request, token) => runner.run(request, token).catch(reportError),
      true,
    );
    profile.configureHandler = () => void options.edit().catch(reportError);
    controller.refreshHandler = () => skills.search().catch(reportError);
    context.subscriptions.push(controller);
    return { controller, profile, tree, runner };
  }

  private async pickSkill(): Promise<string | undefined> {
    if (!this.host.editor.isTrusted()) return void showInfo(UNTRUSTED);
    await this.skills.search();
    const items = this.skills.all.map(({ folder }) => ({
      label: basename(folder),
      description: vscode.workspace.asRelativePath(dirname(folder)),
      folder,
    }));
    if (items.length === 0) return void showInfo('No skill has tests yet. Open a SKILL.md, and choose Create Tests.');
    return (items.length > 1 ? await pickOne(items, { placeHolder: 'Choose the skill to test' }) : items[0])?.folder;
  }

  private async testSkill(given: string | undefined): Promise<void> {
    const folder = given ?? (await this.pickSkill());
    if (folder === undefined) return;
    const skill = await this.skills.read(folder);
    const item = skill && this.view?.controller.items.get(skill.folder);
    if (item) await this.view?.runner.run(new vscode.TestRunRequest([item], undefined, this.view.profile));
    else if (await showInfo(`${basename(folder)} has no tests.`, 'Create Tests')) await this.createTests(folder);
  }

  private async createTests(folder: string | undefined): Promise<void> {
    if (folder === undefined) return void showInfo('Open a SKILL.md first.');
    await createTests(folder);
    await this.skills.read(folder);
  }

  /** The Testing view's menu passes one of its items. */
  private async showResults(argument: unknown): Promise<void> {
    if (argument instanceof vscode.Uri)
      return this.panels.show((await this.skills.read(dirname(argument.fsPath)))?.folder);
    return this.panels.show(getString(argument, 'id') && skillItemOf(argument as vscode.TestItem).id);
  }
}
