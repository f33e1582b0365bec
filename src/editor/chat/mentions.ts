import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Mention } from '../../core/chat/view';
import { logError, type Log } from '../../core/log';
import type { Chat } from '../../host/chat/chat';
import { editorQueries } from '../ports/queries';
import type { ContextSources } from './context-sources';
import { WorkspaceFiles, type FileLists } from './workspace-files';

const MAX_SYMBOL_RESULTS = 8;
/** How long to wait for symbols before saying that no file matches. */
const SYMBOL_TIMEOUT_MS = 400;

async function findSymbols(query: string, log: Log): Promise<Mention[]> {
  if (query.length < 2) return [];
  const symbols = (await editorQueries.symbols(query).catch(logError(log, 'Searching for symbols'))) ?? [];
  return symbols.slice(0, MAX_SYMBOL_RESULTS).map(({ text, path, line = 1, lastLine = line }) => ({
    attachment: { type: 'attachment', kind: 'symbol', label: text, path, lines: [line, lastLine] },
    detail: `${vscode.workspace.asRelativePath(path)}:${line}`,
  }));
}

/** Finds all that `@` can mention. */
export class Mentions implements vscode.Disposable {
  private readonly files: WorkspaceFiles;
  private latestQuery = '';

  constructor(
    private readonly sources: ContextSources,
    snapshots: FileLists,
    private readonly log: Log,
  ) {
    this.files = new WorkspaceFiles(snapshots, log);
  }

  /** Answers at once, and again if a language server then finds symbols. A newer query cancels it. */
  async find(query: string, chat: Chat, respond: (mentions: Mention[]) => void): Promise<void> {
    this.latestQuery = query;
    const answer = (mentions: Mention[]): void => (query === this.latestQuery ? respond(mentions) : undefined);
    const listed = this.sources.list(query, chat);
    if (listed) return answer((await listed.catch(logError(this.log, `Listing @${query}`))) ?? []);
    const searchFiles = await this.files.prepare(query, chat.state.fields);
    if (query !== this.latestQuery) return;
    const [files, others] = [searchFiles(), this.sources.find(query, chat)];
    const search = findSymbols(query, this.log);
    const hasAny = files.length + others.length > 0;
    const early = hasAny ? undefined : await Promise.race([search, delay(SYMBOL_TIMEOUT_MS, undefined)]);
    if (!early?.length) answer([...files, ...others]);
    const symbols = await search;
    if (symbols.length > 0) answer([...files, ...others, ...symbols]);
  }

  dispose(): void {
    this.files.dispose();
  }
}
