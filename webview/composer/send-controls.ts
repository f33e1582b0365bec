// What the message box offers for sending, which depends on what the agent is doing.
import { html, nothing, type TemplateResult } from 'lit';
import type { Draft } from '../../src/core/chat/draft';
import { takesReason } from '../../src/core/chat/permission';
import { PLACEHOLDER } from '../../src/core/chat/placeholder';
import type { ChatFields, PendingRequest } from '../../src/core/chat/state';
import type { KeySettings } from '../../src/core/chat/view';
import { planRoutes } from '../../src/core/skills/routes';
import { icon, iconButton, onFirstClick } from '../controls';
import { IS_MAC } from '../keys';
import { keyName, type SendAction } from './enter-key';

/** The request that the message would reject. Without `byAnyKey`, only the key that steers does so. */
export interface Rejection {
  request?: PendingRequest;
  byAnyKey: boolean;
}

export function steerLabel({ canSteer }: ChatFields): string {
  return canSteer === false ? 'Stop and Send' : 'Steer';
}

export function placeholder(fields: ChatFields, settings: KeySettings): string {
  if (fields.turn === 'idle') return PLACEHOLDER;
  if (takesReason(fields.requests[0])) return 'Queue, or reject with a reason';
  return fields.canSteer === false ? 'Queue a message' : `Queue, or steer with ${keyName('steer', settings, IS_MAC)}`;
}

/** The names of the skills that run natively in a new turn, and would go as instructions in a steer. */
function skillsAsInstructions(draft: Draft, { catalog, canSteer }: ChatFields): string[] {
  if (!canSteer) return [];
  const queued = planRoutes(draft, catalog).chips;
  return planRoutes(draft, { ...catalog, isForSteering: true }).chips.flatMap(({ route, skill }, index) =>
    skill && route === 'instructions' && queued[index]?.route !== route ? [skill.name] : [],
  );
}

function textButton(label: string, key: string, onClick: () => void): TemplateResult {
  return html`<button type="button" class="text-button" data-key=${key} @click=${onFirstClick(onClick)}>
    ${label}
  </button>`;
}

/** The two ways to send a message during a turn, with their keys. */
export function steerBar(
  draft: Draft,
  fields: ChatFields,
  { request, byAnyKey }: Rejection,
  settings: KeySettings,
  steer: () => void,
): TemplateResult {
  const label = request ? 'Reject and Send' : steerLabel(fields);
  const key = (action: SendAction): string => keyName(action, settings, IS_MAC);
  const names = request ? '' : [...new Set(skillsAsInstructions(draft, fields))].join(', ');
  return html`${names ? html`<div class="note">${icon('info')}<span>${names}: sent as instructions if you steer</span></div>` : nothing}
    <div class="note send-choices">
      <span>${byAnyKey ? nothing : `${key('send')} queues`}</span>
      ${textButton(label, key(byAnyKey && !settings.enterSteers ? 'send' : 'steer'), steer)}
    </div>`;
}

export function editBar(settings: KeySettings, end: (isSaved: boolean) => void): TemplateResult {
  const key = keyName(settings.enterSteers ? 'steer' : 'send', settings, IS_MAC);
  return html`<div class="note send-choices">
    <span role="status">Editing a queued message</span>
    ${textButton('Cancel', 'Esc', () => end(false))} ${textButton('Save', key, () => end(true))}
  </div>`;
}

export function sendButtons(isBusy: boolean, canSend: boolean, send: () => void, stop: () => void): TemplateResult {
  return html`${isBusy ? iconButton('stop-circle', 'Stop', onFirstClick(stop), 'stop') : nothing}
  ${isBusy && !canSend ? nothing : iconButton('arrow-up', 'Send', onFirstClick(send), canSend ? 'send send-ready' : 'send')}`;
}
