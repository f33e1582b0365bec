import { randomUUID } from 'node:crypto';
import { isBlank, trimDraft, type Draft } from '../../core/draft';
import { ERROR_CODE } from '../../core/protocol';
import type { QueuedMessage } from '../../core/session/state';
import { titleFrom } from '../../core/session/text';
import { isSignedOut, SIGN_IN_ADVICE } from '../../core/session/turn';
import { findSkill } from '../../core/skills/catalog';
import { dig, reasonOf } from '../../core/values';
import type { EditorPort } from '../editor-port';
import { preparePrompt } from '../prepare-prompt';
import type { CatalogSource } from './catalog-source';
import type { Inbox } from './inbox';
import { NotConnected, type Link } from './link';
import type { ChatModel } from './model';
import type { Requests } from './requests';

/** How long an agent may take to obey Stop before a restart is offered. */
export const STOP_PATIENCE_MS = 4000;

/** Sends the user's messages one turn at a time. A message that the agent does not take goes back to the composer. */
export class Outbox {
  /** Set while a message is on its way. Until it is `onWire`, Stop just takes it back. */
  private transmission?: { onWire: boolean };
  /** After a stop or an error, queued messages wait for the user. */
  private isPaused = true;
  /** The user chose Send Now, so the queue goes on although the turn is stopped. */
  private isInterrupting = false;
  private stuckTimer?: NodeJS.Timeout;

  constructor(
    private readonly model: ChatModel,
    private readonly link: Link,
    private readonly inbox: Inbox,
    private readonly requests: Requests,
    private readonly catalog: CatalogSource,
    private readonly editor: EditorPort,
  ) {
    inbox.turnEnded.on((stopReason) => {
      clearTimeout(this.stuckTimer);
      this.isPaused = stopReason !== 'end_turn' && !this.isInterrupting;
      this.isInterrupting = false;
      this.sendNext();
    });
  }

  send(draft: Draft): void {
    if (isBlank(draft)) return;
    const message = { id: `sent:${randomUUID()}`, draft: trimDraft(draft) };
    this.model.set({ draft: [], refusal: undefined, suggestions: [] });
    if (this.isBusy) this.model.set({ queue: [...this.model.fields.queue, message] });
    else void this.transmit(message);
  }

  stop(): void {
    const { model, link } = this;
    if (this.transmission && !this.transmission.onWire) return this.abandon();
    if (model.fields.turn !== 'sending' && model.fields.turn !== 'running') return;
    model.set({ turn: 'stopping' });
    link.session?.agent.cancel(link.session.id).catch(() => undefined);
    this.requests.cancelAll();
    clearTimeout(this.stuckTimer);
    this.stuckTimer = setTimeout(
      () => model.fields.turn === 'stopping' && model.set({ turn: 'stuck' }),
      STOP_PATIENCE_MS,
    ).unref();
  }

  /** Takes back a message that the agent has not taken yet, and waits no longer for it. */
  abandon(): void {
    this.transmission = undefined;
    this.model.takeBackOutgoing();
  }

  changeQueued(id: string, action: 'edit' | 'remove' | 'sendNow'): void {
    const { queue } = this.model.fields;
    const message = queue.find((queued) => queued.id === id);
    if (!message) return;
    const others = queue.filter((queued) => queued !== message);
    if (action === 'edit') this.model.insertIntoDraft(message.draft, 'top');
    this.model.set({ queue: action === 'sendNow' ? [message, ...others] : others });
    if (action !== 'sendNow') return;
    this.stop();
    this.isInterrupting = this.isBusy;
    this.isPaused = false;
    this.sendNext();
  }

  private get isBusy(): boolean {
    return this.transmission !== undefined || this.model.fields.turn !== 'idle';
  }

  private sendNext(): void {
    const [next, ...queue] = this.model.fields.queue;
    if (!next || this.isBusy || this.isPaused) return;
    this.model.set({ queue });
    void this.transmit(next);
  }

  private async transmit(message: QueuedMessage): Promise<void> {
    const { model } = this;
    const transmission = { onWire: false };
    this.transmission = transmission;
    const show = (draft: Draft): void =>
      model.commit({ op: 'row', row: { kind: 'user', id: message.id, content: [], draft } });
    this.isPaused = true;
    model.set({ outgoing: message, turn: 'sending', title: model.fields.title ?? titleFrom(message.draft) });
    show(message.draft);
    try {
      const { agent, id } = await this.link.connect();
      if (message.draft.some((part) => part.type === 'skill' || (part.type === 'text' && /^\/|\$/.test(part.text))))
        await this.catalog.listed;
      const readText = (path: string): Promise<string> => this.editor.readText(path);
      const blocks = await preparePrompt(message.draft, () => model.fields.catalog, model.fields.filesystem, readText);
      if (this.transmission !== transmission) return;
      transmission.onWire = true;
      // Last, below any notice from connecting. Each chip keeps its file, even if the skill later leaves the list.
      if (model.rows.at(-1)?.id !== message.id) model.commit({ op: 'remove', id: message.id });
      show(
        message.draft.map((part) =>
          part.type === 'skill' ? { ...part, path: findSkill(model.fields.catalog, part)?.path } : part,
        ),
      );
      await this.inbox.withoutEcho(() => agent.prompt(id, blocks));
      model.set({ outgoing: undefined, ...(model.fields.turn === 'sending' && { turn: 'running' }) });
    } catch (error) {
      if (this.transmission !== transmission) return;
      model.takeBackOutgoing(this.refusalFor(error, transmission.onWire));
      this.isPaused = !this.isInterrupting;
      this.isInterrupting = false;
    }
    this.transmission = undefined;
    this.sendNext();
  }

  private refusalFor(error: unknown, wasOnWire: boolean): string | undefined {
    const code = dig(error, 'code');
    const reason = this.link.mask(reasonOf(error));
    if (error instanceof NotConnected || code === ERROR_CODE.cancelled) return undefined;
    if (!wasOnWire) return reason;
    if (typeof code !== 'number') return 'The agent stopped before it took this message.';
    return isSignedOut(error)
      ? `The agent is signed out: ${reason}. ${SIGN_IN_ADVICE}`
      : `The agent refused this message: ${reason}`;
  }
}
