// The commands for skills from MCP servers.
import * as vscode from 'vscode';
import type { McpChip } from '../../core/skills/mcp-skill';
import { errorMessage } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import { serverRoots } from '../../host/chat/mcp-skill-list';
import type { Host } from '../../host/host';
import { addToCurrentChat } from '../chat/attachments';
import type { Views } from '../chat/views';
import { showInfo, showProgress, showWarning } from '../ports/notifications';
import { columnBesideChat } from '../ports/open-file';
import type { VirtualDocuments } from '../ports/virtual-documents';
import { createQuickPick, pickMany, pickOne, showInputBox, toRow, type PickItem } from '../ports/quick-input';

const SETTING = 'mcpSkillServers';

/** Unlike `pickMany`, it tells choosing nothing apart from canceling. */
function pickChecked<Item extends PickItem>(items: Item[], placeholder: string): Promise<Item[] | undefined> {
  const rows = items.map(toRow);
  const picker = Object.assign(createQuickPick<Item>(), { placeholder, canSelectMany: true, items: rows });
  picker.selectedItems = rows.filter(({ picked }) => picked);
  return new Promise<Item[] | undefined>((resolve) => {
    picker.onDidAccept(() => resolve(picker.selectedItems.map(({ item }) => item)));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
  }).finally(() => picker.dispose());
}

/** An agent gets the tool for supporting files only as its session opens, and an unused session is cheap to replace. */
async function reopenIfUnused(chat: Chat): Promise<void> {
  const { connection, turn } = chat.state.fields;
  if (connection.phase !== 'ready' || turn !== 'idle' || chat.hasConversation) return;
  await chat.disconnect('agentStopped');
  await chat.start();
}

export async function chooseMcpSkillServers(views: Views, host: Host): Promise<void> {
  if (!host.editor.isTrusted()) return void showInfo('Trust this workspace first.');
  const { definitions, skipped } = await host.mcpSkills.configured(serverRoots(views.current.state.fields));
  for (const { name, reason } of skipped) void showWarning(`${name} could not be read: ${reason}.`);
  const before = host.mcpSkills.enabledNames;
  const items = [...new Set([...definitions.keys(), ...before])].map((name) => {
    const definition = definitions.get(name);
    const ownSource = definition?.where.startsWith('skillet.') ? 'skillet.mcpServers' : 'User/mcp.json';
    const source = definition?.isFromFile ? '.vscode/mcp.json' : ownSource;
    return {
      label: name,
      description: definition ? source : 'not defined here',
      picked: before.includes(name),
      isFromFile: definition?.isFromFile,
    };
  });
  if (items.length === 0) {
    const text = 'No MCP server is configured. Add one to skillet.mcpServers or .vscode/mcp.json.';
    if (await showInfo(text, 'Open Settings'))
      await vscode.commands.executeCommand('workbench.action.openSettings', 'skillet.mcpServers');
    return;
  }
  const picked = await pickChecked(items, 'Choose the MCP servers to take skills from');
  if (!picked) return;
  const settings = vscode.workspace.getConfiguration('skillet');
  // In the user's settings, the name would enable a server of that name in every other workspace.
  const isForWorkspace =
    settings.inspect(SETTING)?.workspaceValue !== undefined || picked.some(({ isFromFile }) => isFromFile);
  const names = picked.map(({ label }) => label);
  await settings.update(SETTING, names, !isForWorkspace);
  if (before.length === 0 && names.length > 0) await Promise.all(host.chats.all.map(reopenIfUnused));
}

export async function loadMcpSkill(views: Views, host: Host): Promise<void> {
  const items = host.mcpSkills.enabledNames.map((label) => ({ label }));
  if (items.length === 0) {
    if (await showInfo('No MCP server is chosen for skills.', 'Choose Servers'))
      await chooseMcpSkillServers(views, host);
    return;
  }
  const server = (items.length === 1 ? items[0] : await pickOne(items, { placeHolder: 'Choose an MCP server' }))?.label;
  if (server === undefined) return;
  const typed = await showInputBox({
    prompt: `The URI of a skill on the MCP server ${server}`,
    placeHolder: 'skill://code-review/SKILL.md',
    ignoreFocusOut: true,
    validateInput: (text) => (URL.canParse(text.trim()) ? undefined : 'Enter a URI, such as skill://name/SKILL.md.'),
  });
  if (typed === undefined) return;
  const uri = typed.trim().replace(/(?:\/SKILL\.md|\/)?$/, '/SKILL.md');
  const lookup = views.current.mcpSkills.chipFor(server, uri).catch((error: unknown): never => {
    throw new Error(`${uri} cannot be loaded from the MCP server ${server}: ${errorMessage(error)}.`);
  });
  const chip = await showProgress(vscode.ProgressLocation.Window, `Looking up ${uri}`, lookup);
  await addToCurrentChat(views, [chip]);
}

export async function forgetMcpSkillApprovals({ mcpSkills: { approvals } }: Host): Promise<void> {
  const items = approvals.all.map((approval) => ({
    approval,
    label: approval.name,
    description: `${approval.server} · ${approval.uri}`,
  }));
  if (items.length === 0) return void showInfo('No skill from an MCP server has a lasting approval.');
  const picked = await pickMany(items, 'Choose the skills that Skillet should ask about again');
  await approvals.forget(picked.map(({ approval }) => approval));
}

/** Opens a verified copy of `SKILL.md`, which is read-only and is never written to disk. */
export async function openMcpSkill(chat: Chat, chip: McpChip, documents: VirtualDocuments): Promise<void> {
  const subject = `${chip.name} from the MCP server ${chip.mcp.server}`;
  const reading = chat.mcpSkills.preview(chip).catch((error: unknown): never => {
    throw new Error(`The skill ${subject} cannot be opened: ${errorMessage(error)}.`);
  });
  const { text, hasChangedSinceSent } = await showProgress(
    vscode.ProgressLocation.Window,
    `Reading ${subject}`,
    reading,
  );
  const copy = documents.add(`${chip.name} (${chip.mcp.server}).md`, text);
  await vscode.window.showTextDocument(copy, { viewColumn: columnBesideChat() });
  if (hasChangedSinceSent)
    void showInfo(`The skill ${subject} has changed since it was sent. This is its current text.`);
}
