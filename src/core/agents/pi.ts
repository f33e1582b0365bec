import { ancestorsOf, baseName, folderOf, joinPath, segmentsBelow } from '../paths';
import { getArray, getPath, getString, getStrings } from '../values';
import { DEFAULT_PROFILE, skillsIn, SKILL_COMMAND, SLASH_COMMANDS } from './default';
import {
  ANY_DEPTH,
  foldersUpToRoot,
  matchesWildcard,
  movablePath,
  plainName,
  resolvePath,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
  type Setting,
  type SkillSource,
  type SourceFile,
} from './discovery';
import { hideBehindPlaceholder } from './hiding';
import type { AgentProfile } from './profile';

const OWN_FOLDER = { looseDepth: [0, 0] } as const;
const SHARED_FOLDER = { looseDepth: [1, Infinity] } as const;
const FILTER = /^[!+-]|[*?]/;

/** A list of filters in a settings file. Relative paths in it start from `base`. */
interface Filters {
  file: string;
  keys: (string | number)[];
  list: string[];
  base?: string;
}

/** `-path` beats `+path`, which beats `!pattern`. */
function excludedBy({ path, source }: SourceFile, filters: Filters): Setting | undefined {
  const { file, keys, list, base = folderOf(source.path) } = filters;
  const paths = [path, folderOf(path)];
  const spellings = paths.flatMap((known) => [known, baseName(known), segmentsBelow(base, known)?.join('/') ?? known]);
  const exact = (sign: string): string[] =>
    list.filter((entry) => entry.startsWith(sign) && paths.includes(joinPath(base, entry.slice(1))));
  const patterns = list.filter(
    (entry) => entry.startsWith('!') && spellings.some((known) => matchesWildcard(entry.slice(1), known)),
  );
  const isIncluded = exact('+').length > 0;
  if (exact('-').length === 0 && (patterns.length === 0 || isIncluded)) return undefined;
  const value = [
    ...list.filter((entry) => !exact('-').includes(entry)),
    ...(patterns.length > 0 && !isIncluded ? [`+${path}`] : []),
  ];
  return { file, edit: { keys, value } };
}

function sourceAt(scope: SkillSource['scope'], path: string): SkillSource {
  return path.endsWith('.md')
    ? { scope, path: folderOf(path), file: baseName(path), rules: { ...OWN_FOLDER, depth: [0, 0] } }
    : { scope, path, rules: OWN_FOLDER };
}

function packageRoot(context: DiscoveryContext, base: string, source: string): string {
  const npm = /^npm:(@?[^@]+)/.exec(source)?.[1];
  const [, host, repository] =
    /^(?:git:|(?=\w+:\/\/))(?:\w+:\/\/)?(?:\w+@)?([^/:]+)[/:]([^@#]+?)(?:\.git)?(?:[@#].*)?$/.exec(source) ?? [];
  if (npm) return joinPath(base, 'npm/node_modules', npm);
  return host && repository ? joinPath(base, 'git', host, repository) : resolvePath(context, base, source);
}

/** The sources of one settings file, each with the filters that apply to it. */
async function readScope(
  context: DiscoveryContext,
  scope: 'project' | 'user',
  base: string,
  sharedRoots: readonly string[],
): Promise<Record<'folders' | 'packages', [SkillSource, Filters][]>> {
  const file = joinPath(base, 'settings.json');
  const values = await context.readJson(file);
  const list = getStrings(values, 'skills');
  const folders = [
    ...list.filter((entry) => !FILTER.test(entry)).map((entry) => sourceAt(scope, resolvePath(context, base, entry))),
    sourceAt(scope, joinPath(base, 'skills')),
    ...sourcesIn(scope, sharedRoots, ['.agents/skills'], { rules: SHARED_FOLDER }),
  ];
  const packages: [SkillSource, Filters][] = [];
  for (const [index, entry] of (getArray(values, 'packages') ?? []).entries()) {
    const root = packageRoot(context, base, getString(entry) ?? getString(entry, 'source') ?? '.');
    const manifest = getPath(await context.readJson(joinPath(root, 'package.json')), 'pi');
    // A pattern stands for the folder that it starts with.
    const declared = getStrings(manifest, 'skills')
      .filter((path) => !/^[!+-]/.test(path))
      .map((path) => path.replace(/[^/]*[*?].*/, ''));
    const paths = declared.length > 0 || (manifest && typeof entry === 'string') ? declared : ['skills'];
    const keys = ['packages', index, 'skills'];
    const disabledBy = getArray(entry, 'skills')?.length === 0 ? { file, edit: { keys, value: undefined } } : undefined;
    for (const path of paths)
      packages.push([
        { ...sourceAt('plugin', joinPath(root, path)), plugin: baseName(root), disabledBy },
        { file, keys, list: getStrings(entry, 'skills'), base: root },
      ]);
  }
  const needsTrust = scope === 'project';
  return {
    folders: folders.map((source) => [
      { ...source, needsTrust },
      { file, keys: ['skills'], list },
    ]),
    packages: packages.map(([source, filters]) => [{ ...source, needsTrust }, filters]),
  };
}

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const { cwd, home } = context;
  const config = movablePath(context, 'PI_CODING_AGENT_DIR', '.pi/agent');
  const projects = ((await foldersUpToRoot(context)) ?? ancestorsOf(cwd)).filter((folder) => folder !== home);
  const project = await readScope(context, 'project', joinPath(cwd, '.pi'), projects);
  const user = await readScope(context, 'user', config, [home]);
  const filters = new Map([...project.folders, ...user.folders, ...project.packages, ...user.packages]);

  const [file, realCwd] = [joinPath(config, 'trust.json'), (await context.realPath(cwd)) ?? cwd];
  const decisions = await context.readJson(file);
  const isTrusted =
    ancestorsOf(realCwd)
      .map((folder) => getPath(decisions, folder))
      .find((value) => typeof value === 'boolean') ??
    getString(await context.readJson(joinPath(config, 'settings.json')), 'defaultProjectTrust') === 'always';
  return {
    sources: [...filters.keys()],
    disabledBy(found) {
      const own = filters.get(found.source);
      return own && excludedBy(found, own);
    },
    distrust: isTrusted ? undefined : { cause: { file, edit: { keys: [realCwd], value: true } } },
  };
}

export const pi: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Pi',
  name: /^pi-acp$/,
  testedVersion: '0.0.34',
  launch: {
    command: ['pi-acp'],
    package: 'pi-acp',
    hasOneSession: true,
    needs: { command: 'pi', package: '@earendil-works/pi-coding-agent' },
  },
  auth: { isSilentWhenSignedOut: true },
  mcp: { rejectsStdio: true },
  skills: {
    markers: { prefixes: ['skill:'], complete: true },
    folders: skillsIn(['.pi', '.agents'], ['.pi/agent', '.agents']),
    discover,
    hide: hideBehindPlaceholder,
    loading: {
      depth: ANY_DEPTH,
      requires: ['frontmatter', 'description', 'strict YAML'],
      nameOf: plainName,
      duplicates: 'first',
    },
    readsFields: ['disable-model-invocation'],
    refresh: 'new chat',
    syntax: { ...SLASH_COMMANDS, media: 'after', replay: { invocation: SKILL_COMMAND } },
  },
};
