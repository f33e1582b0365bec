// How a profile describes where its agent finds skills. The host does the reading, so all of this stays pure.
import { ancestorsOf, joinPath } from '../paths';
import type { ChatRoots, DiskSkill, SkillFolder } from '../skills/disk-skill';
import { escapeRegExp, getEntries } from '../values';

/** What the agent's process is started with. */
export interface AgentEnvironment {
  home: string;
  env: Readonly<Record<string, string | undefined>>;
  args: readonly string[];
}

/** A file that is missing or invalid reads as undefined. When what was read changes, the discovery runs again. */
export interface DiscoveryContext extends ChatRoots, AgentEnvironment {
  readJson(path: string): Promise<unknown>;
  readToml(path: string): Promise<unknown>;
  /** The names in a folder, sorted. */
  list(path: string): Promise<string[]>;
  /** Undefined if nothing is at that path. */
  realPath(path: string): Promise<string | undefined>;
}

/** A skill's file, as found in one of the agent's sources. */
export interface SourceFile {
  skill: DiskSkill;
  source: SkillSource;
  path: string;
  /** The name of its folder, or of a loose file without its extension. */
  entry: string;
  /** The folders between the source and the file. */
  folders: readonly string[];
}

/** The least and the most folders between a source and a file. */
type Depth = readonly [number, number];
export const ANY_DEPTH: Depth = [0, Infinity];

/** Which files in a source an agent loads, and under which names. */
export interface LoadRules {
  depth: Depth;
  /** Set if Markdown files of any name are skills too. */
  looseDepth?: Depth;
  readsInsideSkills?: boolean;
  readsDotFolders?: boolean;
  /** It follows a link to a skill's folder, but not a link to its file. */
  skipsLinkedFiles?: boolean;
  /** It skips a skill that a link puts outside this real path. */
  confinedTo?: string;
  requires: readonly ('frontmatter' | 'name' | 'description' | 'strict YAML' | 'no BOM')[];
  /** Tested on the declared name, or else the folder's. `rule` completes "A name must…". */
  validName?: { pattern: RegExp; rule: string };
  maxDescription?: number;
  /** The name that it lists. */
  nameOf(file: SourceFile): string;
  /** Two skills with the same key are duplicates, even if their names differ. */
  keyOf?(file: SourceFile): string;
  /** The name to invoke, if the listed one may run something else. */
  invokedAs?(file: SourceFile): string | undefined;
  /** Of several skills with one name, an invocation runs the first, any one, or none. */
  duplicates: 'first' | 'any' | 'none';
  /** Its own commands that win over a skill of the same name. */
  reservedNames?: readonly string[];
  /** It holds back a skill with this frontmatter field until some condition is met. */
  conditionalField?: string;
}

/** A value in one of the agent's own settings files. */
export interface Setting {
  file: string;
  /** The change that the user needs, if the file is JSON. An undefined value removes the key. */
  edit?: { keys: readonly (string | number)[]; value: unknown };
}

export interface SkillSource {
  scope: Exclude<SkillFolder['scope'], 'library'>;
  path: string;
  /** The name of the plugin, extension or package that it belongs to. */
  plugin?: string;
  /** How the agent's settings refer to that plugin. */
  pluginId?: string;
  /** Only this file in the folder counts. */
  file?: string;
  needsTrust?: boolean;
  disabledBy?: Setting;
  /** How it differs from the profile's rules. */
  rules?: Partial<LoadRules>;
}

export interface Distrust {
  /** What else the agent refuses, besides the project's skills. Completes "It…". */
  otherEffects?: string;
  skipsMcpServers?: boolean;
  /** The setting that trusts the folder, or the environment variable that prevents that. */
  cause: Setting | { variable: string };
}

export interface Discovery {
  /** In order of precedence. */
  sources: readonly SkillSource[];
  disabledBy?(file: SourceFile, name: string): Setting | undefined;
  /** Set if the agent does not trust the working folder. */
  distrust?: Distrust;
}

export interface SettingsFile {
  file: string;
  values: unknown;
}

export function readSettings(context: DiscoveryContext, files: readonly string[]): Promise<SettingsFile[]> {
  return Promise.all([...new Set(files)].map(async (file) => ({ file, values: await context.readJson(file) })));
}

/** The entries of one object across several files. A later file wins. */
export function mergedEntries(
  settings: readonly SettingsFile[],
  ...keys: string[]
): Map<string, { file: string; value: unknown }> {
  return new Map(
    settings.flatMap(({ file, values }) => getEntries(values, ...keys).map(([key, value]) => [key, { file, value }])),
  );
}

/** The first of these JSON files that exists below a folder. */
export async function readManifest(
  context: DiscoveryContext,
  root: string,
  names: readonly string[],
): Promise<unknown> {
  const manifests = await Promise.all(names.map((name) => context.readJson(joinPath(root, name))));
  return manifests.find((manifest) => manifest !== undefined);
}

/** The working folder and its parents, up to the nearest one that has a marker. Undefined if none has. */
export async function foldersUpToRoot(
  context: Pick<DiscoveryContext, 'cwd' | 'realPath'>,
  markers: readonly string[] = ['.git'],
): Promise<string[] | undefined> {
  const folders = ancestorsOf(context.cwd);
  for (const [index, folder] of folders.entries())
    for (const marker of markers)
      if (await context.realPath(joinPath(folder, marker))) return folders.slice(0, index + 1);
  return undefined;
}

/** Each of the folders under each of the roots, root by root. */
export function sourcesIn(
  scope: SkillSource['scope'],
  roots: readonly string[],
  folders: readonly string[],
  rest: Partial<SkillSource> = {},
): SkillSource[] {
  return roots.flatMap((root) => folders.map((folder) => ({ scope, path: joinPath(root, folder), ...rest })));
}

/** Resolves a path from a setting, which may start with `~`. */
export function resolvePath({ home }: AgentEnvironment, base: string, path: string): string {
  return /^~(?:[\\/]|$)/.test(path) ? joinPath(home, `.${path.slice(1)}`) : joinPath(base, path);
}

/** The path in an environment variable, or else the usual one under the home folder. */
export function movablePath(context: DiscoveryContext, variable: string, usual: string): string {
  const moved = context.env[variable];
  return moved ? resolvePath(context, context.cwd, moved) : joinPath(context.home, usual);
}

export function matchesWildcard(pattern: string, text: string): boolean {
  return new RegExp(
    `^${escapeRegExp(pattern)
      .replace(/(?:\\\*)+/g, '.*')
      .replaceAll('\\?', '.')}$`,
    's',
  ).test(text);
}

/** The declared name, or else the folder's. */
export function plainName({ skill, entry }: Pick<SourceFile, 'skill' | 'entry'>): string {
  return skill.declaredName ?? entry;
}

/** A plugin's skill is named `plugin:name`. */
export function qualifiedName(file: SourceFile, name = plainName(file)): string {
  const { plugin } = file.source;
  return plugin && !name.startsWith(`${plugin}:`) ? `${plugin}:${name}` : name;
}
