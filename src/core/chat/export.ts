import { groupBy } from '../values';
import { authorFinder } from './authors';
import type { ReadonlyChatState } from './patches';
import { codeBlock, link, plainLine, plainText, quote, rewriteMarkdown } from './safe-markdown';
import { shownSkill, type Content, type Row } from './state';
import { chatTitle, oneLine, rowText, toolOutput } from './text';
import { toolStatus } from './tool-summary';

const TOP_LEVEL = 'top';
const MAX_TOOL_TITLE_CHARS = 200;

class Exporter {
  private readonly rowsByParent: Map<string, Row[]>;
  private readonly authorOf: (row: Row) => string;

  constructor(
    private readonly chat: ReadonlyChatState,
    private readonly mask: (text: string) => string,
  ) {
    this.authorOf = authorFinder(chat);
    this.rowsByParent = groupBy(
      chat.rows.filter(({ isHidden }) => !isHidden),
      ({ parent }) => (parent === undefined ? TOP_LEVEL : `in ${parent}`),
    );
  }

  document(): string {
    const { title = '', draft } = this.chat.fields;
    return `# ${plainLine(chatTitle({ title: this.mask(title), draft }))}\n\n${this.rows(TOP_LEVEL)}\n`;
  }

  private rows(key: string): string {
    return (this.rowsByParent.get(key) ?? [])
      .map((row) => this.row(row))
      .filter(Boolean)
      .join('\n\n');
  }

  private row(row: Row): string {
    const { chat, mask } = this;
    switch (row.kind) {
      case 'user': {
        const text = plainText(mask(rowText(row, chat)));
        // A subagent's prompt comes from the agent, so it must not look like the user's turn.
        return text && (row.parent ? `**Prompt:**\n\n${text}` : `## You\n\n${text}\n\n## ${this.agentHeading(row)}`);
      }
      case 'agent':
        return this.message(row.content);
      case 'thought':
        return quote(withLabel(row.isBetweenAgents ? '_Between agents:_' : '_Thought:_', this.message(row.content)));
      case 'compaction':
        return quote(withLabel('_The context was compacted._', this.message(row.content)));
      case 'tool': {
        if (shownSkill(row)) return plainLine(mask(rowText(row, chat)), '**');
        const title = plainLine(oneLine(mask(row.title), MAX_TOOL_TITLE_CHARS), '**') || '**Tool call**';
        const output = mask(toolOutput(row, chat)).trimEnd();
        return `${title} ${plainLine(`(${toolStatus(row, chat)})`)}${output && `\n\n${codeBlock(output)}`}`;
      }
      case 'notice':
        return quote(plainLine(mask(rowText(row, chat))));
      case 'subagent':
        return `**Subagent:** ${plainLine(mask(rowText(row, chat)))}\n\n${quote(this.rows(`in ${row.id}`))}`;
      case 'plan':
        if (row.markdown !== undefined) return rewriteMarkdown(mask(row.markdown));
        return row.entries
          .map(({ content, status }) => `- [${status === 'completed' ? 'x' : ' '}] ${plainLine(mask(content))}`)
          .join('\n');
      case 'question':
        return quote(plainText(mask(rowText(row, chat))));
      case 'handover':
        return `---\n\n${plainLine(rowText(row, chat), '**')}`;
      // A terminal's output is part of the tool call that refers to it.
      case 'terminal':
      case 'turn':
        return '';
    }
  }

  private agentHeading(row: Row): string {
    const agentTitle = this.authorOf(row);
    const looksLikeUser = /^\P{L}*y\P{L}*o\P{L}*u\P{L}*$/iu.test(agentTitle.normalize('NFKC'));
    return plainLine(looksLikeUser ? `${agentTitle} (agent)` : agentTitle);
  }

  private message(content: readonly Content[]): string {
    return content.map((item) => this.content(item)).join('\n\n');
  }

  private content(item: Content): string {
    const { mask } = this;
    switch (item.type) {
      case 'text':
        return rewriteMarkdown(mask(item.text));
      case 'resource_link':
        return link(mask(item.name), mask(item.uri));
      case 'resource':
        return plainText(mask('text' in item.resource ? item.resource.text : item.resource.uri));
      case 'image':
      case 'audio':
        return `[${item.type}]`;
      default:
        return '';
    }
  }
}

/** The label shares the first line only with a paragraph, since any other block must start its own line. */
function withLabel(label: string, markdown: string): string {
  const startsWithBlock = /^(?:[#>|]|```|---|(?:[-*+]|\d+[.)]) )/.test(markdown);
  return `${label}${startsWithBlock ? '\n\n' : ' '}${markdown}`.trimEnd();
}

/**
 * A chat as Markdown whose preview shows what the chat showed. Headings of levels 1 and 2 are only the title and the
 * turns. `mask` hides secrets, and runs before escaping, which could make a secret unrecognizable.
 */
export function exportMarkdown(chat: ReadonlyChatState, mask = (text: string): string => text): string {
  return new Exporter(chat, mask).document();
}
