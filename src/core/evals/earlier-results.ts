// Keeps a skill's table whole when only some of its tests run.
import { pluralize } from '../values';
import type { Test } from './results';
import type { CellView, ResultsView } from './results-view';
import { compareCells } from './table';

export interface ShownCell extends CellView {
  /** Set if there is no result, and none is to come. */
  isLeftOut?: boolean;
  /** If the result is from an earlier test, when that one started. */
  earlierAt?: string;
}

/** Moving a test in its file, or renaming it, keeps its results. */
function contentOf(test: Test): string {
  return JSON.stringify(
    test.kind === 'query'
      ? [test.query, test.shouldTrigger]
      : [test.id, test.prompt, test.expectedOutput, test.files.map(({ path }) => path), test.assertions, test.check],
  );
}

/**
 * Fills in the earlier results of what was left out or stopped, since they cost money. `tests` and `agentIds` are the
 * current ones, so the results of a test that has changed, or of an agent that is no longer chosen, are dropped.
 */
export function withEarlier(
  view: ResultsView,
  earlier: ResultsView | undefined,
  tests: readonly Test[],
  agentIds: readonly string[],
): ResultsView {
  if (!earlier) return view;
  const columnsOf = ({ totals, agents }: ResultsView): [string, string][] =>
    totals.map(({ agentId }, column) => [agentId, agents[column] ?? agentId]);
  const titles = new Map([...columnsOf(earlier).filter(([id]) => agentIds.includes(id)), ...columnsOf(view)]);
  const ids = [...titles.keys()];
  const earlierCells = new Map(earlier.rows.map(({ test, cells }): [string, ShownCell[]] => [contentOf(test), cells]));
  const hasResult = ({ outcome }: ShownCell): boolean => outcome !== undefined && outcome !== 'stopped';
  const rows = tests.flatMap((test) => {
    const own: ShownCell[] | undefined = view.rows.find(
      (row) => row.test.kind === test.kind && row.test.id === test.id,
    )?.cells;
    const kept = earlierCells.get(contentOf(test))?.filter(hasResult);
    const cells = ids.map((agentId): ShownCell => {
      const [now, before] = [own, kept].map((list) => list?.find((cell) => cell.agentId === agentId));
      if (before && (!now || now.outcome === 'stopped'))
        return { ...before, earlierAt: before.earlierAt ?? earlier.startedAt };
      return now ?? { agentId, runs: [], hasStarted: false, isLeftOut: true, ...compareCells([]) };
    });
    return cells.every(({ isLeftOut }) => isLeftOut) ? [] : [{ test, cells }];
  });
  const cases = rows.filter(({ test }) => test.kind === 'case');
  const count = rows.flatMap(({ cells }) => cells).filter(({ earlierAt }) => earlierAt).length;
  return {
    ...view,
    agents: [...titles.values()],
    rows,
    totals: ids.map((agentId, column) => ({
      agentId,
      ...compareCells(
        cases.flatMap(({ test, cells: { [column]: cell } }) => (cell ? { ...cell, test, runs: [] } : [])),
      ),
    })),
    summary: [view.summary, count > 0 && pluralize(count, 'earlier result')].filter(Boolean).join(' · '),
  };
}
