// The messages between the extension host and a comparison's page.
import type { Draft } from '../chat/draft';
import type { CandidateSummary } from './summary';

export const MIN_CANDIDATES = 2;
export const MAX_CANDIDATES = 4;

/** What the page shows around the columns. */
export interface ComparisonOverview {
  id: string;
  /** The message that was compared, and then each follow-up. */
  messages: Draft[];
  checkCommand: string;
  candidateIds: string[];
}

export type ComparisonMessage =
  | { type: 'comparison'; overview: ComparisonOverview }
  | { type: 'candidate'; summary: CandidateSummary }
  /** The follow-up that was typed and not sent, for a page that has just loaded. */
  | { type: 'followUpDraft'; text: string };

export const COMPARISON_ACTIONS = ['stop', 'editCheck', 'runChecks', 'diff', 'discardAll'] as const;
export const CANDIDATE_ACTIONS = ['openChat', 'sendAgain', 'openCheckOutput', 'apply', 'discard'] as const;

export type ComparisonAction =
  | { type: (typeof COMPARISON_ACTIONS)[number] }
  | { type: (typeof CANDIDATE_ACTIONS)[number]; candidateId: string }
  /** Without a `path`, it opens all that the candidate changed. */
  | { type: 'openChanges'; candidateId: string; path?: string }
  | { type: 'followUpDraft' | 'sendFollowUp'; text: string };
