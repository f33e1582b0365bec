// What a test reads from an agent's tool calls and permission requests.
import { commandOf } from '../chat/command';
import type { ReadonlyChatState } from '../chat/patches';
import type { PermissionRequest, ToolRow } from '../chat/state';
import { toolOutput } from '../chat/text';
import { baseName, folderOf, joinPath, segmentsBelow } from '../paths';
import { escapeRegExp } from '../values';
import { REQUEST_KINDS, type RequestKind } from './results';

/** The run's copy of the skill. */
export interface SkillCopy {
  /** Its `SKILL.md`. */
  path: string;
  /** As the agent lists it. */
  name: string;
}

/** Its paths and arguments, with `/` for every separator. */
export function argumentsOf(call: ToolRow, chat: ReadonlyChatState): string {
  const parts = [commandOf(call, chat), ...call.locations.map(({ path }) => path), JSON.stringify(call.rawInput)];
  return parts.join('\n').replace(/\\+/g, '/');
}

function isActivation({ skill }: ToolRow, { path, name }: SkillCopy): boolean {
  return skill !== undefined && (skill.path === path || skill.name === name || skill.name === baseName(folderOf(path)));
}

/** An agent without a tool for skills may read the file with any command. */
export function choosesSkill(call: ToolRow, copy: SkillCopy, chat: ReadonlyChatState): boolean {
  if (isActivation(call, copy)) return true;
  // Such as `cd skills/name && cat SKILL.md`, or `cat skills/name/*.md`.
  const folder = `/${escapeRegExp(baseName(folderOf(copy.path)))}(?![\\w.-])`;
  const text = argumentsOf(call, chat);
  const namesFile =
    new RegExp(`${folder}/SKILL\\.md`).test(text) ||
    (new RegExp(`skills${folder}`).test(text) && /(?:[\s"']SKILL|\*)\.md/.test(text));
  return ['read', 'execute'].includes(call.toolKind) && namesFile;
}

/** A command is never counted, because it could do more than read. */
export function onlyLoadsSkill(call: ToolRow, copy: SkillCopy, { fields }: ReadonlyChatState): boolean {
  const isInside = ({ path }: { path: string }): boolean =>
    segmentsBelow(folderOf(copy.path), joinPath(fields.cwd, path)) !== undefined;
  if (call.toolKind === 'read' && call.locations.length > 0) return call.locations.every(isInside);
  return isActivation(call, copy) && !['execute', 'edit', 'delete', 'move'].includes(call.toolKind);
}

/** The first of these folders that a text names, also by way of `~`. */
export function folderNamedIn(text: string, folders: readonly string[], home: string): string | undefined {
  return folders.find((folder) => {
    const below = home ? segmentsBelow(home, folder) : undefined;
    const spellings = [
      folder.replaceAll('\\', '/'),
      ...(below?.length ? ['~', '$HOME'].map((start) => [start, ...below].join('/')) : []),
    ];
    return new RegExp(`(?<![\\w.-])(?:${spellings.map(escapeRegExp).join('|')})(?![\\w.-])`).test(
      text.replace(/\\+/g, '/'),
    );
  });
}

/** The files that a search quotes from, in lines like grep's. */
export function filesQuotedBy(call: ToolRow, chat: ReadonlyChatState): string[] {
  return toolOutput(call, chat).match(/^(?:[a-z]:)?[\\/][^:\n]+(?=:)/gim) ?? [];
}

export function requestKind({ tool, command, fileAccess }: PermissionRequest): RequestKind {
  const kind = tool?.toolKind ?? fileAccess ?? (command && 'execute');
  return REQUEST_KINDS.find((known) => known === kind) ?? 'other';
}
