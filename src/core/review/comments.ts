// A comment on some lines of a file. It lives in the draft as a chip, and finds its lines again by their text.
import type { Attachment, Draft } from '../chat/draft';
import { codeBlock } from '../chat/safe-markdown';
import { baseName } from '../paths';
import { groupBy } from '../values';

const CONTEXT_LINES = 3;
const MAX_LABEL_CHARS = 24;

export interface LineComment {
  id: string;
  body: string;
  /** The lines around the commented ones, nearest first. */
  above: string[];
  below: string[];
  /** It is on the left side of a diff, so its lines are not in the file. */
  isOnEarlierVersion?: boolean;
}

export type CommentChip = Attachment & Required<Pick<Attachment, 'path' | 'lines' | 'text' | 'comment'>>;

export function isCommentChip(part: { type: string }): part is CommentChip {
  return part.type === 'attachment' && 'comment' in part && 'path' in part && 'lines' in part && 'text' in part;
}

/** A comment on the lines of a plan, which has no file. */
export type PlanCommentChip = Omit<CommentChip, 'path'>;

export function isPlanCommentChip(part: { type: string }): part is PlanCommentChip {
  return part.type === 'attachment' && 'comment' in part && 'lines' in part && 'text' in part && !('path' in part);
}

export function planCommentChip(id: string, body: string, lines: [number, number], text: string): PlanCommentChip {
  const comment = { id, body, above: [], below: [] };
  return { type: 'attachment', kind: 'comment', label: labelOf('Plan', body), lines, text, comment };
}

export function planCommentText({ text, comment }: PlanCommentChip): string {
  return `\n\nComment on this part of the plan:\n${text.replace(/^/gm, '> ')}\n\n${comment.body}\n\n`;
}

function split(text: string): string[] {
  return text.split(/\r?\n/);
}

function labelOf(path: string, body: string): string {
  const words = body.trim().replace(/\s+/g, ' ');
  return `${baseName(path)}: ${words.length > MAX_LABEL_CHARS ? `${words.slice(0, MAX_LABEL_CHARS).trimEnd()}…` : words}`;
}

export function withCommentText(chip: CommentChip, body: string): CommentChip {
  return { ...chip, label: labelOf(chip.path, body), comment: { ...chip.comment, body } };
}

/** `lines` count from 1. */
export function commentChip(
  path: string,
  fileText: string,
  lines: [number, number],
  comment: Pick<LineComment, 'id' | 'body' | 'isOnEarlierVersion'>,
): CommentChip {
  const [all, [first, last]] = [split(fileText), lines];
  return {
    type: 'attachment',
    kind: 'comment',
    label: labelOf(path, comment.body),
    path,
    lines,
    text: all.slice(first - 1, last).join('\n'),
    comment: {
      ...comment,
      above: all.slice(Math.max(0, first - 1 - CONTEXT_LINES), first - 1).reverse(),
      below: all.slice(last, last + CONTEXT_LINES),
    },
  };
}

/** Where the commented lines are now: the best match of them and their surroundings. Undefined if there is none. */
export function locateComment({ lines, text, comment }: CommentChip, fileText: string): [number, number] | undefined {
  const [all, own] = [split(fileText).map((line) => line.trim()), split(text)];
  const occurrences = groupBy(all, (line) => line);
  // A line that is rare in the file says more about a place than a common one.
  const weight = (line: string, index: number): number =>
    line.trim() !== '' && line.trim() === all[index] ? 1 / (occurrences.get(line.trim())?.length ?? 1) : 0;
  const sum = (wanted: readonly string[], each: (line: string, offset: number) => number): number =>
    wanted.reduce((total, line, offset) => total + each(line, offset), 0);
  let best = { start: -1, score: 0 };
  for (let start = 0; start < all.length; start++) {
    const score =
      1.25 * sum(own, (line, offset) => weight(line, start + offset)) +
      sum(comment.above, (line, offset) => weight(line, start - 1 - offset) / (1 + offset)) +
      sum(comment.below, (line, offset) => weight(line, start + own.length + offset) / (1 + offset));
    const isNearer = Math.abs(start + 1 - lines[0]) < Math.abs(best.start + 1 - lines[0]);
    if (score > best.score || (score === best.score && score > 0 && isNearer)) best = { start, score };
  }
  return best.score > 0 ? [best.start + 1, Math.min(all.length, best.start + own.length)] : undefined;
}

/** The comment as the agent gets it. `fileText` is undefined if the file is gone. */
export function commentText(chip: CommentChip, agentPath: string, fileText: string | undefined): string {
  const now = chip.comment.isOnEarlierVersion || fileText === undefined ? undefined : locateComment(chip, fileText);
  const [first, last] = now ?? chip.lines;
  const code =
    now && fileText !== undefined
      ? split(fileText)
          .slice(first - 1, last)
          .join('\n')
      : chip.text;
  const range = first === last ? `line ${first}` : `lines ${first}-${last}`;
  return `\n\nComment on ${agentPath}, ${range}${now ? '' : ' of an earlier version'}:\n${codeBlock(code)}\n${chip.comment.body}\n\n`;
}

/** Also removes the space that was inserted after the chip. */
export function withoutComment(draft: Draft, id: string): Draft {
  const isIt = (part?: Draft[number]): boolean => part?.type === 'attachment' && part.comment?.id === id;
  return draft.flatMap((part, index) => {
    if (isIt(part)) return [];
    return part.type === 'text' && isIt(draft[index - 1]) ? { ...part, text: part.text.replace(/^ /, '') } : part;
  });
}
