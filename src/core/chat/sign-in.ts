// Each agent has its own way to report missing or bad credentials, and few use the protocol's error code.
import type { AgentProfile } from '../agents/profile';
import { ERROR_CODE } from '../protocol';
import { errorMessage, getPath } from '../values';
import type { ReadonlyChatState } from './patches';
import type { Failure } from './state';
import { rowText } from './text';
import { replyTo } from './turn-end';

const HTTP_UNAUTHORIZED = 401;
/** Many agents pass on the model provider's error as an internal error, so only its text says what it is. */
const AUTH_ERROR_TEXT = [
  /(?:^|\b(?:http(?:\/[\d.]+)?|status|code|error)\W{1,3})401\b(?![:.]\d)/i,
  /\b(?:unauthori[sz]ed|not (?:logged|signed) in|authentication[ _](?:is )?(?:failed|required|error))\b/i,
  /\b(?:invalid|missing|incorrect|no) (?:x-)?api[ _-]?key\b/i,
];
/** The frames of a stack, and the lines of source code beside them: from Node, Python, Bun, and Go in that order. */
const STACK_FRAME =
  /^[ \t]+at .*|^.*\n[ \t]*\^+[ \t]*$|^[ \t]+File ".*(?:\n {4}.*)?|^[ \t]*\d+ \| .*|^.*\)\n\t\S+:\d+.*/gm;
/** An error gives its cause near the start, and a huge one must not slow the search. */
const MAX_SEARCHED_CHARS = 10_000;

export function isAuthError(error: unknown): boolean {
  const code = getPath(error, 'code');
  if (code === ERROR_CODE.authRequired || code === HTTP_UNAUTHORIZED) return true;
  const text = errorMessage(error).slice(0, MAX_SEARCHED_CHARS).replace(STACK_FRAME, '');
  return AUTH_ERROR_TEXT.some((pattern) => pattern.test(text));
}

/** For an agent that could not be started or reached. */
export function isAuthFailure({ httpStatus, detail = '' }: Failure): boolean {
  return httpStatus === HTTP_UNAUTHORIZED || isAuthError(detail);
}

export function signInMessage(agentTitle: string, reason?: string): string {
  // Some agents pass on the provider's raw JSON, which helps nobody.
  const details = reason && !reason.startsWith('{') ? ` Details: ${reason}` : '';
  return `${agentTitle} is signed out, or its key was rejected.${details}`;
}

/** What to tell the user if the turn that is ending failed for lack of credentials. */
export function signInMessageForTurn(
  chat: ReadonlyChatState,
  { signedOutReply, isSilentWhenSignedOut }: AgentProfile['auth'],
  { messageId, stopReason, error }: { messageId?: string; stopReason: string; error?: unknown },
): string | undefined {
  const { agentTitle } = chat.fields;
  if (error && isAuthError(error)) return signInMessage(agentTitle);
  if (messageId === undefined || (!error && stopReason !== 'end_turn')) return undefined;
  const [first, ...more] = replyTo(chat, messageId);
  if (!first && !error && isSilentWhenSignedOut)
    return `${agentTitle} gave no reply, which is also what it does when its key is rejected.`;
  const isOnlyReply = first?.kind === 'agent' && more.length === 0;
  return isOnlyReply && signedOutReply?.test(rowText(first, chat)) ? signInMessage(agentTitle) : undefined;
}
