// Rewinds the conversation.
import { cursorBefore, replyBefore } from '../../core/chat/cursors';
import { isAtOrBeforeHandover } from '../../core/chat/handover';
import type { UserRow } from '../../core/chat/state';
import { titleFrom, userDraft } from '../../core/chat/text';
import { pluralize } from '../../core/values';
import type { Chat } from '../chat/chat';
import type { Chats, ForkOptions } from '../chat/chats';

/** The ways to continue from before a message, best first. The last works on every agent. */
function waysBack({ state, capabilities, canForkAfterMessage }: Chat, message: UserRow): ForkOptions[] {
  const index = state.indexOf(message.id) ?? 0;
  if (state.rows.slice(0, index).every(({ kind }) => kind === 'notice')) return [{ index: 0 }];
  const canFork = capabilities?.fork && !state.fields.needsTranscript && !isAtOrBeforeHandover(state, message.id);
  const cursorId = canFork ? cursorBefore(state, message) : undefined;
  const afterMessageId = canFork && canForkAfterMessage ? replyBefore(state, message) : undefined;
  return [
    ...((cursorId ?? afterMessageId) ? [{ index, cursorId, afterMessageId }] : []),
    { index, usesTranscript: true },
  ];
}

async function forkBefore(chats: Chats, chat: Chat, message: UserRow): Promise<Chat> {
  const [best = { index: 0 }, fallback] = waysBack(chat, message);
  const fork = chats.fork(chat, best);
  await fork.start();
  if (!fallback || fork.state.fields.sessionId !== undefined) return fork;
  await chats.delete(fork);
  const copy = chats.fork(chat, fallback);
  await copy.start();
  return copy;
}

/** Call it once these files are restored. Resolves to the chat to continue in, which ends before the message. */
export async function rewindConversation(
  chats: Chats,
  chat: Chat,
  message: UserRow,
  paths: readonly string[],
): Promise<Chat> {
  const excerpt = titleFrom(userDraft(message, chat.state));
  const title =
    paths.length > 0
      ? `Restored ${pluralize(paths.length, 'file')} to before "${excerpt}".`
      : 'No files were restored.';
  const fork = await forkBefore(chats, chat, message);
  await chat.review.rewinds.shareWith(fork.review.rewinds, paths);
  chat.notify({
    severity: 'info',
    title,
    description: 'The conversation continues from there in a fork. This chat is unchanged.',
  });
  const how = fork.state.fields.needsTranscript
    ? ' The agent starts a new session, and gets the messages above with your next one.'
    : '';
  fork.notify({
    severity: 'info',
    title,
    description: `The conversation was rewound too.${how} The later messages are in the chat that this was forked from.`,
  });
  return fork;
}
