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
  act({ type: 'answer', requestId: id, answer: value, reason: requestInput(chatId, id).reason }, chatId);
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

/**
 * A number presses the control in `scope` that has it as its shortcut, and returns that control. Any other character
 * starts a reason, so that a number in a sentence cannot answer.
 */
export function onRequestKey(event: KeyboardEvent, scope?: Element): HTMLElement | undefined {
  const [card, target] = [event.currentTarget as Element, event.target as Element];
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isComposing(event)) return undefined;
  if (event.key === 'Escape') document.querySelector<HTMLElement>('skillet-composer')?.focus();
  if (!/^\S$/u.test(event.key) || target.matches('input[type="text"], input[type="password"]')) return undefined;
  if (!/\d/.test(event.key)) {
    card.querySelector<HTMLElement>('.reason')?.focus();
    return undefined;
  }
  event.preventDefault();
  const control = event.repeat
    ? null
    : (scope ?? card).querySelector<HTMLElement>(`[aria-keyshortcuts="${event.key}"]`);
  control?.click();
  return control ?? undefined;
}
