// The items of the Testing view: skills, their queries and cases, and below each test the agents that have run it.
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { oneLine } from '../../core/chat/text';
import type { Test } from '../../core/evals/results';
import { shortPath } from '../../core/paths';
import { positionAt, type Span } from '../../core/skills/problem';
import type { TestFile } from '../../host/evals/read-tests';
import { plainText } from '../ports/plain-text';
import type { TestedSkill } from './tested-skills';

const MAX_LABEL_CHARS = 100;

/** What a request asks of one skill. */
export interface Selection {
  skill: TestedSkill;
  item: vscode.TestItem;
  /** `agents` is set if the user ran some agents' rows, and not the whole test. */
  tests: { test: Test; item: vscode.TestItem; agents?: string[] }[];
}

export function rangeIn(text: string, { start, end }: Span): vscode.Range {
  const [from, to] = [positionAt(text, start), positionAt(text, end)];
  return new vscode.Range(from.line - 1, from.column - 1, to.line - 1, to.column - 1);
}

function childrenOf({ children }: Pick<vscode.TestItem, 'children'>): vscode.TestItem[] {
  return [...children].map(([, child]) => child);
}

function lineageOf(item: vscode.TestItem): vscode.TestItem[] {
  return [item, ...(item.parent ? lineageOf(item.parent) : [])];
}

export function skillItemOf(item: vscode.TestItem): vscode.TestItem {
  return lineageOf(item).at(-1) ?? item;
}

/** An item that stays keeps its results and its place in the view. */
function keepOnly(collection: vscode.TestItemCollection, items: readonly vscode.TestItem[]): void {
  const kept = new Set(items);
  for (const item of childrenOf({ children: collection })) if (!kept.has(item)) collection.delete(item.id);
}

export class TestTree {
  private readonly skills = new WeakMap<vscode.TestItem, TestedSkill>();
  private readonly tests = new WeakMap<vscode.TestItem, Test>();

  constructor(
    private readonly controller: vscode.TestController,
    private readonly home: string,
  ) {}

  /** A skill's item has its folder as its id. */
  update(skills: readonly TestedSkill[]): void {
    keepOnly(
      this.controller.items,
      skills.map((skill) => this.updateSkill(skill, skills)),
    );
  }

  /** The row of one agent, which is added when that agent first runs the test. */
  agentItem(test: vscode.TestItem, agentId: string, label: string): vscode.TestItem {
    return this.itemIn(test.children, agentId, label);
  }

  select({ include, exclude = [] }: vscode.TestRunRequest): Selection[] {
    const asked = new Set(include?.map((item) => JSON.stringify(lineageOf(item).map(({ id }) => id))));
    const hidden = new Set(exclude.map((item) => JSON.stringify(lineageOf(item).map(({ id }) => id))));
    // Saving a file may have replaced the request's items, so they are matched by id.
    const isIn = (keys: Set<string>, item: vscode.TestItem): boolean =>
      lineageOf(item).some((outer) => keys.has(JSON.stringify(lineageOf(outer).map(({ id }) => id))));
    const isWanted = (item: vscode.TestItem): boolean => (!include || isIn(asked, item)) && !isIn(hidden, item);
    return childrenOf({ children: this.controller.items }).flatMap((item) => {
      const [skill, files] = [this.skills.get(item), childrenOf(item)];
      const tests = files.flatMap(childrenOf).flatMap((child): Selection['tests'] => {
        const test = this.tests.get(child);
        const agents = childrenOf(child)
          .filter(isWanted)
          .map(({ id }) => id);
        if (test && isWanted(child)) return [{ test, item: child }];
        return test && agents.length > 0 ? [{ test, item: child, agents }] : [];
      });
      return skill && (tests.length > 0 || files.some(isWanted)) ? [{ skill, item, tests }] : [];
    });
  }

  /** No item has a description, which VS Code would give to screen readers in place of the label. */
  private itemIn(collection: vscode.TestItemCollection, id: string, label: string, path?: string): vscode.TestItem {
    const uri = path === undefined ? undefined : vscode.Uri.file(path);
    const existing = collection.get(id);
    const item =
      existing && existing.uri?.fsPath === uri?.fsPath ? existing : this.controller.createTestItem(id, '', uri);
    item.label = plainText(label);
    if (item !== existing) collection.add(item);
    return item;
  }

  private updateSkill(skill: TestedSkill, all: readonly TestedSkill[]): vscode.TestItem {
    const { folder, cases, queries } = skill;
    const roots = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
    const isAmbiguous = all.some((other) => other !== skill && basename(other.folder) === basename(folder));
    const place = isAmbiguous ? ` (${shortPath(dirname(folder), { roots, home: this.home })})` : '';
    const item = this.itemIn(this.controller.items, folder, basename(folder) + place, join(folder, 'SKILL.md'));
    if (this.skills.get(item) === skill) return item;
    this.skills.set(item, skill);
    const files = [
      cases &&
        this.updateFile(
          item,
          'Cases',
          cases,
          cases.tests.map((test) => ({ kind: 'case', ...test })),
        ),
      queries &&
        this.updateFile(
          item,
          'Trigger queries',
          queries,
          queries.tests.map((test) => ({ kind: 'query', ...test })),
        ),
    ];
    keepOnly(
      item.children,
      files.filter((file) => file !== undefined),
    );
    return item;
  }

  private updateFile(parent: vscode.TestItem, label: string, file: TestFile<unknown>, tests: Test[]): vscode.TestItem {
    const group = this.itemIn(parent.children, label, label, file.path);
    const error = file.problems.find(({ severity }) => severity === 'error');
    group.error = error && plainText(`Line ${positionAt(file.text, error.start).line}: ${error.message}.`);
    // The file is often not valid while it is typed, and its tests would lose their results.
    if (error?.rule === 'test-json') return group;
    const ids = new Set<string>();
    const items = tests.map((test, index) => {
      // A query's own id is its position, which would move its results to another query.
      let id = JSON.stringify(test.kind === 'case' ? test.id : test.query);
      if (ids.has(id)) id += test.id;
      ids.add(id);
      const text =
        test.kind === 'case'
          ? (test.name ?? test.prompt)
          : `${test.shouldTrigger ? 'Trigger' : 'No trigger'}: ${test.query}`;
      const item = this.itemIn(group.children, id, oneLine(text, MAX_LABEL_CHARS), file.path);
      item.range = rangeIn(file.text, test.span);
      item.sortText = String(index).padStart(4, '0');
      this.tests.set(item, test);
      return item;
    });
    keepOnly(group.children, items);
    return group;
  }
}
