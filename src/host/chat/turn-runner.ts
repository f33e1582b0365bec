import { randomUUID } from 'node:crypto';
import { isBlank, trimDraft, type Attachment, type Draft } from '../../core/chat/draft';
import { isLeftOut, withoutSentContext } from '../../core/chat/editor-context';
import { set } from '../../core/chat/patches';
import type { QueuedMessage } from '../../core/chat/state';
import { titleFrom } from '../../core/chat/text';
import {
  restoreTurnState,
  transition,
  turnFields,
  type TurnEnd,
  type TurnFields,
  type TurnInput,
  type TurnResult,
  type TurnStart,
  type TurnState,
} from '../../core/chat/turn';
import { turnEndPatches, type TurnFacts } from '../../core/chat/turn-end';
import { Emitter } from '../../core/emitter';
import { logError, type Log } from '../../core/log';
import { withSkillPaths } from '../../core/skills/catalog';
import type { ChatModel } from './model';

/** How long an agent may take to stop before a restart is offered, or to start work on a resent message. */
const AGENT_TIMEOUT_MS = 4000;
const WITHDRAWN: TurnResult = { outcome: 'withdrawn' };

export interface TurnActions {
  /** Sends the message, and reports through `dispatch` until `signal` aborts. */
  deliver(message: QueuedMessage, signal: AbortSignal): void;
  /** The same for a message that is to join the running turn. */
  steer(message: QueuedMessage, signal: AbortSignal): void;
  cancel(): void;
}

export interface SendOptions {
  /** During a turn: it joins the turn, or goes as soon as the turn has been stopped. By default it is queued. */
  how?: 'steer' | 'sendNow' | 'sendReason';
  context?: Attachment;
}

/** Runs the turn's state machine for one chat, and carries out what it decides. */
export class TurnRunner {
  readonly turnStarted: Emitter<TurnStart>;
  readonly turnEnded: Emitter<TurnEnd>;
  private state: TurnState;
  /** A listener may dispatch too, and its input must wait until the current one is done. */
  private readonly inputs: TurnInput[] = [];
  private readonly resolvers = new Map<string, (result: TurnResult) => void>();
  /** The steers that have joined the current turn, and share its result. */
  private readonly joinedIds: string[] = [];
  private currentTurn?: AbortController;
  /** Undefined in a turn that began before a reload. */
  private startedAt?: number;
  private facts: TurnFacts = {};
  /** An agent may count its tokens from zero again after a steer. */
  private tokensBeforeSteer = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly model: ChatModel,
    private readonly actions: TurnActions,
    log: Log,
  ) {
    this.turnStarted = new Emitter(logError(log, 'Handling the start of a turn'));
    this.turnEnded = new Emitter(logError(log, 'Handling the end of a turn'));
    this.state = restoreTurnState(model.fields);
    this.dispatch({ type: 'disconnected', cause: 'reloaded' });
  }

  /** The id of the user's message that began the current turn. */
  get messageId(): string | undefined {
    return this.state.turn?.message?.id;
  }

  send(draft: Draft, { how, context }: SendOptions = {}): Promise<TurnResult> {
    if (isBlank(draft)) return Promise.resolve(WITHDRAWN);
    const shared = context && !isLeftOut(context, this.model.fields) ? context : undefined;
    const message = { id: `sent:${randomUUID()}`, draft: trimDraft(draft), context: shared };
    this.model.set({ sendError: undefined, signInMessage: undefined, suggestions: [] });
    return new Promise((resolve) => {
      this.resolvers.set(message.id, resolve);
      this.dispatch({ type: 'send', message });
      if (how) this.dispatch({ type: how, id: message.id });
    });
  }

  /** For the row that ends the current turn. */
  reportUsage({ model = this.facts.model, tokens }: Pick<TurnFacts, 'model' | 'tokens'>): void {
    this.facts = { ...this.facts, model, tokens: tokens ? this.tokensBeforeSteer + tokens : this.facts.tokens };
  }

  addTokens(tokens: number | undefined): void {
    if (tokens) this.facts = { ...this.facts, tokens: (this.facts.tokens ?? 0) + tokens };
  }

  /** The queue is stored with the chat, but those who wait for its messages must not wait forever. */
  releaseQueued(): void {
    for (const { id } of this.state.queue) this.resolve(id, { outcome: 'withdrawn', cause: 'closed' });
  }

  dispatch(input: TurnInput): void {
    if (this.inputs.push(input) > 1) return;
    try {
      // Also runs the inputs that are added in the meantime.
      for (const next of this.inputs) this.apply(next);
    } finally {
      this.inputs.length = 0;
    }
  }

  private apply(input: TurnInput): void {
    const { state, events } = transition(this.state, input);
    this.state = state;
    // The transcript and the draft change first, so that an idle chat is always complete.
    for (const event of events) {
      if (event.type === 'turnEnded') this.recordEnd(event);
      if (event.type === 'joined') this.recordJoin(withoutSentContext(event.message, this.model));
    }
    this.publish();
    for (const event of events) {
      if (event.type === 'turnStarted')
        this.onStarted({ message: event.message && withoutSentContext(event.message, this.model) });
      else if (event.type === 'turnEnded') this.onEnded({ message: event.message, result: event.result });
      else if (event.type === 'removed') this.resolve(event.message.id, WITHDRAWN);
      else if (event.type === 'steer') this.steer(event.message);
      else if (event.type === 'startTimer') this.startTimer();
      else if (event.type === 'cancel') this.actions.cancel();
    }
  }

  private publish(): void {
    const changes = Object.entries(turnFields(this.state)).filter(
      ([key, value]) => value !== this.model.fields[key as keyof TurnFields],
    );
    if (changes.length > 0) this.model.commit(set(Object.fromEntries(changes)));
  }

  private onStarted({ message }: TurnStart): void {
    const { model } = this;
    this.currentTurn = new AbortController();
    this.startedAt = performance.now();
    const isFirst = !model.hasConversation && !model.fields.imported;
    this.tokensBeforeSteer = 0;
    this.facts = { costBefore: model.fields.usage?.cost?.amount ?? (isFirst ? 0 : undefined) };
    if (message) {
      if (model.fields.title === undefined) model.set({ title: titleFrom(message.draft) });
      model.commit({ op: 'row', row: { kind: 'user', content: [], ...message } });
    }
    this.turnStarted.emit({ message });
    if (message) this.actions.deliver(message, this.currentTurn.signal);
  }

  private steer(message: QueuedMessage): void {
    const { queue, turn } = this.state;
    const ahead = queue.slice(0, queue.indexOf(message)).filter(({ id }) => turn?.steerIds?.includes(id));
    if (this.currentTurn) this.actions.steer(withoutSentContext(message, this.model, ahead), this.currentTurn.signal);
  }

  private recordJoin(message: QueuedMessage): void {
    const draft = withSkillPaths(message.draft, this.model.fields.catalog);
    this.model.commit({ op: 'row', row: { kind: 'user', content: [], ...message, draft, isSteered: true } });
    this.joinedIds.push(message.id);
    this.tokensBeforeSteer = this.facts.tokens ?? 0;
  }

  private startTimer(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.dispatch({ type: 'timedOut' }), AGENT_TIMEOUT_MS).unref();
  }

  private recordEnd({ message, result }: TurnEnd): void {
    const { model } = this;
    const durationMs = this.startedAt && Math.round(performance.now() - this.startedAt);
    model.commitAll(turnEndPatches(model, { message, result }, { ...this.facts, durationMs }));
    const signInMessage = 'signInMessage' in result ? result.signInMessage : undefined;
    if (signInMessage) model.set({ signInMessage });
    if (!message) return;
    const isUnsent = result.outcome === 'rejected' || result.outcome === 'withdrawn';
    // Without credentials the model never saw the message, so it is ready to be sent again after the sign-in.
    if (isUnsent || signInMessage) model.insertIntoDraft(message.draft, 'top');
    const row = model.rowOfKind('user', message.id);
    if (signInMessage && row?.context) model.commit({ op: 'row', row: { ...row, context: undefined } });
    if (!isUnsent) return;
    model.commit({ op: 'remove', id: message.id });
    const keepsTitle = model.fields.renamed || model.fields.imported || model.hasConversation;
    model.set({ sendError: sendErrorOf(result), ...(!keepsTitle && { title: undefined }) });
  }

  private onEnded(end: TurnEnd): void {
    clearTimeout(this.timer);
    this.currentTurn?.abort();
    this.inputs.push({ type: 'startNext' });
    this.turnEnded.emit(end);
    if (end.message) this.resolve(end.message.id, end.result);
    for (const id of this.joinedIds.splice(0)) this.resolve(id, end.result);
  }

  private resolve(messageId: string, result: TurnResult): void {
    this.resolvers.get(messageId)?.(result);
    this.resolvers.delete(messageId);
  }
}

function sendErrorOf(result: TurnResult): string | undefined {
  if (result.outcome === 'rejected') return result.error;
  const wasReloaded = result.outcome === 'withdrawn' && result.cause === 'reloaded';
  return wasReloaded ? 'The window closed before the agent answered this message.' : undefined;
}
