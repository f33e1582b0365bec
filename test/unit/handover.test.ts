import { expect, test } from 'vitest';
import { handoverRow } from '../../src/core/chat/handover';
import { handoverText } from '../../src/core/chat/handover-text';
import { ChatState } from '../../src/core/chat/patches';
import { initialFields } from '../../src/core/chat/state';
import { text } from '../support/drafts';

function handOver(rows, files = []) {
  const fields = initialFields('id', { agentId: 'b', agentTitle: 'B', cwd: '/p' });
  const chat = new ChatState({ fields, rows: rows.map((row, index) => ({ id: String(index), ...row })) });
  const row = handoverRow(chat, { id: 'divider', fromId: 'a', from: 'A', to: 'B' });
  chat.apply({ op: 'row', row });
  return handoverText(chat, row, { files, undone: [] });
}

const user = (...draft) => ({ kind: 'user', content: [], draft });
const agent = (words) => ({ kind: 'agent', content: [text(words)] });

test("a long chat is bounded, keeps all of the user's messages before any reply, and says what is left out", () => {
  const rows = Array.from({ length: 200 }, (_, index) => [
    user(text(`ASK_${index}.`)),
    agent(`${index} `.repeat(9000)),
  ]);
  const files = Array.from({ length: 5000 }, (_, index) => ({ path: `/p/${index}.ts`, kind: 'added' }));
  const { text: sent, included, leftOut } = handOver(rows.flat(), files);
  expect(sent.length).toBeLessThan(220_000);
  expect([sent.match(/ASK_\d+/g).length, sent.includes('199 199'), sent.includes('150 150')]).toEqual([
    200,
    true,
    false,
  ]);
  expect([included, leftOut]).toEqual([
    ['209 messages', '200 changed files'],
    ['191 earlier messages', 'the end of 9 long messages', '4,800 more changed files'],
  ]);
});

test('captured text goes along, a file goes as its path, and an image is named as left out', () => {
  const attachment = (kind, fields) => ({ type: 'attachment', kind, label: kind, ...fields });
  const { text: sent, leftOut } = handOver([
    user(
      attachment('selection', { path: '/p/a.ts', lines: [1, 2], text: 'SELECTED' }),
      attachment('file', { path: '/p/src/b.ts' }),
      attachment('image', { path: '/storage/1.png', mimeType: 'image/png' }),
    ),
    agent('Seen.'),
  ]);
  expect(sent).toContain(
    '[Attached: a.ts:1-2]\nSELECTED\n[Attached: src/b.ts]\n[Attached: image]\n\nAssistant (A):\nSeen.',
  );
  expect(leftOut).toEqual(['1 attachment other than text']);
});
