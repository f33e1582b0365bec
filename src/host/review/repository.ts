// The user's own repositories. Only staging and worktrees write to one, or run its filters.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withoutEditorVariables } from '../../acp/process/environment';
import { findGit } from '../../acp/process/find-git';
import { ancestorsOf, segmentsBelow } from '../../core/paths';
import { LINK_MODE, type FileState } from '../../core/review/compare';
import { groupBy } from '../../core/values';
import { versionOf } from './blob-store';
import { Git, type Difference, type TreeEntry } from './git';

/** A git hook or alias may have started the editor with these. */
const LOCATION_VARIABLE = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/i;

const MAX_REFLOG_ENTRIES = 100;

export function userGit(program: string, cwd: string, config: readonly string[] = []): Git {
  const inherited = Object.entries(withoutEditorVariables(process.env));
  const env = Object.fromEntries(inherited.filter(([name]) => !LOCATION_VARIABLE.test(name)));
  const settings = ['core.fsmonitor=false', ...config].flatMap((setting) => ['-c', setting]);
  return new Git(program, cwd, ['--no-optional-locks', ...settings], env);
}

export function repositoryRootOf(folder: string): string | undefined {
  return ancestorsOf(folder).find((candidate) => existsSync(join(candidate, '.git')));
}

/** Groups paths by the nearest repository. Those in none are left out. */
export function byRepository(paths: Iterable<string>): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const [folder, members] of groupBy(paths, dirname)) {
    const root = repositoryRootOf(folder);
    if (root) groups.set(root, (groups.get(root) ?? []).concat(members));
  }
  return groups;
}

/** A committed file as it would be on disk, going by versions that were on disk. No filter has to run for that. */
function asOnDisk(bytes: string, { mode }: TreeEntry, known: readonly FileState[]): FileState {
  if (mode === '120000') return { bytes, mode: LINK_MODE };
  const files = known.filter((state) => state !== undefined);
  const isExecutable = mode === '100755';
  const sameMode = files.find((state) => state.mode !== LINK_MODE && Boolean(state.mode & 0o100) === isExecutable);
  const largeFileId = /^version https:\/\/git-lfs\S+\noid sha256:(\w+)/.exec(bytes)?.[1];
  const usesCrlf =
    !bytes.includes('\r\n') &&
    !bytes.includes('\0') &&
    files.length > 0 &&
    files.every((state) => state.bytes.includes('\r\n'));
  const largeFile = largeFileId ? files.find((state) => versionOf(state)?.blob === largeFileId) : undefined;
  return {
    bytes: largeFile?.bytes ?? (usesCrlf ? bytes.replaceAll('\n', '\r\n') : bytes),
    mode: sameMode?.mode ?? (isExecutable ? 0o755 : 0o644),
  };
}

export class Repository {
  private constructor(readonly git: Git) {}

  /** Undefined without git. */
  static async at(root: string): Promise<Repository | undefined> {
    const program = await findGit();
    return program ? new Repository(userGit(program, root)) : undefined;
  }

  nameOf(path: string): string {
    return segmentsBelow(this.git.cwd, path)?.join('/') ?? '';
  }

  /** Empty before the first commit. */
  async head(): Promise<string> {
    return (await this.git.lineIfAny(['rev-parse', '--quiet', '--verify', 'HEAD'])) ?? '';
  }

  headAt(time: number): Promise<string> {
    return this.git.line(['rev-list', '-1', `--before=${new Date(time).toISOString()}`, 'HEAD']);
  }

  /** The latest moves of `HEAD`, the last one first. */
  async moves(): Promise<string[]> {
    return this.git.fields(['reflog', `-${MAX_REFLOG_ENTRIES}`, '-z', '--date=unix', '--format=%H %gd %gs']);
  }

  /** The files that changed between two commits, except through a commit in `moves` that is later than `lastKnown`. */
  async checkedOut(
    from: string,
    to: string,
    moves: readonly string[],
    lastKnown?: string,
  ): Promise<Map<string, Difference>> {
    const moved = await this.differences(from, to);
    for (const [index, move] of moves.entries()) {
      if (move === lastKnown) break;
      const [[commit = '', , action = ''], [parent = ''] = []] = [move.split(' '), moves[index + 1]?.split(' ')];
      if (action.startsWith('commit'))
        for (const name of (await this.differences(parent, commit)).keys()) moved.delete(name);
    }
    return moved;
  }

  /** Like `differences`, but without what differs only because `to` is on a branch that never had the work in `from`. */
  async committedSince(from: string, to: string): Promise<Map<string, Difference>> {
    const all = await this.differences(from, to);
    if (all.size === 0 || !(await this.treeOf(from))) return all;
    const base = (await this.git.lineIfAny(['merge-base', from, to])) ?? '';
    // A commit that no branch has was amended or rebased.
    if (base === from || !(await this.git.line(['for-each-ref', '--count=1', '--contains', from, 'refs/heads'])))
      return all;
    const own = await this.differences(base, to);
    return new Map([...all].filter(([name]) => own.has(name)));
  }

  /** The files that change when `HEAD` moves. */
  async headFiles(): Promise<string[]> {
    const folder = await this.git.line(['rev-parse', '--absolute-git-dir']);
    return ['HEAD', 'index', 'logs/HEAD'].map((name) => join(folder, name));
  }

  /** A commit that is empty or no longer exists counts as having no files. */
  async differences(from: string, to: string): Promise<Map<string, Difference>> {
    const treeOf = async (commit: string): Promise<string> =>
      (await this.treeOf(commit)) ?? this.git.line(['hash-object', '-t', 'tree', '--stdin']);
    return this.git.differences(await treeOf(from), await treeOf(to), '--no-renames', '--ignore-submodules');
  }

  /** Both sides of a difference. `known` are versions of the file that were on disk. */
  async sides({ before, after }: Difference, known: readonly FileState[]): Promise<FileState[]> {
    const blobs = (await this.git.blobs([before, after].flatMap((entry) => entry?.id ?? []))).values();
    return [before, after].map((entry) => entry && asOnDisk(blobs.next().value ?? '', entry, known));
  }

  private async treeOf(commit: string): Promise<string | undefined> {
    return commit ? this.git.lineIfAny(['rev-parse', '--quiet', '--verify', `${commit}^{tree}`]) : undefined;
  }
}
