// The keys of a request that has focus. A number answers it, unless the number is part of a sentence.
import { isComposing } from '../controls';

/** Keys that follow one another within this time are typing. */
const TYPING_GAP_MS = 500;

let lastTypedAt = -Infinity;
/** A number that answers unless another key follows. */
let held: { digit: string; control: HTMLElement; timer: number } | undefined;

window.addEventListener('beforeinput', ({ timeStamp }) => (lastTypedAt = timeStamp), { capture: true });
// Sending a message, or going to the request, ends the sentence.
window.addEventListener(
  'keydown',
  ({ key, altKey, ctrlKey, metaKey }) => {
    if (key === 'Enter' || key === 'Tab' || altKey || ctrlKey || metaKey) lastTypedAt = -Infinity;
  },
  { capture: true },
);

function release(): typeof held {
  const released = held;
  clearTimeout(released?.timer);
  released?.control.classList.remove('held');
  held = undefined;
  return released;
}

function startReason(card: Element, typed = ''): void {
  const box = card.querySelector<HTMLInputElement>('.reason');
  box?.focus();
  if (box && typed) box.value += typed;
}

/** Returns the control that has this number as its shortcut, in `scope`. Any other character starts a reason. */
export function controlForKey(event: KeyboardEvent, scope?: Element): HTMLElement | undefined {
  const [card, target, { key }] = [event.currentTarget as Element, event.target as Element, event];
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isComposing(event)) return undefined;
  if (key === 'Escape') document.querySelector<HTMLElement>('skillet-composer')?.focus();
  if (!/^\S$/u.test(key) || target.matches('input[type="text"], input[type="password"]')) return undefined;
  if (!/\d/.test(key)) {
    startReason(card);
    return undefined;
  }
  event.preventDefault();
  return (!event.repeat && (scope ?? card).querySelector<HTMLElement>(`[aria-keyshortcuts="${key}"]`)) || undefined;
}

/** For a request that can be approved. Its number takes effect after a moment, since "2 files are wrong" starts with one. */
export function onApprovalKey(event: KeyboardEvent): void {
  const [card, { key }] = [event.currentTarget as Element, event];
  const isCharacter = /^.$/u.test(key) && !event.ctrlKey && !event.metaKey && !event.altKey;
  if (held && event.repeat) return event.preventDefault();
  if (held && isCharacter) return startReason(card, release()?.digit);
  if (key === 'Escape' || key === 'Backspace') release();
  const isTyping = event.timeStamp - lastTypedAt < TYPING_GAP_MS || document.getSelection()?.type === 'Range';
  if (isTyping && /^\d$/.test(key) && isCharacter) return startReason(card);
  const control = controlForKey(event);
  if (!control) return;
  control.classList.add('held');
  held = { digit: key, control, timer: window.setTimeout(() => release()?.control.click(), TYPING_GAP_MS) };
}
