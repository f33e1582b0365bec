import { html, nothing, type TemplateResult } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import { draftText } from '../../src/core/chat/draft';
import type { ChatFields, QueuedMessage } from '../../src/core/chat/state';
import { oneLine } from '../../src/core/chat/text';
import type { QueueAction } from '../../src/core/chat/view';
import { planRoutes } from '../../src/core/skills/routes';
import { renderDraft } from '../chips';
import { steerLabel } from '../composer/send-controls';
import { icon, iconButton, link, onFirstClick, spinner } from '../controls';
import { act } from '../host';
import { actionHandler } from './click-handlers';
import { visibleItems } from './lists';

function move(event: KeyboardEvent, id: string): void {
  if (!event.altKey || (event.key !== 'ArrowUp' && event.key !== 'ArrowDown')) return;
  event.preventDefault();
  event.stopPropagation();
  act({ type: 'queued', id, action: event.key === 'ArrowUp' ? 'moveUp' : 'moveDown' });
}

function buttons({ id, draft }: QueuedMessage, index: number, fields: ChatFields, edit: (id: string) => void): unknown {
  const { queue: messages, urgentCount = 0 } = fields;
  if (id === fields.editedId) return html`<span class="panel-count muted">Editing</span>`;
  const run = (action: QueueAction): ((event: Event) => void) =>
    onFirstClick(actionHandler({ type: 'queued', id, action }));
  const remove = iconButton('close', 'Remove', run('remove'));
  // A command cannot join a turn.
  const status = planRoutes(draft, fields.catalog).startsWithCommand ? 'After this turn' : 'Sending…';
  if (index < urgentCount) return html`<span class="panel-count muted">${status}</span>${remove}`;
  const reorder =
    index === urgentCount
      ? iconButton('chevron-down', 'Move down', run('moveDown'))
      : iconButton('chevron-up', 'Move up', run('moveUp'));
  return [
    messages.length - urgentCount > 1 ? reorder : nothing,
    iconButton('send', fields.turn === 'idle' ? 'Send now' : steerLabel(fields), run('steer')),
    iconButton(
      'edit',
      'Edit',
      onFirstClick(() => edit(id)),
    ),
    remove,
  ];
}

export function queue(fields: ChatFields, edit: (id: string) => void): unknown {
  if (fields.queue.length === 0) return nothing;
  const { shown, count } = visibleItems(fields.queue, fields);
  const item = (message: QueuedMessage, index: number): TemplateResult =>
    html`<li class="panel-item" @keydown=${(event: KeyboardEvent) => move(event, message.id)}>
      ${index < (fields.urgentCount ?? 0) ? spinner() : icon('history')}<span
        class="panel-text"
        title=${oneLine(draftText(message.draft), 500)}
        >${renderDraft(message.draft, fields.catalog)}</span
      >
      ${count(index)} ${buttons(message, index, fields, edit)}
    </li>`;
  const paused = html`<div class="panel panel-item" role="status">
    ${icon('debug-pause')}<span class="panel-text">The queue is paused</span>
    <span class="panel-link"
      >${link('Resume', 'Send the queued messages in order', actionHandler({ type: 'resumeQueue' }))}</span
    >
  </div>`;
  return html`${fields.isQueuePaused ? paused : nothing}
    <ul class="panel" aria-label="Queued messages">
      ${repeat(shown, ({ id }) => id, item)}
    </ul>`;
}
