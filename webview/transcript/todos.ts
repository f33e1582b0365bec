import { html, nothing, type TemplateResult } from 'lit';
import type { PlanRow } from '../../src/core/chat/state';
import { icon } from '../controls';
import type { IconName } from '../icon-names';
import { MAX_INLINE, truncationNote } from './content';

const TODO_ICONS = new Map<string, IconName>([
  ['completed', 'pass-filled'],
  ['in_progress', 'circle-large-filled'],
  ['cancelled', 'circle-slash'],
]);

export function renderTodos({ id, entries }: PlanRow): TemplateResult {
  const items = entries
    .slice(0, MAX_INLINE.items)
    .map(
      ({ content, status }) =>
        html`<li class="todo-${TODO_ICONS.has(status) ? status : 'pending'}">
          <span role="img" aria-label=${status.replace('_', ' ')}
            >${icon(TODO_ICONS.get(status) ?? 'circle-large')}</span
          ><span>${content}</span>
        </li>`,
    );
  return html`<ul class="todos" aria-label="Todos" data-section="1">
      ${items}
    </ul>
    ${entries.length > MAX_INLINE.items ? truncationNote(id) : nothing}`;
}
