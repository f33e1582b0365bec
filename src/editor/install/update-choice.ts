import { revealInLine } from '../../core/install/hidden-text';
import { listNames } from '../../core/install/preview';
import { describeSource } from '../../core/install/source';
import { pluralize } from '../../core/values';
import { incomingFiles, visibleText, type FileChange } from '../../host/install/files';
import type { SkillChange } from '../../host/install/plan';
import { sharedPath } from '../../host/install/scope';
import { confirm } from '../ports/notifications';
import { pickMany } from '../ports/quick-input';
import type { Choice } from './preview-tabs';
import type { InstallSession } from './session';

/** A skill or a library that has a new version. */
export interface Update<Change> {
  change: Change;
  name: string;
  /** Where it is, for display. */
  folder: string;
  source: string;
  files: FileChange[];
  isEdited: boolean;
}

export function skillUpdate(session: InstallSession, change: SkillChange): Update<SkillChange> {
  const { scope, name, installed, skill, isEdited, earlierSource } = change;
  return {
    change,
    name,
    folder: session.shown(installed?.path ?? sharedPath(scope, name)),
    source: describeSource(skill.tree.source) + (earlierSource ? `, in place of ${earlierSource}` : ''),
    files: incomingFiles(installed?.files, skill.files),
    isEdited,
  };
}

/** Shows the diff, and resolves to the updates that the user accepts. Overwriting local edits takes a second yes. */
export async function chooseUpdates<Change>(
  { tabs }: InstallSession,
  updates: readonly Update<Change>[],
  verb: 'Update' | 'Replace',
  otherChoices: readonly Choice[] = [],
): Promise<Update<Change>[] | undefined> {
  const files = updates.flatMap(({ folder, files: changed }) =>
    changed.map(({ name, before, after }) => ({
      path: `${folder}/${name}`.replace(/^[\\/]+/, '').replace(/^~/, 'home'),
      before: before && (() => visibleText(before)),
      after: after && (() => visibleText(after)),
    })),
  );
  const showDiff = tabs.addDiff('Skill Changes', files);
  if (files.length > 0) await showDiff();

  const [clean, edited] = [updates.filter(({ isEdited }) => !isEdited), updates.filter(({ isEdited }) => isEdited)];
  const sources = (some: readonly Update<Change>[]): string =>
    revealInLine(`from ${[...new Set(some.map(({ source }) => source))].join(', ')}`);
  const items: (Choice & { updates?: readonly Update<Change>[]; isShown: boolean })[] = [
    {
      isShown: clean.length > 0,
      icon: 'check',
      label: `${verb} ${listNames(clean)}`,
      description: sources(clean),
      updates: clean,
    },
    {
      isShown: files.length > 0,
      icon: 'eye',
      label: 'Read the Diff',
      description: 'Close its tab to return here',
      open: showDiff,
    },
    ...otherChoices.map((choice) => ({ ...choice, isShown: true })),
    { isShown: updates.length > 1, icon: 'checklist', label: `Choose What to ${verb}…` },
    {
      isShown: edited.length > 0,
      icon: 'warning',
      label: `${verb} ${updates.length > 1 ? 'All' : listNames(edited)} and Overwrite Local Edits…`,
      description: updates.length > 1 ? `in ${listNames(edited)}` : sources(edited),
      updates,
    },
  ];
  const summary = [
    files.length > 0
      ? `${pluralize(files.length, 'file')} would change`
      : 'Only the permissions of scripts would change',
    ...(edited.length > 0 ? [`There are local edits in ${listNames(edited)}`] : []),
  ].join('. ');
  for (;;) {
    const choice = await tabs.choose(
      items.filter(({ isShown }) => isShown),
      `${verb} Skills`,
      summary,
    );
    if (!choice) return undefined;
    const rows = updates.map((update) => ({
      update,
      label: revealInLine(update.name),
      description: revealInLine(update.folder + (update.isEdited ? ' · has local edits' : '')),
      picked: !update.isEdited,
    }));
    const chosen =
      choice.updates ?? (await pickMany(rows, `Choose what to ${verb.toLowerCase()}`)).map(({ update }) => update);
    const lost = chosen.filter(({ isEdited }) => isEdited);
    const detail = `These folders will be replaced, which cannot be undone:\n${lost.map(({ folder }) => revealInLine(folder)).join('\n')}`;
    if (
      lost.length > 0 &&
      !(await confirm(`Overwrite the local edits in ${listNames(lost)}?`, 'Overwrite', { detail }))
    )
      continue;
    if (chosen.length > 0) return [...chosen];
  }
}
