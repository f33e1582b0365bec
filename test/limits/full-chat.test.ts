// A full chat takes much of the small heap (vitest.config.mts), so it does not share one with the other limits.
import { expect, test } from 'vitest';
import { text } from '../support/drafts';
import { ask, chatWith } from '../support/host';
import { expectIdle } from '../support/sample-turns';

const MIB = 2 ** 20;
const frame = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;

test('a reply without end stops when the chat is full', async () => {
  const { chat } = await chatWith({
    onPrompt(session) {
      const update = { sessionUpdate: 'agent_message_chunk', messageId: 'm', content: text('x'.repeat(MIB)) };
      session.process.order({
        stdout: frame({ method: 'session/update', params: { sessionId: session.id, update } }),
        times: 1000,
      });
      return session.cancelled;
    },
  });
  await ask(chat, 'Go');
  expect(chat.state.fields.connection).toMatchObject({ title: 'This chat is full' });
  expect(chat.state.rows.find(({ kind }) => kind === 'agent').content[0].text.length).toBeLessThan(110 * MIB);
  expectIdle(chat.state);
});
