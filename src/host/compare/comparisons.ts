import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isBlank, trimDraft, type Draft } from '../../core/chat/draft';
import { titleFrom } from '../../core/chat/text';
import { MAX_CANDIDATES, MIN_CANDIDATES } from '../../core/compare/view';
import { logError } from '../../core/log';
import { portableDraft } from '../../core/skills/catalog';
import type { Chat } from '../chat/chat';
import { WorktreePaths } from '../worktrees/paths';
import type { Worktree } from '../worktrees/worktrees';
import type { Candidate, CandidateDependencies } from './candidate';
import { choiceName, type CandidateChoice } from './choices';
import { Comparison } from './comparison';
import { ComparisonStore, type ComparisonRecord } from './comparison-store';

export interface ComparisonRequest {
  /** The chat that the message was composed in. Its workspace folder is copied, even if it runs in a worktree. */
  source: Chat;
  message: Draft;
  choices: readonly CandidateChoice[];
  checkCommand?: string;
  signal?: AbortSignal;
}

/** For chips that were picked in a worktree. */
function inWorkspace(draft: Draft, paths: WorktreePaths | undefined): Draft {
  const moved = (path: string | undefined): string | undefined => {
    const counterpart = path && paths?.toWorkspace(path);
    return counterpart && existsSync(counterpart) ? counterpart : path;
  };
  return draft.map((part) => {
    if (!paths || part.type === 'text') return part;
    return part.type === 'skill' ? { ...part, localPath: moved(part.localPath) } : { ...part, path: moved(part.path) };
  });
}

/** The comparisons of this workspace. Each lasts until its last worktree has been removed. */
export class Comparisons {
  private readonly open = new Set<Comparison>();
  private readonly store: ComparisonStore;

  constructor(
    folder: string,
    private readonly dependencies: CandidateDependencies,
  ) {
    this.store = new ComparisonStore(folder, dependencies.log);
    const { chats, worktrees } = dependencies;
    chats.opened.on((chat) => this.candidateOf(chat)?.follow(chat));
    // Removing a worktree begins with this, and a check must not write in it then.
    chats.closed.on((chat) => this.candidateOf(chat)?.stop());
    worktrees.removed.on(() => this.dropRemoved());
  }

  /** The oldest is first. */
  get all(): Comparison[] {
    return [...this.open];
  }

  get(id: string): Comparison | undefined {
    return this.all.find((comparison) => comparison.id === id);
  }

  async restore(): Promise<void> {
    for (const record of await this.store.readAll()) {
      const comparison = this.add(record);
      if (comparison.candidates.length < record.candidates.length) comparison.save();
      for (const candidate of comparison.candidates)
        void candidate.readClosedChat().catch(logError(this.dependencies.log, 'Reading a compared chat'));
    }
  }

  /** Resolves once the message is on its way to each agent. If it rejects, nothing was sent and nothing is left. */
  async start({ source, message, choices, checkCommand = '', signal }: ComparisonRequest): Promise<Comparison> {
    if (choices.length < MIN_CANDIDATES || choices.length > MAX_CANDIDATES)
      throw new Error(`Choose ${MIN_CANDIDATES} to ${MAX_CANDIDATES} agents or models to compare.`);
    if (isBlank(message)) throw new Error('There is no message to compare.');
    const { fields } = source.state;
    const cwd = fields.worktree?.source ?? fields.cwd;
    const portable = inWorkspace(
      portableDraft(trimDraft(message), fields.catalog, fields.filesystem),
      WorktreePaths.of(fields),
    );
    const { worktrees } = this.dependencies;
    for (const { agentId } of choices) worktrees.checkAgent(agentId, cwd);
    const name = titleFrom(portable);
    const created = await worktrees.create(cwd, { name, count: choices.length, signal });
    const candidates = choices.map((choice, index) => {
      const [{ agentId, model, configValues }, worktree] = [choice, created[index] as Worktree];
      // A chat's tab names its agent, and not its model.
      const title = model === undefined ? name : `${model}: ${name}`;
      const chat = worktrees.startChat(worktree, agentId, {
        title,
        renamed: true,
        ...(configValues && { configValues }),
      });
      return { worktreeId: worktree.id, chatId: chat.id, agentId, name: choiceName(choice), configValues };
    });
    const comparison = this.add({
      id: randomUUID(),
      createdAt: Date.now(),
      messages: [portable],
      checkCommand: checkCommand.trim(),
      followUpDraft: '',
      candidates,
    });
    comparison.save();
    await Promise.all(comparison.candidates.map((candidate) => candidate.send(portable)));
    return comparison;
  }

  /** Stops the checks. A turn that is running is stored as it is, with its chat. */
  async shutDown(): Promise<void> {
    await Promise.all(this.all.flatMap(({ candidates }) => candidates.map((candidate) => candidate.dispose())));
    await this.store.flush();
  }

  /** Another window may have removed a worktree too. */
  dropRemoved(): void {
    for (const comparison of this.all)
      for (const candidate of comparison.candidates)
        if (!this.dependencies.worktrees.get(candidate.id)) void comparison.remove(candidate);
  }

  private candidateOf(chat: Chat): Candidate | undefined {
    return this.all.flatMap(({ candidates }) => candidates).find(({ record }) => record.chatId === chat.id);
  }

  private add(record: ComparisonRecord): Comparison {
    const comparison = new Comparison(record, this.store, this.dependencies);
    this.open.add(comparison);
    comparison.changed.on(() => comparison.candidates.length === 0 && this.open.delete(comparison));
    return comparison;
  }
}
