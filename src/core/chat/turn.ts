// The state machine for a chat's turns and its queue. Nothing else decides when a turn starts or ends.
import { changeQueue, nextMessage, withoutMessage, withUrgent, type Queue, type QueueInput } from './queue';
import type { ChatFields, QueuedMessage, SavedFields, TurnPhase } from './state';

/** How the agent said that its work ended. */
export interface AgentStop {
  stopReason: string;
  error?: string;
  /** Set if the work failed for lack of credentials. */
  signInMessage?: string;
}

/** Why a session ended. With `failed`, Skillet gave up on it, and the chat's error card says why. */
export type Disconnection = 'exited' | 'connectionLost' | 'closed' | 'agentStopped' | 'failed' | 'reloaded';

export type TurnResult =
  /** With `isForReason`, it was stopped only so that the agent gets the reason for a rejection. */
  | ({ outcome: 'completed' | 'stopped' | 'failed'; isForReason?: boolean } & AgentStop)
  /** With `resent`, the agent had the message already, and its reply was lost with the connection. */
  | { outcome: 'interrupted'; cause: Disconnection | 'resent' }
  /** The message could not be delivered, or the agent refused it. It returns to the draft. */
  | { outcome: 'rejected'; error?: string; signInMessage?: string }
  /** The message was taken back before the agent accepted it. */
  | { outcome: 'withdrawn'; cause?: Disconnection };

/** After any but `stop`, the queue continues although the turn was stopped. */
type StopRequest = 'stop' | 'sendNow' | 'sendReason';

interface ActiveTurn {
  /** Undefined in a turn that the agent started. */
  message?: QueuedMessage;
  /** Set until the agent accepts the message. */
  delivery?: 'preparing' | 'sent';
  /** The agent has reacted to the prompt, so its next `idle` is about this turn. */
  hasBegun?: boolean;
  /** The agent was already working when the prompt was sent. */
  wasAgentBusy?: boolean;
  /** A resent message was accepted. Its turn may be long over, so only the agent can say that it is working. */
  isAwaitingWork?: boolean;
  /** An `idle` that does not end the turn yet: the answer to the prompt may be an error, and a steer may continue it. */
  earlyStop?: AgentStop;
  /** The queued messages that are to join this turn. They go out once the agent has accepted the turn's own. */
  steerIds?: readonly string[];
  stopRequest?: StopRequest;
  isStuck?: boolean;
}

export interface TurnState extends Queue {
  turn?: ActiveTurn;
  /** The state of its foreground work that the agent last reported. */
  isAgentBusy: boolean;
}

export type TurnInput =
  // From the user.
  | { type: 'send'; message: QueuedMessage }
  | { type: 'stop' | 'resume' }
  | { type: 'sendNow' | 'sendReason' | 'steer' | 'remove'; id: string }
  | QueueInput
  // From the delivery of the turn's message.
  | { type: 'promptSent' }
  | { type: 'promptAccepted'; wasResent: boolean }
  | { type: 'promptRejected'; error?: string; signInMessage?: string }
  // From the delivery of a steer. With `isNewWork`, any earlier `idle` was reported before the agent took it in.
  | { type: 'steerJoined'; id: string; isNewWork: boolean }
  | { type: 'steerMissed' | 'steerRejected'; id: string }
  // From the session.
  | { type: 'promptEchoed' | 'agentBusy' }
  | ({ type: 'agentIdle' } & AgentStop)
  | { type: 'disconnected'; cause: Disconnection }
  | { type: 'timedOut' }
  /** Follows each `turnEnded`, so that listeners see the chat idle between two turns. */
  | { type: 'startNext' };

export interface TurnStart {
  /** Undefined if the agent started the turn. */
  message?: QueuedMessage;
}

export interface TurnEnd extends TurnStart {
  result: TurnResult;
}

export type TurnEvent =
  | ({ type: 'turnStarted' } & TurnStart)
  | ({ type: 'turnEnded' } & TurnEnd)
  /** `steer` asks for a `steerJoined`, `steerMissed` or `steerRejected` input, unless the turn ends first. */
  | { type: 'removed' | 'steer' | 'joined'; message: QueuedMessage }
  | { type: 'cancel' }
  /** Asks for a `timedOut` input, unless the turn ends first. */
  | { type: 'startTimer' };

export interface Transition {
  state: TurnState;
  events: TurnEvent[];
}

const CANCEL: TurnEvent[] = [{ type: 'cancel' }, { type: 'startTimer' }];

/** A stored chat may have been cut off in mid-turn. A `disconnected` input then ends that turn. */
export function restoreTurnState({ turn: phase, outgoing, queue }: SavedFields): TurnState {
  const sending = outgoing && { message: outgoing, delivery: 'sent' as const, hasBegun: phase === 'running' };
  return { turn: sending ?? (phase === 'idle' ? undefined : {}), isAgentBusy: false, queue, isQueuePaused: true };
}

function phaseOf({ turn }: TurnState): TurnPhase {
  if (!turn) return 'idle';
  if (turn.stopRequest) return turn.isStuck ? 'stuck' : 'stopping';
  return turn.delivery && !turn.hasBegun ? 'sending' : 'running';
}

export type TurnFields = Pick<ChatFields, 'turn' | 'outgoing' | 'queue' | 'isQueuePaused' | 'urgentCount' | 'editedId'>;

/** The part of the state that views show and the store keeps. */
export function turnFields(state: TurnState): TurnFields {
  const { turn, queue, isQueuePaused, urgentIds = [], editedId } = state;
  return {
    turn: phaseOf(state),
    outgoing: turn?.delivery && turn.message,
    queue,
    isQueuePaused: (isQueuePaused && queue.length > urgentIds.length) || undefined,
    urgentCount: urgentIds.length || undefined,
    editedId,
  };
}

export function transition(state: TurnState, input: TurnInput): Transition {
  const { turn, queue } = state;
  switch (input.type) {
    case 'send': {
      // Messages that were written before a stop may no longer be wanted, so a new one does not release them.
      const next = { ...state, isQueuePaused: turnFields(state).isQueuePaused ?? false };
      return turn ? silently({ ...next, queue: [...queue, input.message] }) : start(next, input.message);
    }
    case 'resume':
      return startNext({ ...state, isQueuePaused: false });
    case 'stop':
      return stop(state, 'stop');
    case 'sendNow':
    case 'sendReason':
    case 'steer':
      return sendAtOnce(state, input.type, input.id);
    case 'steerJoined':
      return settleSteer(state, input.id, input);
    case 'steerMissed':
      return settleSteer(state, input.id);
    case 'steerRejected': {
      const message = queue.find(({ id }) => id === input.id);
      if (!message || !turn?.steerIds?.includes(input.id)) return silently(state);
      const next = settleSteer(state, input.id);
      return { state: withoutMessage(next.state, input.id), events: [{ type: 'removed', message }, ...next.events] };
    }
    case 'remove': {
      const message = queue.find(({ id }) => id === input.id);
      if (!message || turn?.steerIds?.includes(input.id)) return silently(state);
      const next = startNext(withoutMessage(state, input.id));
      return { ...next, events: [{ type: 'removed', message }, ...next.events] };
    }
    case 'edit':
    case 'endEdit':
    case 'update':
    case 'moveUp':
    case 'moveDown':
      return startNext(changeQueue(state, input));
    case 'promptSent':
      return turn?.delivery ? change(state, { delivery: 'sent', wasAgentBusy: state.isAgentBusy }) : silently(state);
    case 'promptAccepted':
      return accept(state, input.wasResent);
    case 'promptRejected': {
      if (!turn?.delivery) return silently(state);
      // Work that began with the prompt is over, whether or not the agent goes on to report that.
      const isAgentBusy = state.isAgentBusy && turn.wasAgentBusy !== false;
      const { error, signInMessage } = input;
      return end({ ...state, isAgentBusy }, { outcome: 'rejected', error, signInMessage });
    }
    case 'promptEchoed':
      return turn?.delivery === 'sent' ? change(state, { hasBegun: true }) : silently(state);
    case 'agentBusy': {
      const busy = { ...state, isAgentBusy: true };
      return turn
        ? change(busy, { hasBegun: turn.delivery !== 'preparing', earlyStop: undefined, isAwaitingWork: false })
        : start(busy);
    }
    case 'agentIdle': {
      const { stopReason, error, signInMessage } = input;
      return finish({ ...state, isAgentBusy: false }, { stopReason, error, signInMessage });
    }
    case 'disconnected':
      return disconnect({ ...state, isAgentBusy: false }, input.cause);
    case 'timedOut':
      if (turn?.isAwaitingWork) return end(state, { outcome: 'interrupted', cause: 'resent' });
      return turn?.stopRequest ? change(state, { isStuck: true }) : silently(state);
    case 'startNext':
      return startNext(state);
  }
}

function silently(state: TurnState): Transition {
  return { state, events: [] };
}

function change(state: TurnState, changes: Partial<ActiveTurn>): Transition {
  return silently({ ...state, turn: { ...state.turn, ...changes } });
}

function start(state: TurnState, message?: QueuedMessage): Transition {
  return {
    state: { ...state, turn: message ? { message, delivery: 'preparing' } : {} },
    events: [{ type: 'turnStarted', message }],
  };
}

function startNext(state: TurnState): Transition {
  if (state.turn) return silently(state);
  // Rejecting or withdrawing a prompt does not end other work that the agent was already doing.
  if (state.isAgentBusy) return start(state);
  const message = nextMessage(state);
  return message ? start(withoutMessage(state, message.id), message) : silently(state);
}

function end({ turn, ...state }: TurnState, result: TurnResult): Transition {
  const continues = turn?.stopRequest
    ? turn.stopRequest !== 'stop' && !('cause' in result)
    : result.outcome === 'completed' && result.stopReason === 'end_turn';
  // A steer that missed its turn still goes next if the agent ended that turn by itself, as some do after a rejection.
  const endedByItself = !turn?.stopRequest && (result.outcome === 'completed' || result.outcome === 'stopped');
  const urgentIds = continues || endedByItself ? state.urgentIds : undefined;
  return {
    state: { ...state, urgentIds, isQueuePaused: state.isQueuePaused || !continues },
    events: [{ type: 'turnEnded', message: turn?.message, result }],
  };
}

function stop(state: TurnState, stopRequest: StopRequest): Transition {
  const { turn } = state;
  if (!turn) return silently(state);
  const stopping = change(state, { stopRequest }).state;
  if (turn.delivery !== 'preparing') return { state: stopping, events: turn.stopRequest ? [] : CANCEL };
  const withdrawn = end(stopping, { outcome: 'withdrawn' });
  if (!state.isAgentBusy) return withdrawn;
  // A resumed session can be working on something else, and Stop is meant for that too.
  return {
    state: { ...withdrawn.state, turn: { stopRequest } },
    events: [...withdrawn.events, { type: 'turnStarted' }, ...CANCEL],
  };
}

function sendAtOnce(before: TurnState, how: 'sendNow' | 'sendReason' | 'steer', id: string): Transition {
  const message = before.queue.find((queued) => queued.id === id);
  if (!message) return silently(before);
  const state = withUrgent(before, message);
  const { turn } = state;
  if (!turn) return startNext(state);
  if (how !== 'steer') return stop(state, how);
  if (turn.stopRequest) return stop(state, 'sendNow');
  if (turn.steerIds?.includes(id)) return silently(state);
  const { state: steering } = change(state, { steerIds: [...(turn.steerIds ?? []), id] });
  return { state: steering, events: turn.delivery ? [] : [{ type: 'steer', message }] };
}

/** A steer that missed stays at the front of the queue, and gets the next turn. */
function settleSteer(state: TurnState, id: string, joined?: { isNewWork: boolean }): Transition {
  const [{ turn }, message] = [state, state.queue.find((queued) => queued.id === id)];
  if (!message || !turn?.steerIds?.includes(id)) return silently(state);
  const earlyStop = joined?.isNewWork ? undefined : turn.earlyStop;
  const steerIds = turn.steerIds.filter((other) => other !== id);
  const settled = change(joined ? withoutMessage(state, id) : state, { steerIds, earlyStop });
  const next = earlyStop ? finish(settled.state, earlyStop) : settled;
  // The agent has gone on after the cancellation, with this message.
  const cancel = joined?.isNewWork && turn.stopRequest ? CANCEL : [];
  return { state: next.state, events: joined ? [{ type: 'joined', message }, ...cancel, ...next.events] : next.events };
}

function accept(state: TurnState, wasResent: boolean): Transition {
  const { turn } = state;
  if (!turn?.delivery) return silently(state);
  const isAwaitingWork = wasResent && !state.isAgentBusy && !turn.earlyStop;
  const steerIds = turn.earlyStop || turn.stopRequest || isAwaitingWork ? undefined : turn.steerIds;
  const { state: accepted } = change(state, { delivery: undefined, earlyStop: undefined, steerIds, isAwaitingWork });
  if (turn.earlyStop) return finish(accepted, turn.earlyStop);
  const steers = state.queue.filter(({ id }) => steerIds?.includes(id));
  return {
    state: accepted,
    events: isAwaitingWork ? [{ type: 'startTimer' }] : steers.map((message) => ({ type: 'steer', message })),
  };
}

function finish(state: TurnState, agentStop: AgentStop): Transition {
  const { turn } = state;
  if (!turn) return silently(state);
  if (turn.delivery) {
    // Until the agent reacts to the prompt, an `idle` is about earlier work.
    const isAboutThisTurn = turn.delivery === 'sent' && (turn.hasBegun || turn.stopRequest);
    return isAboutThisTurn ? change(state, { earlyStop: agentStop }) : silently(state);
  }
  if (turn.steerIds?.length) return change(state, { earlyStop: agentStop });
  const { stopReason, signInMessage } = agentStop;
  const forReason = turn.stopRequest === 'sendReason' && { isForReason: true };
  // Some agents answer Stop with a normal end, which says nothing about their credentials either.
  if (turn.stopRequest && stopReason === 'end_turn')
    return end(state, { outcome: 'stopped', stopReason, ...forReason });
  if (stopReason === 'error' || signInMessage) return end(state, { outcome: 'failed', ...agentStop });
  return end(state, {
    outcome: stopReason === 'cancelled' || turn.stopRequest ? 'stopped' : 'completed',
    ...agentStop,
    ...forReason,
  });
}

function disconnect(state: TurnState, cause: Disconnection): Transition {
  const { turn } = state;
  if (!turn) return silently(state);
  // An agent that has reacted to the prompt has received it, although it has not said so. Only a resend can do better.
  const isReceived = !turn.delivery || (turn.hasBegun && (cause !== 'connectionLost' || turn.stopRequest));
  if (isReceived) return end(state, { outcome: 'interrupted', cause });
  const isDeliveryAlive = (cause === 'exited' || cause === 'connectionLost' || cause === 'failed') && !turn.stopRequest;
  // The delivery notices this too. It then sends the prompt again, or reports why it cannot.
  return isDeliveryAlive
    ? silently({ ...state, turn: { message: turn.message, delivery: 'preparing', steerIds: turn.steerIds } })
    : end(state, { outcome: 'withdrawn', cause });
}
