// The ignored files that were made in a worktree. Neither Apply nor a branch takes them along.
import { existsSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreMissing } from '../fs/missing';
import { readState } from '../review/disk';
import { workspacePathOf } from './apply-plan';
import { gitIn } from './checkout';
import { copiedFiles, saveCopiedFiles } from './copied-files';
import type { WorktreeRecord } from './record';

function setupFile({ path }: WorktreeRecord): string {
  return `${path}.setup`;
}

/** A folder is one entry, unless files were copied into it. Leaves out those, and what the setup command made. */
export async function newIgnoredFiles(record: WorktreeRecord): Promise<string[]> {
  const { all: copied } = await copiedFiles(record);
  const fromSetup = JSON.parse((await readFile(setupFile(record), 'utf8').catch(ignoreMissing)) ?? '[]') as string[];
  const known = new Set([...copied, ...fromSetup]);
  const parents = new Set(copied.flatMap((name) => [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index))));
  const found: string[] = [];
  const add = async (name: string): Promise<void> => {
    if (known.has(name)) return;
    const inner = parents.has(name) && (await readdir(join(record.path, name)).catch(ignoreMissing));
    if (inner) for (const entry of inner) await add(`${name}/${entry}`);
    else found.push(name);
  };
  for (const { name: prefix } of [{ name: '' }, ...record.submodules]) {
    if (!existsSync(join(record.path, prefix, '.git'))) continue;
    const git = await gitIn(join(record.path, prefix));
    const options = ['--ignored=matching', '--untracked-files=normal', '--ignore-submodules', '--no-renames'];
    for (const line of await git.fields(['status', '--porcelain', '-z', ...options]))
      if (line.startsWith('!! ')) await add(prefix + line.slice('!! '.length).replace(/\/$/, ''));
  }
  return found;
}

/** The workspace's paths of the new ignored files that it does not have. */
export async function unappliedIgnoredFiles(record: WorktreeRecord): Promise<string[]> {
  const paths: string[] = [];
  for (const name of await newIgnoredFiles(record)) {
    const path = workspacePathOf(record, name);
    // A file that cannot be read counts as different.
    const [ours, theirs] = await Promise.all([path, join(record.path, name)].map(readState)).catch(() => []);
    if (!ours || ours.bytes !== theirs?.bytes) paths.push(path);
  }
  return paths;
}

/** What the setup command did to ignored files is not the agent's work. */
export async function saveSetupFiles(record: WorktreeRecord): Promise<void> {
  await writeFile(setupFile(record), JSON.stringify(await newIgnoredFiles(record)));
  await saveCopiedFiles(record, (await copiedFiles(record)).all);
}
