import type { LineComment } from '../review/comments';
import { qualifiedName, type McpOrigin } from '../skills/mcp-skill';

export interface TextPart {
  type: 'text';
  text: string;
}

export interface SkillChip {
  type: 'skill';
  name: string;
  /** Pins one file, as the agent names it: set in a sent message, and to tell skills of one name apart. */
  path?: string;
  /** Set on a chip that comes from another agent's chat: its file, for an agent that does not have the skill. */
  localPath?: string;
  /** Set on a skill from an MCP server, which has no file here. */
  mcp?: McpOrigin;
}

export const ATTACHMENT_KINDS = [
  'file',
  'folder',
  'selection',
  'symbol',
  'problems',
  'image',
  'audio',
  'binary',
  'comment',
  'terminal',
  'changes',
  'commit',
  'editors',
  'chat',
] as const;

export interface Attachment {
  type: 'attachment';
  kind: (typeof ATTACHMENT_KINDS)[number];
  label: string;
  /** On the editor's machine. */
  path?: string;
  /** Says where it is from if it has no path. For a commit or a chat, it ends with the id. */
  uri?: string;
  /** From 1. `path` is then a notebook, and `lines` count within this cell. */
  cell?: number;
  /** First and last, from 1. */
  lines?: [number, number];
  /** Captured when the user attached it. Without it, the file is read at the moment of sending. */
  text?: string;
  mimeType?: string;
  comment?: LineComment;
}

export type Chip = SkillChip | Attachment;
export type Part = TextPart | Chip;

/** What the user composed: text and chips, in order. */
export type Draft = readonly Part[];

export function textPart(text: string): TextPart {
  return { type: 'text', text };
}

function isText(part: { type: string } | undefined): part is TextPart {
  return part?.type === 'text';
}

/** Joins adjacent text and drops empty text. */
export function joinText<Item extends { type: string }>(parts: readonly (Item | TextPart)[]): (Item | TextPart)[] {
  const joined: (Item | TextPart)[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (!isText(part)) joined.push(part);
    else if (isText(last)) joined[joined.length - 1] = textPart(last.text + part.text);
    else if (part.text) joined.push(part);
  }
  return joined;
}

/** Also drops the white space at both ends. */
export function trimDraft<Item extends { type: string }>(parts: readonly (Item | TextPart)[]): (Item | TextPart)[] {
  return joinText(
    joinText(parts).map((part, index, all) => {
      if (!isText(part)) return part;
      const text = index === 0 ? part.text.trimStart() : part.text;
      return { ...part, text: index === all.length - 1 ? text.trimEnd() : text };
    }),
  );
}

export function isBlank(draft: Draft): boolean {
  return draft.every((part) => part.type === 'text' && part.text.trim() === '');
}

export function draftText(draft: Draft): string {
  return draft
    .map((part) =>
      part.type === 'text' ? part.text : part.type === 'skill' ? `$${qualifiedName(part)}` : `@${part.label}`,
    )
    .join('');
}

/** Attachments of different files with one name get as much of their folders as tells them apart. */
export function distinctLabel(chip: Attachment, draft: Draft): string {
  const own = chip.path?.split(/[\\/]/) ?? [];
  const start = chip.label.indexOf(own.at(-1) ?? '\0');
  if (start < 0 || chip.kind === 'symbol' || chip.kind === 'comment' || chip.mimeType) return chip.label;
  const others = draft.flatMap((part) =>
    part.type === 'attachment' && part.path && part.path !== chip.path ? [part.path.split(/[\\/]/)] : [],
  );
  const ending = (segments: string[], count: number): string => segments.slice(-count).join('/');
  let count = chip.label.slice(0, start).split('/').length;
  while (count < own.length && others.some((other) => ending(other, count) === ending(own, count))) count++;
  return ending(own, count) + chip.label.slice(start + ending(own, 1).length);
}

/** Puts `parts` in place of the last `placeholder` if the text has one, and otherwise at the end. */
export function addToDraft(draft: Draft, parts: Draft, placeholder = ''): Draft {
  const index = placeholder ? draft.findLastIndex((part) => isText(part) && part.text.includes(placeholder)) : -1;
  const found = draft[index];
  if (!isText(found)) return joinText([...draft, ...parts]);
  const start = found.text.lastIndexOf(placeholder);
  const [before, after] = [found.text.slice(0, start), found.text.slice(start + placeholder.length)];
  return joinText(draft.toSpliced(index, 1, textPart(before), ...parts, textPart(after)));
}

/** A message that returns to the draft goes above whatever was typed since. */
export function prependDraft(first: Draft, second: Draft): Draft {
  return isBlank(second) ? first : joinText([...first, textPart('\n'), ...second]);
}
