// Decides which skill a saved turn tests.
import { realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import type { SkillChip } from '../../core/chat/draft';
import { shortPath } from '../../core/paths';
import type { Chat } from '../../host/chat/chat';
import { ignoreMissing } from '../../host/fs/missing';
import type { Host } from '../../host/host';
import { allSkills } from '../../host/skills/configured-agents';
import { showInfo } from '../ports/notifications';
import { pickOne, separator, type PickItem } from '../ports/quick-input';

export interface ChosenSkill {
  /** As the turn calls it, which may differ from its file. */
  name: string;
  folder: string;
}

/** An agent's own skills and those of installed plugins are left out, since an update would drop their tests. */
async function editableSkills(chat: Chat, host: Host, others: readonly string[]): Promise<Map<string, ChosenSkill>> {
  const known = allSkills(await host.configuredAgents.in(chat)).map(({ locations: [location] }) => location);
  const paths = [
    ...known.filter(({ scope }) => scope !== 'built-in' && scope !== 'plugin').map(({ path }) => path),
    ...[...known.map(({ path }) => path), ...others].filter((path) =>
      vscode.workspace.getWorkspaceFolder(vscode.Uri.file(path)),
    ),
  ];
  const skills = new Map<string, ChosenSkill>();
  for (const path of paths.filter((candidate) => basename(candidate) === 'SKILL.md')) {
    const [real, folder] = [await realpath(path).catch(ignoreMissing), dirname(path)];
    if (real && !skills.has(real)) skills.set(real, { name: basename(folder), folder });
  }
  return skills;
}

/** The one skill that the turn used, or else the user's pick. */
export async function chooseSkill(
  chips: readonly SkillChip[],
  testedFolders: readonly string[],
  chat: Chat,
  host: Host,
): Promise<ChosenSkill | undefined> {
  const paths = [
    ...chips.flatMap(({ localPath }) => localPath ?? []),
    ...testedFolders.map((folder) => join(folder, 'SKILL.md')),
  ];
  const others = await editableSkills(chat, host, paths);
  const used: ChosenSkill[] = [];
  for (const { name, localPath } of chips) {
    const real = (localPath && (await realpath(localPath).catch(ignoreMissing))) ?? '';
    const skill = others.get(real);
    if (skill) used.push({ ...skill, name });
    others.delete(real);
  }
  if (used.length === 1) return used[0];
  if (used.length + others.size === 0)
    return void showInfo('There is no skill to add a case to. Create one with New Skill.');
  const group = (title: string, skills: ChosenSkill[]): (PickItem & { skill?: ChosenSkill })[] => [
    ...(used.length > 0 ? [separator(title)] : []),
    ...skills.map((skill) => ({
      label: skill.name,
      description: shortPath(dirname(skill.folder), chat.state.fields.pathContext),
      skill,
    })),
  ];
  const items = [...group('Used in this turn', used), ...group('Others', [...others.values()])];
  return (await pickOne(items, { title: 'Save as Test Case', placeHolder: 'Choose the skill that the case tests' }))
    ?.skill;
}
