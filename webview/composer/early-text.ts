import { textPart } from '../../src/core/chat/draft';
import type { EarlyText } from '../early/handover';
import { insertTransfer, type InsertTarget } from './clipboard';
import type { DraftEditor } from './editor';

/** Enters at the cursor what was typed and pasted before the editor had loaded. */
export function retype(
  { text, selection: [start, end], pastes, hasPastedDollar }: EarlyText,
  editor: DraftEditor,
  target: InsertTarget,
): void {
  if (hasPastedDollar) editor.insert([textPart(text.slice(0, start))]);
  else editor.type(text.slice(0, start));
  editor.insertAfterCursor(text.slice(start), end - start);
  for (const paste of pastes) insertTransfer(paste, 'paste', target);
}
