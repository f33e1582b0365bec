// A message's chips may name the workspace's files. An agent in a worktree gets the worktree's instead.
import { existsSync } from 'node:fs';
import type { Attachment, Part } from '../../core/chat/draft';
import type { ChatFields, QueuedMessage } from '../../core/chat/state';
import { MAX_EMBEDDED_BYTES } from '../chat/prepare-prompt';
import { WorktreePaths } from './paths';

/** Their text is not a file's, so the paths in it can change. */
const CAPTURED_OUTPUT = new Set<Attachment['kind']>(['terminal', 'editors', 'chat', 'problems']);
/** These go as data, without a path. */
const MEDIA = new Set<Attachment['kind']>(['image', 'audio']);

type Message = Omit<QueuedMessage, 'id'>;
type ReadText = (path: string) => Promise<string>;

async function moveAttachment(chip: Attachment, paths: WorktreePaths, readText: ReadText): Promise<Attachment> {
  const { kind, label, path, lines, text } = chip;
  if (text !== undefined && (CAPTURED_OUTPUT.has(kind) || !path)) return { ...chip, text: paths.textToWorktree(text) };
  if (!path || MEDIA.has(kind)) return chip;
  const moved = { ...chip, path: paths.toWorktree(path) };
  if (moved.path === path || text !== undefined || (!lines && existsSync(moved.path))) return moved;
  // The lines were counted in the workspace's file. An ignored or a newer file is only there.
  const content = await readText(path).catch(() => {
    throw new Error(`${label} cannot be attached: it is not in this chat's worktree.`);
  });
  if (!lines && content.length > MAX_EMBEDDED_BYTES)
    throw new Error(`${label} cannot be attached: it is not in this chat's worktree, and is too large to send.`);
  const all = content.split(/\r?\n/);
  return { ...moved, text: lines ? all.slice(lines[0] - 1, lines[1]).join('\n') : content };
}

export async function inWorktree(
  message: Message,
  fields: Pick<ChatFields, 'worktree' | 'cwd'>,
  readText: ReadText,
): Promise<Message> {
  const paths = WorktreePaths.of(fields);
  if (!paths) return message;
  const ifThere = (path: string | undefined): string | undefined =>
    path && existsSync(paths.toWorktree(path)) ? paths.toWorktree(path) : path;
  const draft: Part[] = [];
  for (const part of message.draft)
    if (part.type === 'attachment') draft.push(await moveAttachment(part, paths, readText));
    else if (part.type === 'text') draft.push(part);
    else draft.push({ ...part, path: ifThere(part.path), localPath: ifThere(part.localPath) });
  const context = message.context && {
    ...message.context,
    path: message.context.path && paths.toWorktree(message.context.path),
  };
  const isDangling = context?.path && context.text === undefined && !existsSync(context.path);
  return { draft, context: isDangling ? undefined : context };
}
