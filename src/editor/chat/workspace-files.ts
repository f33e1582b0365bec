import { lstatSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import fuzzysort, { type Prepared } from 'fuzzysort';
import * as vscode from 'vscode';
import type { Attachment } from '../../core/chat/draft';
import type { ChatFields } from '../../core/chat/state';
import type { Mention } from '../../core/chat/view';
import { logError, type Log } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import { fileAttachment } from '../../host/chat/attachments';
import { listByGit } from '../../host/fs/ignored-files';
import type { Snapshots } from '../../host/review/snapshots';
import { WorktreePaths } from '../../host/worktrees/paths';
import { editorQueries } from '../ports/queries';

const MAX_INDEXED_FILES = 100_000;
const MAX_RESULTS = 20;
/** Before anything is typed, the other kinds of context must be in view too. */
const MAX_RESULTS_WITHOUT_QUERY = 5;
const LIST_TTL_MS = 60_000;

export type FileLists = Pick<Snapshots, 'filesIn'>;

interface Entry {
  path: string;
  isFolder: boolean;
  searchKey: Prepared;
}

interface Listing {
  own: Entry[];
  ignored: Entry[];
}

function findFiles(): Thenable<vscode.Uri[]> {
  const excluded = ['files', 'search'].flatMap((section) =>
    Object.entries(vscode.workspace.getConfiguration(section).get<Record<string, unknown>>('exclude') ?? {})
      // Braces do not nest in the editor's patterns.
      .filter(([pattern, isOn]) => isOn === true && !pattern.includes('{'))
      .map(([pattern]) => pattern),
  );
  return vscode.workspace.findFiles('**/*', `{${excluded.join(',')}}`, MAX_INDEXED_FILES);
}

async function listWorkspace(log: Log): Promise<Listing> {
  const roots = new Set(vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath));
  const [found, ...byGit] = await Promise.all([
    findFiles(),
    ...[...(vscode.workspace.isTrusted ? roots : [])].map((root) =>
      listByGit(root).catch(logError(log, `Listing the ignored files in ${root}`)),
    ),
  ]);
  // Ignored files may have used up the limit.
  const more = found.length < MAX_INDEXED_FILES ? [] : byGit.flatMap((listing) => listing?.files ?? []);
  const files = [...new Set([...found.map(({ fsPath }) => fsPath), ...more.slice(0, MAX_INDEXED_FILES)])].sort();
  const ignored = new Set(byGit.flatMap((listing) => listing?.ignored ?? []));
  return toListing(files, roots, ignored, (path) => vscode.workspace.asRelativePath(path));
}

/** The editor's search covers only the workspace. */
async function listWorktree(cwd: string, snapshots: FileLists): Promise<Listing> {
  const [own, { ignored }] = await Promise.all([snapshots.filesIn(cwd, cwd), listByGit(cwd)]);
  // Git also lists the files that were deleted, and the folders that it ignores.
  const files = [...own, ...ignored]
    .slice(0, MAX_INDEXED_FILES)
    .filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false);
  const nameOf = (path: string): string => segmentsBelow(cwd, path)?.join('/') ?? path;
  return toListing(files.sort(), new Set([cwd]), new Set(ignored), nameOf);
}

function toListing(
  files: readonly string[],
  roots: ReadonlySet<string>,
  ignored: ReadonlySet<string>,
  nameOf: (path: string) => string,
): Listing {
  const listing: Listing = { own: [], ignored: [] };
  const folders = new Map<string, boolean>();
  const isIgnored = (path: string): boolean => {
    const folder = dirname(path);
    if (!roots.has(folder) && folder !== path && !folders.has(folder)) folders.set(folder, isIgnored(folder));
    return ignored.has(path) || folders.get(folder) === true;
  };
  const add = (path: string, isFolder: boolean): unknown =>
    listing[isIgnored(path) ? 'ignored' : 'own'].push({
      path,
      isFolder,
      searchKey: fuzzysort.prepare(nameOf(path)),
    });
  for (const path of files) add(path, false);
  for (const path of folders.keys()) add(path, true);
  return listing;
}

function toMention({ path, isFolder, searchKey }: Entry): Mention {
  const attachment: Attachment = isFolder
    ? { type: 'attachment', kind: 'folder', label: basename(path), path }
    : fileAttachment(path);
  return { attachment, detail: searchKey.target };
}

function matching(entries: Entry[], query: string, limit: number): Entry[] {
  if (limit === 0) return [];
  return fuzzysort.go(query, entries, { key: (entry) => entry.searchKey, limit, threshold: 0.2 }).map(({ obj }) => obj);
}

function openFilesFirst({ own, ignored }: Listing, paths?: WorktreePaths): Entry[] {
  const open = new Set(editorQueries.openFiles().map(({ path }) => paths?.toWorktree(path) ?? path));
  const others = own.filter(({ path, searchKey }) => !open.has(path) && !searchKey.target.startsWith('.'));
  return [...own, ...ignored]
    .filter(({ path }) => open.has(path))
    .concat(others)
    .slice(0, MAX_RESULTS_WITHOUT_QUERY);
}

/** The files and folders of the workspace or of a chat's worktree, for `@`. Those that git ignores come last. */
export class WorkspaceFiles implements vscode.Disposable {
  private listing?: Promise<Listing>;
  /** Set if the listing is a worktree's. */
  private listedFolder?: string;
  private isStale = false;
  private expiry?: NodeJS.Timeout;
  private readonly watcher = vscode.workspace.createFileSystemWatcher('**/*', false, true, false);

  constructor(
    private readonly snapshots: FileLists,
    private readonly log: Log,
  ) {
    for (const on of [this.watcher.onDidCreate, this.watcher.onDidDelete]) on(() => (this.isStale = true));
  }

  /** Resolves to the search, so that the caller can skip one that has been overtaken. */
  async prepare(query: string, fields: ChatFields): Promise<() => Mention[]> {
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => (this.listing = undefined), LIST_TTL_MS);
    // A bare `@` starts a new mention, so it sees files made since the last one.
    const folder = fields.worktree && fields.cwd;
    if (!this.listing || folder !== this.listedFolder || (!query && (this.isStale || folder))) {
      const list = (cwd: string): Promise<Listing> =>
        listWorktree(cwd, this.snapshots).catch(
          (error: unknown) => logError(this.log, `Listing ${cwd}`)(error) ?? { own: [], ignored: [] },
        );
      [this.listing, this.listedFolder, this.isStale] = [
        folder ? list(folder) : listWorkspace(this.log),
        folder,
        false,
      ];
    }
    const listing = await this.listing;
    return () => {
      if (!query) return openFilesFirst(listing, WorktreePaths.of(fields)).map(toMention);
      const own = matching(listing.own, query, MAX_RESULTS);
      return [...own, ...matching(listing.ignored, query, MAX_RESULTS - own.length)].map(toMention);
    };
  }

  dispose(): void {
    clearTimeout(this.expiry);
    this.watcher.dispose();
  }
}
