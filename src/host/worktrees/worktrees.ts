import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { abortable } from '../../acp/abortable';
import type { AgentEnvironment } from '../../core/agents/discovery';
import type { SavedFields } from '../../core/chat/state';
import { chatTitle } from '../../core/chat/text';
import { Emitter } from '../../core/emitter';
import { logError, type Log } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import { errorMessage } from '../../core/values';
import type { AgentPool } from '../agents/agent-pool';
import type { Chat } from '../chat/chat';
import type { Chats } from '../chat/chats';
import type { EditorPort } from '../editor-port';
import { PathWatcher } from '../fs/path-watcher';
import type { ChatStore } from '../history/chat-store';
import type { ActivityLog } from '../review/activity-log';
import type { ReviewStore } from '../review/review-store';
import type { Snapshots } from '../review/snapshots';
import { agentSettings, agentTitle, type AgentSettings, type Settings } from '../settings/settings';
import { planApply, type ApplyPlan } from './apply-plan';
import { countChanges, isIntact, readWorktree, type WorktreeChange } from './changes';
import { commitTree, refOf } from './checkout';
import { createWorktrees, type CreateOptions } from './create';
import { deleteWorktree } from './delete';
import { saveSetupFiles, unappliedIgnoredFiles } from './ignored-files';
import { commitToBranch, countStrandedCommits, notOnBranch } from './keep-branch';
import type { Worktree, WorktreeRecord, WorktreeRecords } from './record';
import { saveReviewResults } from './review-results';
import { runSetupCommand } from './setup-command';
import { carryTrust } from './trust';

export type { Worktree, WorktreeChange };

const REMOVED = "This chat's worktree no longer exists. To continue, start a new chat and mention this one with @chat.";

export interface ApplyOutcome extends Pick<ApplyPlan, 'conflicts' | 'failures'> {
  /** The workspace's files that were written. */
  paths: string[];
}

export interface UnappliedWork {
  /** The workspace's paths of the changes that it does not have. */
  paths: string[];
  /** How many commits only its branch has, because the agent left the branch or the folder is gone. */
  commits: number;
}

export interface WorktreesDependencies {
  records: WorktreeRecords;
  chats: Chats;
  history: Pick<ChatStore, 'pathOf'>;
  agents: AgentPool;
  editor: Pick<EditorPort, 'isTrusted'>;
  snapshots: Pick<Snapshots, 'delete'>;
  reviews: Pick<ReviewStore, 'open'>;
  activity: ActivityLog;
  /** What agents inherit. */
  environment: AgentEnvironment;
  settings(): Settings;
  log: Log;
}

function keepChangesIn(worktree: Worktree, { review, state }: Chat): Promise<void> {
  return review.keep(
    state.fields.review.files.flatMap(({ id, path }) => (segmentsBelow(worktree.path, path) ? id : [])),
  );
}

/** The git worktrees that chats run in. All windows share them. */
export class Worktrees {
  /** Has the worktree's id. */
  readonly removed = new Emitter<string>();
  /** The worktree stays. */
  readonly lastChatClosed = new Emitter<Worktree>();
  private readonly deleting = new Set<string>();
  private readonly watcher: PathWatcher;
  private readonly setups = new Map<string, { done: Promise<void>; controller: AbortController }>();
  private resultsSaved = Promise.resolve();

  constructor(private readonly dependencies: WorktreesDependencies) {
    const { records, reviews, chats, log } = dependencies;
    this.watcher = new PathWatcher(() => this.disconnectFromDeleted(), log);
    chats.opened.on(({ id, roots, patched }) => {
      const record = records.at(roots.cwd);
      if (!record) return;
      this.watcher.watchPath(join(record.path, '.git'));
      patched.on((patch) => {
        if (patch.op !== 'set' || !patch.fields.review) return;
        this.resultsSaved = this.resultsSaved
          .then(() => saveReviewResults(records, reviews, record.id, id))
          .catch(logError(log, `Recording what was kept of ${record.branch}`));
      });
    });
    chats.closed.on(({ id, state, isEmpty }) => {
      // An empty one is stored only so that it survives a reload.
      if (state.fields.worktree && isEmpty)
        dependencies.history
          .pathOf(id)
          .then((path) => (path && !chats.get(id) ? rm(path, { force: true }) : undefined))
          .catch(logError(log, 'Deleting an empty chat'));
      const worktree = state.fields.worktree && this.get(state.fields.worktree.id);
      if (worktree && !this.deleting.has(worktree.id) && this.chatsIn(worktree).length === 0)
        this.lastChatClosed.emit(worktree);
    });
  }

  get(id: string): Worktree | undefined {
    return this.dependencies.records.get(id);
  }

  /** Of every workspace, the newest first. */
  list(): Worktree[] {
    return this.dependencies.records.list();
  }

  /** False if its folder was deleted, or its creation was cut off. */
  exists({ id }: Pick<Worktree, 'id'>): boolean {
    const record = this.dependencies.records.get(id);
    return record !== undefined && isIntact(record);
  }

  /** Those that are open in this window. */
  chatsIn({ id }: Pick<Worktree, 'id'>): Chat[] {
    return this.dependencies.chats.all.filter(({ state }) => state.fields.worktree?.id === id);
  }

  /** Several share one base. A failure leaves nothing behind. */
  async create(source: string, options: CreateOptions): Promise<Worktree[]> {
    const { records, editor, log } = this.dependencies;
    if (!editor.isTrusted()) throw new Error('Worktrees need a trusted workspace.');
    const made: WorktreeRecord[] = [];
    try {
      await createWorktrees(records, source, options, (record) => made.push(record));
      return made;
    } catch (error) {
      for (const record of made) await deleteWorktree(records, record).catch(logError(log, `Removing ${record.path}`));
      throw options.signal?.aborted ? error : new Error(`The worktree could not be created: ${errorMessage(error)}`);
    }
  }

  /** Its session opens once the setup command has ended. */
  startChat({ id, branch, source, cwd }: Worktree, agentId: string, fields: Partial<SavedFields> = {}): Chat {
    const chat = this.dependencies.chats.create(agentId, cwd, { ...fields, worktree: { id, branch, source } });
    void chat.start();
    return chat;
  }

  /** Throws if the agent could not reach a worktree of this folder. */
  checkAgent(agentId: string, source: string): void {
    const [settings, { folder }] = [this.dependencies.settings(), this.dependencies.records];
    const [{ filesystem }, title] = [agentSettings(settings, agentId), agentTitle(settings, agentId)];
    if (!filesystem.shared) throw new Error(`${title} does not share your files, so it cannot work in a worktree.`);
    const isMapped = (path: string): boolean => filesystem.mappings.some(({ local }) => segmentsBelow(local, path));
    if (isMapped(source) && !isMapped(folder))
      throw new Error(`${title} cannot reach a worktree. Add ${folder} to its "pathMappings".`);
  }

  /** Call it before an agent starts in any folder. */
  async prepareAgent(agentId: string, settings: AgentSettings, cwd: string): Promise<void> {
    const { records, environment, log } = this.dependencies;
    if (!records.includes(cwd) || 'url' in settings) return;
    const record = records.at(cwd);
    if (!record || !isIntact(record)) throw new Error(REMOVED);
    const agent = { id: agentId, program: settings, inherited: environment };
    // The chat then offers to trust the folder.
    await carryTrust(records, record, agent, log).catch(logError(log, `Letting ${agentId} trust ${cwd}`));
  }

  /** Runs the setup command, if this is a worktree's folder in which it has not run to its end. */
  async setUp(cwd: string, signal: AbortSignal): Promise<void> {
    const record = this.dependencies.records.at(cwd);
    if (record?.phase !== 'created') return;
    let setup = this.setups.get(record.id);
    if (!setup) {
      const controller = new AbortController();
      const done = this.runSetup(record, controller.signal).finally(() => this.setups.delete(record.id));
      this.setups.set(record.id, (setup = { done, controller }));
    }
    await abortable(setup.done, signal);
  }

  /** Against the base, committed or not. There are none if its folder was deleted. */
  async changes({ id }: Worktree): Promise<WorktreeChange[]> {
    const record = this.dependencies.records.get(id);
    return record && isIntact(record) ? countChanges(await readWorktree(record)) : [];
  }

  /** What `remove` would lose. */
  async unapplied({ id }: Worktree): Promise<UnappliedWork> {
    await this.resultsSaved;
    const record = this.dependencies.records.get(id);
    if (!record) return { paths: [], commits: 0 };
    const commits = await countStrandedCommits(record);
    if (!isIntact(record)) return { paths: [], commits };
    const { files, conflicts, failures } = await planApply(record, await readWorktree(record));
    const ignored = await unappliedIgnoredFiles(record);
    const paths = [...files, ...conflicts, ...failures].map(({ path }) => path);
    return { paths: [...new Set([...paths.sort(), ...ignored])], commits };
  }

  /** Merges into the workspace what it does not have yet. The result is pending in the chat's review. */
  async apply(worktree: Worktree, chat: Chat): Promise<ApplyOutcome> {
    await this.resultsSaved;
    return this.whileIdle(worktree, 'apply its changes', async (record) => {
      if (!isIntact(record)) throw new Error(`The worktree of ${record.branch} no longer exists.`);
      if (!existsSync(record.source)) throw new Error(`The folder ${record.source} no longer exists.`);
      const state = await readWorktree(record);
      const { files, conflicts, failures, applied } = await planApply(record, state);
      if (files.length === 0) return { paths: [], conflicts, failures };
      const ref = refOf(record.id);
      for (const { git, tree } of state.checkouts)
        await git.run(['update-ref', ref, await commitTree(git, tree, ref, 'Applied to the workspace')]);
      await this.dependencies.records.save({ ...record, applied: [...applied] });
      const written = await chat.review.apply(files);
      // Otherwise each file would be listed twice.
      await keepChangesIn(record, chat);
      const failed = new Set(written.failures.map(({ path }) => path));
      return {
        paths: written.paths,
        conflicts: conflicts.filter(({ path }) => !failed.has(path)),
        failures: [...failures, ...written.failures],
      };
    });
  }

  /**
   * Closes its chats, ends their processes, and deletes its folder, branch and record. Applied changes that are still
   * pending move to new chats in the workspace, to which it resolves.
   */
  remove({ id }: Worktree): Promise<Chat[]> {
    return this.dependencies.records.withLock(id, async (record) => (record ? this.delete(record, false) : []));
  }

  /** What `keepBranch` would lose. */
  async notOnBranch({ id }: Worktree): Promise<string[]> {
    const record = this.dependencies.records.get(id);
    return record && isIntact(record) ? notOnBranch(record) : [];
  }

  /** Like `remove`, but commits the changes first, and resolves to their branch. */
  keepBranch(worktree: Worktree, message: string): Promise<string> {
    return this.whileIdle(worktree, 'keep its branch', async (record) => {
      const branch = isIntact(record) ? await commitToBranch(record, message) : record.branch;
      await this.delete(record, branch === record.branch || (await countStrandedCommits(record)) > 0);
      return branch;
    });
  }

  /** Whether a turn is running in it, in any window. */
  async isBusy(worktree: Worktree): Promise<boolean> {
    const [{ activity }, chats] = [this.dependencies, this.chatsIn(worktree)];
    if (chats.some(({ state }) => state.fields.turn !== 'idle')) return true;
    await Promise.all(chats.map(({ review }) => review.settled));
    const release = activity.retain();
    try {
      await activity.read();
      return activity.openRoots.flat().some((root) => segmentsBelow(worktree.path, root));
    } finally {
      await release();
    }
  }

  async shutDown(): Promise<void> {
    this.watcher.dispose();
    await Promise.all([...this.setups.keys()].map((id) => this.stopSetup(id)));
    await this.resultsSaved;
  }

  private whileIdle<Result>(
    worktree: Worktree,
    action: string,
    task: (record: WorktreeRecord) => Promise<Result>,
  ): Promise<Result> {
    return this.dependencies.records.withLock(worktree.id, async (record) => {
      if (!record) throw new Error(`The worktree of ${worktree.branch} no longer exists.`);
      if (await this.isBusy(record))
        throw new Error(`The agent is still working. Wait for the turn to end, or stop it, before you ${action}.`);
      return task(record);
    });
  }

  /** Another window or another program may have deleted one. */
  private disconnectFromDeleted(): void {
    for (const chat of this.dependencies.chats.all) {
      const { worktree, connection } = chat.state.fields;
      if (!worktree || this.exists(worktree) || !['starting', 'ready'].includes(connection.phase)) continue;
      void this.stopSetup(worktree.id);
      void chat.disconnect('failed', { title: 'The worktree was removed', reason: REMOVED });
    }
  }

  private async delete(record: WorktreeRecord, keepsBranch: boolean): Promise<Chat[]> {
    const { records, agents, snapshots } = this.dependencies;
    this.deleting.add(record.id);
    const successors = await this.closeChats(record).finally(() => this.deleting.delete(record.id));
    await Promise.all([this.stopSetup(record.id), agents.stopIn(record.cwd), snapshots.delete(record.cwd)]);
    await deleteWorktree(records, record, { keepsBranch });
    this.removed.emit(record.id);
    return successors;
  }

  private async closeChats(record: WorktreeRecord): Promise<Chat[]> {
    const { chats } = this.dependencies;
    const successors: Chat[] = [];
    for (const chat of this.chatsIn(record)) {
      // Once the folder is gone, a deletion would stay listed.
      await keepChangesIn(record, chat).catch(logError(this.dependencies.log, "Updating a chat's changes"));
      const { fields } = chat.state;
      if (fields.review.files.some(({ path }) => segmentsBelow(record.source, path))) {
        const successor = chats.create(fields.agentId, record.source, { title: `${chatTitle(fields)} (applied)` });
        await chat.review.rewinds.shareWith(successor.review.rewinds, []);
        successor.notify({ severity: 'info', title: `The changes from ${record.branch} are still to be reviewed.` });
        successors.push(successor);
      }
      await chats.close(chat);
    }
    return successors;
  }

  private async stopSetup(id: string): Promise<void> {
    const setup = this.setups.get(id);
    setup?.controller.abort();
    await setup?.done;
  }

  private async runSetup(record: WorktreeRecord, signal: AbortSignal): Promise<void> {
    const { records, log } = this.dependencies;
    const command = this.dependencies.settings().worktreeSetupCommand;
    if (command) {
      for (const chat of this.chatsIn(record))
        chat.notify({ severity: 'info', title: 'The setup command runs first:', description: command });
      const failure = await runSetupCommand(command, record, signal, log);
      if (signal.aborted) return;
      await saveSetupFiles(record).catch(logError(log, `Listing what the setup of ${record.path} made`));
      if (failure) for (const chat of this.chatsIn(record)) chat.notify(failure);
    }
    // A removal holds the lock while it waits for this.
    await abortable(
      records.update(record.id, () => ({ phase: 'setUp' })),
      signal,
    ).catch(logError(log, `Recording the setup of ${record.path}`));
  }
}
