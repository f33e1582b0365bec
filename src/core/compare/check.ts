import { formatDuration } from '../chat/figures';

/** How a check command ended. */
export interface CheckResult {
  /** With `error`, the command could not be started, and `output` says why. */
  outcome: 'passed' | 'failed' | 'timedOut' | 'stopped' | 'error';
  exitCode?: number;
  durationMs: number;
  /** The end of what it printed. */
  output: string;
}

export type CheckState = CheckResult | { outcome: 'running' };

const OUTCOMES: Record<CheckState['outcome'], string> = {
  running: 'Running',
  passed: 'Passed',
  failed: 'Failed',
  timedOut: 'Timed out',
  stopped: 'Stopped',
  error: 'Could not start',
};

export function describeCheck(check: CheckState): string {
  const outcome = OUTCOMES[check.outcome];
  if (check.outcome === 'running' || check.outcome === 'error') return outcome;
  const exit = check.outcome === 'failed' && check.exitCode !== undefined ? [`exit ${check.exitCode}`] : [];
  return [outcome, ...exit, formatDuration(check.durationMs)].join(' · ');
}
