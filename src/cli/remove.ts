import { parseArgs } from 'node:util';
import { pluralize } from '../core/values';
import { planRemoval, removeSkills, type Removal } from '../host/install/apply';
import { COMMON_OPTIONS, foldersToLink, runJob, say, scopeOf, shown, warn } from './install-support';
import { ask, isYes } from './questions';
import { UsageError } from './terminal';

/** Resolves to the exit code. */
export function remove(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: COMMON_OPTIONS, allowPositionals: true });
  if (positionals.length === 0) throw new UsageError('remove needs the name of an installed skill.');
  const scope = scopeOf(values.global);
  return runJob(async ({ job }) => {
    const [linkFolders, removals] = [await foldersToLink(scope), [] as Removal[]];
    for (const name of new Set(positionals)) removals.push(await planRemoval(scope, name, linkFolders));
    for (const { name, paths, mayBeEdited } of removals) {
      const places = [...paths.map(shown), `its entry in ${shown(scope.lockFile)}`];
      say(`${name}${mayBeEdited ? ', which may have local edits' : ''}: ${places.join(', ')}`);
    }
    if (!values.yes && !isYes(await ask(`Remove ${pluralize(removals.length, 'skill')}? [y/N]`, job.signal)))
      throw new Error('Nothing was removed. To remove without a question, add --yes.');
    await removeSkills(scope, removals, job);
    warn(removals.flatMap(({ warnings }) => warnings));
    say(...removals.map(({ name }) => `Removed ${name}.`));
    return 0;
  });
}
