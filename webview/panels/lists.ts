// The short lists above the composer.
import { html, nothing } from 'lit';
import { draftText, type Draft } from '../../src/core/chat/draft';
import type { ChatState } from '../../src/core/chat/patches';
import { describeRateLimit } from '../../src/core/chat/rate-limit';
import type { ChatFields } from '../../src/core/chat/state';
import { oneLine, toDraft } from '../../src/core/chat/text';
import { icon, iconButton, onFirstClick, spinner } from '../controls';
import { actionHandler, commandHandler } from './click-handlers';

/** While a request is open, a list shows only its first item. It may also be cut off, so each item has the count. */
export function visibleItems<Item>(
  items: readonly Item[],
  { requests }: ChatFields,
): { shown: readonly Item[]; count: (index: number) => unknown } {
  const count = (index: number): unknown =>
    items.length > 1 ? html`<span class="panel-count muted">${index + 1} of ${items.length}</span>` : nothing;
  return { shown: requests.length > 0 ? items.slice(0, 1) : items, count };
}

export function rateLimitNote({ rateLimit, agentTitle }: ChatFields): unknown {
  const text = rateLimit && describeRateLimit(rateLimit, agentTitle, Date.now());
  return text
    ? html`<div class="panel panel-item rate-limit" role="status" title=${text}>
        ${icon('warning')}<span class="panel-text">${text}</span>
        ${iconButton('arrow-swap', 'Continue with Agent…', commandHandler('continueWithAgent'))}
      </div>`
    : nothing;
}

export function backgroundWork(chat: ChatState): unknown {
  if (chat.fields.background.length === 0) return nothing;
  const { shown, count } = visibleItems(chat.fields.background, chat.fields);
  const items = shown.map((rowId, index) => {
    const row = chat.row(rowId);
    const name = oneLine(
      (row?.kind === 'terminal' ? row.command : row && 'title' in row && row.title) || 'Background work',
      200,
    );
    const cancel =
      row &&
      'canCancel' in row &&
      row.canCancel &&
      iconButton('stop-circle', `Cancel ${name}`, onFirstClick(actionHandler({ type: 'cancelWork', rowId })));
    return html`<li class="panel-item">
      ${spinner()}<span class="panel-text">${name}</span> ${count(index)}
      ${row?.kind === 'terminal' ? iconButton('output', 'Open output', actionHandler({ type: 'openOutput', rowId })) : nothing}
      ${cancel || nothing}
    </li>`;
  });
  return html`<ul class="panel" aria-label="Background work">
    ${items}
  </ul>`;
}

/** A suggestion goes into the composer, where the user sees all of it before sending. */
export function promptSuggestions(fields: ChatFields, insert: (draft: Draft) => void): unknown {
  const drafts = fields.turn === 'idle' ? fields.suggestions.slice(0, 4).map((prompt) => toDraft(prompt, fields)) : [];
  const buttons = drafts.map(
    (draft) =>
      html`<button type="button" class="suggestion" @click=${() => insert(draft)}>
        ${icon('lightbulb')}<span>${oneLine(draftText(draft), 200)}</span>
      </button>`,
  );
  return drafts.length > 0
    ? html`<div class="suggestions" role="group" aria-label="Suggested prompts">${buttons}</div>`
    : nothing;
}
