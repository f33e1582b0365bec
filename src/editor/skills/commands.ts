import * as vscode from 'vscode';
import { chipFor } from '../../core/skills/catalog';
import { isSkillFileName } from '../../core/skills/disk-skill';
import { isMcpChip } from '../../core/skills/mcp-skill';
import { getString } from '../../core/values';
import type { Host } from '../../host/host';
import { addToCurrentChat } from '../chat/attachments';
import { openSkill } from '../chat/open';
import type { Views } from '../chat/views';
import type { InstallTask } from '../install/commands';
import type { SkillHandlers } from '../names';
import { showInfo } from '../ports/notifications';
import { openLocalFile } from '../ports/open-file';
import type { VirtualDocuments } from '../ports/virtual-documents';
import { chooseMcpSkillServers, forgetMcpSkillApprovals, loadMcpSkill, openMcpSkill } from './mcp-skills';
import { newSkill } from './new-skill';
import { shareSkill } from './share-skill';
import type { SkillFixes } from './skill-fixes';
import type { RowTarget } from './skills-view';
import { trySkill } from './try-skill';

/** While the Skills view refreshes, VS Code passes `undefined` for the row whose menu was used. */
function reportLostRow(): void {
  void showInfo('The Skills view was refreshing, so nothing was done. Try again.');
}

/** For a command that the Skills view calls with one of its rows. */
function withNode(run: (node: RowTarget) => unknown): (node: unknown) => unknown {
  return (node) => (node ? run(node as RowTarget) : reportLostRow());
}

async function reveal(path: string): Promise<void> {
  const uri = vscode.Uri.file(path);
  if (vscode.workspace.getWorkspaceFolder(uri)) await vscode.commands.executeCommand('revealInExplorer', uri);
  else if (!vscode.env.remoteName) await vscode.commands.executeCommand('revealFileInOS', uri);
  else if (await showInfo(`This skill is outside the workspace, at ${path}.`, 'Copy Path'))
    await vscode.env.clipboard.writeText(path);
}

/** Runs on the given `SKILL.md`, or else on the one in the editor. */
function withSkillFile(run: (uri: vscode.Uri) => Promise<void>): (...args: unknown[]) => unknown {
  return (...args) => {
    const [argument] = args;
    if (args.length > 0 && !argument) return reportLostRow();
    const rowPath = getString(argument, 'localPath');
    const given = argument instanceof vscode.Uri ? argument : rowPath && vscode.Uri.file(rowPath);
    const uri = given || vscode.window.activeTextEditor?.document.uri;
    return uri && isSkillFileName(uri.path) ? run(uri) : void showInfo('Open a SKILL.md first.');
  };
}

export function createSkillCommands(
  views: Views,
  host: Host,
  fixes: SkillFixes,
  documents: VirtualDocuments,
): SkillHandlers {
  const run = async (task: InstallTask, row?: unknown): Promise<void> =>
    (await import('../install/commands')).runInstallTask(task, (row ?? {}) as RowTarget, host, views);
  return {
    installSkill: () => run('install'),
    updateSkills: () => run('update'),
    updateSkill: withNode((row) => run('update', row)),
    restoreSkills: (row) => run('restore', row),
    removeSkill: (row) => run('remove', row),
    // Refreshing the host tries again to fetch a library that has no copy yet.
    refreshSkills: () => Promise.all([host.skills.rescan(), host.refresh()]),
    openSkill: withNode(({ localPath, skill }) => {
      const chip = skill && chipFor(skill);
      if (chip && isMcpChip(chip)) return openMcpSkill(views.current, chip, documents);
      return localPath ? openLocalFile(localPath) : chip && openSkill(views.current.state, chip);
    }),
    insertSkill: withNode(({ skill }) => skill && addToCurrentChat(views, [chipFor(skill)])),
    revealSkill: withNode(({ localPath }) => localPath && reveal(localPath)),
    fixSkill: withNode(
      ({ fix, localPath, agentId }) =>
        fix && localPath && agentId && fixes.apply(fix, localPath, agentId, views.current),
    ),
    chooseMcpSkillServers: () => chooseMcpSkillServers(views, host),
    loadMcpSkill: () => loadMcpSkill(views, host),
    forgetMcpSkillApprovals: () => forgetMcpSkillApprovals(host),
    newSkill: () => newSkill(views, host),
    trySkill: withSkillFile((uri) => trySkill(uri, views, host)),
    shareSkill: withSkillFile(async ({ fsPath }) =>
      host.editor.isTrusted() ? shareSkill(fsPath, views.current, host) : void showInfo('Trust this workspace first.'),
    ),
  };
}
