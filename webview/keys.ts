// The keys that apply to the whole page.
export const IS_MAC = navigator.userAgent.includes('Mac');

/** VS Code waits this long for the second key of a chord. */
const CHORD_TIMEOUT_MS = 5000;
const MODIFIERS = new Set(['Control', 'Meta', 'Shift', 'Alt']);

/** Whether this is the letter with Ctrl, or with Cmd on macOS. */
export function isShortcut(event: KeyboardEvent, letter: string): boolean {
  return event.key === letter && (IS_MAC ? event.metaKey : event.ctrlKey) && !event.shiftKey && !event.altKey;
}

/** Enter and the arrow keys belong to the input method while it composes. */
export function isComposing(event: KeyboardEvent): boolean {
  // oxlint-disable-next-line typescript/no-deprecated -- Safari marks the keystroke that ends a composition only this way
  return event.isComposing || event.keyCode === 229;
}

/** VS Code only gets a copy of each key, so the page would also type the letter of a chord or of Shift+Alt+J. */
export function leaveShortcutsToEditor(): void {
  let chordEndsAt = 0;
  window.addEventListener('blur', () => (chordEndsAt = 0));
  const onKey = (event: KeyboardEvent): void => {
    if (MODIFIERS.has(event.key)) return;
    const endsChord = event.timeStamp < chordEndsAt;
    // With Ctrl too, it is AltGr. On macOS, Alt types accents and symbols.
    const isAltShortcut = !IS_MAC && event.altKey && event.shiftKey && !event.ctrlKey && event.key.length === 1;
    if (endsChord || isAltShortcut) event.preventDefault();
    chordEndsAt = !endsChord && isShortcut(event, 'k') ? event.timeStamp + CHORD_TIMEOUT_MS : 0;
  };
  window.addEventListener('keydown', onKey, { capture: true });
}
