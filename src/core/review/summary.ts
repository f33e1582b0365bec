/** One row of the review. */
export interface ChangedFile {
  id: string;
  path: string;
  kind: 'added' | 'deleted' | 'modified' | 'renamed';
  movedFrom?: string;
  /** Undefined for a binary file or a link. */
  lines?: { added: number; removed: number };
  /** The agent said that it made this change. Other changes are never undone unless they are chosen. */
  isReported: boolean;
  /** Undoing all of it would also undo somebody else's edits. */
  hasConflict: boolean;
  /** Why it cannot be undone. */
  obstacle?: string;
}

export interface ReviewSummary {
  files: ChangedFile[];
  /** Why the list may not be whole. */
  caveat?: string;
  /** No message has been sent since the last rewind. */
  isJustRewound?: boolean;
}
