// Copies the files that went with a chat's turn into a skill, as the inputs of a test case.
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { basename, join, parse } from 'node:path';
import type { Attachment } from '../../core/chat/draft';
import { MAX_ATTACHMENT_BYTES } from '../../core/chat/view';
import type { SavedTurn } from '../../core/evals/saved-turn';
import { errorMessage } from '../../core/values';
import type { Chat } from '../chat/chat';
import { ignoreMissing } from '../fs/missing';
import { resolveRealPath } from '../fs/real-path';
import { listContents } from '../skills/skill-contents';

const INPUTS_FOLDER = 'evals/files';

export interface TurnInputs {
  /** Relative to the skill's folder. */
  files: string[];
  /** What the prompt calls each attachment that was copied. */
  names: Map<Attachment, string>;
  /** The others, each with the reason. */
  skipped: string[];
}

/** A case starts from the file as it was before the turn, since the agent may have edited it. */
async function bytesBefore(path: string, { review, state }: Chat, rowId: string): Promise<Buffer> {
  const turns = state.fields.review.turns ?? [];
  const start = state.indexOf(rowId) ?? 0;
  for (const { turnId } of turns.filter((turn) => (state.indexOf(turn.rowId) ?? -1) >= start)) {
    const changed = (await review.filesOfTurn(turnId)).find((file) => (file.movedFrom ?? file.path) === path);
    if (!changed) continue;
    const before = (await review.sides(changed.id, { turnId }))?.before;
    if (before) return Buffer.from(before.bytes, 'latin1');
  }
  const stats = await stat(path).catch(ignoreMissing);
  if (!stats?.isFile()) throw new Error('it no longer exists');
  if (stats.size > MAX_ATTACHMENT_BYTES) throw new Error(`it is larger than ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB`);
  return readFile(path);
}

/** The files of an attachment, by their names below its own. A single file has the name `''`. */
async function contentsOf({ kind, path, text }: Attachment, chat: Chat, rowId: string): Promise<Map<string, Buffer>> {
  // The text of a whole file was captured only if it was unsaved. For other kinds, it is a part of the file or about it.
  if (text !== undefined && (!path || kind === 'file' || kind === 'problems'))
    return new Map([['', Buffer.from(text)]]);
  if (!path) throw new Error('its content was not kept');
  if (kind !== 'folder') return new Map([['', await bytesBefore(path, chat, rowId)]]);
  const { files, exceededLimit } = await listContents(path);
  if (exceededLimit) throw new Error(`it has more than ${exceededLimit}`);
  const contents = new Map<string, Buffer>();
  const turnId = chat.state.fields.review.turns?.find((turn) => turn.rowId === rowId)?.turnId;
  const added = (turnId ? await chat.review.filesOfTurn(turnId) : []).filter((file) => file.kind === 'added');
  for (const { name } of files.filter((file) => !added.some((other) => other.path === join(path, file.name))))
    contents.set(`/${name}`, await bytesBefore(join(path, name), chat, rowId));
  return contents;
}

function fileNameOf({ kind, path, label, mimeType }: Attachment): string {
  if (!path || kind === 'problems') return `${kind}.txt`;
  // A pasted file is stored under a generated name.
  const name = mimeType && parse(label).ext ? label.replace(/[^\p{L}\p{N}.-]+/gu, '-') : basename(path);
  // Under its own name, an agent would take it for a skill.
  return name.toLowerCase() === 'skill.md' ? 'skill-file.md' : name;
}

/** Uses a copy that is already there, and never replaces a different file. Resolves to the name that it took. */
async function store(folder: string, wanted: string, contents: Map<string, Buffer>): Promise<string> {
  const { name: stem, ext } = parse(wanted);
  for (let count = 1; ; count++) {
    const name = count === 1 ? wanted : `${stem}-${count}${ext}`;
    const missing = new Map<string, Buffer>();
    let isTaken = false;
    for (const [below, bytes] of contents) {
      const path = join(folder, name + below);
      const stats = await stat(path).catch(ignoreMissing);
      if (!stats) missing.set(path, bytes);
      else isTaken ||= !stats.isFile() || !bytes.equals(await readFile(path));
    }
    if (isTaken) continue;
    for (const [path, bytes] of missing) {
      await mkdir(parse(path).dir, { recursive: true });
      await writeFile(path, bytes, { flag: 'wx' });
    }
    return name;
  }
}

export async function copyTurnInputs(chat: Chat, turn: SavedTurn, skillFolder: string): Promise<TurnInputs> {
  const inputs: TurnInputs = { files: [], names: new Map(), skipped: [] };
  const folder = join(skillFolder, INPUTS_FOLDER);
  if (!(await resolveRealPath(folder, [skillFolder])).isInside)
    throw new Error(`${folder} links to a folder outside the skill.`);
  await chat.review.settled;
  for (const attachment of turn.attachments) {
    try {
      if (attachment.path && (await resolveRealPath(attachment.path, [skillFolder])).isInside) {
        const isInput = (await resolveRealPath(attachment.path, [folder])).isInside;
        // The skill's own file is often the active one while its author tries it.
        if (!isInput && !turn.draft.includes(attachment)) continue;
        if (!isInput) throw new Error('it is a part of the skill, which the baseline must not see');
      }
      const contents = await contentsOf(attachment, chat, turn.rowId);
      const name = await store(folder, fileNameOf(attachment), contents);
      inputs.names.set(attachment, name);
      inputs.files.push(...[...contents.keys()].map((below) => `${INPUTS_FOLDER}/${name}${below}`));
    } catch (error) {
      inputs.skipped.push(`${attachment.label} was left out: ${errorMessage(error)}.`);
    }
  }
  return { ...inputs, files: [...new Set(inputs.files)] };
}
