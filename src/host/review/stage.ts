// Stages a chat's changes, and nothing else. This is the only place that writes to the user's index.
import { isSame, LINK_MODE, type FileState } from '../../core/review/compare';
import { undoSteps, type Undoing } from '../../core/review/steps';
import { rowsOf, wholeEntry, type ChangeList } from './change-list';
import { nulSeparated } from './git';
import type { ReviewRecord } from './record';
import { byRepository, Repository } from './repository';

export interface Staged {
  repository: Repository;
  /** The files whose changes by this chat are now staged. */
  paths: string[];
  /** Of those, the ones that also have someone else's lines staged, because the two cannot be separated. */
  mixed: string[];
  /** How many other files were staged already. */
  others: number;
}

function gitMode({ mode }: NonNullable<FileState>): string {
  return mode === LINK_MODE ? '120000' : mode & 0o100 ? '100755' : '100644';
}

/** The staged file as it would be on disk. */
async function readStaged({ git }: Repository, name: string, known: readonly FileState[]): Promise<FileState> {
  const [entry] = await git.fields(['--literal-pathspecs', 'ls-files', '-z', '--stage', '--', name]);
  const [, mode, id = '', stage] = /^(\d+) (\w+) (\d)/.exec(entry ?? '') ?? [];
  if (!mode) return undefined;
  if (stage !== '0') throw new Error(`${name} has a merge conflict. Resolve it first.`);
  const isLink = mode === '120000';
  const bytes = (await git.run(['cat-file', ...(isLink ? ['blob'] : ['--filters', `--path=${name}`]), id])).toString(
    'latin1',
  );
  const files = known.filter((state) => state !== undefined);
  // With `autocrlf=input`, a file can have CRLF that a checkout would not give it.
  const usesCrlf =
    !bytes.includes('\r\n') && !bytes.includes('\0') && files.every((state) => state.bytes.includes('\r\n'));
  const sameMode = files.find((state) => gitMode(state) === mode)?.mode;
  return {
    bytes: usesCrlf ? bytes.replaceAll('\n', '\r\n') : bytes,
    mode: sameMode ?? (isLink ? LINK_MODE : Number.parseInt(mode.slice(3), 8)),
  };
}

/** Changes that were kept count too, until they are committed. */
export async function stageChanges(record: ReviewRecord, list: ChangeList): Promise<Staged[]> {
  const steps = record.steps.filter(
    ({ isByAgent, kept, removedBy, obstacle }) =>
      isByAgent && kept !== 'committed' && removedBy !== 'rewind' && !obstacle,
  );
  const rows = new Map(rowsOf(steps.map(wholeEntry)).map((row) => [row.path, row]));
  const results: Staged[] = [];
  for (const [root, paths] of byRepository(rows.keys())) {
    const repository = await Repository.at(root);
    if (!repository) throw new Error('Git was not found.');
    const { git } = repository;
    const names = nulSeparated(paths.map((path) => repository.nameOf(path)));
    const ignored = new Set((await git.lineIfAny(['check-ignore', '-z', '--stdin'], { input: names }))?.split('\0'));
    const [staged, entries, noObject] = [
      { repository, paths: [], mixed: [], others: 0 } as Staged,
      [] as string[],
      (await git.line(['hash-object', '--stdin'])).replace(/./g, '0'),
    ];
    for (const path of paths) {
      const name = repository.nameOf(path);
      const {
        baseline,
        current,
        hasConflict,
        steps: own,
      } = await list.inspect({ path, entries: rows.get(path)?.entries ?? [] });
      if (ignored.has(name) || isSame(baseline, current)) continue;
      const before = await readStaged(repository, name, [baseline, current]);
      // Making the change in the staged file is undoing its reverse there.
      const makeIn = (file: FileState): Undoing =>
        undoSteps([{ before: current, after: baseline, isExact: true }], file);
      const direct = makeIn(before);
      // The conflict may be with the agent's own earlier lines, staged before.
      const made = direct.hasConflict ? makeIn(undoSteps(own, before, true).baseline) : direct;
      const state = made.baseline;
      if (!state && !before) continue;
      const filters = state?.mode === LINK_MODE ? '--no-filters' : `--path=${name}`;
      const id =
        state &&
        (await git.line(['hash-object', '-w', '--stdin', filters], { input: Buffer.from(state.bytes, 'latin1') }));
      entries.push(`${state ? gitMode(state) : 0} ${id ?? noObject}\t${name}`);
      staged.paths.push(path);
      if (hasConflict || made.hasConflict) staged.mixed.push(path);
    }
    if (entries.length === 0) continue;
    await git.run(['update-index', '-z', '--index-info'], { input: nulSeparated(entries) });
    const own = new Set(staged.paths.map((path) => repository.nameOf(path)));
    const all = await git.fields(['diff', '--cached', '-z', '--name-only', '--no-renames']);
    results.push({ ...staged, others: all.filter((name) => !own.has(name)).length });
  }
  return results;
}
