import { basename } from 'node:path';
import * as vscode from 'vscode';
import { sessionsOf } from '../../core/chat/handover';
import { oneLine } from '../../core/chat/text';
import { errorMessage } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import type { StoredChat } from '../../host/history/chat-store';
import type { Host } from '../../host/host';
import { agentTitle as titleOf } from '../../host/settings/settings';
import { includesFolder, type AgentSession } from '../../host/history/agent-sessions';
import { createQuickPick, separator, toRow, type PickItem } from '../ports/quick-input';

export type HistoryEntry = { stored: StoredChat } | { session: AgentSession };
export type HistoryChoice = HistoryEntry & { action: 'open' | 'rename' | 'delete' };
type Item = PickItem & { entry?: HistoryEntry };

const RENAME = { iconPath: new vscode.ThemeIcon('edit'), tooltip: 'Rename' };
const DELETE = { iconPath: new vscode.ThemeIcon('trash'), tooltip: 'Delete' };
const SEARCH_DEBOUNCE_MS = 150;
/** A search reads every chat, so its results show while it runs. */
const SEARCH_UPDATE_MS = 300;
const MIN_QUERY_CHARS = 2;
const MAX_SEARCH_RESULTS = 100;

function formatAge(time: number | undefined): string | undefined {
  if (!time) return undefined;
  const minutes = Math.round((Date.now() - time) / 60_000);
  if (minutes < 60) return minutes < 1 ? 'now' : `${minutes} min ago`;
  return minutes < 24 * 60 ? `${Math.round(minutes / 60)} h ago` : new Date(time).toLocaleDateString();
}

function joinDetails(...parts: (string | undefined | false)[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** Our stored chats and the current agent's own sessions in one list. Typing also searches the messages. */
class HistoryPicker {
  readonly picker = createQuickPick<Item>();
  private stored: { chat: StoredChat; isInWorkspace: boolean }[] = [];
  private sessions: AgentSession[] = [];
  private excerpts = new Map<string, string>();
  private problem?: string;
  private pendingTasks = 0;
  private searchTimer?: NodeJS.Timeout;
  private searchController?: AbortController;
  private isClosed = false;
  private listing?: Promise<void>;

  constructor(
    private readonly host: Pick<Host, 'chats' | 'history' | 'settings'>,
    private readonly current: Chat,
    private readonly roots: readonly string[],
  ) {
    this.picker.placeholder = 'Search chats by title or content';
    this.picker.keepScrollPosition = true;
    this.picker.onDidChangeValue((query) => {
      this.stopSearch();
      const { signal } = (this.searchController = new AbortController());
      this.searchTimer = setTimeout(() => void this.whileBusy(() => this.search(query, signal)), SEARCH_DEBOUNCE_MS);
    });
  }

  close(): void {
    this.isClosed = true;
    this.stopSearch();
    this.picker.dispose();
  }

  async load(): Promise<void> {
    this.host.chats.flush();
    this.listing = this.whileBusy(async () => {
      const chats = await this.host.history.list();
      const folderOf = ({ source, cwd }: StoredChat): string => source ?? cwd;
      const folders = [...new Set(chats.map(folderOf))];
      const included = await Promise.all(folders.map((folder) => includesFolder(this.roots, folder)));
      const ownFolders = new Set(folders.filter((_, index) => included[index]));
      this.stored = chats.map((chat) => ({ chat, isInWorkspace: ownFolders.has(folderOf(chat)) }));
    });
    await this.listing;
    await this.whileBusy(async () => {
      for await (const page of this.current.listSessions(this.roots)) {
        if (this.isClosed) return;
        this.sessions.push(...page);
        if (page.length > 0) this.show();
      }
    });
  }

  private stopSearch(): void {
    clearTimeout(this.searchTimer);
    this.searchController?.abort();
  }

  private async search(query: string, signal: AbortSignal): Promise<void> {
    const excerpts = (this.excerpts = new Map<string, string>());
    if (query.trim().length < MIN_QUERY_CHARS) return;
    // The search corrects the partial summaries among the listed chats.
    await this.listing;
    let shownCount: number | undefined;
    const timer = setInterval(() => {
      if (!signal.aborted && excerpts.size !== shownCount) this.show();
      shownCount = excerpts.size;
    }, SEARCH_UPDATE_MS);
    try {
      for await (const { chat, excerpt } of this.host.history.search(query, signal))
        if (excerpts.set(chat.path, excerpt).size >= MAX_SEARCH_RESULTS) break;
    } finally {
      clearInterval(timer);
    }
  }

  private async whileBusy(task: () => Promise<void>): Promise<void> {
    this.pendingTasks++;
    this.picker.busy = true;
    await task().catch((error: unknown) => (this.problem = errorMessage(error)));
    if (this.isClosed) return;
    this.picker.busy = --this.pendingTasks > 0;
    this.show();
  }

  /** New items would move the highlight to the top. */
  private show(): void {
    const idOf = ({ entry }: Item): string | undefined =>
      entry && ('stored' in entry ? entry.stored.path : entry.session.sessionId);
    const [active] = this.picker.activeItems.filter((row) => row !== this.picker.items[0]);
    this.picker.items = this.items().map(toRow);
    const same = active && this.picker.items.find(({ item }) => idOf(item) === idOf(active.item));
    if (same && (!this.picker.value || same.item.alwaysShow)) this.picker.activeItems = [same];
  }

  private items(): Item[] {
    const { agentId, agentTitle } = this.current.state.fields;
    const settings = this.host.settings();
    const knownSessions = [
      ...this.stored.flatMap(({ chat }) => chat.sessions),
      ...this.host.chats.all.flatMap(({ state }) => sessionsOf(state.fields)),
    ];
    const knownSessionIds = new Set(
      knownSessions.filter((session) => session.agentId === agentId).map(({ sessionId }) => sessionId),
    );
    const canDelete = this.current.capabilities?.delete;
    const storedItem = ({ chat, isInWorkspace }: (typeof this.stored)[number]): Item & { time: number } => ({
      label: chat.title,
      description: joinDetails(
        titleOf(settings, chat.agentId, chat.agentTitle),
        !isInWorkspace && basename(chat.cwd),
        formatAge(chat.updatedAt),
      ),
      detail: this.excerpts.get(chat.path),
      alwaysShow: this.excerpts.has(chat.path),
      buttons: [RENAME, DELETE],
      entry: { stored: chat },
      time: chat.updatedAt,
    });
    const sessionItems = this.sessions
      .filter(({ sessionId }) => !knownSessionIds.has(sessionId))
      .map((session) => ({
        label: oneLine(session.title ?? '', 80) || 'Untitled',
        description: joinDetails(`${agentTitle}'s own history`, formatAge(session.updatedAt)),
        buttons: canDelete ? [DELETE] : [],
        entry: { session },
        time: session.updatedAt ?? 0,
      }));
    const here = [...this.stored.filter(({ isInWorkspace }) => isInWorkspace).map(storedItem), ...sessionItems].sort(
      (a, b) => b.time - a.time,
    );
    const elsewhere = this.stored.filter(({ isInWorkspace }) => !isInWorkspace).map(storedItem);
    return [
      ...(here.length > 0 || this.pendingTasks > 0 ? here : [{ label: 'No chats in this workspace yet' }]),
      ...(this.problem
        ? [{ icon: 'warning', label: 'Some chats could not be listed', description: this.problem }]
        : []),
      ...(elsewhere.length > 0 ? [separator('Other workspaces'), ...elsewhere] : []),
    ];
  }
}

export function pickFromHistory(
  host: Pick<Host, 'chats' | 'history' | 'settings'>,
  current: Chat,
  roots: readonly string[],
): Promise<HistoryChoice | undefined> {
  const history = new HistoryPicker(host, current, roots);
  const { picker } = history;
  return new Promise((resolve) => {
    const choose = (item: Item | undefined, action: HistoryChoice['action']): void => {
      if (!item?.entry) return;
      resolve({ ...item.entry, action });
      picker.hide();
    };
    picker.onDidAccept(() => choose(picker.activeItems[0]?.item, 'open'));
    picker.onDidTriggerItemButton(({ item: row, button }) => choose(row.item, button === RENAME ? 'rename' : 'delete'));
    picker.onDidHide(() => {
      history.close();
      resolve(undefined);
    });
    picker.show();
    void history.load();
  });
}
