import type { Stats } from 'node:fs';
import { lstat, readdir, readFile, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { FolderSource } from '../../core/install/source';
import type { SizeLimits, TreeEntry } from '../../core/install/tree';
import { ignoreMissing } from '../fs/missing';
import { pathIn, type SourceTree } from './source-tree';

const MAX_SEARCHED_FOLDERS = 10_000;

/** Undefined for a socket, a pipe or a device, which could not be copied. */
function toEntry(name: string, stats: Stats): TreeEntry | undefined {
  if (stats.isSymbolicLink()) return { name, kind: 'link', size: stats.size };
  return stats.isFile() ? { name, kind: stats.mode & 0o100 ? 'executable' : 'file', size: stats.size } : undefined;
}

/** A folder on disk. Links inside it are listed, and never followed. */
export class FolderTree implements SourceTree {
  constructor(
    readonly source: FolderSource,
    private readonly isSkipped = (name: string): boolean => name === '.git',
  ) {}

  async skillFolders(start: string): Promise<string[]> {
    const [queue, found] = [[start], [] as string[]];
    for (const [index, folder] of queue.entries()) {
      if (index === MAX_SEARCHED_FOLDERS)
        throw new Error(`${this.source.path} has more than 10,000 folders. Name a folder inside it.`);
      for (const child of await readdir(join(this.source.path, folder), { withFileTypes: true })) {
        if (child.isDirectory()) {
          if (child.name !== '.git' && child.name !== 'node_modules') queue.push(pathIn(folder, child.name));
        } else if (child.name === 'SKILL.md') found.push(folder);
      }
    }
    return found;
  }

  async list(start: string, limits: SizeLimits): Promise<TreeEntry[]> {
    const [queue, entries] = [[''], [] as TreeEntry[]];
    for (const folder of queue)
      for (const child of (await readdir(join(this.source.path, start, folder))).sort()) {
        if (this.isSkipped(child)) continue;
        const name = pathIn(folder, child);
        const stats = await lstat(join(this.source.path, start, name));
        const entry = toEntry(name, stats);
        if (stats.isDirectory()) queue.push(name);
        if (entry && entries.push(entry) > limits.files) return entries;
      }
    return entries;
  }

  async entry(path: string): Promise<TreeEntry | undefined> {
    const stats = await lstat(join(this.source.path, path)).catch(ignoreMissing);
    return stats && toEntry(path, stats);
  }

  async read(paths: readonly string[]): Promise<Buffer[]> {
    const contents: Buffer[] = [];
    for (const path of paths.map((name) => join(this.source.path, name)))
      contents.push(await ((await lstat(path)).isSymbolicLink() ? readlink(path, 'buffer') : readFile(path)));
    return contents;
  }

  gitIds(): string[] {
    return [];
  }

  history(): SourceTree[] {
    return [];
  }
}
