import { isBlank, prependDraft, type Draft } from '../../core/chat/draft';
import { ChatState, type ReadonlyChatState } from '../../core/chat/patches';
import { initialFields } from '../../core/chat/state';
import type { TurnResult } from '../../core/chat/turn';
import { summarizeChanges, summarizeChat, type CandidateSummary } from '../../core/compare/summary';
import { logError, type Log } from '../../core/log';
import { errorMessage } from '../../core/values';
import type { Chat } from '../chat/chat';
import type { Chats } from '../chat/chats';
import type { ChatStore } from '../history/chat-store';
import type { Worktree, Worktrees } from '../worktrees/worktrees';
import type { CandidateRecord } from './comparison-store';
import { runCheck } from './run-check';

/** The check's whole output opens in an editor. */
const SHOWN_OUTPUT_CHARS = 2000;

export interface CandidateDependencies {
  chats: Chats;
  history: Pick<ChatStore, 'pathOf' | 'load'>;
  worktrees: Worktrees;
  isTrusted(): boolean;
  log: Log;
}

/** What a candidate needs of its comparison. */
export interface CandidateOwner {
  firstMessage: Draft;
  checkCommand(): string;
  /** With `isStored`, the change is to its record. */
  onChange(isStored?: boolean): void;
}

/** One agent in a comparison: an ordinary chat in a worktree, with that worktree's changes and its check. */
export class Candidate {
  /** It outlives the chat, which the user may close. */
  private state: ReadonlyChatState;
  private changes?: CandidateSummary['changes'];
  private turnStartedAt?: number;
  private check?: AbortController;
  /** Also waits for a check that was replaced, and is still being stopped. */
  private checksEnded: Promise<void> = Promise.resolve();
  private listing?: Promise<void>;
  private isListStale = false;
  private isDisposed = false;
  private listeners: (() => void)[] = [];

  constructor(
    readonly record: CandidateRecord,
    readonly worktree: Worktree,
    private readonly owner: CandidateOwner,
    private readonly dependencies: CandidateDependencies,
  ) {
    const { chatId, agentId, name } = record;
    const fields = initialFields(chatId, { agentId, agentTitle: name, cwd: worktree.cwd });
    this.state = new ChatState({ fields, rows: [] });
    if (this.chat) this.follow(this.chat);
  }

  get id(): string {
    return this.worktree.id;
  }

  /** Undefined while it is closed. */
  get chat(): Chat | undefined {
    return this.dependencies.chats.get(this.record.chatId);
  }

  get summary(): CandidateSummary {
    const { chatId, agentId, name, outcome, check, isApplied = false } = this.record;
    const { fields } = this.state;
    const chat = summarizeChat(this.state, outcome);
    return {
      ...chat,
      id: this.id,
      branch: this.worktree.branch,
      chatId,
      name: fields.agentId === agentId ? name : `${name}, then ${fields.agentTitle}`,
      runningMs: this.turnStartedAt && Math.round(performance.now() - this.turnStartedAt),
      changes: this.changes,
      check: this.check
        ? { outcome: 'running' }
        : check && { ...check, output: check.output.slice(-SHOWN_OUTPUT_CHARS) },
      canSendAgain:
        fields.turn === 'idle' && (!isBlank(this.unsent) || ['failed', 'interrupted'].includes(chat.status)),
      isApplied,
    };
  }

  /** A message that did not reach the model is back in the chat's draft. */
  private get unsent(): Draft {
    const { draft, sendError } = this.state.fields;
    return this.record.isUnsent || sendError ? draft : [];
  }

  /** Call it when its chat has been opened. */
  follow(chat: Chat): void {
    this.stopFollowing();
    this.state = chat.state;
    this.listeners = [
      chat.patched.on((patch) => {
        if (patch.op === 'set' && patch.fields.review && this.chat) void this.refreshChanges();
        this.owner.onChange();
      }),
      chat.turnStarted.on(() => this.onTurnStarted()),
      chat.turnEnded.on(({ result }) => this.onTurnEnded(result)),
    ];
    this.owner.onChange();
  }

  /** Shows what a closed chat did, without opening it. */
  async readClosedChat(): Promise<void> {
    const { history } = this.dependencies;
    const path = this.chat ? undefined : await history.pathOf(this.record.chatId);
    const stored = path && (await history.load(path)).state;
    if (!stored || this.chat) return;
    stored.apply({ op: 'set', fields: { turn: 'idle' } });
    this.state = stored;
    this.owner.onChange();
  }

  /** Opens the chat again if it was closed, or starts another in the worktree if it was deleted. */
  async openChat(): Promise<Chat> {
    const { chats, history, worktrees } = this.dependencies;
    const path = this.chat ? undefined : await history.pathOf(this.record.chatId);
    const existing = this.chat ?? (path && (await chats.load(path)));
    if (existing) return existing;
    const { agentId, configValues } = this.record;
    const chat = worktrees.startChat(this.worktree, agentId, {
      draft: this.owner.firstMessage,
      ...(configValues && { configValues }),
    });
    this.update({ chatId: chat.id, outcome: 'withdrawn', isUnsent: true });
    this.follow(chat);
    return chat;
  }

  /** An agent that never got the last message gets it first. It does not wait for the turn. */
  async send(message: Draft): Promise<void> {
    const chat = await this.openChat();
    const { unsent } = this;
    if (!isBlank(unsent)) chat.clearDraft();
    void chat.send(isBlank(unsent) ? message : prependDraft(unsent, message));
  }

  async sendAgain(): Promise<void> {
    const chat = await this.openChat();
    if (isBlank(this.unsent)) void chat.retryTurn();
    else await this.send([]);
  }

  stop(): void {
    this.chat?.stop();
    this.check?.abort();
  }

  /** Replaces the last result, and any check that is running. During a turn, the check waits for its end. */
  startCheck(): void {
    const { log } = this.dependencies;
    const command = this.owner.checkCommand();
    this.cancelCheck();
    this.update({ check: undefined });
    if (!command || this.isDisposed || this.state.fields.turn !== 'idle' || !this.dependencies.isTrusted()) return;
    const controller = (this.check = new AbortController());
    const run = async (): Promise<void> => {
      const { signal } = controller;
      const result = signal.aborted ? undefined : await runCheck(command, { cwd: this.worktree.cwd, signal, log });
      if (this.check !== controller) return;
      this.check = undefined;
      this.update({ check: result && { ...result, output: this.chat?.mask(result.output) ?? result.output } });
      // It may have written files.
      await this.refreshChanges();
    };
    this.checksEnded = this.checksEnded.then(run).catch(logError(log, 'Running a check'));
  }

  markApplied(): void {
    this.update({ isApplied: true });
  }

  /** One listing runs at a time, and another follows it if this was called in the meantime. */
  refreshChanges(): Promise<void> {
    this.isListStale = true;
    return (this.listing ??= this.listChanges().finally(() => (this.listing = undefined)));
  }

  /** Resolves when nothing of its own runs in the worktree. The chat and the worktree stay. */
  async dispose(): Promise<void> {
    this.isDisposed = true;
    this.stopFollowing();
    this.cancelCheck();
    await Promise.all([this.checksEnded, this.listing]);
  }

  private async listChanges(): Promise<void> {
    while (this.isListStale && !this.isDisposed) {
      this.isListStale = false;
      this.changes = await this.dependencies.worktrees
        .changes(this.worktree)
        .then(summarizeChanges, (error: unknown) => ({ error: `They cannot be listed: ${errorMessage(error)}` }));
      this.owner.onChange();
    }
  }

  private cancelCheck(): void {
    this.check?.abort();
    this.check = undefined;
  }

  private onTurnStarted(): void {
    this.turnStartedAt = performance.now();
    this.cancelCheck();
    this.update({ outcome: undefined, isUnsent: undefined, isApplied: undefined, check: undefined });
  }

  private onTurnEnded(result: TurnResult): void {
    const { outcome } = result;
    const isUnsent =
      outcome === 'rejected' || outcome === 'withdrawn' || Boolean('signInMessage' in result && result.signInMessage);
    this.turnStartedAt = undefined;
    this.update({ outcome, isUnsent });
    // A chat is closed before its worktree is removed.
    if (!this.chat) return;
    void this.refreshChanges();
    // By then the next queued message has started, if there is one.
    if (!isUnsent && (outcome === 'completed' || outcome === 'failed')) queueMicrotask(() => this.startCheck());
  }

  private update(fields: Partial<CandidateRecord>): void {
    if (this.isDisposed) return;
    Object.assign(this.record, fields);
    this.owner.onChange(true);
  }

  private stopFollowing(): void {
    for (const stop of this.listeners.splice(0)) stop();
  }
}
