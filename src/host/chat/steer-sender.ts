import { abortable } from '../../acp/abortable';
import type { QueuedMessage } from '../../core/chat/state';
import type { TurnInput } from '../../core/chat/turn';
import { logError, type Log } from '../../core/log';
import { ERROR_CODE, type Block } from '../../core/protocol';
import { planRoutes } from '../../core/skills/routes';
import { getPath } from '../../core/values';
import { inWorktree } from '../worktrees/messages';
import { SkillNotLoaded, type ChatMcpSkills } from './chat-mcp-skills';
import type { ChatModel } from './model';
import { preparePrompt } from './prepare-prompt';
import type { OpenSession, SessionConnection } from './session-connection';

export interface SteerSenderDependencies {
  dispatch(input: TurnInput): void;
  mcpSkills: Pick<ChatMcpSkills, 'load'>;
  readText(path: string): Promise<string>;
  log: Log;
}

/** Gets messages into the running turn. One that does not get in goes as the next prompt, which reports any error. */
export class SteerSender {
  /** Keeps the messages in order, however long their attachments take to read. */
  private prepared: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly model: ChatModel,
    private readonly connection: SessionConnection,
    private readonly dependencies: SteerSenderDependencies,
  ) {}

  /** `signal` aborts when the turn ends. */
  async send(message: QueuedMessage, signal: AbortSignal): Promise<void> {
    const { id } = message;
    try {
      const preparing = this.prepared.then(() => this.prepare(message, signal));
      this.prepared = Promise.allSettled([preparing]);
      const [blocks, { session }] = [await preparing, this.connection];
      if (blocks && session?.agent.info.can.steer && this.model.fields.turn === 'running' && !signal.aborted)
        await this.steer(session, id, blocks, signal);
    } catch (error) {
      if (error instanceof SkillNotLoaded && !signal.aborted) return this.returnToDraft(message, error.message);
      if (!signal.aborted && getPath(error, 'code') !== ERROR_CODE.cancelled)
        logError(this.dependencies.log, 'Steering a turn')(error);
    }
    // This changes nothing if it has joined.
    if (!signal.aborted) this.dependencies.dispatch({ type: 'steerMissed', id });
  }

  /** As the next prompt, it would ask again for an approval that the user has just refused. */
  private returnToDraft({ id, draft }: QueuedMessage, sendError: string): void {
    this.model.insertIntoDraft(draft, 'top');
    this.model.set({ sendError });
    this.dependencies.dispatch({ type: 'steerRejected', id });
  }

  /** A command needs a turn of its own. */
  private async prepare(message: QueuedMessage, signal: AbortSignal): Promise<Block[] | undefined> {
    const { model, dependencies } = this;
    if (planRoutes(message.draft, model.fields.catalog).startsWithCommand) return undefined;
    const mcpBodies = await dependencies.mcpSkills.load(message.draft, message.id, signal);
    return preparePrompt(
      await inWorktree(message, model.fields, (path) => dependencies.readText(path)),
      () => ({ ...model.fields.catalog, isForSteering: true }),
      model.fields.filesystem,
      (path) => dependencies.readText(path),
      mcpBodies,
    );
  }

  private async steer(session: OpenSession, id: string, blocks: Block[], signal: AbortSignal): Promise<void> {
    const join = (isNewWork: boolean): void => this.dependencies.dispatch({ type: 'steerJoined', id, isNewWork });
    const stopExpecting = session.handler.echoes.expectSteer(() => join(true));
    signal.addEventListener('abort', () => stopExpecting());
    try {
      const { hasJoined, messageId } = await abortable(session.agent.steer(session.id, blocks, `steer:${id}`), signal);
      if (!hasJoined || messageId !== undefined) stopExpecting(messageId);
      if (hasJoined) join(messageId !== undefined);
    } catch (error) {
      stopExpecting();
      throw error;
    }
  }
}
