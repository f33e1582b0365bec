import type { AgentProfile } from '../../core/agents/profile';
import type { Decision, ToolRow } from '../../core/chat/state';
import { factsOf, putToolCall } from '../../core/chat/tool-meaning';
import { isInProgress } from '../../core/chat/work';
import type { ChatSkills } from './chat-skills';
import type { ChatModel } from './model';

/** Stores one session's tool calls, with what the agent's profile reads from them and how long they took. */
export class ToolCallRows {
  /** When each unfinished call began to run, by row. */
  private readonly starts = new Map<string, number>();

  constructor(
    private readonly model: ChatModel,
    readonly rules: AgentProfile['tools'],
    private readonly skills: Pick<ChatSkills, 'usedBy'>,
  ) {}

  put(call: ToolRow, meta?: unknown, isReplay = false): void {
    const facts = factsOf(call, meta, isReplay);
    const before = this.model.rowOfKind('tool', call.id);
    if (before && !isInProgress(before.status) && this.rules.repeatsEnd?.(facts)) return;
    const skill = this.skills.usedBy(facts) ?? call.skill;
    const durationMs = (isReplay ? undefined : this.time(call)) ?? call.durationMs;
    this.model.commitAll(putToolCall(this.model, { ...call, skill, durationMs }, this.rules.meaningOf(facts)));
  }

  decide(rowId: string, permission: Decision): void {
    const call = this.model.rowOfKind('tool', rowId);
    if (!call) return;
    // The calls that have not begun were waiting for this answer too.
    for (const id of this.starts.keys())
      if (id === rowId || this.model.rowOfKind('tool', id)?.status === 'pending')
        this.starts.set(id, performance.now());
    this.put({ ...call, permission });
  }

  /** Returns the duration when the call ends. */
  private time({ id, status }: ToolRow): number | undefined {
    const start = this.starts.get(id);
    if (!isInProgress(status)) {
      this.starts.delete(id);
      return start && Math.round(performance.now() - start);
    }
    const begins = status === 'in_progress' && this.model.rowOfKind('tool', id)?.status === 'pending';
    if (start === undefined || begins) this.starts.set(id, performance.now());
    return undefined;
  }
}
