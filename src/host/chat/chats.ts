import { randomUUID } from 'node:crypto';
import { rowsForNewSession, type NextAgent } from '../../core/chat/handover';
import { initialFields, type ChatSnapshot, type InitialFields, type SavedFields } from '../../core/chat/state';
import { chatTitle } from '../../core/chat/text';
import type { TurnResult } from '../../core/chat/turn';
import type { ChatTab } from '../../core/chat/view';
import { Emitter } from '../../core/emitter';
import type { ChatRoots } from '../../core/skills/disk-skill';
import { errorMessage } from '../../core/values';
import type { ChatStore } from '../history/chat-store';
import { ChatWriter, type FileVersion } from '../history/chat-writer';
import { agentTitle as titleOf, DEMO_AGENT_ID, type Settings } from '../settings/settings';
import { Chat, type ChatDependencies } from './chat';
import { mcpSkillsBefore } from './chat-mcp-skills';
import type { ForkPoint } from './open-session';

type Attention = 'finished' | 'failed' | 'waiting';

interface OpenChat {
  chat: Chat;
  writer: ChatWriter;
  viewers: number;
  isUnread: boolean;
}

/** Where a fork ends, and how its agent gets the conversation up to there. */
export interface ForkOptions extends Omit<ForkPoint, 'sessionId'> {
  index: number;
  /** In a new session, with the first message. */
  usesTranscript?: boolean;
}

export interface ChatsDependencies {
  chat: ChatDependencies;
  store: ChatStore;
  home: string;
  settings(): Settings;
  workspaceFolders(): readonly string[];
}

/** In characters. A view and the store each need a whole chat as one string. */
const MAX_CHAT_SIZE = 100_000_000;
const CHAT_IS_FULL = {
  title: 'This chat is full',
  reason: `It has reached the limit of ${MAX_CHAT_SIZE / 1e6} MB, so the agent was stopped. Start a new chat.`,
};

const SUMMARY_FIELDS = new Set([
  'title',
  'agentId',
  'agentTitle',
  'turn',
  'requests',
  'connection',
  'draft',
  'catalog',
  'review',
]);

function attentionFor(result: TurnResult): Attention | undefined {
  if (result.outcome === 'completed' || result.outcome === 'stopped') return 'finished';
  if (result.outcome === 'withdrawn') return undefined;
  const isByUser = result.outcome === 'interrupted' && (result.cause === 'agentStopped' || result.cause === 'reloaded');
  return isByUser ? undefined : 'failed';
}

/** The chats that are open in this window. */
export class Chats {
  /** A chat was opened or closed, or its title, status or skills may have changed. */
  readonly changed = new Emitter();
  readonly opened = new Emitter<Chat>();
  readonly closed = new Emitter<Chat>();
  /** A chat that no view shows has finished, failed or needs the user. */
  readonly needsAttention = new Emitter<{ chat: Chat; reason: Attention }>();
  private readonly open = new Map<string, OpenChat>();
  /** By the chat's file. */
  private readonly closing = new Map<string | undefined, Promise<void>>();

  constructor(private readonly dependencies: ChatsDependencies) {}

  get all(): Chat[] {
    return [...this.open.values()].map(({ chat }) => chat);
  }

  get(id: string): Chat | undefined {
    return this.open.get(id)?.chat;
  }

  /** The open chat that writes this file. */
  forFile(path: string): Chat | undefined {
    return [...this.open.values()].find(({ writer }) => writer.path === path)?.chat;
  }

  tab(chat: Chat): ChatTab {
    const { fields } = chat.state;
    let status: ChatTab['status'] = this.open.get(chat.id)?.isUnread ? 'unread' : 'idle';
    if (fields.connection.phase === 'failed') status = 'failed';
    if (fields.turn !== 'idle') status = 'working';
    if (fields.requests.length > 0) status = 'waiting';
    return { id: chat.id, title: chatTitle(fields), agentTitle: fields.agentTitle, status };
  }

  /** A chat in a workspace folder gets the other workspace folders. Any other chat can have `additionalRoots` of its own. */
  create(agentId: string, cwd: string, fields: Partial<SavedFields> = {}): Chat {
    return this.addNew(
      {
        ...this.fieldsFor(agentId),
        cwd,
        ...fields,
        additionalRoots: this.otherWorkspaceFolders(cwd) ?? fields.additionalRoots ?? [],
      },
      [],
    );
  }

  continueWith(chat: Chat, agentId: string): Promise<void> {
    return chat.continueWith(this.fieldsFor(agentId));
  }

  async load(path: string): Promise<Chat> {
    // A chat that was just closed may still be recording its last turn's changes.
    await this.closing.get(path);
    const { state, version } = await this.dependencies.store.load(path);
    const loaded = this.forFile(path);
    if (loaded) return loaded;
    const { fields, rows } = state.snapshot();
    const { agentId, sessionId, cwd } = fields;
    // Two windows may each have continued one chat, which leaves two files with one id and one session.
    const id = this.open.has(fields.id) ? randomUUID() : fields.id;
    const isSessionInUse =
      sessionId !== undefined &&
      this.all.some(({ state: other }) => other.fields.agentId === agentId && other.fields.sessionId === sessionId);
    const additionalRoots = this.otherWorkspaceFolders(cwd) ?? fields.additionalRoots;
    const earlierAgents = id === fields.id ? fields.earlierAgents : undefined;
    const agentTitle =
      agentId === DEMO_AGENT_ID ? fields.agentTitle : titleOf(this.dependencies.settings(), agentId, fields.agentTitle);
    return this.add(
      {
        fields: {
          ...fields,
          id,
          agentTitle,
          additionalRoots,
          earlierAgents,
          ...(isSessionInUse && { sessionId: undefined }),
        },
        rows,
      },
      isSessionInUse ? { sessionId } : undefined,
      version,
    );
  }

  /** A copy that continues separately, from the end or from before an earlier row. */
  fork(source: Chat, before?: ForkOptions): Chat {
    const { fields, rows } = source.state.snapshot();
    const { agentId, agentTitle, sessionId, imported, epoch, configValues, cursors, pendingContext, usage } = fields;
    const needsTranscript = before ? before.usesTranscript : fields.needsTranscript;
    return this.addNew(
      {
        agentId,
        agentTitle,
        imported: needsTranscript ? undefined : imported,
        epoch,
        configValues,
        defaultValues: fields.defaultValues,
        cursors,
        ...source.roots,
        worktree: fields.worktree,
        leftOutFiles: fields.leftOutFiles,
        mcpSkills: before ? mcpSkillsBefore(source.state, before.index) : fields.mcpSkills,
        ...(!before && { pendingContext, usage }),
        needsTranscript,
        title: `${chatTitle(fields)} (fork)`,
        renamed: true,
      },
      before?.usesTranscript ? rowsForNewSession(source.state, before.index) : rows.slice(0, before?.index),
      sessionId === undefined
        ? undefined
        : { sessionId, cursorId: before?.cursorId, afterMessageId: before?.afterMessageId },
    );
  }

  /** Marks a chat as visible, until the returned function is called. */
  watch(chat: Chat): () => void {
    const entry = this.open.get(chat.id);
    if (!entry) return () => undefined;
    entry.viewers++;
    entry.isUnread = false;
    this.changed.emit();
    return () => entry.viewers--;
  }

  /** Resolves to the chat's file, if it has one. */
  async close(chat: Chat): Promise<string | undefined> {
    const entry = this.open.get(chat.id);
    if (entry?.chat !== chat) return undefined;
    this.open.delete(chat.id);
    const disposed = chat.dispose('closed');
    entry.writer.close();
    const { path } = entry.writer;
    this.closing.set(path, disposed);
    this.closed.emit(chat);
    this.changed.emit();
    await disposed.finally(() => this.closing.delete(path));
    return path;
  }

  /** Closes a chat, and deletes all that we store of it. */
  async delete(chat: Chat): Promise<void> {
    await this.deleteStored(chat.id, await this.close(chat));
  }

  async deleteStored(id: string, path: string | undefined): Promise<void> {
    await this.closing.get(path);
    // The store must see which attachments the open chats use.
    this.flush();
    await this.dependencies.store.delete(id, path);
  }

  async signIn(chat: Chat, methodId: string, signal: AbortSignal): Promise<void> {
    await chat.signIn(methodId, signal);
    const others = this.chatsOn(chat.state.fields.agentId).filter(
      (other) => other !== chat && other.state.fields.signInMessage,
    );
    await Promise.all(others.map((other) => other.startAfterSignIn()));
  }

  /** Its chats disconnect first, so that none reports the end of the process as a crash. Resolves to them. */
  async stopAgent(agentId: string): Promise<Chat[]> {
    const affected = this.chatsOn(agentId).filter(({ state }) => state.fields.connection.phase !== 'offline');
    await Promise.all([
      ...affected.map((chat) => chat.disconnect('agentStopped')),
      this.dependencies.chat.agents.stopAll(agentId),
    ]);
    return affected;
  }

  async restartAgent(agentId: string): Promise<void> {
    await Promise.all((await this.stopAgent(agentId)).map((chat) => chat.start()));
  }

  /** Call it when agents were added, renamed or removed. A chat whose agent is gone keeps the name that it knew. */
  followAgents(): void {
    const settings = this.dependencies.settings();
    for (const chat of this.all) {
      const { agentId, agentTitle, connection } = chat.state.fields;
      const exists = settings.agents.has(agentId);
      chat.setAgentTitle(titleOf(settings, agentId, agentTitle));
      // It failed for a reason that no longer holds.
      if (connection.phase === 'failed' && exists === Boolean(connection.isAgentMissing)) void chat.start();
    }
  }

  /** The chats in a workspace folder follow the workspace. Any other chat keeps its own folders. */
  followWorkspace(): void {
    for (const chat of this.all) {
      const others = this.otherWorkspaceFolders(chat.roots.cwd);
      if (others && others.join('\0') !== chat.roots.additionalRoots.join('\0')) chat.setAdditionalRoots(others);
    }
  }

  refreshSkills(): void {
    for (const chat of this.all) chat.refreshSkills();
  }

  flush(): void {
    for (const { writer } of this.open.values()) writer.flush();
  }

  /** Saves everything and stops every process. A running turn is saved as it is, and ends when its chat is next opened. */
  async shutDown(): Promise<void> {
    for (const { writer } of this.open.values()) writer.close();
    await Promise.all([
      ...this.closing.values(),
      ...this.all.map((chat) => chat.dispose('reloaded')),
      this.dependencies.chat.agents.stopAll(),
    ]);
  }

  private fieldsFor(agentId: string): NextAgent {
    const { dependencies } = this;
    return {
      agentId,
      agentTitle: titleOf(dependencies.settings(), agentId),
      configValues: dependencies.chat.configValues.of(agentId),
    };
  }

  private chatsOn(agentId: string): Chat[] {
    return this.all.filter(({ state }) => state.fields.agentId === agentId);
  }

  private otherWorkspaceFolders(cwd: string): ChatRoots['additionalRoots'] | undefined {
    const folders = this.dependencies.workspaceFolders();
    return folders.includes(cwd) ? folders.filter((folder) => folder !== cwd) : undefined;
  }

  private addNew(fields: InitialFields, rows: ChatSnapshot['rows'], forkOf?: ForkPoint): Chat {
    return this.add({ fields: initialFields(randomUUID(), fields), rows }, forkOf);
  }

  private add({ fields, rows }: ChatSnapshot, forkOf?: ForkPoint, version?: FileVersion): Chat {
    const { store, home } = this.dependencies;
    const pathContext = { roots: [fields.cwd, ...fields.additionalRoots], home };
    const chat = new Chat({ fields: { ...fields, pathContext }, rows }, this.dependencies.chat, forkOf);
    const onError = (error: unknown): void =>
      chat.notify({ severity: 'error', title: 'This chat cannot be saved.', description: errorMessage(error) });
    const isWorthKeeping = (): boolean => !chat.isEmpty || fields.worktree !== undefined;
    const writer = new ChatWriter(store.folder, chat.state, isWorthKeeping, onError, version);
    const entry: OpenChat = { chat, writer, viewers: 0, isUnread: false };
    let requestCount = 0;
    chat.patched.on((patch) => {
      writer.record(patch);
      // Later, so that the other listeners get this patch before those of the disconnection.
      if (writer.contentSize > MAX_CHAT_SIZE)
        queueMicrotask(() => chat.capabilities && void chat.disconnect('failed', CHAT_IS_FULL));
      if (patch.op !== 'set') return;
      if (chat.state.fields.requests.length > requestCount) this.requestAttention(entry, 'waiting');
      requestCount = chat.state.fields.requests.length;
      if (Object.keys(patch.fields).some((key) => SUMMARY_FIELDS.has(key))) this.changed.emit();
    });
    chat.turnEnded.on(({ result }) => {
      const reason = attentionFor(result);
      // By then the next queued message has started, if there is one, and the chat is not finished.
      if (reason) queueMicrotask(() => chat.state.fields.turn === 'idle' && this.requestAttention(entry, reason));
    });
    this.open.set(chat.id, entry);
    this.opened.emit(chat);
    this.changed.emit();
    return chat;
  }

  private requestAttention(entry: OpenChat, reason: Attention): void {
    if (entry.viewers > 0 || this.open.get(entry.chat.id) !== entry) return;
    entry.isUnread ||= reason !== 'waiting';
    this.needsAttention.emit({ chat: entry.chat, reason });
    this.changed.emit();
  }
}
