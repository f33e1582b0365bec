// Records which applied changes the user kept or undid. A file cannot tell whether other lines in their place refine or
// replace them, and a chat's review forgets what was kept.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../core/values';
import { isSameVersion } from '../review/blob-store';
import type { StoredStep } from '../review/record';
import type { ReviewStore } from '../review/review-store';
import type { Application, WorktreeRecord, WorktreeRecords } from './record';

function withResults({ applied }: WorktreeRecord, steps: readonly StoredStep[]): WorktreeRecord['applied'] {
  const byPath = groupBy(steps, ({ path }) => path);
  const withResult = ({ result, ...rest }: Application): Application => {
    const step = byPath.get(rest.path)?.find(({ at, before }) => at >= rest.at && isSameVersion(before, rest.replaced));
    const now = step ? (step.removedBy ? 'undone' : step.kept && 'kept') : result;
    return now ? { ...rest, result: now } : rest;
  };
  return applied.map(([name, history]) => [name, history.map(withResult)]);
}

export async function saveReviewResults(
  records: WorktreeRecords,
  reviews: Pick<ReviewStore, 'open'>,
  id: string,
  chatId: string,
): Promise<void> {
  const record = records.get(id);
  if (!record?.applied.length) return;
  const { steps } = await (await reviews.open(chatId)).read();
  if (!isDeepStrictEqual(withResults(record, steps), record.applied))
    await records.update(id, (latest) => ({ applied: withResults(latest, steps) }));
}
