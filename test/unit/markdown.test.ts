import fc from 'fast-check';
import { expect, test } from 'vitest';
import { highlight } from '../../webview/markdown/languages';
import { MarkdownStream } from '../../webview/markdown/stream';
import { slicesFrom, stepBack } from '../../webview/transcript/window';

const BLOCKS = [
  '# Heading',
  'Some **bold** text.',
  'Title\n=====',
  '- a\n- b',
  '- loose',
  '1. one\n\n   more',
  '> quote\nlazy',
  '```js\nlet a;\n\nlet b;\n```',
  '| a | b |\n| - | - |\n| 1 | 2 |',
  '---',
  '    indented',
  '<div>\nhtml\n</div>',
  'A [link][ref].',
  '[ref]: https://example.com',
  '\ttab',
  'CRLF\r\nline',
];
const shape = (stream) =>
  stream.blocks.map(({ type, raw, tokens }) => [type, raw.trim(), tokens?.map((token) => token.type)]);

test('a text lexed in pieces equals the text lexed at once', () => {
  const texts = fc
    .array(fc.tuple(fc.constantFrom(...BLOCKS), fc.constantFrom('\n\n', '\n', '\r\n\r\n')), { maxLength: 12 })
    .map((blocks) => blocks.flat().join(''));
  const property = fc.property(texts, fc.integer({ min: 1, max: 30 }), (text, step) => {
    const stream = new MarkdownStream();
    for (let end = 0; end < text.length; end += step) stream.update(text.slice(0, end), true);
    expect(shape(stream.update(text, false))).toEqual(shape(new MarkdownStream().update(text, false)));
  });
  fc.assert(property, { seed: 4, numRuns: 1000 });
});

test('only the last two blocks are lexed again', () => {
  const stream = new MarkdownStream();
  const text = BLOCKS.slice(0, 10).join('\n\n').concat('\n\n').repeat(20);
  const before = [...stream.update(text, true).blocks];
  const after = stream.update(`${text}More`, true).blocks;
  expect(before.filter((block, index) => block !== after[index])).toEqual(before.slice(-2));
});

test('a replaced text starts again', () => {
  expect(
    new MarkdownStream()
      .update('a\n\nb\n\nc\n\nd', true)
      .update('x', true)
      .blocks.map(({ raw }) => raw),
  ).toEqual(['x']);
});

test('highlighting keeps every character, as text', () => {
  const code = `const a = "<b>&amp;'</b>"; // <span class="x">`;
  const runs = highlight(code, 'ts');
  expect(runs.map(({ text }) => text).join('')).toBe(code);
  expect(runs[0]).toEqual({ text: 'const', className: 'hljs-keyword' });
  expect(highlight(code, 'no-such-language')).toBeUndefined();
});

test('the window at the end holds exactly the last parts', () => {
  const property = fc.property(fc.array(fc.nat(6)), fc.integer({ min: 1, max: 12 }), (counts, size) => {
    const layout = { rowCount: counts.length, partCount: (row) => counts[row] };
    const partsOf = ({ row, from, to }) => Array.from({ length: to - from }, (_, offset) => `${row}.${from + offset}`);
    const { slices, next } = slicesFrom(layout, stepBack(layout, { row: counts.length, part: 0 }, size), size);
    expect([slices.flatMap(partsOf), next]).toEqual([
      counts.flatMap((to, row) => partsOf({ row, from: 0, to })).slice(-size),
      undefined,
    ]);
  });
  fc.assert(property, { seed: 5 });
});
