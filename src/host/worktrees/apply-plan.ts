// Works out what applying a worktree has to write in the workspace.
import { join } from 'node:path';
import { segmentsBelow } from '../../core/paths';
import { isSame, type FileState } from '../../core/review/compare';
import { presentSteps } from '../../core/review/steps';
import { errorMessage } from '../../core/values';
import { isSameVersion, versionOf } from '../review/blob-store';
import { readState } from '../review/disk';
import { nulSeparated, type Difference, type Git, type TreeEntry } from '../review/git';
import type { AppliedFile } from '../review/applied-steps';
import { inBatches } from '../review/turn-observer';
import type { CheckoutState, WorktreeState } from './changes';
import { gitIn, withTemporaryFolder, writeTree } from './checkout';
import { inFormOf, mergeFile, type Merged } from './merge-file';
import { shareOf } from './rebased';
import type { Application, WorktreeRecord } from './record';

export interface Conflict {
  /** In the workspace. */
  path: string;
  worktreePath: string;
  kind: NonNullable<Merged['conflict']>;
}

export interface ApplyPlan {
  files: AppliedFile[];
  conflicts: Conflict[];
  failures: { path: string; reason: string }[];
  /** The record's list, once the files are written. */
  applied: Map<string, Application[]>;
}

/** In the editor's spelling, if the workspace folder has the file. */
export function workspacePathOf({ path, cwd, source, sourceRoot }: WorktreeRecord, name: string): string {
  const inside = segmentsBelow(cwd, join(path, name));
  return inside ? join(source, ...inside) : join(sourceRoot, name);
}

/**
 * How many of a file's applications are still in it. Other lines in the place of one count only if the user kept it, or
 * had its conflict to resolve. `versions` starts with the base.
 */
function countPresent(history: readonly Application[], versions: readonly FileState[], ours: FileState): number {
  const isPresent = ({ replaced, result, hasConflict }: Application, index: number): boolean =>
    result !== 'undone' &&
    !isSameVersion(replaced, versionOf(ours)) &&
    presentSteps(
      [{ before: versions[index], after: versions[index + 1], isExact: result === 'kept' || hasConflict }],
      ours,
    ).includes(true);
  return history.findLastIndex(isPresent) + 1;
}

/** The new name of each file that was moved, by its old one. */
async function movesIn(git: Git, base: string, tree: string): Promise<Map<string, string>> {
  const differences = [...(await git.differences(base, tree, '-M'))];
  return new Map(differences.flatMap(([name, { movedFrom }]) => (movedFrom ? [[movedFrom, name] as const] : [])));
}

/** One file on all three sides. */
interface Sides {
  name: string;
  path: string;
  base: FileState;
  ours: FileState;
  theirs: FileState;
  entry?: TreeEntry;
  /** The applications that are still in the workspace's file. */
  history: Application[];
}

/** Adds the files of one checkout to a plan. */
class Planner {
  /** For each file: the base, the applied versions, and the worktree's. */
  private readonly entries = new Map<string, (TreeEntry | undefined)[]>();
  private workspaceMoves?: Promise<Map<string, string>>;

  constructor(
    private readonly record: WorktreeRecord,
    private readonly checkout: CheckoutState,
    private readonly plan: ApplyPlan,
    /** Temporary. It gets one folder for each position in `entries`. */
    private readonly folder: string,
  ) {}

  async run(): Promise<void> {
    const { record, plan } = this;
    const { git, prefix, base, tree, differences } = this.checkout;
    const ownerOf = (name: string): string =>
      record.submodules.findLast((submodule) => name.startsWith(submodule.name))?.name ?? '';
    // The agent may have taken back a change that was applied.
    const earlier = [...plan.applied.keys()].filter((name) => ownerOf(name) === prefix);
    const names = new Set([...differences.keys(), ...earlier.map((name) => name.slice(prefix.length))]);
    for (const name of names) {
      const { before, after } = differences.get(name) ?? (await unchanged(this.checkout, name));
      await this.forgetUserChanges(name, after);
      this.entries.set(name, [before, ...(plan.applied.get(prefix + name) ?? []).map(({ entry }) => entry), after]);
    }
    await this.writeVersions();
    const moves = new Map([...(await movesIn(git, base, tree))].filter(([name]) => differences.has(name)));
    for (const newName of moves.values()) names.delete(newName);
    const add = (name: string): Promise<unknown> =>
      this.add(name, moves.get(name)).catch((error: unknown) =>
        plan.failures.push({ path: workspacePathOf(record, prefix + name), reason: errorMessage(error) }),
      );
    for (const batch of inBatches([...names])) await Promise.all(batch.map(add));
  }

  /** Compared with an applied version that has more of the user's own change, the worktree's would revert that. */
  private async forgetUserChanges(name: string, theirs: TreeEntry | undefined): Promise<void> {
    const { git, prefix, userChanges } = this.checkout;
    const change = userChanges.get(name);
    if (!change) return;
    for (const { entry } of this.plan.applied.get(prefix + name) ?? [])
      if ((await shareOf(git, change, entry)) > (await shareOf(git, change, theirs)))
        this.plan.applied.delete(prefix + name);
  }

  /** As a checkout would write them, with its filters and line endings. */
  private async writeVersions(): Promise<void> {
    const { git } = this.checkout;
    for (let index = 0; [...this.entries.values()].some(({ length }) => index < length); index++) {
      const lines = [...this.entries].flatMap(([name, { [index]: entry }]) =>
        entry ? `${entry.mode} ${entry.id}\t${name}` : [],
      );
      const target = join(this.folder, String(index));
      const env = { GIT_INDEX_FILE: `${target}.index` };
      await git.run(['update-index', '-z', '--index-info'], { env, input: nulSeparated(lines) });
      await git.run(['checkout-index', '--all', '--force', `--prefix=${target}/`], { env });
    }
  }

  private async add(name: string, newName: string | undefined): Promise<void> {
    const [file, moved] = [await this.read(name), newName === undefined ? undefined : await this.read(newName)];
    if (moved && !moved.ours && file.ours && !isSame(file.base, file.ours)) {
      // The workspace's edits follow the file to its new name.
      const [theirs] = inFormOf(file.ours, [moved.theirs]);
      const merged = await mergeFile(this.checkout.git, file.base, file.ours, theirs);
      if (merged.conflict !== 'notText') {
        this.addResult(file, { state: undefined });
        return this.addResult(moved, merged);
      }
    }
    for (const sides of moved ? [file, moved] : [file])
      this.addResult(sides, await mergeFile(this.checkout.git, sides.base, sides.ours, sides.theirs));
  }

  private addResult({ name, path, ours, entry, history }: Sides, { state, conflict }: Merged): void {
    const { record, plan, checkout } = this;
    if (conflict) plan.conflicts.push({ path, worktreePath: join(record.path, checkout.prefix, name), kind: conflict });
    if (isSame(state, ours)) return;
    plan.files.push({ path, current: ours, state });
    const application = { entry, replaced: versionOf(ours), path, at: Date.now(), hasConflict: conflict === 'lines' };
    plan.applied.set(checkout.prefix + name, [...history, application]);
  }

  private async read(name: string): Promise<Sides> {
    const { record, plan } = this;
    const { prefix } = this.checkout;
    if (name.includes('\uFFFD')) throw new Error('its name is not UTF-8');
    const entries = this.entries.get(name) ?? [];
    const path = workspacePathOf(
      record,
      prefix + (entries[0] && entries.at(-1) ? await this.nameInWorkspace(name) : name),
    );
    const [ours, history] = [await readState(path), plan.applied.get(prefix + name) ?? []];
    const states = await Promise.all(
      entries.map(async (entry, index) => entry && readState(join(this.folder, String(index), name))),
    );
    const versions = inFormOf(ours, states);
    const present = countPresent(history, versions, ours);
    const [base, theirs] = [versions[present], versions.at(-1)];
    return { name, path, base, ours, theirs, entry: entries.at(-1), history: history.slice(0, present) };
  }

  /** The user may have moved the file. */
  private async nameInWorkspace(name: string): Promise<string> {
    const { prefix, base, differences } = this.checkout;
    // A submodule's clone and the workspace's do not share their commits.
    if (prefix || (await readState(workspacePathOf(this.record, name)))) return name;
    const find = async (git: Git): Promise<Map<string, string>> => movesIn(git, base, (await writeTree(git)).tree);
    const newName = (await (this.workspaceMoves ??= gitIn(this.record.sourceRoot).then(find))).get(name);
    return newName === undefined || differences.has(newName) ? name : newName;
  }
}

async function unchanged({ git, base }: CheckoutState, name: string): Promise<Difference> {
  const [line = ''] = await git.fields(['--literal-pathspecs', 'ls-tree', '-z', base, '--', name]);
  const [, mode, id] = /^(\d+) blob (\w+)/.exec(line) ?? [];
  const entry = mode && id ? { mode, id } : undefined;
  return { before: entry, after: entry };
}

export async function planApply(record: WorktreeRecord, { checkouts, outsideGit }: WorktreeState): Promise<ApplyPlan> {
  const plan: ApplyPlan = { files: [], conflicts: [], failures: [], applied: new Map(record.applied) };
  for (const checkout of checkouts)
    await withTemporaryFolder((folder) => new Planner(record, checkout, plan, folder).run());
  for (const name of outsideGit)
    plan.failures.push({
      path: workspacePathOf(record, name),
      reason: 'git ignores it, or it is a repository of its own',
    });
  return plan;
}
