import { existsSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { describeSource } from '../core/install/source';
import { pluralize } from '../core/values';
import { applyChanges } from '../host/install/apply';
import { planUpdates, type SkillChange } from '../host/install/plan';
import { sharedPath, type Scope } from '../host/install/scope';
import {
  allowedChanges,
  COMMON_OPTIONS,
  confirmWithFiles,
  foldersToLink,
  printDiff,
  printPreviews,
  runJob,
  say,
  scopeOf,
  shown,
  warn,
} from './install-support';
import { ask, isYes } from './questions';

/** The rule of `skills update --yes`: a name is looked up in both, and otherwise a project comes before the user. */
function scopesFor({ global, project }: { global?: boolean; project?: boolean }, names: readonly string[]): Scope[] {
  const [ofProject, ofUser] = [scopeOf(false), scopeOf(true)];
  if (global || project) return [...(project ? [ofProject] : []), ...(global ? [ofUser] : [])];
  if (names.length > 0) return [ofProject, ofUser];
  return [existsSync(ofProject.lockFile) ? ofProject : ofUser];
}

function pathOf({ scope, name, installed }: SkillChange): string {
  return shown(installed?.path ?? sharedPath(scope, name));
}

/** `skillet update`, and `skillet restore`, which only installs what is missing. Resolves to the exit code. */
export function update(args: string[], mode: 'update' | 'restore'): Promise<number> {
  const { values, positionals: names } = parseArgs({
    args,
    options: { ...COMMON_OPTIONS, project: { type: 'boolean', short: 'p' }, force: { type: 'boolean' } },
    allowPositionals: true,
  });
  const scopes = scopesFor({ ...values, project: values.project ?? (mode === 'restore' && !values.global) }, names);

  return runJob(async (downloads) => {
    const { job } = downloads;
    const { changes: planned, current, skipped, failures } = await planUpdates(scopes, { names, mode }, downloads);
    warn([...skipped, ...failures]);
    if (planned.length === 0) {
      const state = mode === 'update' ? 'up to date' : 'already installed';
      if (current.length > 0)
        say(`${pluralize(current.length, 'skill')} ${current.length === 1 ? 'is' : 'are'} ${state}.`);
      else if (skipped.length + failures.length === 0)
        say(`There are no skills in ${scopes.map(({ lockFile }) => shown(lockFile)).join(' or ')}.`);
      return Number(failures.length > 0);
    }

    const missing = planned.filter(({ installed }) => !installed).map(({ skill }) => skill);
    const files = await printPreviews(missing, downloads);
    for (const change of planned.filter(({ installed }) => installed)) {
      const edits = change.isEdited ? ', which has local edits,' : '';
      say(`# ${pathOf(change)}${edits} from ${describeSource(change.skill.tree.source)}`, ...change.skill.notes, '');
      printDiff(change);
    }
    const question = `${mode === 'update' ? 'Update' : 'Restore'} ${pluralize(planned.length, 'skill')}?`;
    const isConfirmed =
      values.yes ||
      (files.length > 0
        ? await confirmWithFiles(question, files, job.signal)
        : isYes(await ask(`${question} [y/N]`, job.signal)));
    if (!isConfirmed) throw new Error(`Nothing was changed. To ${mode} without a question, add --yes.`);

    const changes = await allowedChanges(planned, values, job.signal);
    for (const scope of scopes) {
      const own = changes.filter((change) => change.scope === scope);
      if (own.length > 0)
        warn(await applyChanges(scope, own, { linkFolders: await foldersToLink(scope), mode: 'update' }, job));
      say(...own.map((change) => `${change.installed ? 'Updated' : 'Restored'} ${change.name} in ${pathOf(change)}.`));
    }
    return Number(failures.length > 0 || changes.length < planned.length);
  });
}
