// Times, token counts and costs, short enough for a sidebar.
import type { Cost, TurnRow } from './state';

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact' });

export function formatDuration(milliseconds: number): string {
  if (milliseconds < 950) return `${Math.max(0.1, milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export function formatTokens(count: number): string {
  return COMPACT.format(count).replace('K', 'k');
}

export function formatCost({ amount, currency }: Cost): string {
  return `${amount.toFixed(amount < 0.01 ? 4 : 2)} ${currency}`;
}

export function turnFacts({ agentTitle, model, durationMs, tokens, cost }: TurnRow): string[] {
  return [
    agentTitle,
    model,
    durationMs === undefined ? undefined : formatDuration(durationMs),
    tokens === undefined ? undefined : `${formatTokens(tokens)} tokens`,
    cost && formatCost(cost),
  ].filter((fact) => fact !== undefined);
}
