// Reads what a draft refers to, and hands it to the pure delivery step.
import { readFile, stat } from 'node:fs/promises';
import { MAX_MESSAGE_BYTES } from '../../acp/transport/lines';
import { textPart, type Attachment, type TextPart } from '../../core/chat/draft';
import { contextLead } from '../../core/chat/editor-context';
import { PASTED_TEXT_TYPE } from '../../core/chat/pasted-text';
import type { QueuedMessage } from '../../core/chat/state';
import { baseName, fileUri, toAgentPath, type Filesystem } from '../../core/paths';
import type { Block } from '../../core/protocol';
import { commentText, isCommentChip, isPlanCommentChip, planCommentText } from '../../core/review/comments';
import { withSkillsOf, type Catalog } from '../../core/skills/catalog';
import { deliver, skillsSentAsInstructions, type LoadedAttachment, type Piece } from '../../core/skills/delivery';
import { planRoutes } from '../../core/skills/routes';
import { errorMessage } from '../../core/values';
import { MAX_ATTACHMENT_BYTES } from '../../core/chat/view';
import { ignoreMissing } from '../fs/missing';
import { readSkillFile } from '../skills/read-skill';

/** A larger text file goes as a link where the agent can open it, so that one mention cannot fill the context. */
export const MAX_EMBEDDED_BYTES = 256 * 1024;
const TOO_LARGE = `The message is larger than the protocol's limit of ${MAX_MESSAGE_BYTES / 2 ** 20} MiB.`;

type ReadText = (path: string) => Promise<string>;

function uriOf({ kind, label, path, uri, cell, lines }: Attachment, filesystem: Filesystem): string {
  const base = path ? fileUri(toAgentPath(path, filesystem)) : uri;
  const place = [cell && `cell${cell}`, lines && `L${lines[0]}-L${lines[1]}`].filter(Boolean).join(':');
  return base ? base + (place && `#${place}`) : `skillet:${kind}/${encodeURIComponent(label)}`;
}

/** Without text, it is only a reference, so nothing is read and nothing can fail. */
function loadContext(context: Attachment, filesystem: Filesystem): (TextPart | LoadedAttachment)[] {
  const [uri, { text, label }] = [uriOf(context, filesystem), context];
  const block: Block =
    text === undefined ? { type: 'resource_link', uri, name: label } : { type: 'resource', resource: { uri, text } };
  return [textPart(contextLead(context)), { ...context, block }];
}

async function load(attachment: Attachment, filesystem: Filesystem, readText: ReadText): Promise<LoadedAttachment> {
  const { kind, label, path, lines, mimeType = 'application/octet-stream' } = attachment;
  const uri = uriOf(attachment, filesystem);
  const embed = (text: string): LoadedAttachment => ({
    ...attachment,
    block: { type: 'resource', resource: { uri, text } },
  });
  if (attachment.text !== undefined) return embed(attachment.text);
  if (!path) throw new Error('its content is no longer available');

  const link: Block | undefined = filesystem.shared ? { type: 'resource_link', uri, name: label } : undefined;
  const linkOnly = (reason: string): LoadedAttachment => {
    if (!link) throw new Error(`${reason}, and this agent cannot open your files`);
    return { ...attachment, block: link };
  };
  const stats = await stat(path).catch(ignoreMissing);
  if (!stats) throw new Error(`${path} no longer exists`);
  if (!stats.isFile()) return linkOnly('it is a folder');
  const tooLarge = stats.size > MAX_ATTACHMENT_BYTES && `it is larger than ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB`;

  if (kind === 'image' || kind === 'audio' || kind === 'binary') {
    if (tooLarge) throw new Error(tooLarge);
    const data = await readFile(path, 'base64');
    const block: Block =
      kind === 'binary'
        ? { type: 'resource', resource: { uri, mimeType, blob: data } }
        : { type: kind, mimeType, data };
    return { ...attachment, block };
  }
  if (tooLarge) return linkOnly(tooLarge);
  // It was meant as a part of the message, and an agent may be unable to read outside its workspace.
  if (mimeType === PASTED_TEXT_TYPE) return embed(await readText(path));
  // Embedded, a SKILL.md would read as instructions. The user mentioned a file and invoked nothing.
  const prefersLink = stats.size > MAX_EMBEDDED_BYTES || baseName(path) === 'SKILL.md';
  if (link && prefersLink && !lines) return { ...attachment, block: link };
  let text: string;
  try {
    text = await readText(path);
  } catch (error) {
    return linkOnly(`it cannot be read as text (${errorMessage(error)})`);
  }
  return lines
    ? embed(
        text
          .split(/\r?\n/)
          .slice(lines[0] - 1, lines[1])
          .join('\n'),
      )
    : { ...embed(text), link };
}

/** The blocks for a message. Rejects with the reason if it cannot be delivered whole. */
export async function deliverPieces(
  pieces: readonly Piece[],
  currentCatalog: () => Catalog,
  context?: readonly (TextPart | LoadedAttachment)[],
  mcpBodies?: ReadonlyMap<string, string>,
): Promise<Block[]> {
  const bodies = new Map(mcpBodies);
  for (const { name, localPath = '', mcp } of skillsSentAsInstructions(planRoutes(pieces, currentCatalog()).chips)) {
    if (mcp) continue;
    const { body } = await readSkillFile(localPath).catch((error: unknown) => {
      throw new Error(`The skill ${name} cannot be sent, because ${localPath} cannot be read: ${errorMessage(error)}`);
    });
    bodies.set(localPath, body);
  }
  // The agent may have sent a new list while the files were read.
  const delivery = deliver(pieces, currentCatalog(), bodies, context);
  if ('refusal' in delivery) throw new Error(delivery.refusal);
  if (Buffer.byteLength(JSON.stringify(delivery.blocks)) > MAX_MESSAGE_BYTES - 1024) {
    throw new Error(TOO_LARGE);
  }
  return delivery.blocks;
}

/** `mcpBodies` has the instructions of the draft's skills from MCP servers, which are approved and verified. */
export async function preparePrompt(
  { draft, context }: Omit<QueuedMessage, 'id'>,
  currentCatalog: () => Catalog,
  filesystem: Filesystem,
  readText: ReadText,
  mcpBodies?: ReadonlyMap<string, string>,
): Promise<Block[]> {
  const pieces: Piece[] = [];
  let size = 0;
  // One by one, so that a message far past the limit is refused before all of it has been read.
  for (const part of draft) {
    if (isCommentChip(part)) {
      // The comment still has its code if the file is gone.
      const fileText = await readText(part.path).catch(() => undefined);
      pieces.push(textPart(commentText(part, toAgentPath(part.path, filesystem), fileText)));
      continue;
    }
    if (isPlanCommentChip(part)) {
      pieces.push(textPart(planCommentText(part)));
      continue;
    }
    const piece =
      part.type === 'attachment'
        ? await load(part, filesystem, readText).catch((error: unknown) => {
            throw new Error(`${part.label} cannot be attached: ${errorMessage(error)}.`);
          })
        : part;
    size += piece.type === 'attachment' ? JSON.stringify(piece.block).length : 0;
    if (size > MAX_MESSAGE_BYTES) throw new Error(TOO_LARGE);
    pieces.push(piece);
  }
  const catalog = (): Catalog => withSkillsOf(draft, currentCatalog(), filesystem);
  return deliverPieces(pieces, catalog, context && loadContext(context, filesystem), mcpBodies);
}
