import { Lexer, type Token } from 'marked';

/** New text can change the last block, and turn it into a continuation of the one before. Earlier blocks are final. */
const OPEN_BLOCKS = 2;

function lex(source: string): Token[] {
  try {
    return new Lexer({ gfm: true }).lex(source);
  } catch {
    // Nesting deep enough to overflow the stack is shown as it is.
    return [{ type: 'code', raw: source, text: source }];
  }
}

function isShown({ type }: Token): boolean {
  return type !== 'space' && type !== 'def';
}

/** The blocks of a Markdown text that grows. Only its end is lexed again, and finished blocks keep their identity. */
export class MarkdownStream {
  readonly blocks: Token[] = [];
  private text = '';
  private finished = 0;
  /** The source of the blocks that are not finished. */
  private tail = '';
  private hasDefinitions = false;
  private isPieced = false;

  /** While `isGrowing`, a link whose definition lies in another block may show as text. */
  update(text: string, isGrowing: boolean): this {
    if (text !== this.text) {
      if (!text.startsWith(this.text)) this.reset();
      this.append(text);
    }
    if (!isGrowing && this.isPieced && this.hasDefinitions) {
      this.reset();
      this.append(text);
    }
    return this;
  }

  private reset(): void {
    this.text = this.tail = '';
    this.finished = 0;
    this.hasDefinitions = false;
  }

  private append(text: string): void {
    const splitsLineEnd = this.text.endsWith('\r') && text[this.text.length] === '\n';
    const source = this.tail + text.slice(this.text.length + Number(splitsLineEnd)).replace(/\r\n?/g, '\n');
    const tokens = lex(source);
    this.hasDefinitions ||= source.includes(']:');
    this.isPieced = this.text !== '';
    this.text = text;
    this.blocks.length = this.finished;
    for (const token of tokens) if (isShown(token)) this.blocks.push(token);

    const firstOpen = this.blocks[this.blocks.length - OPEN_BLOCKS];
    let offset = 0;
    for (const token of this.blocks.length - this.finished > OPEN_BLOCKS ? tokens : []) {
      // The lexer rewrites the `raw` of a few tokens. From there on, offsets cannot be trusted.
      if (token === firstOpen || !source.startsWith(token.raw, offset)) break;
      offset += token.raw.length;
      if (isShown(token)) this.finished++;
    }
    this.tail = source.slice(offset);
  }
}
