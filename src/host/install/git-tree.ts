import { checkRef, type GitSource } from '../../core/install/source';
import type { TreeEntry } from '../../core/install/tree';
import { MissingRefError, type BareRepository } from './git-fetch';
import type { SourceTree } from './source-tree';

/** How far back to look for the version that a lock file names. */
const HISTORY_LIMITS = { commits: 1000, versions: 50 };
const KINDS: Record<string, TreeEntry['kind']> = { '100755': 'executable', '120000': 'link', '160000': 'submodule' };

/** One commit. Files are read as git stores them, so their hash is the same on every system. */
export class GitTree implements SourceTree {
  private readonly files = new Map<string, TreeEntry & { id: string }>();
  private readonly folderIds = new Map<string, string>();
  private deepened?: Promise<unknown>;

  private constructor(
    readonly source: GitSource,
    private readonly repository: BareRepository,
    private readonly commit: string,
  ) {}

  static async fetch(source: GitSource, repository: BareRepository): Promise<GitTree> {
    const { url, ref = 'HEAD', subpath, isWebLink } = source;
    try {
      return await new GitTree(source, repository, await repository.fetch(url, ref, 1)).load('');
    } catch (error) {
      if (!(error instanceof MissingRefError) || !isWebLink || !subpath) throw error;
      const [next, ...rest] = subpath.split('/');
      const longer = async (): Promise<GitTree> =>
        GitTree.fetch({ ...source, ref: checkRef(`${ref}/${next}`), subpath: rest.join('/') }, repository);
      return longer().catch(() => Promise.reject(error));
    }
  }

  skillFolders(folder: string): Promise<string[]> {
    const paths = [...this.files.keys()].filter((path) => !folder || path.startsWith(`${folder}/`));
    return Promise.resolve(paths.flatMap((path) => /^(?:(.*)\/)?SKILL\.md$/s.exec(path)?.slice(1).join('') ?? []));
  }

  list(folder: string): Promise<TreeEntry[]> {
    const prefix = folder && `${folder}/`;
    const inside = [...this.files.values()].filter(({ name }) => name.startsWith(prefix));
    return Promise.resolve(inside.map((entry) => ({ ...entry, name: entry.name.slice(prefix.length) })));
  }

  entry(path: string): Promise<TreeEntry | undefined> {
    return Promise.resolve(this.files.get(path));
  }

  async read(paths: readonly string[]): Promise<Buffer[]> {
    const blobs = await this.repository.git.blobs(paths.map((path) => this.files.get(path)?.id ?? ''));
    return blobs.map((blob) => Buffer.from(blob, 'latin1'));
  }

  gitIds(folder: string): string[] {
    const id = this.folderIds.get(folder);
    // For the top folder, the `skills` package records what GitHub's API answers, which can be the commit.
    return id ? [id, ...(folder ? [] : [this.commit])] : [];
  }

  async *history(folder: string): AsyncIterable<SourceTree> {
    const { source, repository, commit } = this;
    await (this.deepened ??= repository.fetch(source.url, source.ref ?? 'HEAD', HISTORY_LIMITS.commits));
    const commits = await repository.git.line(['rev-list', `-${HISTORY_LIMITS.versions}`, commit, '--', folder || '.']);
    for (const earlier of commits.split('\n').filter(Boolean))
      yield await new GitTree(source, repository, earlier).load(folder);
  }

  private async load(folder: string): Promise<this> {
    const { git } = this.repository;
    if (!folder) this.folderIds.set('', await git.line(['rev-parse', `${this.commit}^{tree}`]));
    for (const line of await git.fields(['ls-tree', '-rtlz', this.commit, ...(folder ? ['--', folder] : [])])) {
      const tab = line.indexOf('\t');
      const [mode = '', type, id = '', size] = line.slice(0, tab).split(/ +/);
      const name = line.slice(tab + 1);
      if (type === 'tree') this.folderIds.set(name, id);
      else this.files.set(name, { name, id, kind: KINDS[mode] ?? 'file', size: Number(size) || 0 });
    }
    return this;
  }
}
