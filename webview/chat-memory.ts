// What the page remembers about a chat while it shows another one.
import type { Position } from './transcript/window';

/** What the user has entered in a request's card. */
export interface RequestInput {
  requestId: string;
  reason: string;
  form?: FormData;
}

interface ChatMemory {
  /** Which rows the user has expanded or collapsed. */
  folds: Map<string, boolean>;
  /** Undefined while the transcript follows its end. */
  scroll?: { start: Position; top: number };
  request?: RequestInput;
}

const memories = new Map<string, ChatMemory>();

export function memoryOf(chatId: string): ChatMemory {
  const memory = memories.get(chatId) ?? { folds: new Map() };
  memories.set(chatId, memory);
  return memory;
}

export function requestInput(chatId: string, requestId: string): RequestInput {
  const memory = memoryOf(chatId);
  if (memory.request?.requestId !== requestId) memory.request = { requestId, reason: '' };
  return memory.request;
}

export function forgetClosedChats(openIds: readonly string[]): void {
  for (const id of memories.keys()) if (!openIds.includes(id)) memories.delete(id);
}
