// What a turn ends with: its changed files, and who answered at what cost.
import { html, nothing, type TemplateResult } from 'lit';
import { turnFacts } from '../../src/core/chat/figures';
import type { ChatState } from '../../src/core/chat/patches';
import type { Row, TurnRow } from '../../src/core/chat/state';
import { rowText } from '../../src/core/chat/text';
import { turnRows } from '../../src/core/chat/turn-rows';
import type { TurnChanges } from '../../src/core/review/summary';
import { pluralize } from '../../src/core/values';
import { icon, iconButton, lineCounts } from '../controls';
import { act } from '../host';
import '../copy-button';

function renderTurnChanges({ turnId, count, names, lines }: TurnChanges): TemplateResult {
  const files = names.join(', ') + (count > names.length ? ` and ${count - names.length} more` : '');
  return html`<button
    type="button"
    class="turn-changes"
    title="Show this turn's changes to ${files}"
    @click=${() => act({ type: 'openTurnChanges', turnId })}
  >
    ${icon('diff-multiple')}<span class="screen-reader-only">This turn changed ${pluralize(count, 'file')}: </span
    ><span class="turn-changes-names">${files}</span>${lines.added + lines.removed > 0 ? lineCounts(lines) : ''}
  </button>`;
}

function isReply(row: Row): boolean {
  return !row.parent && !row.isHidden && (row.kind === 'agent' || (row.kind === 'plan' && Boolean(row.markdown)));
}

export function renderTurnEnd(row: TurnRow, chat: ChatState): TemplateResult {
  const end = chat.indexOf(row.id) ?? chat.rows.length;
  const rows = turnRows(chat, end);
  const startsWithMessage = !row.parent && chat.rows[end - rows.length - 1]?.kind === 'user';
  const saveAsCase = (): void => act({ type: 'command', command: 'saveTestCase', argument: row.id });
  const hasReply = rows.some(isReply);
  const text = (): string =>
    turnRows(chat, chat.indexOf(row.id))
      .filter(isReply)
      .map((reply) => rowText(reply, chat).trim())
      .filter(Boolean)
      .join('\n\n');
  const facts = turnFacts(row);
  return html`${chat.fields.review.turns?.filter(({ rowId }) => rowId === row.id).map(renderTurnChanges)}
    <div class="turn-end">
      <span data-section="0"
        >${facts.map((fact, index) => html`<span>${fact}${index < facts.length - 1 ? ' ·' : ''}</span> `)}</span
      >
      ${hasReply && startsWithMessage ? iconButton('beaker', 'Save as Test Case', saveAsCase) : nothing}
      ${hasReply ? html`<skillet-copy label="Copy Reply" .getText=${text}></skillet-copy>` : nothing}
    </div>`;
}
