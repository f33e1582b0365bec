// A plain text area that takes typing until the composer has loaded.
import { MAX_ATTACHMENT_BYTES } from '../../src/core/chat/view';
import { enterAction } from '../composer/enter-key';
import { filesIn, largePasteAsFile } from '../composer/pasted-files';
import { isComposing } from '../keys';
import type { EarlyBox, EarlyInput, EarlyText } from './handover';

export function startEarlyBox(area: HTMLTextAreaElement): EarlyBox {
  const settings = {
    enterSteers: area.dataset.enterSteers === 'true',
    enterInsertsNewLine: area.dataset.enterInsertsNewLine === 'true',
  };
  const sent: EarlyInput['sent'] = [];
  let pasted: Omit<EarlyText, 'text' | 'selection'> = { pastes: [], hasPastedDollar: false };
  let placeholderCount = 0;
  let endComposition: (() => void) | undefined;

  const addFile = (file: File): void => {
    const placeholder = file.size > MAX_ATTACHMENT_BYTES ? undefined : `[Attachment ${++placeholderCount}]`;
    if (placeholder) area.setRangeText(placeholder, area.selectionStart, area.selectionEnd, 'end');
    pasted.pastes.push({ file, placeholder });
  };

  // Taking focus from the rest of VS Code would close a quick pick, so the box waits until the page has it.
  const focus = (): void => {
    if (document.hasFocus()) area.focus();
  };
  const box: EarlyBox = {
    remove() {
      const { value: text, selectionStart, selectionEnd } = area;
      const hadFocus = document.hasFocus() && document.activeElement === area;
      window.removeEventListener('focus', focus);
      for (const element of document.querySelectorAll('[data-early]')) element.remove();
      window.earlyBox = undefined;
      return { sent, unsent: { ...pasted, text, selection: [selectionStart, selectionEnd] }, hadFocus };
    },
  };

  area.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || isComposing(event)) return;
    // VS Code would receive the key too, and may have a command for it.
    event.stopPropagation();
    const action = enterAction(event, settings);
    if (action === 'newLine') return;
    event.preventDefault();
    if (area.value.trim() === '' && pasted.pastes.length === 0) return;
    sent.push({ ...pasted, text: area.value, selection: [area.textLength, area.textLength], action });
    area.parentElement?.before(Object.assign(document.createElement('p'), { textContent: area.value, dir: 'auto' }));
    pasted = { pastes: [], hasPastedDollar: false };
    area.value = '';
  });
  area.addEventListener('paste', (event) => {
    const data = event.clipboardData;
    if (!data) return;
    const [text, files] = [data.getData('text/plain'), filesIn(data)];
    const attached = files.length > 0 ? files : [largePasteAsFile(text) ?? []].flat();
    for (const file of attached) addFile(file);
    if (attached.length > 0) event.preventDefault();
    else pasted.hasPastedDollar ||= text.includes('$');
  });
  area.addEventListener('compositionstart', () => {
    box.composition = new Promise((resolve) => (endComposition = resolve));
  });
  area.addEventListener('compositionend', () => {
    box.composition = undefined;
    // The next composition may start in the same task, as each Korean syllable does.
    if (endComposition) setTimeout(endComposition);
  });
  window.addEventListener('focus', focus);
  focus();
  return box;
}
