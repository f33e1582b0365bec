import { basename, dirname } from 'node:path';
import { revealInLine } from '../../core/install/hidden-text';
import { listNames } from '../../core/install/preview';
import { describeSource } from '../../core/install/source';
import { chipFor } from '../../core/skills/catalog';
import { changedFiles } from '../../host/install/files';
import { findSkills, loadSkills, selectSkills, skillNamed, type FoundSkill } from '../../host/install/find-skills';
import { planInstall, type SkillChange } from '../../host/install/plan';
import { sharedPath, type Scope } from '../../host/install/scope';
import { addToCurrentChat } from '../chat/attachments';
import { reportError, showInfo } from '../ports/notifications';
import { createQuickPick, toRow, type PickItem } from '../ports/quick-input';
import { pickSource } from './pick-source';
import type { Choice } from './preview-tabs';
import type { InstallSession } from './session';
import { showPreviews } from './skill-previews';
import { chooseUpdates, skillUpdate } from './update-choice';

const TITLE = 'Install Skill';

/** With nothing checked, Enter takes the highlighted skill, or else the one whose name was typed. */
function pickSkills(skills: readonly FoundSkill[]): Promise<FoundSkill[]> {
  const list = createQuickPick<PickItem & { skill: FoundSkill }>();
  const items = skills.map((skill) => {
    const detail = revealInLine(skill.problem ?? skill.description.replace(/\r?\n/g, ' '));
    return toRow({ skill, label: revealInLine(skill.name), detail, icon: skill.problem && 'warning' });
  });
  const placeholder = 'Choose the skills to preview';
  Object.assign(list, {
    title: TITLE,
    placeholder,
    items,
    canSelectMany: true,
    matchOnDetail: true,
    ignoreFocusOut: true,
  });
  return new Promise<FoundSkill[]>((resolve) => {
    list.onDidAccept(() => {
      const rows = list.selectedItems.length > 0 ? list.selectedItems : list.activeItems;
      const matches = skills.filter(({ name }) => name.toLowerCase().includes(list.value.trim().toLowerCase()));
      const typed = matches.length === 1 ? matches[0] : skillNamed(skills, list.value.trim());
      if (rows.length > 0) resolve(rows.map(({ item }) => item.skill));
      else if (typed) resolve([typed]);
      else list.title = `${TITLE}: Select One or More`;
    });
    list.onDidHide(() => resolve([]));
    list.show();
  }).finally(() => list.dispose());
}

function scopeChoices(session: InstallSession): (Choice & { scope?: Scope })[] {
  const { scopes } = session;
  return scopes.map((scope) => ({
    scope,
    icon: scope.isGlobal ? 'account' : 'root-folder',
    label: scope.isGlobal
      ? 'Install for All My Projects'
      : `Install in ${scopes.length > 2 ? basename(scope.root) : 'This Project'}`,
    description: session.shown(dirname(sharedPath(scope, ''))),
  }));
}

async function announce({ views }: InstallSession, changes: readonly SkillChange[], folder: string): Promise<void> {
  const isNew = ({ name }: { name: string }): boolean =>
    changes.some((change) => change.name.replace(/\s+/g, '-') === name);
  const chips = (): ReturnType<typeof chipFor>[] =>
    views.current.state.fields.catalog.skills.filter(isNew).map(chipFor);
  const buttons = changes.length === 1 && chips().length === 1 ? ['Insert into Chat'] : [];
  if (await showInfo(`Installed ${listNames(changes)} in ${folder}.`, ...buttons))
    await addToCurrentChat(views, chips());
}

export async function installSkill(session: InstallSession): Promise<void> {
  const { downloads, tabs } = session;
  const source = await pickSource(session);
  if (!source) return;
  const found = await session.step(`Reading ${describeSource(source)}…`, async () =>
    findSkills(await downloads.open(source)),
  );
  const offered = selectSkills(found, source.type !== 'local' && source.skill ? [source.skill] : []);
  const chosen = offered.length > 1 ? await pickSkills(offered) : offered;
  if (chosen.length === 0) return;
  const { loaded, refusals } = await session.step(`Reading ${listNames(chosen)}…`, () =>
    loadSkills(chosen, downloads.job.signal),
  );
  if (loaded.length === 0) throw new Error(refusals.join(' '));

  const { summary, choices } = await showPreviews(session, loaded, refusals);
  const items: ReturnType<typeof scopeChoices> = [...scopeChoices(session), ...choices];
  const scope = (await tabs.choose(items, TITLE, `${listNames(loaded)}: ${summary}`))?.scope;
  if (!scope) return;
  const planned = await session.step('Comparing with the installed skills…', () => planInstall(scope, loaded));
  const replacing = planned.filter(
    ({ installed, skill }) => installed && changedFiles(installed.files, skill.files).length > 0,
  );
  const accepted =
    replacing.length > 0
      ? await chooseUpdates(
          session,
          replacing.map((change) => skillUpdate(session, change)),
          'Replace',
        )
      : [];
  if (!accepted) return;
  const changes = planned.filter(
    (change) => !replacing.includes(change) || accepted.some((update) => update.change === change),
  );
  await session.apply(changes, 'install');
  announce(session, changes, session.shown(dirname(sharedPath(scope, '')))).catch(reportError);
}
