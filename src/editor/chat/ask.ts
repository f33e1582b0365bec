// Messages that start in a text editor or a terminal. Each is sent as it is, and leaves the draft alone.
import * as vscode from 'vscode';
import { textPart, type Attachment, type Draft } from '../../core/chat/draft';
import { oneLine } from '../../core/chat/text';
import { chipFor } from '../../core/skills/catalog';
import { isIgnored } from '../../host/fs/ignored-files';
import { copiedText } from '../ports/copied-text';
import { showInfo } from '../ports/notifications';
import { pickOne, showInputBox } from '../ports/quick-input';
import { rangeAttachment, selectionAttachments } from './attachments';
import { lastOutput } from './context-sources';
import type { Views } from './views';

const LINES_AROUND_PROBLEM = 3;
const MAX_DESCRIPTION_CHARS = 200;

export type SelectionSource = 'editor' | 'terminal';

async function selectionIn(source: SelectionSource): Promise<Attachment[]> {
  const editor = vscode.window.activeTextEditor;
  if (source === 'editor') return editor ? selectionAttachments(editor) : [];
  const text = await copiedText('workbench.action.terminal.copySelection');
  return text.trim()
    ? [{ type: 'attachment', kind: 'terminal', label: 'terminal selection', text: lastOutput(text) }]
    : [];
}

async function send(views: Views, draft: Draft): Promise<void> {
  const chat = views.current;
  // The chat shows the result.
  void chat.send(draft);
  await views.reveal(chat, 'composer', { force: true });
}

async function sendWithSelection(
  views: Views,
  source: SelectionSource,
  compose: (chips: Attachment[]) => Promise<Draft | undefined>,
): Promise<void> {
  const chips = await selectionIn(source);
  if (chips.length === 0)
    return void showInfo(`Select some text in ${source === 'editor' ? 'an editor' : 'a terminal'} first.`);
  const start = await compose(chips);
  if (start) await send(views, [...start, ...chips.flatMap((chip) => [textPart(' '), chip])]);
}

export function askAboutSelection(views: Views, source: SelectionSource): Promise<void> {
  return sendWithSelection(views, source, async (chips) => {
    const prompt = `Ask ${views.current.state.fields.agentTitle} about ${chips.map(({ label }) => label).join(', ')}`;
    const placeHolder = 'Explain this';
    const question = await showInputBox({ prompt, placeHolder });
    return question === undefined ? undefined : [textPart(question.trim() || placeHolder)];
  });
}

export function runSkillOnSelection(views: Views, source: SelectionSource): Promise<void> {
  return sendWithSelection(views, source, async () => {
    const chat = views.current;
    const listed = chat.start().then(() => chat.skillsListed);
    const items = listed.then(() => {
      const { catalog, agentTitle, connection } = chat.state.fields;
      const reason = connection.phase === 'ready' ? 'has no skills' : 'is not running';
      const rows = catalog.skills.map((skill) => ({
        skill,
        label: skill.name,
        description: skill.location,
        detail: oneLine(skill.description, MAX_DESCRIPTION_CHARS),
      }));
      return rows.length > 0 ? rows : [{ skill: undefined, label: `${agentTitle} ${reason}` }];
    });
    const picked = await pickOne<Awaited<typeof items>[number]>(items, {
      placeHolder: 'Choose a skill to run on the selection',
      matchOnDetail: true,
    });
    return picked?.skill && [chipFor(picked.skill)];
  });
}

export async function fixProblems(views: Views, uri: vscode.Uri, diagnostics: vscode.Diagnostic[]): Promise<void> {
  const document = await vscode.workspace.openTextDocument(uri);
  const { start, end } = diagnostics.map(({ range }) => range).reduce((all, range) => all.union(range));
  const around = new vscode.Range(
    Math.max(0, start.line - LINES_AROUND_PROBLEM),
    0,
    end.line + LINES_AROUND_PROBLEM + 1,
    0,
  );
  const lines = diagnostics.map(({ range, message, source, code }) => {
    const origin = [source, typeof code === 'object' ? code.value : code].filter(Boolean).join(' ');
    return `\nLine ${range.start.line + 1}: ${message}${origin && ` (${origin})`}`;
  });
  const isPrivate = uri.scheme === 'file' && (await isIgnored(uri.fsPath));
  await send(views, [
    textPart(`Fix ${diagnostics.length > 1 ? 'these problems' : 'this problem'} in `),
    // The user has not selected these lines, which may hold secrets.
    isPrivate
      ? textPart(vscode.workspace.asRelativePath(uri))
      : rangeAttachment(document, document.validateRange(around)),
    textPart(lines.join('')),
  ]);
}
