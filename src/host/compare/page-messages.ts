import * as z from 'zod';
import { CANDIDATE_ACTIONS, COMPARISON_ACTIONS, type ComparisonAction } from '../../core/compare/view';

const action: z.ZodType<ComparisonAction> = z.discriminatedUnion('type', [
  z.object({ type: z.enum(COMPARISON_ACTIONS) }),
  z.object({ type: z.enum(CANDIDATE_ACTIONS), candidateId: z.string() }),
  z.object({ type: z.literal('openChanges'), candidateId: z.string(), path: z.string().optional() }),
  z.object({ type: z.enum(['followUpDraft', 'sendFollowUp']), text: z.string() }),
]);
const message = z.object({ type: z.literal('comparisonAction'), action });

/** The page shows what agents wrote, so what it sends is checked like any other input. */
export function readComparisonAction(raw: unknown): ComparisonAction | undefined {
  return message.safeParse(raw).data?.action;
}
