import { lexMarkdown } from './markdown-lexer';

/** A part of a plan that can have a comment: a heading, a paragraph, a list item or the like. */
export interface PlanBlock {
  /** First and last, from 1. */
  lines: [number, number];
  /** A list item has the number that it is shown with. */
  text: string;
}

function countLineBreaks(text: string): number {
  return text.split('\n').length - 1;
}

export function planBlocks(markdown: string): PlanBlock[] {
  const source = markdown.replace(/\r\n?/g, '\n');
  const texts = (lexMarkdown(source) ?? [{ type: 'text', raw: source }])
    .filter(({ type }) => type !== 'def')
    .flatMap((token): { raw: string; number?: number }[] => {
      if (!('items' in token)) return [token];
      const { items, start } = token as { items: { raw: string }[]; start: number | '' };
      return items.map(({ raw }, index) => ({ raw, number: start === '' ? undefined : start + index }));
    })
    .map(({ raw, number }) => ({ text: raw.replace(/^\n+/, '').trimEnd(), number }))
    .filter(({ text }) => text);
  let [offset, line] = [0, 1];
  return texts.map(({ text, number }) => {
    const start = Math.max(offset, source.indexOf(text, offset));
    const first = line + countLineBreaks(source.slice(offset, start));
    [offset, line] = [start + text.length, first + countLineBreaks(text)];
    return { lines: [first, line], text: number === undefined ? text : text.replace(/\d+/, String(number)) };
  });
}
