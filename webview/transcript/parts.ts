import type { Token } from 'marked';
import type { Content, MessageRow } from '../../src/core/session/state';
import { MarkdownStream } from '../markdown/stream';

export type MessagePart = { block: Token } | { content: Content };

/** A message as the parts that enter and leave the page one by one: its Markdown blocks, images and links. */
export class MessageParts {
  private readonly streams: MarkdownStream[] = [];
  private content: readonly Content[] = [];

  update(row: MessageRow, isGrowing: boolean): this {
    this.content = row.content;
    for (const [index, item] of row.content.entries()) {
      if (item.type === 'text') (this.streams[index] ??= new MarkdownStream()).update(item.text, isGrowing);
    }
    return this;
  }

  get count(): number {
    return this.content.reduce((sum, _item, index) => sum + this.sizeOf(index), 0);
  }

  at(position: number): MessagePart | undefined {
    let rest = position;
    for (const [index, content] of this.content.entries()) {
      const block = this.streams[index]?.blocks[rest];
      if (rest < this.sizeOf(index)) return content.type === 'text' && block ? { block } : { content };
      rest -= this.sizeOf(index);
    }
    return undefined;
  }

  private sizeOf(index: number): number {
    return this.content[index]?.type === 'text' ? (this.streams[index]?.blocks.length ?? 0) : 1;
  }
}
