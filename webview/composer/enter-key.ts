import type { KeySettings } from '../../src/core/chat/view';

/** During a turn, `send` queues the message and `steer` does not wait. Otherwise they do the same. */
export type SendAction = 'send' | 'steer';

type Modifiers = Pick<KeyboardEvent, 'ctrlKey' | 'metaKey' | 'shiftKey'>;

export function enterAction({ ctrlKey, metaKey, shiftKey }: Modifiers, settings: KeySettings): SendAction | 'newLine' {
  const hasCtrl = ctrlKey || metaKey;
  if (!hasCtrl && (shiftKey || settings.enterInsertsNewLine)) return 'newLine';
  const isSecondKey = settings.enterInsertsNewLine ? shiftKey : hasCtrl;
  return isSecondKey === settings.enterSteers ? 'send' : 'steer';
}

export function keyName(action: SendAction, settings: KeySettings, isMac: boolean): string {
  const ctrl = isMac ? 'Cmd' : 'Ctrl';
  const [first, second] = settings.enterInsertsNewLine
    ? [`${ctrl}+Enter`, `${ctrl}+Shift+Enter`]
    : ['Enter', `${ctrl}+Enter`];
  return (action === 'steer') === settings.enterSteers ? first : second;
}
