import { html, type TemplateResult } from 'lit';
import { icon, spinner } from '../controls';

const STATUSES: Record<string, { icon?: string; word: string }> = {
  pending: { icon: 'ellipsis', word: 'Pending' },
  in_progress: { word: 'Running' },
  running: { word: 'Running' },
  requires_action: { icon: 'bell-dot', word: 'Waiting for you' },
  paused: { icon: 'debug-pause', word: 'Paused' },
  completed: { icon: 'check', word: 'Completed' },
  failed: { icon: 'error', word: 'Failed' },
  cancelled: { icon: 'circle-slash', word: 'Cancelled' },
  unfinished: { icon: 'circle-slash', word: 'Not finished' },
};

export function statusMark(status: string): TemplateResult {
  const { icon: name, word } = STATUSES[status] ?? { icon: 'question', word: status };
  return html`<span class="status status-${status}" role="img" aria-label=${word} title=${word}
    >${name ? icon(name) : spinner()}</span
  >`;
}

export function isWorking(status: string): boolean {
  return ['pending', 'in_progress', 'running', 'requires_action', 'paused'].includes(status);
}
