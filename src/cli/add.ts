import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { errorMessage, pluralize } from '../core/values';
import { applyChanges } from '../host/install/apply';
import { parseSource } from '../host/install/downloads';
import { changedFiles } from '../host/install/files';
import { findSkills, loadSkills, selectSkills, type FoundSkill } from '../host/install/find-skills';
import { planInstall } from '../host/install/plan';
import { sharedPath } from '../host/install/scope';
import type { Source } from '../core/install/source';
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
import { ask } from './questions';
import { UsageError } from './terminal';

const NOT_CONFIRMED = 'Nothing was installed. To install without a question, add --yes.';

function printList(skills: readonly FoundSkill[]): void {
  for (const [index, { name, description, problem }] of skills.entries())
    say(`${index + 1}. ${name}: ${problem ?? description.replace(/\r?\n/g, ' ')}`);
}

async function chooseSkills(skills: readonly FoundSkill[], signal: AbortSignal): Promise<FoundSkill[]> {
  printList(skills);
  const answer = await ask('Which skills? [numbers or names, or * for all]', signal);
  // Without input, the previews of all are still worth printing.
  const names = (answer ?? '*').split(/[\s,]+/).filter(Boolean);
  if (names.length === 0) throw new Error(NOT_CONFIRMED);
  return selectSkills(
    skills,
    names.map((name) => skills[Number(name) - 1]?.name ?? name),
  );
}

function sourceOf(text: string): Source {
  try {
    return parseSource(text, process.cwd(), homedir(), process.env);
  } catch (error) {
    throw new UsageError(errorMessage(error));
  }
}

/** Resolves to the exit code. */
export function add(args: string[]): Promise<number> {
  // A skill's README often has a command line for the `skills` package.
  const foreign = args.find((arg) => /^(?:-a|--agent|--copy|--all)(?:=|$)/.test(arg));
  if (foreign)
    throw new UsageError(
      `add has no ${foreign}. It installs one copy for every agent, and --skill '*' chooses every skill.`,
    );
  const { values, positionals } = parseArgs({
    args,
    options: {
      ...COMMON_OPTIONS,
      skill: { type: 'string', short: 's', multiple: true },
      list: { type: 'boolean', short: 'l' },
      force: { type: 'boolean' },
    },
    allowPositionals: true,
  });
  // As in the `skills` package, several names may follow one --skill.
  const [text, ...moreNames] = positionals;
  if (!text || (moreNames.length > 0 && !values.skill))
    throw new UsageError('add needs one source: owner/repo, a git URL or a folder.');
  const source = sourceOf(text);
  const names = [
    ...(values.skill ?? []),
    ...moreNames,
    ...(source.type !== 'local' && source.skill ? [source.skill] : []),
  ];
  const scope = scopeOf(values.global);

  return runJob(async (downloads) => {
    const { job } = downloads;
    const selected = selectSkills(await findSkills(await downloads.open(source)), names);
    if (values.list) {
      printList(selected);
      return 0;
    }
    const isChosen = values.yes || names.length > 0 || selected.length === 1;
    const { loaded, refusals } = await loadSkills(
      isChosen ? selected : await chooseSkills(selected, job.signal),
      job.signal,
    );
    warn(refusals);
    if (loaded.length === 0) return 1;
    const planned = await planInstall(scope, loaded);
    const files = await printPreviews(loaded, downloads);
    for (const change of planned) {
      const { name, installed, skill, earlierSource } = change;
      if (earlierSource) say(`This replaces ${name} from ${earlierSource}.`);
      if (installed && changedFiles(installed.files, skill.files).length > 0) printDiff(change);
    }
    const question = `Install ${pluralize(loaded.length, 'skill')} in ${shown(dirname(sharedPath(scope, '')))}?`;
    if (!values.yes && !(await confirmWithFiles(question, files, job.signal))) throw new Error(NOT_CONFIRMED);

    const changes = await allowedChanges(planned, values, job.signal);
    if (changes.length === 0) return 1;
    warn(await applyChanges(scope, changes, { linkFolders: await foldersToLink(scope), mode: 'install' }, job));
    say(...changes.map(({ name }) => `Installed ${name} in ${shown(sharedPath(scope, name))}.`));
    return Number(refusals.length > 0 || changes.length < planned.length);
  });
}
