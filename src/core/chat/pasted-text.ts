// The message box lays out all of its text on every key, so a large paste becomes an attachment.

/** Tells pasted text from a pasted text file. */
export const PASTED_TEXT_TYPE = 'text/x-pasted-text';
const MAX_INLINE_CHARS = 50_000;
const MAX_INLINE_LINES = 1000;

export function countLines(text: string): number {
  let count = 1;
  for (let end = text.indexOf('\n'); end >= 0 && end < text.length - 1; end = text.indexOf('\n', end + 1)) count++;
  return count;
}

export function isLargePaste(text: string): boolean {
  return text.length > MAX_INLINE_CHARS || countLines(text) > MAX_INLINE_LINES;
}
