import type { IconName } from '../icon-names';

export interface StatusDisplay {
  /** The status if it is a known one, so it is safe in a class name. */
  kind: string;
  /** Takes the place of the row's own icon. */
  icon?: IconName;
  label: string;
  /** The usual course of things needs no words, except for a screen reader. */
  isUsual?: boolean;
}

const STATUSES = new Map<string, Omit<StatusDisplay, 'kind'>>([
  ['pending', { icon: 'loading', label: 'Pending', isUsual: true }],
  ['in_progress', { icon: 'loading', label: 'Running', isUsual: true }],
  ['running', { icon: 'loading', label: 'Running', isUsual: true }],
  ['requires_action', { icon: 'bell-dot', label: 'Waiting for you' }],
  ['paused', { icon: 'debug-pause', label: 'Paused' }],
  ['completed', { label: 'Completed', isUsual: true }],
  ['approved', { label: 'Approved' }],
  ['failed', { icon: 'error', label: 'Failed' }],
  ['rejected', { icon: 'circle-slash', label: 'Rejected' }],
  ['cancelled', { icon: 'circle-slash', label: 'Canceled' }],
  ['unfinished', { icon: 'circle-slash', label: 'Not finished' }],
]);

export function describeStatus(status: string): StatusDisplay {
  const known = STATUSES.get(status);
  if (known) return { kind: status, ...known };
  const detail = status === '' || status === 'unknown' ? '' : `: ${status}`;
  return { kind: 'unknown', icon: 'question', label: `Unknown status${detail}` };
}
