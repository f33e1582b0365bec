// What is stored of a chat's changes. The forks that a rewind makes share one record.
import type { TurnChanges } from '../../core/review/summary';
import type { Version } from './blob-store';
import type { Snapshot } from './root-snapshots';

export const RECORD_FORMAT = 2;
export const DAY_MS = 24 * 60 * 60 * 1000;
export const RETENTION = { turns: 100, operations: 50, days: 30 };

/** One write to a file. */
export interface Write {
  path: string;
  before: Version;
  after: Version;
  /** For a new file, how many of the folders above it were new too. Undefined if that is unknown. */
  newFolders?: number;
  /** For the deletion that undoes a rename, the old name. */
  originPath?: string;
}

export type Removal = 'undo' | 'rewind' | undefined;

export interface StoredStep extends Write {
  id: string;
  turnId?: string;
  at: number;
  /** Otherwise its author is unknown. */
  isByAgent: boolean;
  /** An edit tool made it, and not a command. */
  isReported?: boolean;
  isMixed?: boolean;
  movedFrom?: string;
  /** Why it cannot be undone. Its versions are then only what the agent reported. */
  obstacle?: string;
  /** The commit that its repository was at, or empty if there was none. Undefined in a step from format 1. */
  head?: string;
  /** Its earlier side with the hunks that are kept, if only some are. */
  partlyKept?: Version;
  kept?: 'kept' | 'committed';
  removedBy?: Removal;
}

export interface TurnStart {
  startedAt: number;
  starts: { root: string; snapshot: Snapshot }[];
  /** The activity log of the window that runs it. */
  owner?: string;
}

export interface RecordedTurn {
  id: string;
  /** The user's message that it answered. For a turn that the agent started, it is the last one before it. */
  messageId: string;
  endedAt: number;
  /** Set while it runs, so that it can still be recorded if the window is killed. */
  open?: TurnStart;
  caveat?: string;
  changes?: Omit<TurnChanges, 'turnId'>;
}

/** An undo, a rewind, a redo or a worktree's changes. It is stored before any file is written. */
export interface Operation {
  id: string;
  /** An `apply` is not kept once it is finished, since its steps can be undone. */
  kind: 'undo' | 'rewind' | 'apply';
  /** The chat that it was made in, and that chat's folders. Format 1 has neither. */
  chatId?: string;
  roots?: readonly string[];
  at: number;
  writes: Write[];
  /** How it changed the steps' `removedBy`. */
  marks: { id: string; path: string; from: Removal; to: Removal }[];
  /** The operation that it reverses. */
  reverses?: string;
  /** It replaced edits that are stored nowhere else, so it stays reversible although it is itself a reversal. */
  hasOverwritten?: boolean;
  isUnfinished?: boolean;
}

export interface ReviewRecord {
  /** In order, for each file. */
  steps: StoredStep[];
  turns: RecordedTurn[];
  /** The last is reversed first. */
  operations: Operation[];
  /** The operation that the chat offers to reverse. */
  offered?: string;
  /** For each chat, the files that Skillet has written since its last message, as its agent last saw them. */
  untold: Record<string, { path: string; version: Version }[]>;
}

export const EMPTY_RECORD: ReviewRecord = { steps: [], turns: [], operations: [], untold: {} };

export function isPending({ kept, removedBy }: StoredStep): boolean {
  return !kept && !removedBy;
}

/** Drops what has expired. A pending step stays, unless it is old and `isListed` says that its lines are gone. */
export function withoutExpired(
  record: ReviewRecord,
  now: number,
  isListed: (step: StoredStep) => boolean,
): ReviewRecord {
  const oldest = now - RETENTION.days * DAY_MS;
  const turns = record.turns.filter(({ endedAt }) => endedAt > oldest).slice(-RETENTION.turns);
  const operations = record.operations
    .filter(({ at, isUnfinished }) => isUnfinished || at > oldest)
    .slice(-RETENTION.operations);
  const needed = new Set([
    ...turns.map(({ id }) => id),
    ...operations.flatMap(({ marks }) => marks.map(({ id }) => id)),
  ]);
  const steps = record.steps.filter(
    (step) =>
      needed.has(step.turnId ?? '') || needed.has(step.id) || (isPending(step) && (step.at > oldest || isListed(step))),
  );
  return { ...record, steps, turns, operations };
}
