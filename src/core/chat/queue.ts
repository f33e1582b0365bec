// The messages that wait for a turn, and the order in which they go.
import type { Draft } from './draft';
import type { QueuedMessage } from './state';

export interface Queue {
  queue: QueuedMessage[];
  /** After a stop, a failure or a reload, queued messages wait for the user. */
  isQueuePaused: boolean;
  /** The messages at the front that the user wants sent at once. A pause does not hold them. */
  urgentIds?: readonly string[];
  /** It is not sent while the user edits it, and neither are those behind it. */
  editedId?: string;
}

export type QueueInput =
  { type: 'edit' | 'endEdit' | 'moveUp' | 'moveDown'; id: string } | { type: 'update'; id: string; draft: Draft };

export function withoutMessage<State extends Queue>(state: State, id: string): State {
  return {
    ...state,
    queue: state.queue.filter((message) => message.id !== id),
    urgentIds: state.urgentIds?.filter((other) => other !== id),
    editedId: state.editedId === id ? undefined : state.editedId,
  };
}

/** Moves a message to the front, behind any that were made urgent before it. */
export function withUrgent<State extends Queue>(state: State, message: QueuedMessage): State {
  if (state.urgentIds?.includes(message.id)) return state;
  const rest = withoutMessage(state, message.id);
  const { queue, urgentIds = [] } = rest;
  return { ...rest, queue: queue.toSpliced(urgentIds.length, 0, message), urgentIds: [...urgentIds, message.id] };
}

export function nextMessage({ queue: [first], isQueuePaused, urgentIds, editedId }: Queue): QueuedMessage | undefined {
  return first && first.id !== editedId && (!isQueuePaused || urgentIds?.includes(first.id)) ? first : undefined;
}

/** An urgent message is on its way, so it cannot be changed or overtaken. */
export function changeQueue<State extends Queue>(state: State, input: QueueInput): State {
  const { queue, urgentIds = [] } = state;
  const index = queue.findIndex(({ id }) => id === input.id);
  const message = queue[index];
  if (!message || index < urgentIds.length) return state;
  switch (input.type) {
    case 'edit':
      return { ...state, editedId: message.id };
    case 'endEdit':
      return state.editedId === message.id ? { ...state, editedId: undefined } : state;
    case 'update':
      return { ...state, queue: queue.with(index, { ...message, draft: input.draft }) };
    case 'moveUp':
    case 'moveDown': {
      const target = Math.max(urgentIds.length, index + (input.type === 'moveUp' ? -1 : 1));
      return { ...state, queue: queue.toSpliced(index, 1).toSpliced(target, 0, message) };
    }
  }
}
