import { isBlank, textPart, trimDraft } from '../../core/chat/draft';
import { titleFrom } from '../../core/chat/text';
import type { ComparisonOverview } from '../../core/compare/view';
import { Emitter } from '../../core/emitter';
import { errorMessage } from '../../core/values';
import { Candidate, type CandidateDependencies } from './candidate';
import type { ComparisonRecord, ComparisonStore } from './comparison-store';

/** One message sent to several agents, each in a worktree. It lives in the host and needs no page. */
export class Comparison {
  /** Fires for each change to any of its chats, so a listener must be cheap. */
  readonly changed = new Emitter();
  private remaining: Candidate[];

  /** A candidate whose worktree is gone is left out. */
  constructor(
    private readonly record: ComparisonRecord,
    private readonly store: ComparisonStore,
    dependencies: CandidateDependencies,
  ) {
    const owner = {
      firstMessage: record.messages[0] ?? [],
      checkCommand: () => record.checkCommand,
      onChange: (isStored?: boolean) => (isStored ? this.save() : this.changed.emit()),
    };
    this.remaining = record.candidates.flatMap((candidate) => {
      const worktree = dependencies.worktrees.get(candidate.worktreeId);
      return worktree ? new Candidate(candidate, worktree, owner, dependencies) : [];
    });
  }

  get id(): string {
    return this.record.id;
  }

  get title(): string {
    return titleFrom(this.record.messages[0] ?? []);
  }

  get candidates(): readonly Candidate[] {
    return this.remaining;
  }

  get overview(): ComparisonOverview {
    const { id, messages, checkCommand } = this.record;
    return { id, messages, checkCommand, candidateIds: this.remaining.map((candidate) => candidate.id) };
  }

  get followUpDraft(): string {
    return this.record.followUpDraft;
  }

  setFollowUpDraft(text: string): void {
    this.record.followUpDraft = text;
    this.store.save(this.record);
  }

  /** A candidate that is still working gets it when its turn ends. Rejects if a chat cannot be opened. */
  async sendFollowUp(text: string): Promise<void> {
    const message = trimDraft([textPart(text)]);
    if (isBlank(message)) return;
    this.record.messages = [...this.record.messages, message];
    this.record.followUpDraft = '';
    this.save();
    await Promise.all(
      this.remaining.map((candidate) =>
        candidate.send(message).catch((error: unknown) => {
          throw new Error(`The follow-up was not sent to ${candidate.record.name}: ${errorMessage(error)}`);
        }),
      ),
    );
  }

  /** Stops every turn and every check. */
  stop(): void {
    for (const candidate of this.remaining) candidate.stop();
  }

  /** A blank command turns the check off. */
  setCheckCommand(command: string): void {
    this.record.checkCommand = command.trim();
    this.runChecks();
  }

  runChecks(): void {
    for (const candidate of this.remaining) candidate.startCheck();
  }

  /** Call it when the candidate's worktree has been removed. */
  async remove(candidate: Candidate): Promise<void> {
    this.remaining = this.remaining.filter((other) => other !== candidate);
    this.save();
    await candidate.dispose();
  }

  save(): void {
    this.record.candidates = this.remaining.map(({ record }) => record);
    if (this.remaining.length > 0) this.store.save(this.record);
    else this.store.delete(this.id);
    this.changed.emit();
  }
}
