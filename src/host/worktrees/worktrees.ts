import { existsSync } from 'node:fs';
import { abortable } from '../../acp/abortable';
import type { SavedFields } from '../../core/chat/state';
import { chatTitle } from '../../core/chat/text';
import { Emitter } from '../../core/emitter';
import { logError, type Log } from '../../core/log';
import { segmentsBelow } from '../../core/paths';
import type { AgentPool } from '../agents/agent-pool';
import type { Chat } from '../chat/chat';
import type { Chats } from '../chat/chats';
import type { EditorPort } from '../editor-port';
import { planApply, type ApplyPlan } from './apply-plan';
import { countChanges, isIntact, readWorktree, type WorktreeChange } from './changes';
import { commitTree, refOf } from './checkout';
import { createWorktrees, type CreateOptions } from './create';
import { deleteWorktree } from './delete';
import type { Worktree, WorktreeRecord, WorktreeRecords } from './record';
import { runSetupCommand } from './setup-command';

export type { Worktree, WorktreeChange };

export interface ApplyOutcome extends Pick<ApplyPlan, 'conflicts' | 'failures'> {
  /** The workspace's files that were written. */
  paths: string[];
}

export interface WorktreesDependencies {
  records: WorktreeRecords;
  chats: Chats;
  agents: AgentPool;
  editor: Pick<EditorPort, 'isTrusted'>;
  setupCommand(): string;
  log: Log;
}

/** The git worktrees that chats run in. All windows share them. */
export class Worktrees {
  /** Has the worktree's id. */
  readonly removed = new Emitter<string>();
  private readonly setups = new Map<string, { done: Promise<void>; controller: AbortController }>();

  constructor(private readonly dependencies: WorktreesDependencies) {}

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
      throw error;
    }
  }

  /** Its session opens once the setup command has ended. */
  startChat({ id, branch, source, cwd }: Worktree, agentId: string, fields: Partial<SavedFields> = {}): Chat {
    const chat = this.dependencies.chats.create(agentId, cwd, { ...fields, worktree: { id, branch, source } });
    void chat.start();
    return chat;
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

  /** The workspace's paths of the changes that it does not have. */
  async unapplied({ id }: Worktree): Promise<string[]> {
    const record = this.dependencies.records.get(id);
    if (!record || !isIntact(record)) return [];
    const { files, conflicts, failures } = await planApply(record, await readWorktree(record));
    return [...new Set([...files, ...conflicts, ...failures].map(({ path }) => path))].sort();
  }

  /** Merges into the workspace what it does not have yet. The result is pending in the chat's review. */
  apply(worktree: Worktree, chat: Chat): Promise<ApplyOutcome> {
    return this.whileIdle(worktree, 'apply its changes', async (record) => {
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
      const own = chat.state.fields.review.files.filter(({ path }) => segmentsBelow(record.path, path));
      await chat.review.keep(own.map(({ id }) => id));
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
    return this.dependencies.records.withLock(id, async (record) => {
      const successors = await this.closeChats(id, record);
      if (record) await deleteWorktree(this.dependencies.records, record);
      this.removed.emit(id);
      return successors;
    });
  }

  async shutDown(): Promise<void> {
    await Promise.all([...this.setups.keys()].map((id) => this.stopSetup(id)));
  }

  private whileIdle<Result>(
    { id, branch }: Worktree,
    action: string,
    task: (record: WorktreeRecord) => Promise<Result>,
  ): Promise<Result> {
    return this.dependencies.records.withLock(id, (record) => {
      if (!record || !isIntact(record)) throw new Error(`The worktree of ${branch} no longer exists.`);
      if (this.chatsIn(record).some(({ state }) => state.fields.turn !== 'idle'))
        throw new Error(`The agent is still working. Wait for the turn to end, or stop it, before you ${action}.`);
      return task(record);
    });
  }

  private async closeChats(id: string, record: WorktreeRecord | undefined): Promise<Chat[]> {
    const { chats, agents } = this.dependencies;
    const successors: Chat[] = [];
    for (const chat of this.chatsIn({ id })) {
      const { fields } = chat.state;
      if (record && fields.review.files.some(({ path }) => segmentsBelow(record.source, path))) {
        const successor = chats.create(fields.agentId, record.source, { title: `${chatTitle(fields)} (applied)` });
        await chat.review.rewinds.shareWith(successor.review.rewinds, []);
        successor.notify({ severity: 'info', title: `The changes from ${record.branch} are still to be reviewed.` });
        successors.push(successor);
      }
      await chats.close(chat);
    }
    await Promise.all([this.stopSetup(id), record && agents.stopIn(record.cwd)]);
    return successors;
  }

  private async stopSetup(id: string): Promise<void> {
    const setup = this.setups.get(id);
    setup?.controller.abort();
    await setup?.done;
  }

  private async runSetup(record: WorktreeRecord, signal: AbortSignal): Promise<void> {
    const { records, log } = this.dependencies;
    const command = this.dependencies.setupCommand();
    if (command) {
      for (const chat of this.chatsIn(record))
        chat.notify({ severity: 'info', title: "Running the worktree's setup command.", description: command });
      const failure = await runSetupCommand(command, record, signal, log);
      if (signal.aborted) return;
      if (failure) for (const chat of this.chatsIn(record)) chat.notify(failure);
    }
    // A removal holds the lock while it waits for this.
    await abortable(
      records.update(record.id, () => ({ phase: 'setUp' })),
      signal,
    ).catch(logError(log, `Recording the setup of ${record.path}`));
  }
}
