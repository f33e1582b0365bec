// The early box uses these too, so they import nothing of the composer.
import { isLargePaste, PASTED_TEXT_TYPE } from '../../src/core/chat/pasted-text';

export function filesIn(data: DataTransfer): File[] {
  // Office programs copy an image of the text along with the text.
  const isRichText = data.getData('text/plain') !== '' && data.types.includes('text/html');
  return isRichText ? [] : [...data.files];
}

/** Undefined if the text is short enough for the message box. */
export function largePasteAsFile(text: string): File | undefined {
  return isLargePaste(text) ? new File([text], 'Pasted text', { type: PASTED_TEXT_TYPE }) : undefined;
}
