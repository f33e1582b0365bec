import { describeCheck } from './check';
import { STATUS_NAMES, type CandidateSummary } from './summary';

/** What to announce to a screen reader. Four agents' progress would drown out the rest, so it is only results and requests. */
export function describeChange(before: CandidateSummary | undefined, after: CandidateSummary): string | undefined {
  if (!before) return undefined;
  const { name, status, check, fields, isApplied } = after;
  const isNewRequest = fields.requests[0]?.id !== before.fields.requests[0]?.id;
  const isNewStatus = status === 'waiting' ? isNewRequest : status !== before.status && fields.turn === 'idle';
  const isNewCheck = check && check.outcome !== 'running' && check.outcome !== before.check?.outcome;
  const parts = [
    isNewStatus && STATUS_NAMES[status],
    isNewCheck && `Check: ${describeCheck(check)}`,
    isApplied && !before.isApplied && 'Applied',
  ].filter(Boolean);
  return parts.length > 0 ? `${name}: ${parts.join('. ')}` : undefined;
}
