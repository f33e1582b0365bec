// Reads what the HTML report shows of each run.
import { readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { createTwoFilesPatch, OMIT_HEADERS } from 'diff';
import type { RunDetails } from '../../core/evals/html-report';
import type { RunResult } from '../../core/evals/results';
import { ignoreMissing } from '../fs/missing';
import { isUtf8Text } from '../skills/read-skill';

const MAX_SHOWN_BYTES = 200_000;
/** A browser must still open the report of a thousand runs. */
const MAX_REPORT_BYTES = 20_000_000;
const MAX_CHANGED_LINES = 5000;

export async function runDetails(runs: readonly RunResult[]): Promise<Map<RunResult, RunDetails>> {
  let room = MAX_REPORT_BYTES;
  /** Undefined if it is binary or too large. A file that does not exist is empty. */
  const read = async (path: string): Promise<string | undefined> => {
    const size = (await stat(path).catch(ignoreMissing))?.size;
    if (size === undefined) return '';
    if (size > Math.min(room, MAX_SHOWN_BYTES)) return undefined;
    const bytes = await readFile(path);
    room -= size;
    return isUtf8Text(bytes) ? bytes.toString() : undefined;
  };
  const details = new Map<RunResult, RunDetails>();
  for (const run of runs) {
    if (!run.files) continue;
    const { transcript, before = '', after = '', changes } = run.files;
    const own: RunDetails = { transcript: await read(transcript), diffs: new Map() };
    for (const { path, kind } of changes) {
      const old = kind === 'added' ? '' : await read(join(before, path));
      const text = kind === 'deleted' ? '' : await read(join(after, path));
      const options = { maxEditLength: MAX_CHANGED_LINES, headerOptions: OMIT_HEADERS };
      const diff =
        old === undefined || text === undefined ? undefined : createTwoFilesPatch('', '', old, text, '', '', options);
      if (diff !== undefined) own.diffs.set(path, diff);
    }
    details.set(run, own);
  }
  return details;
}
