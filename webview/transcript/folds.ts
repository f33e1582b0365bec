import { isShown, Outline } from '../../src/core/chat/outline';
import type { ChatState } from '../../src/core/chat/patches';
import type { Row } from '../../src/core/chat/state';
import { userDraft } from '../../src/core/chat/text';
import { isBackgroundWork, isInProgress, terminalsOf } from '../../src/core/chat/work';
import { countParts, partAt, type MessagePart } from './parts';

/** A row's parts, in order: the line of the run that it begins, the row itself, and the pieces of its Markdown. */
export type Part = { run: readonly Row[] } | { own: Row } | MessagePart;

/** A place in a row's text. Sections count from its header, and Markdown has one for each piece. */
export interface Place {
  rowId: string;
  section: number;
  offset: number;
}

export function runId(run: readonly Row[]): string {
  return `run ${run[0]?.id}`;
}

/** Remembers what the user has expanded in one chat, and works out which parts of each row are visible. */
export class Folds {
  outline: Outline;
  /** Find's current match, which must be rendered even where a text is truncated. */
  revealed?: Place;

  constructor(
    public chat: ChatState,
    private readonly onToggle: () => void,
    private readonly choices = new Map<string, boolean>(),
  ) {
    this.outline = new Outline(chat);
  }

  update(chat: ChatState): void {
    [this.chat, this.outline] = [chat, new Outline(chat)];
  }

  isOpen(id: string): boolean {
    return this.choices.get(id) ?? this.isOpenByDefault(this.chat.row(id));
  }

  /** A step that the user is reading stays open when more steps join it. */
  isRunOpen(run: readonly Row[]): boolean {
    return this.choices.get(runId(run)) ?? this.choices.get(run[0]?.id ?? '') ?? false;
  }

  set(id: string, isOpen: boolean): void {
    this.choices.set(id, isOpen);
    this.onToggle();
  }

  /** Expands all that hides this place. */
  reveal(place: Place): void {
    this.revealed = place;
    const seen = new Set<Row>();
    for (let row = this.chat.row(place.rowId); row && !seen.has(row); row = this.chat.row(row.parent ?? '')) {
      const run = this.outline.runOf(row);
      const isTarget = seen.add(row).size === 1;
      if (run && !(isTarget && place.section < 0)) this.choices.set(runId(run), true);
      if (!isTarget || place.section > 0) this.choices.set(row.id, true);
    }
  }

  partCount(row: Row): number {
    if (!isShown(row)) return 0;
    if (row.kind === 'user') return Number(userDraft(row, this.chat).length > 0);
    if (row.kind === 'agent') return countParts(row);
    const run = this.outline.runOf(row);
    const own = run && !this.isRunOpen(run) ? 0 : 1 + (this.isOpen(row.id) ? countParts(row) : 0);
    return Number(run?.[0]?.id === row.id) + own;
  }

  partAt(row: Row, position: number): Part | undefined {
    if (row.kind === 'agent') return partAt(row, position);
    const run = this.outline.runOf(row);
    const section = this.sectionAt(row, position);
    return section < 0 && run ? { run } : section === 0 ? { own: row } : partAt(row, section - 1);
  }

  /** The first section in a part. The line of a run is section -1 of its first step. */
  sectionAt(row: Row, position: number): number {
    return position - Number(this.outline.runOf(row)?.[0]?.id === row.id);
  }

  /** A written plan is there to be read, and a running command shows its output until it is done. */
  private isOpenByDefault(row: Row | undefined): boolean {
    if (row?.kind === 'plan') return row.markdown !== undefined;
    if (row?.kind !== 'tool' || !isInProgress(row.status)) return false;
    if (isBackgroundWork(this.chat, row.id) && !row.parent) return false;
    const terminals = terminalsOf(row, this.chat);
    if (terminals.length > 0)
      return terminals.some(({ output, exit, canCancel }) => !exit && (output !== '' || canCancel));
    return row.toolKind === 'execute' && row.status === 'in_progress' && row.content.length > 0;
  }
}
