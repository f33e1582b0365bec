import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { SavedFields } from '../../core/chat/state';
import { segmentsBelow } from '../../core/paths';
import { escapeRegExp } from '../../core/values';
import { repositoryRootOf } from '../review/repository';

/** Translates between the workspace's paths and a worktree's. A path that neither has stays as it is. */
export class WorktreePaths {
  /** The innermost is first. */
  private readonly pairs: [workspace: string, worktree: string][];
  private readonly root: string;

  constructor(
    readonly source: string,
    cwd: string,
  ) {
    this.root = repositoryRootOf(cwd) ?? cwd;
    const sourceRoot = resolve(source, relative(cwd, this.root));
    this.pairs = [[source, cwd]];
    // Through a link, the folders above the source are not the repository's.
    if (existsSync(join(sourceRoot, '.git'))) this.pairs.push([sourceRoot, this.root]);
  }

  static of({ worktree, cwd }: Pick<SavedFields, 'worktree' | 'cwd'>): WorktreePaths | undefined {
    return worktree && new WorktreePaths(worktree.source, cwd);
  }

  toWorktree(path: string): string {
    return segmentsBelow(this.root, path) ? path : this.translate(path, 0, 1);
  }

  toWorkspace(path: string): string {
    return this.translate(path, 1, 0);
  }

  /** For captured output, such as a stack trace. */
  textToWorktree(text: string): string {
    const folders = [this.root, ...this.pairs.map(([workspace]) => workspace)].map(escapeRegExp);
    return text.replace(new RegExp(`(?<![\\w.-])(?:${folders.join('|')})(?![\\w-]|\\.\\w)`, 'g'), (folder) =>
      this.toWorktree(folder),
    );
  }

  private translate(path: string, from: 0 | 1, to: 0 | 1): string {
    for (const pair of this.pairs) {
      const rest = segmentsBelow(pair[from], path);
      if (rest) return join(pair[to], ...rest);
    }
    return path;
  }
}
