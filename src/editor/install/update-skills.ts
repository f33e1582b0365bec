import { basename } from 'node:path';
import { listNames } from '../../core/install/preview';
import { describeSource, parseGitSource } from '../../core/install/source';
import { errorMessage, pluralize } from '../../core/values';
import { incomingFiles } from '../../host/install/files';
import type { LockedSkill } from '../../host/install/installed-sources';
import { applyLibraryChange, planLibraryUpdate, type LibraryChange } from '../../host/install/library-copy';
import { planUpdates, type SkillChange, type UpdatePlan } from '../../host/install/plan';
import { showInfo } from '../ports/notifications';
import type { Choice } from './preview-tabs';
import type { InstallSession } from './session';
import { showPreviews } from './skill-previews';
import { chooseUpdates, skillUpdate, type Update } from './update-choice';

/** A row of the Skills view. With neither field, everything is meant. */
export interface UpdateTarget {
  locked?: LockedSkill;
  /** The URL of a library. */
  library?: string;
}

function planSkills(
  session: InstallSession,
  locked: LockedSkill | undefined,
  mode: 'update' | 'restore',
): Promise<UpdatePlan> {
  return planUpdates(
    locked ? [locked.scope] : session.scopes,
    { names: locked && [locked.name], mode },
    session.downloads,
  );
}

/** Adds the libraries that have not changed, or cannot be read, to the plan. */
async function planLibraries(
  { host, downloads }: InstallSession,
  urls: readonly string[],
  plan: UpdatePlan,
): Promise<Update<LibraryChange>[]> {
  const updates: Update<LibraryChange>[] = [];
  for (const url of urls) {
    const folder = host.gitLibraries.folderOf(url);
    const name = `the library ${describeSource(parseGitSource(url))}`;
    try {
      const change = await planLibraryUpdate(url, folder, downloads);
      if (!change) plan.current.push(name);
      else {
        const { before, after, isEdited } = change;
        updates.push({
          change,
          name,
          folder: basename(folder),
          source: url,
          files: incomingFiles(before, after),
          isEdited,
        });
      }
    } catch (error) {
      downloads.job.signal.throwIfAborted();
      plan.failures.push(`The library ${url} cannot be updated. ${errorMessage(error)}`);
    }
  }
  return updates;
}

export async function updateSkills(session: InstallSession, { locked, library }: UpdateTarget): Promise<void> {
  const { host, downloads } = session;
  const urls = library ? [library] : locked ? [] : host.settings().libraries.repositories;
  const [plan, libraries] = await session.step('Checking for updates…', async () => {
    const skills = library
      ? { changes: [], current: [], skipped: [], failures: [] }
      : await planSkills(session, locked, 'update');
    return [skills, await planLibraries(session, urls, skills)] as const;
  });
  const notes = plan.changes.flatMap(({ name, skill }) => skill.notes.map((note) => `${name}: ${note}`));
  session.warn([...plan.failures, ...plan.skipped, ...notes]);
  const updates = [...plan.changes.map((change) => skillUpdate(session, change)), ...libraries];
  if (updates.length === 0) {
    const isComplete = plan.failures.length + plan.skipped.length === 0;
    if (plan.current.length > 0)
      void showInfo(`There is no update for ${listNames(plan.current.map((name) => ({ name })))}.`);
    else if (isComplete) void showInfo('No skills were installed from a source, so there is nothing to update.');
    return;
  }
  // A skill that is only in a lock file is new to this user, so it gets the preview of an install too.
  const missing = plan.changes.filter(({ installed }) => !installed).map(({ skill }) => skill);
  const previews = missing.length > 0 ? await showPreviews(session, missing) : undefined;
  const accepted = await chooseUpdates<SkillChange | LibraryChange>(session, updates, 'Update', previews?.choices);
  if (!accepted) return;
  const changes = accepted.map(({ change }) => change);
  await session.apply(
    changes.filter((change) => 'skill' in change),
    'update',
  );
  for (const change of changes.filter((other) => 'url' in other)) {
    await applyLibraryChange(change, downloads.job);
    host.gitLibraries.states.delete(change.url);
    await session.reread([change.folder]);
  }
  const kept = updates.filter((update) => update.isEdited && !accepted.includes(update));
  void showInfo(
    `Updated ${listNames(accepted)}.${kept.length > 0 ? ` The local edits in ${listNames(kept)} were kept.` : ''}`,
  );
}

/** Installs the skills that are in a lock file but in no skills folder. */
export async function restoreSkills(session: InstallSession, { locked }: UpdateTarget): Promise<void> {
  const { changes, skipped, failures } = await session.step('Fetching the locked skills…', () =>
    planSkills(session, locked, 'restore'),
  );
  session.warn([...failures, ...skipped]);
  if (changes.length === 0) {
    if (failures.length + skipped.length === 0) void showInfo('No skill in the lock files is missing.');
    return;
  }
  const { summary, choices } = await showPreviews(
    session,
    changes.map(({ skill }) => skill),
  );
  const restore: Choice = { label: `Restore ${listNames(changes)}`, icon: 'check' };
  if (
    !(await session.tabs.choose(
      [restore, ...choices],
      'Restore Skills',
      `${pluralize(changes.length, 'skill')}: ${summary}`,
    ))
  )
    return;
  await session.apply(changes, 'update');
  void showInfo(`Restored ${listNames(changes)}.`);
}
