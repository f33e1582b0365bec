// The latest table of each skill that was tested in the editor, so that it can be opened again.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ResultsView } from '../../core/evals/results-view';
import { getPath } from '../../core/values';
import { ignoreMissing } from '../fs/missing';
import { writeAtomically } from '../fs/write-atomically';

const FORMAT = 1;

async function readView(path: string): Promise<ResultsView | undefined> {
  const text = await readFile(path, 'utf8').catch(ignoreMissing);
  const record: unknown = text && JSON.parse(text);
  return getPath(record, 'format') === FORMAT ? (getPath(record, 'view') as ResultsView) : undefined;
}

export class LatestResults {
  constructor(private readonly folder: string) {}

  has(skillFolder: string): boolean {
    return existsSync(this.pathOf(skillFolder));
  }

  read(skillFolder: string): Promise<ResultsView | undefined> {
    return readView(this.pathOf(skillFolder));
  }

  /** The newest first. */
  async all(): Promise<ResultsView[]> {
    const names = ((await readdir(this.folder).catch(ignoreMissing)) ?? []).filter((name) => name.endsWith('.json'));
    const views = await Promise.all(names.map((name) => readView(join(this.folder, name))));
    return views.filter((view) => view !== undefined).sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  async write(view: ResultsView): Promise<void> {
    await mkdir(this.folder, { recursive: true });
    await writeAtomically(this.pathOf(view.skill.folder), JSON.stringify({ format: FORMAT, view }));
  }

  private pathOf(skillFolder: string): string {
    return join(this.folder, `${createHash('sha256').update(skillFolder).digest('hex').slice(0, 16)}.json`);
  }
}
