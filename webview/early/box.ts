// A plain text area that takes typing until the composer has loaded.
import { isLargePaste } from '../../src/core/chat/pasted-text';
import { enterAction } from '../composer/enter-key';
import { isComposing } from '../keys';
import type { EarlyBox, EarlyInput, EarlyText } from './handover';

/** A copy of a paste that becomes an attachment, since the original is emptied when its event ends. */
function copyIfAttachment(data: DataTransfer): DataTransfer | undefined {
  const [text, copy] = [data.getData('text/plain'), new DataTransfer()];
  // Office programs copy an image of the text along with the text.
  if (text === '' || !data.types.includes('text/html')) for (const file of data.files) copy.items.add(file);
  copy.setData('text/plain', text);
  return copy.files.length > 0 || isLargePaste(text) ? copy : undefined;
}

export function startEarlyBox(area: HTMLTextAreaElement): EarlyBox {
  const settings = {
    enterSteers: area.dataset.enterSteers === 'true',
    enterInsertsNewLine: area.dataset.enterInsertsNewLine === 'true',
  };
  const sent: EarlyInput['sent'] = [];
  let pasted: Omit<EarlyText, 'text' | 'selection'> = { pastes: [], hasPastedDollar: false };
  let endComposition: (() => void) | undefined;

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
    const copy = copyIfAttachment(data);
    if (copy) {
      event.preventDefault();
      pasted.pastes.push(copy);
    } else pasted.hasPastedDollar ||= data.getData('text/plain').includes('$');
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
