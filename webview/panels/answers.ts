// The controls that answer a request, in its card and below a plan.
import { html, type TemplateResult } from 'lit';
import { rejection } from '../../src/core/chat/permission';
import type { PendingRequest, PermissionRequest } from '../../src/core/chat/state';
import type { Answer } from '../../src/core/chat/view';
import { requestInput } from '../chat-memory';
import { button, isComposing } from '../controls';
import { act } from '../host';

/** The host uses the reason only if this is a rejection. */
export function answer(chatId: string, { id }: PendingRequest, value: Answer): void {
  const input = requestInput(chatId, id);
  act({ type: 'answer', requestId: id, answer: value, reason: input.reason }, chatId);
  // A second Enter would send it again.
  input.reason = '';
}

export function numberKey(index: number): string | undefined {
  return index < 9 ? String(index + 1) : undefined;
}

export function optionButtons(chatId: string, request: PermissionRequest, hasPrimary = true): TemplateResult[] {
  const primary = hasPrimary ? request.options.find(({ kind }) => kind === 'allow_once') : undefined;
  return request.options.map((option, index) =>
    button(
      option.name,
      () => answer(chatId, request, { action: 'choose', optionId: option.optionId }),
      option === primary ? 'primary' : 'secondary',
      numberKey(index),
    ),
  );
}

export function reasonBox(chatId: string, request: PendingRequest): TemplateResult {
  const input = requestInput(chatId, request.id);
  const verb = request.kind === 'permission' ? 'reject' : 'decline';
  const onKey = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && !isComposing(event) && input.reason.trim())
      answer(chatId, request, rejection(request));
  };
  return html`<input
    type="text"
    class="reason"
    aria-label="Reason"
    placeholder="Or ${verb} with a reason"
    .value=${input.reason}
    @input=${({ target }: Event) => (input.reason = (target as HTMLInputElement).value)}
    @keydown=${onKey}
  />`;
}
