import { textPart } from '../../src/core/chat/draft';
import type { EarlyText } from '../early/handover';
import { attach, type InsertTarget } from './clipboard';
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
  // Deleting a placeholder deletes its paste.
  for (const { file, placeholder } of pastes)
    if (!placeholder || text.includes(placeholder)) attach(file, target, placeholder);
}
