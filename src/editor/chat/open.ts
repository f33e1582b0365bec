// Opens what a chat refers to. Each of these runs only on the user's action.
import * as vscode from 'vscode';
import type { Attachment, SkillChip } from '../../core/chat/draft';
import { parseLink, type FilePosition } from '../../core/links';
import { baseName, toLocalPath } from '../../core/paths';
import { diffSides } from '../../core/chat/diff-sides';
import type { ReadonlyChatState } from '../../core/chat/patches';
import { isCommentChip, locateComment } from '../../core/review/comments';
import { findSkill } from '../../core/skills/catalog';
import { locatePath } from '../../host/chat/agent-paths';
import { WorktreePaths } from '../../host/worktrees/paths';
import { readText } from '../ports/documents';
import { showInfo } from '../ports/notifications';
import { columnBesideChat, openLocalFile, showCannotOpen } from '../ports/open-file';
import type { VirtualDocuments } from '../ports/virtual-documents';

export async function openAgentPath(chat: ReadonlyChatState, path: string, at?: FilePosition): Promise<void> {
  const { local, kind } = await locatePath(chat, path);
  // The Explorer shows only the workspace.
  if (kind === 'folder') return openLocalFile(WorktreePaths.of(chat.fields)?.toWorkspace(local) ?? local);
  if (kind !== 'remote') return openLocalFile(local, at);
  const reason = chat.fields.filesystem.shared
    ? `${path} is not a path on this machine. Add it to the agent's "pathMappings".`
    : `${path} is on the agent's machine, which does not share its files with this editor.`;
  await showCannotOpen(reason, path);
}

export async function openSkill(chat: ReadonlyChatState, chip: SkillChip): Promise<void> {
  const skill = findSkill(chat.fields.catalog, chip);
  const path = chip.path ?? skill?.path;
  if (path) return openAgentPath(chat, path);
  await showInfo(
    skill
      ? `The agent did not provide a file for the skill ${chip.name}.`
      : `The agent no longer offers the skill ${chip.name}, so its file is unknown.`,
  );
}

export async function openLink(chat: ReadonlyChatState, href: string): Promise<void> {
  const link = parseLink(href);
  if (link?.kind === 'file') await openAgentPath(chat, link.path, link);
  // A Uri would decode the escapes in the query, which breaks a signed or sign-in link. The editor takes a string too.
  else if (link) await vscode.env.openExternal(link.url as unknown as vscode.Uri);
}

export async function openAttachment(attachment: Attachment, virtualDocuments: VirtualDocuments): Promise<void> {
  const { path, lines, text, label } = attachment;
  const openAt = (file: string, [line, endLine]: readonly number[] = []): Promise<void> =>
    openLocalFile(file, { line, endLine });
  // Opening the file says so if it is gone.
  if (isCommentChip(attachment))
    await openAt(attachment.path, locateComment(attachment, await readText(attachment.path).catch(() => '')) ?? lines);
  // A cell's lines are not the notebook file's.
  else if (path) await openAt(path, attachment.cell ? undefined : lines);
  else if (text !== undefined) await virtualDocuments.show(label, text);
  else await showInfo(`There is no file for ${label}.`);
}

/** Resolves to the right side of each file that it shows. */
export async function openDiff(
  chat: ReadonlyChatState,
  source: string,
  index: number,
  virtualDocuments: VirtualDocuments,
): Promise<vscode.Uri[]> {
  const request = chat.fields.requests.find(({ id }) => id === source);
  const tool = request?.kind === 'permission' ? request.tool : chat.rowOfKind('tool', source);
  const diff = tool?.content[index];
  if (!tool || diff?.type !== 'diff') return [];
  const files = await diffSides(diff, tool.status === 'completed', async (path) => {
    const local = toLocalPath(path, chat.fields.filesystem);
    // A missing or binary file has no text, and the diff then shows only what the agent reported.
    return local === undefined ? undefined : readText(local).catch(() => undefined);
  });
  const pairs = files.map(({ path, before, after }) => {
    const name = baseName(path);
    return {
      name,
      label: vscode.Uri.file(path),
      before: virtualDocuments.add(name, before),
      after: virtualDocuments.add(name, after),
    };
  });
  const [first] = pairs;
  const title = request ? 'proposed change' : "agent's change";
  if (!first) await showInfo('The agent reported this change without its text.');
  else if (pairs.length === 1)
    await vscode.commands.executeCommand('vscode.diff', first.before, first.after, `${first.name} (${title})`, {
      viewColumn: columnBesideChat(),
    });
  else
    await vscode.commands.executeCommand(
      'vscode.changes',
      request ? 'Proposed changes' : "Agent's changes",
      pairs.map(({ label, before, after }) => [label, before, after]),
    );
  return pairs.map(({ after }) => after);
}
