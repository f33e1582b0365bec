import { existsSync, rmSync, statSync } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isFolderPath, parseGitSource, type GitSource, type Source } from '../../core/install/source';
import { logError } from '../../core/log';
import { isSkillFileName } from '../../core/skills/disk-skill';
import { ignoreMissing } from '../fs/missing';
import { expandVariables } from '../settings/variables';
import { FolderTree } from './folder-tree';
import { BareRepository } from './git-fetch';
import { GitTree } from './git-tree';
import type { InstallJob, SourceTree } from './source-tree';

/** `skills update` appends the skill's folder to a `file:` URL unless it ends in `.git`, and then cannot clone it. */
function withGitFolder(source: GitSource): GitSource {
  const url = `${source.url.replace(/\/$/, '')}/.git`;
  return /^file:.*(?<!\.git)$/.test(source.url) && existsSync(fileURLToPath(url)) ? { ...source, url } : source;
}

/** Reads what the user typed. As in the `skills` package, `a/b` means GitHub even if there is such a folder. */
export function parseSource(input: string, cwd: string, home: string, env: NodeJS.ProcessEnv): Source {
  // Windows Explorer copies a path with quotes.
  const text = input.trim().replace(/^"(.*)"$/, '$1');
  const isPlainFolder = /^[^/:]+\/?$/.test(text) && existsSync(resolve(cwd, text));
  if (!isFolderPath(text) && !isPlainFolder)
    return withGitFolder(parseGitSource(text, env.GH_HOST?.trim() || undefined));
  const path = resolve(cwd, expandVariables(text, { home, env }));
  const isFile = isSkillFileName(path) && statSync(path, { throwIfNoEntry: false })?.isFile();
  return { type: 'local', path: isFile ? dirname(path) : path };
}

/** The sources that one command has opened, in temporary folders. Each is fetched once. */
export class Downloads {
  private readonly trees = new Map<string, Promise<SourceTree>>();
  private readonly folders: string[] = [];

  private constructor(readonly job: InstallJob) {}

  /** Removes the temporary folders when the task ends. */
  static async during<Result>(job: InstallJob, task: (downloads: Downloads) => Promise<Result>): Promise<Result> {
    const downloads = new Downloads(job);
    // A window may be closed or reloaded while a preview is open, and then the task never ends.
    const onExit = (): void => downloads.folders.forEach((folder) => rmSync(folder, { recursive: true, force: true }));
    process.once('exit', onExit);
    try {
      return await task(downloads);
    } finally {
      process.off('exit', onExit);
      for (const folder of downloads.folders)
        await rm(folder, { recursive: true, force: true, maxRetries: 3 }).catch(
          logError(job.log, `Removing ${folder}`),
        );
    }
  }

  async temporaryFolder(): Promise<string> {
    const folder = await mkdtemp(join(tmpdir(), 'skillet-install-'));
    this.folders.push(folder);
    return folder;
  }

  open(source: Source): Promise<SourceTree> {
    const key = JSON.stringify(source);
    const tree = this.trees.get(key) ?? this.fetch(source);
    this.trees.set(key, tree);
    return tree;
  }

  private async fetch(source: Source): Promise<SourceTree> {
    if (source.type !== 'local')
      return GitTree.fetch(source, await BareRepository.create(await this.temporaryFolder(), this.job));
    const stats = await stat(source.path).catch(ignoreMissing);
    if (!stats?.isDirectory()) throw new Error(`${source.path} ${stats ? 'is not a folder' : 'does not exist'}.`);
    return new FolderTree(source);
  }
}
