// The rows that cannot be collapsed. Each has one section for Find.
import { html, nothing, type TemplateResult } from 'lit';
import type { ChatState } from '../../src/core/chat/patches';
import type { NoticeRow, QuestionRow, ToolRow, UsedSkill, UserRow } from '../../src/core/chat/state';
import { UNANSWERED, userDraft } from '../../src/core/chat/text';
import { toolStatus } from '../../src/core/chat/tool-summary';
import { findSkill } from '../../src/core/skills/catalog';
import { describeSkill } from '../../src/core/skills/describe';
import { chipButton, chipHover, renderDraft } from '../chips';
import { button, icon, iconButton } from '../controls';
import { act } from '../host';
import { continueButtons } from '../panels/other-agents';
import { renderContent } from './content';
import { statusIcon } from './headers';
import { describeStatus } from './status';

export function renderUser(row: UserRow, chat: ChatState): TemplateResult {
  const media = row.content.filter(({ type }) => type === 'image' || type === 'audio');
  const rewind = (how: 'restore' | 'edit') => (): void => act({ type: 'rewind', rowId: row.id, how });
  const buttons = row.parent
    ? nothing
    : row.isSteered
      ? html`<span class="muted" role="img" aria-label="Sent during the turn" title="Sent during the turn"
          >${icon('indent')}</span
        >`
      : [
          iconButton('discard', 'Rewind to before this message', rewind('restore')),
          iconButton('edit', 'Edit and send again', rewind('edit')),
        ];
  const context =
    row.context &&
    html`<div class="sent-context">${chipButton(row.context, chipHover(row.context, chat.fields.catalog))}</div>`;
  // prettier-ignore
  return html`<div class="user-message">${buttons}<div class=${row.parent ? 'prompt' : 'bubble'} data-section="0">${renderDraft(userDraft(row, chat), chat.fields.catalog)}</div></div>${context ?? nothing}${media.map((item) => renderContent(item, row.id))}`;
}

export function skillVerb({ status }: ToolRow): string {
  return status === 'completed' ? 'Used' : 'Using';
}

export function renderUsedSkill(row: ToolRow, skill: UsedSkill, chat: ChatState): TemplateResult {
  const chip = { type: 'skill', name: skill.name, path: skill.path } as const;
  const hover = describeSkill(findSkill(chat.fields.catalog, chip) ?? skill);
  const { icon: name, label } = describeStatus(toolStatus(row, chat));
  return html`<div class="used-skill" data-section="0">
    ${skillVerb(row)} ${chipButton(chip, hover)}
    ${name ? html`<span role="img" aria-label=${label} title=${label}>${statusIcon(name)}</span>` : nothing}
  </div>`;
}

/** Only the latest message can be sent again. */
function canRetry(row: NoticeRow, { rows, fields }: ChatState): boolean {
  if (row.code !== 'turnFailed' || fields.turn !== 'idle' || fields.connection.phase === 'failed') return false;
  const isMessage = (other: (typeof rows)[number]): boolean => other.kind === 'user' && !other.parent;
  return (
    rows.findLast((other) => other === row || other.kind === 'handover' || isMessage(other)) === row &&
    rows.some(isMessage)
  );
}

/** The button is about to be removed, and focus must not be lost with it. */
function retry(): void {
  act({ type: 'retryTurn' });
  document.querySelector<HTMLElement>('skillet-composer')?.focus();
}

export function renderNotice(row: NoticeRow, chat: ChatState): TemplateResult {
  return html`<div class="notice notice-${row.severity}">
    ${icon(row.severity)}
    <div>
      <div data-section="0">
        ${row.title} ${row.description ? html`<span class="muted">${row.description}</span>` : nothing}
      </div>
      ${canRetry(row, chat) ? html`<div class="buttons">${button('Retry', retry)} ${continueButtons(chat.fields)}</div>` : nothing}
    </div>
  </div>`;
}

export function renderQuestion({ message, answers, outcome }: QuestionRow): TemplateResult {
  const isAnswered = outcome === 'answered';
  return html`<div class="question" role="group" aria-label="Question and answer" data-section="0">
    <p class="muted">${icon('question')} ${message}</p>
    ${answers.map(
      ({ question, answer }) =>
        html`<p class="question-text">${question}</p>
          ${isAnswered ? html`<p class="answer">${answer || UNANSWERED.answered}</p>` : nothing}`,
    )}
    ${isAnswered ? nothing : html`<p class="answer">${UNANSWERED[outcome]}</p>`}
  </div>`;
}
