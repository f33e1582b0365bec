// Works out, from the files alone, what an agent does with each skill in its sources.
import type { Discovery, LoadRules, Setting, SkillSource, SourceFile } from '../agents/discovery';
import { plainName } from '../agents/discovery';
import type { SkillSupport } from '../agents/profile';
import { baseName, segmentsBelow } from '../paths';
import { groupBy } from '../values';
import {
  entryName,
  foldersTo,
  isSkillFileName,
  type DiskSkill,
  type SkillFolder,
  type SkillLocation,
} from './disk-skill';
import type { SkillDiagnostic } from './skill-file';

/** Why an agent that has a skill cannot be told to run it. */
export type Blocker = 'name' | 'reserved' | 'duplicate' | 'conditional' | 'encoding' | 'edited' | 'enabledLater';

type Outcome =
  | { state: 'loaded'; blocker?: Blocker }
  | { state: 'disabled'; setting: Setting }
  | { state: 'untrusted' }
  | { state: 'shadowed'; by: SourceFile }
  | { state: 'rejected'; diagnostic: SkillDiagnostic }
  | { state: 'skipped'; reason: 'tooDeep' | 'noFolder' | 'insideSkill' | 'dotFolder' | 'linkedFile' | 'linkedOutside' };

/** For a file that is in several sources, the earliest of these counts. */
const STATES: readonly Outcome['state'][] = ['loaded', 'disabled', 'untrusted', 'shadowed', 'rejected', 'skipped'];

export type Prediction = SourceFile & Outcome & { name: string; invokedAs?: string };

/** The skills on disk for one agent in one chat's folders. It never changes, so it also serves as a snapshot. */
export interface AgentSkills {
  /** Those in its sources, in any agent's usual folders and in the libraries. */
  disk: readonly DiskSkill[];
  discovery: Discovery;
  /** By real path, in order of precedence. A skill outside the agent's sources has none. */
  predictions: ReadonlyMap<string, Prediction>;
}

export const NO_SKILLS: AgentSkills = { disk: [], discovery: { sources: [] }, predictions: new Map() };

/** What must be scanned for a source. */
export function folderOfSource({ scope, path, rules }: SkillSource): SkillFolder {
  return {
    scope,
    path,
    hasLooseFiles: rules?.looseDepth !== undefined,
    maxDepth: rules?.depth?.[1] === 0 ? 0 : undefined,
  };
}

export function canInvoke(name: string, { invocableName }: SkillSupport): boolean {
  return !/\s/.test(name) && (invocableName?.test(name) ?? true);
}

/** Why an agent with these rules refuses the file, wherever it is. */
export function rejection(file: Pick<SourceFile, 'skill' | 'entry'>, rules: LoadRules): SkillDiagnostic | undefined {
  const { error, warning, description, declaredName, hasBom } = file.skill;
  const { requires, validName, maxDescription = Infinity } = rules;
  const refuse = (rule: string, message: string, line = 1): SkillDiagnostic => ({ rule, message, line, fatal: false });
  const diagnostic = error ?? warning;
  if (diagnostic && ['unreadable', 'file-name', 'not-utf8'].includes(diagnostic.rule)) return diagnostic;
  if (requires.includes('no BOM') && hasBom) return refuse('bom', 'The file starts with a byte order mark');
  if (error && requires.includes('strict YAML') && !error.fatal) return error;
  if (error && requires.includes('frontmatter') && ['no-frontmatter', 'late-start', 'yaml'].includes(error.rule))
    return error;
  if (requires.includes('name') && !declaredName) return refuse('name-missing', 'The frontmatter has no "name"');
  if (requires.includes('description') && !description)
    return error ?? refuse('description-missing', 'The frontmatter has no "description"');
  if (validName && !validName.pattern.test(plainName(file)))
    return refuse('name-characters', `A name must ${validName.rule}`, 2);
  return description.length > maxDescription
    ? refuse('description-long', `A description must have at most ${maxDescription} characters`, 3)
    : undefined;
}

function skipped({ folders, skill }: SourceFile, location: SkillLocation, rules: LoadRules): Outcome | undefined {
  const [min, max] = (isSkillFileName(location.path) ? undefined : rules.looseDepth) ?? rules.depth;
  const reason =
    (location.isInsideSkill && !rules.readsInsideSkills && 'insideSkill') ||
    (folders.length > max && 'tooDeep') ||
    (folders.length < min && 'noFolder') ||
    (folders.some((name) => name.startsWith('.')) && !rules.readsDotFolders && 'dotFolder') ||
    (location.isLinkedFile && rules.skipsLinkedFiles && 'linkedFile') ||
    (rules.confinedTo !== undefined && !segmentsBelow(rules.confinedTo, skill.realPath) && 'linkedOutside');
  return reason ? { state: 'skipped', reason } : undefined;
}

function blockerOf({ skill }: SourceFile, name: string, support: SkillSupport): Blocker | undefined {
  const { reservedNames, conditionalField } = support.loading;
  if (!canInvoke(name, support)) return 'name';
  if (reservedNames?.includes(name)) return 'reserved';
  return conditionalField && skill.fields.includes(conditionalField) ? 'conditional' : undefined;
}

/** Where no rule picks a winner, an invocation cannot be trusted to run the skill that the user chose. */
function blockDuplicates(predictions: Iterable<Prediction>, { duplicates }: LoadRules): void {
  const loaded = [...predictions].filter((prediction) => prediction.state === 'loaded');
  for (const group of groupBy(loaded, ({ name }) => name).values()) {
    const variants = new Set(group.map(({ skill }) => (duplicates === 'any' ? skill.digest : skill.realPath)));
    if (variants.size > 1) for (const prediction of group) prediction.blocker ??= 'duplicate';
  }
}

export function predict(disk: readonly DiskSkill[], discovery: Discovery, support: SkillSupport): AgentSkills {
  const byFolder = groupBy(
    disk.flatMap((skill) => skill.locations.map((location) => ({ skill, location }))),
    ({ location }) => location.folder,
  );
  const predictions = new Map<string, Prediction>();
  const [byName, byKey] = [new Map<string, SourceFile>(), new Map<string, SourceFile>()];

  const outcomeOf = (file: SourceFile, name: string, rules: LoadRules): Outcome => {
    const { source } = file;
    const diagnostic = rejection(file, rules);
    const setting = source.disabledBy ?? discovery.disabledBy?.(file, name);
    if (setting) return { state: 'disabled', setting };
    if (diagnostic) return { state: 'rejected', diagnostic };
    if (source.needsTrust && discovery.distrust) return { state: 'untrusted' };
    const key = rules.keyOf?.(file) ?? name;
    const sameKey = byKey.get(key);
    // The names of two plugins tell their skills apart.
    const winner = byName.get(name) ?? (sameKey?.source.plugin && source.plugin ? undefined : sameKey);
    if (winner && rules.duplicates === 'first') return { state: 'shadowed', by: winner };
    byName.set(name, file);
    byKey.set(key, file);
    return { state: 'loaded', blocker: blockerOf(file, name, support) };
  };

  for (const source of discovery.sources) {
    const rules = { ...support.loading, ...source.rules };
    for (const { skill, location } of byFolder.get(source.path) ?? []) {
      const { path } = location;
      const earlier = predictions.get(skill.realPath);
      if (earlier?.state === 'loaded' || (source.file ?? baseName(path)) !== baseName(path)) continue;
      const file = { skill, source, path, entry: entryName(path), folders: foldersTo(location) };
      const name = rules.nameOf(file);
      const outcome = skipped(file, location, rules) ?? outcomeOf(file, name, rules);
      if (!earlier || STATES.indexOf(outcome.state) < STATES.indexOf(earlier.state)) {
        predictions.delete(skill.realPath);
        predictions.set(skill.realPath, { ...file, ...outcome, name, invokedAs: rules.invokedAs?.(file) });
      }
    }
  }
  blockDuplicates(predictions.values(), support.loading);
  return { disk, discovery, predictions };
}
