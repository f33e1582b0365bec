import { revealInLine } from '../../core/install/hidden-text';
import { errorMessage } from '../../core/values';
import { planRemoval, removeSkills } from '../../host/install/apply';
import { lockedSkillsIn, type LockedSkill } from '../../host/install/installed-sources';
import { confirm, showInfo } from '../ports/notifications';
import { pickOne } from '../ports/quick-input';
import type { InstallSession } from './session';

async function pickLocked(session: InstallSession): Promise<LockedSkill | undefined> {
  const lists = session.scopes.map((scope) =>
    lockedSkillsIn(scope).catch((error: unknown) => session.warn([errorMessage(error)])),
  );
  const items = (await Promise.all(lists))
    .flatMap((list) => list ?? [])
    .map((locked) => ({
      locked,
      label: revealInLine(locked.name),
      description: revealInLine(`${locked.source} · ${session.shown(locked.scope.lockFile)}`),
    }));
  if (items.length === 0) return void showInfo('No skills were installed from a source.');
  return (await pickOne(items, { title: 'Remove Skill', placeHolder: 'Choose the skill to remove' }))?.locked;
}

export async function removeSkill(session: InstallSession, given?: LockedSkill): Promise<void> {
  const locked = given ?? (await pickLocked(session));
  if (!locked) return;
  const { scope } = locked;
  const removal = await planRemoval(scope, locked.name, await session.linkFolders(scope));
  const places = [...removal.paths.map((path) => session.shown(path)), `Its entry in ${session.shown(scope.lockFile)}`];
  const edits = removal.mayBeEdited ? 'It may have local edits, which will be lost. ' : '';
  const [name, detail] = [revealInLine(removal.name), `${edits}This deletes:\n${places.join('\n')}`];
  if (!(await confirm(`Remove ${name}?`, 'Remove', { detail }))) return;
  await removeSkills(scope, [removal], session.downloads.job);
  await session.reread(removal.paths);
  session.warn(removal.warnings);
  void showInfo(`Removed ${name}.`);
}
