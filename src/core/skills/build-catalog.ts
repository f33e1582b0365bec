// Combines an agent's list with the skills on disk.
import type { AgentProfile } from '../agents/profile';
import { folderOf, shortPath, toAgentPath, toLocalPath, type Filesystem, type PathContext } from '../paths';
import type { PromptCapabilities } from '../protocol';
import { getString, groupBy } from '../values';
import { mcpSkill, type Catalog, type Command, type Skill } from './catalog';
import { isSkillFileName, libraryLocation, type DiskSkill } from './disk-skill';
import { fileFinder, skillsByPath, type FoundSkill } from './find-file';
import { readEntries, readMarkers, type Entry, type Listing } from './listing';
import { qualifiedName, type ListedMcpSkill } from './mcp-skill';
import { canInvoke, type AgentSkills, type Blocker, type Prediction } from './predict';

/** The skills on disk at earlier moments, which show what the agent has not seen yet. */
export interface SkillHistory {
  process?: AgentSkills;
  session?: AgentSkills;
  list?: AgentSkills;
  /** For an agent that watches its folders, what it has had the time to read again. */
  reloaded?: AgentSkills;
}

export interface CatalogInput {
  profile: AgentProfile;
  promptCapabilities: PromptCapabilities;
  instructionsAllowed: boolean;
  listing: Listing;
  skills: AgentSkills;
  history?: SkillHistory;
  mcpSkills?: readonly ListedMcpSkill[];
  filesystem: Filesystem;
  pathContext: PathContext;
}

/** Two files with the same key are identical copies. */
export function copyKey({ name, digest, realPath }: DiskSkill): string {
  return `${name} ${digest || realPath}`;
}

/** Whether a skill that the agent does not list can be sent as instructions. */
export function isSendable(skill: DiskSkill, prediction: Prediction | undefined): boolean {
  if (prediction?.state === 'loaded') return skill.userInvocable;
  return skill.userInvocable && !skill.internal && !skill.error?.fatal && prediction?.state !== 'disabled';
}

/** Where a skill comes from, for display. A library skill has the library's path, and not that of our link to it. */
export function describeLocation({ skill, path, prediction }: FoundSkill, pathContext: PathContext): string {
  const { plugin } = prediction?.source ?? {};
  if (plugin) return `Plugin ${plugin}`;
  const [first] = skill.locations;
  const location = first.scope === 'library' ? first : skill.locations.find((known) => known.path === path);
  return shortPath(location?.folder ?? folderOf(folderOf(path)), pathContext);
}

/** The fields of a skill whose file has been read. */
export function fileFields(
  found: FoundSkill,
  { filesystem, pathContext }: Pick<CatalogInput, 'filesystem' | 'pathContext'>,
): Pick<Skill, 'path' | 'localPath' | 'location' | 'hint' | 'tokens' | 'isFromLibrary'> {
  const {
    hint,
    tokens,
    locations: [first],
  } = found.skill;
  const isFromLibrary = first.scope === 'library' || undefined;
  const localPath = isFromLibrary ? first.path : found.path;
  const location = describeLocation(found, pathContext);
  return { path: toAgentPath(localPath, filesystem), localPath, location, hint, tokens, isFromLibrary };
}

/** The fields of a skill whose file has not been read. */
export function pathFields(
  path: string | undefined,
  { filesystem, pathContext }: Pick<CatalogInput, 'filesystem' | 'pathContext'>,
): Pick<Skill, 'path' | 'localPath' | 'location'> {
  if (!path) return { location: 'From the agent' };
  const localPath = toLocalPath(path, filesystem);
  const own = folderOf(localPath ?? path);
  const folder = isSkillFileName(path) ? folderOf(own) : own;
  return { path, localPath, location: localPath ? shortPath(folder, pathContext) : folder };
}

function toCommand({ name, description, hint }: Entry): Command {
  return { name, description, hint };
}

/** The agent listed a skill that has since been deleted, moved, renamed or broken, so its command may run nothing. */
function isOutdated(name: string, { skill, prediction: then }: FoundSkill, file: FoundSkill | undefined): boolean {
  const now = file?.prediction;
  return (
    skill.realPath !== file?.skill.realPath ||
    (then?.name === name && now?.name !== name) ||
    (then?.state === 'loaded' && now?.state === 'rejected')
  );
}

class CatalogBuilder {
  readonly skills: Skill[] = [];
  readonly commands: Command[] = [];
  readonly triggers: string[] = [];
  /** The files that need no entry of their own, by `copyKey`. */
  private readonly covered = new Map<string, Skill | undefined>();

  constructor(private readonly input: CatalogInput) {}

  /** An agent that implements the proposal lists its skills, so nothing is inferred. */
  addEntries(): void {
    const { input } = this;
    const byPath = skillsByPath(input.skills.disk);
    const loaded = new Map([...input.skills.predictions.values()].map(({ name, skill }) => [name, skill]));
    for (const entry of readEntries(input.listing)) {
      const { type, name, description, hint, path } = entry;
      if (type === 'command') {
        this.commands.push(toCommand(entry));
        continue;
      }
      const { localPath = '' } = pathFields(path, input);
      const file = path ? byPath.get(localPath) : loaded.get(name);
      const isKnown = file && (path || libraryLocation(file));
      const fields = isKnown
        ? fileFields({ skill: file, path: localPath || file.locations[0].path }, input)
        : pathFields(path, input);
      this.add({ name, description, source: 'entry', ...fields, ...(hint && { hint }) }, file);
    }
  }

  addCommands(): void {
    const { input } = this;
    const { markers, syntax } = input.profile.skills;
    const finderFor = (skills?: AgentSkills): ReturnType<typeof fileFinder> | undefined =>
      skills && input.filesystem.shared ? fileFinder(skills, markers, input.filesystem) : undefined;
    const { skills: now, history: { process, session, list } = {} } = input;
    const findFile = finderFor(now);
    const earlierFinders = [...new Set([markers.sameDescription ? process : session, list])].map((then) =>
      finderFor(then === now ? undefined : then),
    );
    const listed = readMarkers(input.listing, markers);
    const markedNames = new Set(listed.filter(({ isMarked }) => isMarked).map(({ name }) => name));

    for (const command of listed) {
      const { entry, name, description } = command;
      const maybeSkill = command.isMarked || !(markers.complete || markedNames.has(name));
      const earlier = maybeSkill ? earlierFinders.map((find) => find?.(command)).find(Boolean) : undefined;
      const file = maybeSkill
        ? findFile?.({ ...command, isMarked: command.isMarked || earlier !== undefined })
        : undefined;
      if (!command.isMarked && !file && !earlier) {
        this.commands.push(toCommand(entry));
        continue;
      }
      const isTrigger = syntax.triggerPrefix !== undefined && entry.name.startsWith(syntax.triggerPrefix);
      if (isTrigger) this.triggers.push(name);
      if (earlier && isOutdated(name, earlier, file)) continue;
      if (file && (!file.skill.userInvocable || file.prediction?.state === 'disabled')) continue;
      const invokedAs = file?.prediction?.name === name ? file.prediction.invokedAs : undefined;
      const invocation = isTrigger ? entry.name : syntax.commandPrefix + (invokedAs ?? entry.name);
      const fields = file ? fileFields(file, input) : pathFields(command.path, input);
      const hint = file?.skill.hint ?? (entry.hint === markers.hint ? undefined : entry.hint);
      const blocker = this.blockerOf(name, file);
      this.add({ name, description, source: 'command', invocation, ...fields, hint, blocker }, file?.skill);
    }
  }

  /** Offers as instructions the skills that the agent does not list. Its own come first. */
  addUnlisted(isWanted: (skill: DiskSkill) => boolean): void {
    const { input, covered } = this;
    const { disk, predictions } = input.skills;
    const all = [...predictions.values()];
    const own = all.filter(({ state }) => state === 'loaded').map(({ skill }) => skill);
    const disabled = new Set(all.filter(({ state }) => state === 'disabled').map(({ skill }) => copyKey(skill)));
    for (const skill of new Set([...own, ...disk])) {
      const prediction = predictions.get(skill.realPath);
      const [key, isLoaded] = [copyKey(skill), prediction?.state === 'loaded'];
      if (!isWanted(skill) || !isSendable(skill, prediction) || (disabled.has(key) && !isLoaded)) continue;
      const fields = fileFields(
        { skill, prediction, path: prediction && isLoaded ? prediction.path : skill.locations[0].path },
        input,
      );
      const original = covered.get(key);
      if (original && fields.path && original.path !== fields.path) (original.copies ??= []).push(fields.path);
      const name = prediction?.source.plugin ? prediction.name.replace(/\s+/g, '-') : skill.name;
      if (!covered.has(key)) this.add({ name, description: skill.description, source: 'disk', ...fields }, skill);
    }
  }

  private add(skill: Skill, file: DiskSkill | undefined): void {
    this.skills.push(skill);
    if (file) this.covered.set(copyKey(file), skill);
  }

  private blockerOf(name: string, file: FoundSkill | undefined): Blocker | undefined {
    const { profile, history = {} } = this.input;
    const { cachesText, markers } = profile.skills;
    if (!canInvoke(name, profile.skills)) return 'name';
    if (!file) return undefined;
    const { skill, prediction } = file;
    if (prediction?.state === 'loaded' && prediction.blocker === 'duplicate') return 'duplicate';
    if ((skill.error ?? skill.warning)?.rule === 'not-utf8') return 'encoding';
    const isWatched = prediction?.path === skill.realPath && !prediction.source.plugin;
    const cached =
      cachesText && ((isWatched && history.reloaded) || history[cachesText])?.predictions.get(skill.realPath);
    if (cached && cached.skill.digest !== skill.digest) return 'edited';
    const wasDisabled = history.session?.predictions.get(skill.realPath)?.state === 'disabled';
    return wasDisabled && markers.listsDisabled ? 'enabledLater' : undefined;
  }
}

function servedSkills(listed: readonly ListedMcpSkill[]): Skill[] {
  const skills = listed
    .filter(({ entry }) => entry.frontmatter['user-invocable'] !== false)
    .map(({ server, entry: { uri, frontmatter } }) => ({
      ...mcpSkill(frontmatter.name, { server, uri }),
      description: frontmatter.description,
      hint: getString(frontmatter, 'argument-hint'),
    }));
  for (const namesakes of groupBy(skills, qualifiedName).values())
    if (namesakes.length > 1) for (const skill of namesakes) skill.location += `, ${skill.mcp?.uri}`;
  return skills;
}

/** An agent that reads skills from MCP servers itself, as the demo does, lists them too, as `server:name`. */
function withoutServed(skills: Skill[], served: Skill[]): Skill[] {
  const keys = new Set(served.map((skill) => `${qualifiedName(skill)} ${skill.description}`));
  return skills.filter(
    ({ source, path, name, description }) =>
      source !== 'entry' || path !== undefined || !keys.has(`${name.replace(/(?<=:.*):\d+$/, '')} ${description}`),
  );
}

export function buildCatalog(input: CatalogInput): Catalog {
  const { promptCapabilities, instructionsAllowed, filesystem } = input;
  const { syntax } = input.profile.skills;
  const builder = new CatalogBuilder(input);
  const { skills, commands, triggers } = builder;
  const hasEntries = promptCapabilities.skill !== 'none';
  if (hasEntries) builder.addEntries();
  else builder.addCommands();
  // The user configured the libraries, so they are offered on every agent.
  if (instructionsAllowed)
    builder.addUnlisted((skill) => (filesystem.shared && !hasEntries) || libraryLocation(skill) !== undefined);
  const names = new Set<string>();
  for (const skill of skills) {
    if (names.has(skill.name)) skill.duplicateName = true;
    names.add(skill.name);
  }
  if (syntax.position === 'anywhere') triggers.push(...names, ...input.skills.disk.map(({ name }) => name));
  const served = instructionsAllowed ? servedSkills(input.mcpSkills ?? []) : [];
  const all = [...withoutServed(skills, served), ...served];
  return { syntax, promptCapabilities, instructionsAllowed, skills: all, commands, triggers: [...new Set(triggers)] };
}
