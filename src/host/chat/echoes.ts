import type { UpdateOf } from '../../core/chat/update';

type UserMessage = UpdateOf<'user_message'> | UpdateOf<'user_message_chunk'>;

/** A sent message is shown as the user composed it. This recognizes the agent's echo of it, which is dropped. */
export class Echoes {
  private readonly sentIds = new Set<string>();
  /** An echo can come before the response that gives its id. */
  private prompt?: { held: UserMessage[]; onEcho(): void };
  /** One for each steer that has not been echoed, oldest first. */
  private readonly steers = new Set<() => void>();

  /** Runs a prompt. `others` are the messages that came in the meantime and turned out not to be its echo. */
  async duringPrompt(
    send: () => Promise<string>,
    onEcho: () => void,
  ): Promise<{ messageId: string; others: UserMessage[] }> {
    const prompt = (this.prompt = { held: [] as UserMessage[], onEcho });
    try {
      const messageId = await send();
      this.sentIds.add(messageId);
      return { messageId, others: prompt.held.filter((update) => update.messageId !== messageId) };
    } finally {
      if (this.prompt === prompt) this.prompt = undefined;
    }
  }

  /** Not every way to steer gives an id, so the next unknown message counts as the echo. Returns a function to stop. */
  expectSteer(onEcho: () => void): (messageId?: string) => void {
    this.steers.add(onEcho);
    return (messageId) => {
      this.steers.delete(onEcho);
      if (messageId !== undefined) this.sentIds.add(messageId);
    };
  }

  /** Returns whether the message is an echo, or is held back as a likely one. */
  take(update: UserMessage): boolean {
    if (this.sentIds.has(update.messageId)) return true;
    const [onSteerEcho] = this.steers;
    if (onSteerEcho) {
      this.steers.delete(onSteerEcho);
      this.sentIds.add(update.messageId);
      onSteerEcho();
      return true;
    }
    this.prompt?.held.push(update);
    this.prompt?.onEcho();
    return this.prompt !== undefined;
  }
}
