// Works out what applying a worktree has to write in the workspace.
import { join } from 'node:path';
import { segmentsBelow } from '../../core/paths';
import { isSame, LINK_MODE, type FileState } from '../../core/review/compare';
import { presentSteps } from '../../core/review/steps';
import { errorMessage } from '../../core/values';
import { isSameVersion, versionOf } from '../review/blob-store';
import { MAX_FILE_BYTES, readState } from '../review/disk';
import type { Difference, Git, TreeEntry } from '../review/git';
import type { AppliedFile } from '../review/applied-steps';
import { inBatches } from '../review/turn-observer';
import type { CheckoutState, WorktreeState } from './changes';
import { inFormOf, mergeFile, type Merged } from './merge-file';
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
function workspacePathOf({ path, cwd, source, sourceRoot }: WorktreeRecord, name: string): string {
  const inside = segmentsBelow(cwd, join(path, name));
  return inside ? join(source, ...inside) : join(sourceRoot, name);
}

/** As a checkout would write it. */
async function readEntry(git: Git, name: string, entry: TreeEntry | undefined): Promise<FileState> {
  if (!entry) return undefined;
  const isLink = entry.mode === '120000';
  const bytes = await git.run(['cat-file', ...(isLink ? ['blob'] : ['--filters', `--path=${name}`]), entry.id]);
  if (bytes.length > MAX_FILE_BYTES) throw new Error(`it is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  return { bytes: bytes.toString('latin1'), mode: isLink ? LINK_MODE : Number.parseInt(entry.mode.slice(3), 8) };
}

/**
 * How many of a file's applications are still in it. That is read from the file, so an undo, a redo, a stash and a
 * failed write need no bookkeeping. `versions` starts with the base.
 */
function countPresent(history: readonly Application[], versions: readonly FileState[], ours: FileState): number {
  const isPresent = ({ replaced }: Application, index: number): boolean =>
    !isSameVersion(replaced, versionOf(ours)) &&
    presentSteps([{ before: versions[index], after: versions[index + 1], isExact: true }], ours).includes(true);
  return history.findLastIndex(isPresent) + 1;
}

class Planner {
  readonly plan: ApplyPlan;

  constructor(private readonly record: WorktreeRecord) {
    this.plan = { files: [], conflicts: [], failures: [], applied: new Map(record.applied) };
  }

  async addCheckout(checkout: CheckoutState): Promise<void> {
    const { record, plan } = this;
    const ownerOf = (name: string): string =>
      record.submodules.findLast((submodule) => name.startsWith(submodule.name))?.name ?? '';
    // The agent may have taken back a change that was applied.
    const earlier = [...plan.applied.keys()].filter((name) => ownerOf(name) === checkout.prefix);
    const names = new Set([
      ...checkout.differences.keys(),
      ...earlier.map((name) => name.slice(checkout.prefix.length)),
    ]);
    for (const batch of inBatches([...names]))
      await Promise.all(
        batch.map((name) =>
          this.addFile(checkout, name).catch((error: unknown) =>
            plan.failures.push({ path: workspacePathOf(record, checkout.prefix + name), reason: errorMessage(error) }),
          ),
        ),
      );
  }

  private async addFile(checkout: CheckoutState, name: string): Promise<void> {
    const { record, plan } = this;
    const { git, prefix, differences } = checkout;
    if (name.includes('\uFFFD')) throw new Error('its name is not UTF-8');
    const [path, history] = [workspacePathOf(record, prefix + name), plan.applied.get(prefix + name) ?? []];
    const { before, after } = differences.get(name) ?? (await unchanged(checkout, name));
    const ours = await readState(path);
    const states: FileState[] = [];
    for (const entry of [before, ...history.map((application) => application.entry), after])
      states.push(await readEntry(git, name, entry));
    const versions = inFormOf(ours, states);
    const present = countPresent(history, versions, ours);
    const { state, conflict } = await mergeFile(git, versions[present], ours, versions.at(-1));
    if (conflict) plan.conflicts.push({ path, worktreePath: join(record.path, prefix, name), kind: conflict });
    if (isSame(state, ours)) return;
    plan.files.push({ path, current: ours, state });
    plan.applied.set(prefix + name, [...history.slice(0, present), { entry: after, replaced: versionOf(ours) }]);
  }
}

async function unchanged({ git, base }: CheckoutState, name: string): Promise<Difference> {
  const [line = ''] = await git.fields(['--literal-pathspecs', 'ls-tree', '-z', base, '--', name]);
  const [, mode, id] = /^(\d+) blob (\w+)/.exec(line) ?? [];
  const entry = mode && id ? { mode, id } : undefined;
  return { before: entry, after: entry };
}

export async function planApply(record: WorktreeRecord, { checkouts, outsideGit }: WorktreeState): Promise<ApplyPlan> {
  const planner = new Planner(record);
  for (const checkout of checkouts) await planner.addCheckout(checkout);
  for (const name of outsideGit)
    planner.plan.failures.push({
      path: workspacePathOf(record, name),
      reason: 'git ignores it, or it is a repository of its own',
    });
  return planner.plan;
}
