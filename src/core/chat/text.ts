// A chat as plain text: for titles, search and find.
import { draftText, type Draft } from './draft';
import { baseName, segmentsBelow, toLocalPath } from '../paths';
import { parseUserMessage } from '../skills/parse-message';
import { turnFacts } from './figures';
import { withoutEscapeCodes } from './output';
import type { ReadonlyChatState } from './patches';
import { commandOf } from './command';
import { readableText } from './readable-text';
import {
  shownSkill,
  terminalRowId,
  type ChatFields,
  type Content,
  type QuestionRow,
  type Row,
  type ToolContent,
  type ToolRow,
  type UserRow,
} from './state';

const MAX_TITLE_LENGTH = 80;
const MAX_TAB_TITLE_LENGTH = 24;

export function userDraft(row: UserRow, chat: ReadonlyChatState): Draft {
  return row.draft ?? toDraft(row.content, chat.fields);
}

/** Blocks from the agent as a draft, whose attachments have our paths and not the agent's. */
export function toDraft(content: readonly Content[], { catalog, filesystem, pathContext }: ChatFields): Draft {
  return parseUserMessage(content, catalog).map((piece) => {
    if (piece.type !== 'attachment') return piece;
    const { type, kind, label, text } = piece;
    const path = piece.path && toLocalPath(piece.path, filesystem);
    if (!path || text !== undefined) return { type, kind, label, text, path };
    // Sending this chip reads the file, so its label comes from the path and not from the agent.
    const isInside = pathContext.roots.some((root) => segmentsBelow(root, path)?.includes('..') === false);
    return { type, kind, path, label: isInside ? baseName(path) : path };
  });
}

export function oneLine(text: string, maxLength: number): string {
  const line = text
    .slice(0, 4 * maxLength)
    .replace(/\s+/g, ' ')
    .trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1)}…` : line;
}

export function chatTitle({ title, draft }: { title?: string; draft: Draft }): string {
  return oneLine(title ?? '', MAX_TITLE_LENGTH) || (draft.length > 0 ? 'Draft' : 'New chat');
}

/** For an editor tab, which grows with its title. It is cut after a word where it can be. */
export function shortTitle(title: string): string {
  const characters = Array.from(title);
  if (characters.length <= MAX_TAB_TITLE_LENGTH) return title;
  const start = characters.slice(0, MAX_TAB_TITLE_LENGTH).join('');
  return `${/^(.{12,}) /su.exec(start)?.[1] ?? characters.slice(0, MAX_TAB_TITLE_LENGTH - 1).join('')}…`;
}

export function titleFrom(draft: Draft): string {
  return oneLine(
    draftText(draft.map((part) => (part.type === 'skill' ? { type: 'text', text: part.name } : part))),
    MAX_TITLE_LENGTH,
  );
}

export function contentText(content: ToolContent): string {
  switch (content.type) {
    case 'text':
      return content.text;
    case 'diff':
      return content.patch ?? content.changes.map(({ operation, path }) => `${operation} ${path}`).join('\n');
    case 'resource_link':
      return `[${content.name}](${content.uri})`;
    case 'resource':
      return 'text' in content.resource ? content.resource.text : content.resource.uri;
    case 'image':
    case 'audio':
      return `[${content.type}]`;
    default:
      return '';
  }
}

/** Agents fence a tool's output for clients that would render it as Markdown. */
export function withoutFence(text: string): string {
  return text.replace(/^(`{3,})\w*\n([^]*?)\n?\1\s*$/, '$2');
}

/** All that a tool call ran and produced. */
export function toolOutput(tool: ToolRow, chat: ReadonlyChatState): string {
  const command = commandOf(tool, chat);
  const pieces = tool.content.map((content) =>
    content.type === 'terminal'
      ? withoutEscapeCodes(chat.rowOfKind('terminal', terminalRowId(tool, content.terminalId))?.output ?? '')
      : content.type === 'text'
        ? withoutEscapeCodes(withoutFence(content.text))
        : contentText(content),
  );
  const output = pieces.filter(Boolean).join('\n') || (tool.exitCode === undefined ? readableText(tool.rawOutput) : '');
  return [command && `$ ${command}`, output].filter(Boolean).join('\n');
}

export const UNANSWERED = { answered: 'No answer', declined: 'Declined', canceled: 'Canceled' };

function questionLines({ message, answers, outcome }: QuestionRow): string[] {
  if (outcome !== 'answered') return [message, ...answers.map(({ question }) => question), UNANSWERED[outcome]];
  return [message, ...answers.flatMap(({ question, answer }) => [question, answer || UNANSWERED.answered])];
}

export function rowText(row: Row, chat: ReadonlyChatState): string {
  switch (row.kind) {
    case 'user':
      return draftText(userDraft(row, chat));
    case 'agent':
    case 'thought':
    case 'compaction':
      return row.content.map(contentText).join('\n\n');
    case 'tool': {
      const skill = shownSkill(row);
      return skill ? `Used ${skill.name}` : `${row.title}\n${toolOutput(row, chat)}`;
    }
    case 'notice':
    case 'subagent':
      return [row.title, row.description].filter(Boolean).join(' ');
    case 'plan':
      return (
        row.markdown ??
        row.entries.map(({ content, status }) => `- [${status === 'completed' ? 'x' : ' '}] ${content}`).join('\n')
      );
    case 'question':
      return questionLines(row).join('\n');
    case 'handover':
      return `Continued with ${row.to}`;
    case 'turn':
      return turnFacts(row).join(' · ');
    case 'terminal':
      return withoutEscapeCodes(row.output);
  }
}
