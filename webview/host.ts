// Once the page has loaded, all messages to and from the extension host go through this file.
import type { ChatAction, HostMessage, ViewMessage } from '../src/core/chat/view';
import type { ComparisonAction } from '../src/core/compare/view';

type PageMessage = ViewMessage | { type: 'comparisonAction'; action: ComparisonAction };

type Listener = (message: HostMessage, bytes: number) => void;

const api: { postMessage(message: PageMessage): void; setState(state: unknown): void } =
  window.vsCodeApi ?? acquireVsCodeApi();
const listeners: Listener[] = [];
let shownChatId = '';
let targetChatId: string | undefined;

window.addEventListener('message', (event: MessageEvent<Uint8Array>) => {
  const data = JSON.parse(new TextDecoder().decode(event.data)) as HostMessage;
  if (data.type === 'snapshot') {
    shownChatId = data.chat.fields.id;
    // An editor tab is restored from this after a reload.
    api.setState({ chatId: shownChatId });
  }
  if (data.type === 'comparison') api.setState({ comparisonId: data.overview.id });
  for (const listener of listeners) listener(data, event.data.length);
});

export function listen(listener: Listener): void {
  listeners.push(listener);
}

export function checkPaths(paths: string[]): void {
  api.postMessage({ type: 'checkPaths', chatId: shownChatId, paths });
}

export function requestSnapshot(): void {
  api.postMessage({ type: 'ready' });
}

/** For a page with several chats: the one that actions go to from now on. */
export function setActionTarget(chatId: string): void {
  targetChatId = chatId;
}

export function actOnComparison(action: ComparisonAction): void {
  api.postMessage({ type: 'comparisonAction', action });
}

export function act(action: ChatAction, chatId = targetChatId ?? shownChatId): void {
  api.postMessage({ type: 'action', chatId, action });
}
