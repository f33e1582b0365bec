import * as vscode from 'vscode';
import { revealInLine } from '../../core/install/hidden-text';
import {
  describeFile,
  listNames,
  previewLines,
  summarizePreviews,
  type PreviewLine,
  type SkillPreview,
} from '../../core/install/preview';
import { visibleText } from '../../host/install/files';
import type { LoadedSkill } from '../../host/install/find-skills';
import { inspectSkill } from '../../host/install/inspect';
import { pickOne } from '../ports/quick-input';
import type { Choice } from './preview-tabs';
import type { InstallSession } from './session';

/** The list of choices covers about this many lines at the top of the editor. */
const COVERED_LINES = 6;

/** Shows what the skills contain. Resolves to a summary, and to the items with which to read more. */
export async function showPreviews(
  session: InstallSession,
  skills: readonly LoadedSkill[],
  refusals: readonly string[] = [],
): Promise<{ summary: string; choices: Choice[] }> {
  const { tabs, downloads } = session;
  const inspected: { skill: LoadedSkill; preview: SkillPreview }[] = [];
  await session.step(`Checking ${listNames(skills)}…`, async () => {
    for (const skill of skills) inspected.push({ skill, preview: await inspectSkill(skill, downloads) });
  });
  const lines: PreviewLine[] = [
    { text: 'Nothing is installed yet, and installing runs nothing.' },
    ...Array.from({ length: COVERED_LINES - 1 }, () => ({ text: '' })),
    ...refusals.flatMap((refusal) => [{ text: revealInLine(refusal) }, { text: '' }]),
  ];
  const links: vscode.DocumentLink[] = [];
  const files: { label: string; description: string; uri: vscode.Uri }[] = [];
  for (const { skill, preview } of inspected) {
    const uris = new Map<string | undefined, vscode.Uri>();
    for (const file of preview.files) {
      const path = `${skill.name}/${file.name}`;
      const uri = tabs.add(path, () => visibleText(skill.files.get(file.name)));
      uris.set(file.name, uri);
      files.push({ label: revealInLine(skills.length > 1 ? path : file.name), description: describeFile(file), uri });
    }
    for (const line of previewLines(preview)) {
      const [row, uri] = [lines.push(line) - 1, uris.get(line.file)];
      if (uri) links.push(new vscode.DocumentLink(new vscode.Range(row, 2, row, line.text.lastIndexOf(' (')), uri));
    }
  }
  const document = tabs.add('Skill Preview.md', () => lines.map(({ text }) => text).join('\n'), links);
  await tabs.show(document, true);
  const openFile = async (): Promise<boolean> => {
    const file = await pickOne(files, {
      placeHolder: 'Choose a file to read. Close its tab to return',
      ignoreFocusOut: true,
    });
    if (file) await tabs.show(file.uri);
    return file !== undefined;
  };
  return {
    summary: summarizePreviews(inspected.map(({ preview }) => preview)),
    choices: [
      { label: 'Open a File…', icon: 'go-to-file', open: openFile },
      {
        label: 'Read the Preview',
        icon: 'eye',
        description: 'Close its tab to return here',
        open: () => tabs.show(document),
      },
    ],
  };
}
