import { basename } from 'node:path';
import * as vscode from 'vscode';
import { shortPath } from '../../core/paths';
import type { ChangedFile } from '../../core/review/summary';
import { isAtOrBeforeHandover } from '../../core/chat/handover';
import { userDraft } from '../../core/chat/text';
import type { Chat } from '../../host/chat/chat';
import type { Chats } from '../../host/chat/chats';
import type { RewindPlan } from '../../host/review/file-rewinds';
import { rewindConversation } from '../../host/review/rewind';
import { confirm } from '../ports/notifications';
import { createQuickPick, separator, toRow, type PickItem } from '../ports/quick-input';
import type { Views } from '../chat/views';
import type { ReviewDiffs } from './diffs';
import { reportUndoOutcome } from './undo-outcome';

type Item = PickItem & { file?: ChangedFile };

const CONVERSATION_NOTE = 'The conversation will be rewound too, in a fork.';
const SHOW_DIFF = { iconPath: new vscode.ThemeIcon('diff'), tooltip: 'Show What Changes' };

function describeEffect({ kind, movedFrom = '', lines }: ChangedFile): string {
  if (kind === 'modified') return lines ? `+${lines.removed} −${lines.added}` : 'will be restored';
  return {
    added: 'will be deleted',
    deleted: 'will be restored',
    renamed: `will be renamed back to ${basename(movedFrom)}`,
  }[kind];
}

/** Only the agent's own changes are checked at first, and none that would lose other edits. */
function chooseFiles(
  chat: Chat,
  { files, caveat }: RewindPlan,
  show: (files: ChangedFile[]) => void,
): Promise<ChangedFile[] | undefined> {
  const items = (isByAgent: boolean): Item[] =>
    files
      .filter((file) => file.isByAgent === isByAgent)
      .map((file) => ({
        file,
        label: shortPath(file.path, chat.state.fields.pathContext),
        description: describeEffect(file),
        detail: file.obstacle
          ? `Cannot be restored: ${file.obstacle}`
          : file.hasConflict
            ? 'Conflict: rewinding discards later edits'
            : undefined,
        icon: file.hasConflict && !file.obstacle ? 'warning' : undefined,
        buttons: [SHOW_DIFF],
      }));
  const picker = createQuickPick<Item>();
  picker.title = `Rewind these files? ${CONVERSATION_NOTE}`;
  picker.placeholder = caveat ?? 'Unchecked files are not changed';
  picker.canSelectMany = picker.ignoreFocusOut = true;
  picker.buttons = [SHOW_DIFF];
  const all: Item[] = [separator('By the agent'), ...items(true), separator('Unknown author'), ...items(false)];
  picker.items = all.map(toRow);
  picker.selectedItems = picker.items.filter(
    ({ item: { file } }) => file?.isByAgent && !file.hasConflict && !file.obstacle,
  );
  const chosen = (): ChangedFile[] => picker.selectedItems.flatMap(({ item }) => item.file ?? []);
  return new Promise((resolve) => {
    picker.onDidTriggerButton(() => show(chosen()));
    picker.onDidTriggerItemButton(({ item: row }) => show(row.item.file ? [row.item.file] : []));
    picker.onDidAccept(() => {
      resolve(chosen());
      picker.hide();
    });
    picker.onDidHide(() => {
      resolve(undefined);
      picker.dispose();
    });
    picker.show();
  });
}

/** Rewinds the files and the conversation to before a message. `edit` also puts that message in the message box. */
export async function rewind(
  chat: Chat,
  rowId: string,
  how: 'restore' | 'edit',
  { chats, views, diffs }: { chats: Chats; views: Views; diffs: ReviewDiffs },
): Promise<void> {
  const message = chat.state.rowOfKind('user', rowId);
  if (!message) return;
  const [plan] = await Promise.all([chat.review.rewinds.plan(rowId), chat.start()]);
  const confirmWithoutFiles = async (): Promise<[] | undefined> => {
    const detail = [plan.caveat, CONVERSATION_NOTE].filter(Boolean).join(' ');
    return (await confirm('No files will change.', 'Rewind', { detail, severity: 'info' })) ? [] : undefined;
  };
  const files = await (plan.files.length > 0
    ? chooseFiles(chat, plan, (shown) => void diffs.openAll(chat, shown, { messageId: rowId }))
    : confirmWithoutFiles());
  if (!files) return;
  const ids = (list: ChangedFile[]): string[] => list.map(({ id }) => id);
  const outcome = await chat.review.rewinds.apply(
    rowId,
    ids(files),
    ids(files.filter(({ hasConflict }) => hasConflict)),
  );
  const next = await rewindConversation(chats, chat, message, outcome.paths);
  // Another agent may have the skill in another folder.
  const draft = userDraft(message, chat.state).map((part) =>
    part.type === 'skill' && !part.mcp && isAtOrBeforeHandover(chat.state, rowId)
      ? { type: part.type, name: part.name }
      : part,
  );
  if (how === 'edit') next.insertIntoDraft(draft, 'top');
  await views.replace(chat, next);
  await reportUndoOutcome(outcome);
}
