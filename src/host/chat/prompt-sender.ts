import { abortable } from '../../acp/abortable';
import { draftText, textPart, type Draft, type TextPart } from '../../core/chat/draft';
import { pendingHandover } from '../../core/chat/handover';
import { isAuthError, signInMessage } from '../../core/chat/sign-in';
import type { QueuedMessage } from '../../core/chat/state';
import { transcriptBefore } from '../../core/chat/transcript';
import type { TurnInput } from '../../core/chat/turn';
import { ERROR_CODE, type Block } from '../../core/protocol';
import { withSkillPaths } from '../../core/skills/catalog';
import type { McpChip } from '../../core/skills/mcp-skill';
import { writeSection } from '../../core/skills/sections';
import { needsSkillList, startsLikeCommand } from '../../core/skills/syntax';
import { errorMessage, getPath } from '../../core/values';
import type { Review } from '../review/review';
import { SkillNotLoaded, type ChatMcpSkills } from './chat-mcp-skills';
import type { Handover, PreparedHandover } from './handover';
import { inWorktree } from '../worktrees/messages';
import type { ChatModel } from './model';
import { preparePrompt } from './prepare-prompt';
import { NotConnected, type OpenSession, type SessionConnection } from './session-connection';

const MAX_RESENDS = 3;

export interface PromptSenderDependencies {
  dispatch(input: TurnInput): void;
  /** Settles when the agent has listed its skills and commands. */
  skillsListed(): Promise<void>;
  review: Pick<Review, 'beginTurn' | 'noteForAgent' | 'markAgentTold'>;
  handover: Pick<Handover, 'prepare' | 'markSent' | 'mask'>;
  mcpSkills: Pick<ChatMcpSkills, 'load' | 'release'>;
  readText(path: string): Promise<string>;
}

/** The connection broke before the agent answered the prompt. */
class NotReceived extends Error {}

/** In the text, because some agents give the model only a path for an embedded resource. */
function attached(name: string, body: string): TextPart[] {
  return [textPart(`\n\n${writeSection({ tag: 'attachment', name, location: `skillet:file/${name}`, body })}`)];
}

function rpcCode(error: unknown): number | undefined {
  const code = getPath(error, 'code');
  // An aborted operation has a numeric code too.
  return typeof code === 'number' && !(error instanceof DOMException) ? code : undefined;
}

/** Gets one message to the agent: connects, translates it, and sends it until the agent accepts or rejects it. */
export class PromptSender {
  /** The last message that the agent may or may not have received. If it is sent again, it keeps its key. */
  private unconfirmed?: { key: string; text: string; agentId: string };

  constructor(
    private readonly model: ChatModel,
    private readonly connection: SessionConnection,
    private readonly dependencies: PromptSenderDependencies,
  ) {}

  /** Reports to the turn's state machine, and does nothing more once `signal` aborts. */
  async send(message: QueuedMessage, signal: AbortSignal): Promise<void> {
    const { model, dependencies } = this;
    let isSent = false;
    try {
      const session = await this.connection.connect();
      const skills = pendingHandover(model)?.skills ?? [];
      if (needsSkillList([...message.draft, ...skills], model.fields.catalog)) await dependencies.skillsListed();
      signal.throwIfAborted();
      const mcpBodies = await dependencies.mcpSkills.load(message.draft, message.id, signal);
      const loadEarlier = (chip: McpChip): Promise<boolean> => this.loadEarlierSkill(chip, message, mcpBodies, signal);
      const isCommand = startsLikeCommand(message.draft, model.fields.catalog);
      const [note, handover] = await Promise.all([
        dependencies.review.noteForAgent(),
        isCommand ? undefined : dependencies.handover.prepare({ ...message, loadEarlier }),
        dependencies.review.beginTurn(message.id),
      ]);
      signal.throwIfAborted();
      const { before, after } = isCommand ? { before: [], after: [] } : this.contextFor(message, note, handover);
      const whole = { draft: [...message.draft, ...after], context: isCommand ? undefined : message.context };
      const blocks = await preparePrompt(
        await inWorktree(whole, model.fields, (path) => dependencies.readText(path)),
        () => model.fields.catalog,
        model.fields.filesystem,
        (path) => dependencies.readText(path),
        mcpBodies,
      );
      signal.throwIfAborted();
      this.showAsSent(message);
      isSent = true;
      const wasResent = await this.promptUntilAnswered(session, message, [...before, ...blocks], signal);
      if (handover) dependencies.handover.markSent(handover);
      if (!isCommand) this.markContextSent();
      if (wasResent)
        model.notify({
          severity: 'info',
          title: 'The connection was lost, and the message was sent again.',
          description: 'The agent accepts it only once, so a reply that it gave in the meantime may be missing.',
        });
      dependencies.dispatch({ type: 'promptAccepted', wasResent });
    } catch (error) {
      if (!signal.aborted) dependencies.dispatch({ type: 'promptRejected', ...this.explain(error, isSent) });
    }
  }

  /** Adds a handed-over skill to `bodies`. One that is refused or fails does not hold back the message. */
  private async loadEarlierSkill(
    chip: McpChip,
    { id }: QueuedMessage,
    bodies: Map<string, string>,
    signal: AbortSignal,
  ): Promise<boolean> {
    try {
      for (const [key, body] of await this.dependencies.mcpSkills.load([chip], id, signal)) bodies.set(key, body);
      return true;
    } catch (error) {
      if (!(error instanceof SkillNotLoaded)) throw error;
      this.dependencies.mcpSkills.release(chip);
      this.model.notify({ severity: 'warning', title: error.message });
      return false;
    }
  }

  /** What the agent has to know besides the message. `before` has blocks of their own, and `after` joins the message. */
  private contextFor(
    { id, draft }: QueuedMessage,
    note: string | undefined,
    handover: PreparedHandover | undefined,
  ): { before: TextPart[]; after: Draft } {
    const { needsTranscript, pendingContext = [], catalog } = this.model.fields;
    const notes = note ? [...pendingContext, note] : pendingContext;
    const soFar =
      handover?.text ?? (needsTranscript && this.dependencies.handover.mask(transcriptBefore(this.model, id)));
    const [skills, conversation] = [handover?.skills ?? [], soFar ? attached('conversation-so-far', soFar) : []];
    // In a skill's arguments, the model would get the conversation twice.
    const goesFirst = catalog.syntax.media === 'before' && [...draft, ...skills].some(({ type }) => type === 'skill');
    const after = [
      ...skills,
      ...(goesFirst ? [] : conversation),
      ...(notes.length > 0
        ? attached('note-from-the-editor', `${notes.join('\n')}\nRead those files again before you rely on them.`)
        : []),
    ];
    return { before: goesFirst ? conversation : [], after };
  }

  private markContextSent(): void {
    const { needsTranscript, pendingContext } = this.model.fields;
    if (needsTranscript ?? pendingContext) this.model.set({ needsTranscript: undefined, pendingContext: undefined });
    this.dependencies.review.markAgentTold();
  }

  /** The message goes below any notice from connecting. */
  private showAsSent({ id, draft, context }: QueuedMessage): void {
    const { model } = this;
    if (model.rows.at(-1)?.id !== id) model.commit({ op: 'remove', id });
    const pinned = withSkillPaths(draft, model.fields.catalog);
    model.commit({ op: 'row', row: { kind: 'user', id, content: [], draft: pinned, context } });
  }

  /** With the same idempotency key, an agent accepts a message only once. Resolves to whether it was sent again. */
  private async promptUntilAnswered(
    first: OpenSession,
    message: QueuedMessage,
    blocks: Block[],
    signal: AbortSignal,
  ): Promise<boolean> {
    const { model, connection } = this;
    const text = draftText(message.draft);
    const { agentId } = model.fields;
    const key =
      this.unconfirmed?.text === text && this.unconfirmed.agentId === agentId ? this.unconfirmed.key : message.id;
    for (let session = first, resends = 0; ; resends++) {
      const { agent, id, handler } = session;
      const isResend = this.unconfirmed?.key === key;
      const isOpen = !session.signal.aborted;
      try {
        session.signal.throwIfAborted();
        this.dependencies.dispatch({ type: 'promptSent' });
        await handler.withoutEcho(message.id, () => abortable(agent.prompt(id, blocks, key), session.signal));
        signal.throwIfAborted();
        // Only now, because a session that could not be resumed is worth another try until this one has a message.
        model.set({ sessionId: id });
        this.unconfirmed = undefined;
        connection.deliveryUnknown = false;
        return isResend;
      } catch (error) {
        const isLost = rpcCode(error) === undefined;
        const canResend = isLost && agent.info.can.retry && connection.isRemote;
        if (isOpen) this.unconfirmed = canResend ? { key, text, agentId } : undefined;
        if (!isLost || signal.aborted) throw error;
        await connection.waitUntilLossIsKnown();
        const recovered = canResend && resends < MAX_RESENDS ? await connection.reconnected() : undefined;
        signal.throwIfAborted();
        if (!recovered) throw session.signal.aborted ? new NotReceived() : error;
        session = recovered;
      }
    }
  }

  private explain(error: unknown, isSent: boolean): { error?: string; signInMessage?: string } {
    const reason = this.connection.mask(errorMessage(error));
    // The chat's error card says why it is not connected.
    if (error instanceof NotConnected || rpcCode(error) === ERROR_CODE.cancelled) return {};
    if (error instanceof NotReceived)
      return {
        error: this.connection.isRemote
          ? 'The connection was lost before the agent confirmed your message.'
          : 'The agent exited before receiving your message.',
      };
    if (!isSent) return { error: reason };
    if (isAuthError(error)) return { signInMessage: signInMessage(this.model.fields.agentTitle, reason) };
    return { error: `The agent rejected this message: ${reason}` };
  }
}
