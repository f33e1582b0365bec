import type { Source } from '../../core/install/source';
import type { SizeLimits, TreeEntry } from '../../core/install/tree';
import type { Log } from '../../core/log';

/** One install, update or removal in progress. */
export interface InstallJob {
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  log: Log;
}

/** One version of a source's files. A path is relative to its top, with `/`, and the top itself is `''`. */
export interface SourceTree {
  /** As it should be recorded, which may differ from what was typed. */
  readonly source: Source;
  /** The folders at or below this one that have a `SKILL.md`. */
  skillFolders(folder: string): Promise<string[]>;
  /** Everything below a folder. It may stop once it is past the limits. */
  list(folder: string, limits: SizeLimits): Promise<TreeEntry[]>;
  /** Undefined if nothing is at that path. */
  entry(path: string): Promise<TreeEntry | undefined>;
  /** A link's content is its target. */
  read(paths: readonly string[]): Promise<Buffer[]>;
  /** The ids that git has for a folder, of which the first is its tree's. */
  gitIds(folder: string): string[];
  /** The earlier versions of a folder, newest first. */
  history(folder: string): AsyncIterable<SourceTree> | Iterable<SourceTree>;
}

export function pathIn(folder: string, name: string): string {
  return [folder, name].filter(Boolean).join('/');
}
