// What a test case takes from a chat's turn.
import { joinText, textPart, type Attachment, type Draft, type SkillChip } from '../chat/draft';
import type { ReadonlyChatState } from '../chat/patches';
import { shownSkill, startsTurn, type UserRow } from '../chat/state';
import { rowText, userDraft } from '../chat/text';
import { turnRows } from '../chat/turn-rows';
import { portableChip } from '../skills/catalog';

export interface SavedTurn {
  /** The id of the turn's last row. */
  rowId: string;
  /** The message, and then each that was sent during the turn. */
  draft: Draft;
  /** The chips' files, and the active file or selection that went with the message. */
  attachments: Attachment[];
  reply: string;
  /** Those in the message, and then those that the model chose. */
  skills: SkillChip[];
}

/** The turn that ends with this row, or else the latest. Undefined if no message of the user's started it. */
export function savedTurn(chat: ReadonlyChatState, rowId?: string): SavedTurn | undefined {
  const end = chat.rows.findLastIndex((row) => row.kind === 'turn' && !row.parent && row.id === (rowId ?? row.id));
  if (end < 0) return undefined;
  const rows = turnRows(chat, end);
  const [first, last] = [chat.rows[end - rows.length - 1], chat.rows[end]];
  if (!first || !last || !startsTurn(first)) return undefined;
  const messages = [first, ...rows.filter((row): row is UserRow => row.kind === 'user' && !row.parent)];
  const draft = messages.flatMap((row, index) => [...(index > 0 ? [textPart('\n\n')] : []), ...userDraft(row, chat)]);
  const chosen = rows.flatMap((row): SkillChip[] => {
    const skill = row.kind === 'tool' && shownSkill(row);
    return skill ? [{ type: 'skill', name: skill.name, path: skill.path }] : [];
  });
  return {
    rowId: last.id,
    draft,
    attachments: [
      ...draft.filter((part) => part.type === 'attachment'),
      ...messages.flatMap((row) => row.context ?? []),
    ],
    reply: rows
      .filter((row) => !row.parent && !row.isHidden && (row.kind === 'agent' || (row.kind === 'plan' && row.markdown)))
      .map((row) => rowText(row, chat).trim())
      .filter(Boolean)
      .join('\n\n'),
    skills: [...draft.filter((part) => part.type === 'skill'), ...chosen].map((chip) =>
      portableChip(chip, chat.fields.catalog, chat.fields.filesystem),
    ),
  };
}

/** The message without the chip of the skill under test, since the baseline gets the same text. */
export function casePrompt(draft: Draft, skillName: string, nameOf: (attachment: Attachment) => string): string {
  let prompt = '';
  let followsChip = false;
  for (const part of joinText(draft)) {
    if (part.type === 'text') {
      if (followsChip && /^[,.:;!?]/.test(part.text)) prompt = prompt.replace(/ $/, '');
      prompt += followsChip && /(?:^|\s)$/.test(prompt) ? part.text.replace(/^ +/, '') : part.text;
    } else if (part.type === 'attachment') prompt += nameOf(part);
    else if (part.name !== skillName) prompt += part.name;
    followsChip = part.type === 'skill' && part.name === skillName;
  }
  return prompt.trim();
}
