import { joinPath } from '../paths';
import { entryName } from '../skills/disk-skill';
import { getArray, getEntries, getPath, getString, getStrings, isRecord, parseJson } from '../values';
import { CODEX_TOOLS } from './codex-tools';
import { CONTEXT_TAGS, DEFAULT_PROFILE, JETBRAINS_PATH, skillsIn, SLASH_COMMANDS } from './default';
import {
  foldersUpToRoot,
  movablePath,
  qualifiedName,
  readManifest,
  resolvePath,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
  type SettingsFile,
  type SkillSource,
} from './discovery';
import type { Hiding, HidingRequest } from './hiding';
import type { AgentProfile } from './profile';

const MANIFESTS = [
  '.codex-plugin/plugin.json',
  '.claude-plugin/plugin.json',
  '.cursor-plugin/plugin.json',
  'plugin.json',
];

async function pluginSources(
  context: DiscoveryContext,
  config: string,
  { file, values }: SettingsFile,
): Promise<SkillSource[]> {
  const sources: SkillSource[] = [];
  for (const [id, entry] of getPath(values, 'features', 'plugins') === false ? [] : getEntries(values, 'plugins')) {
    const [name = '', market = ''] = id.split('@');
    const folder = joinPath(config, 'plugins/cache', market, name);
    const versions = (await context.list(folder)).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
    const root = joinPath(folder, versions.includes('local') ? 'local' : (versions.at(-1) ?? ''));
    const manifest = await readManifest(context, root, MANIFESTS);
    if (!manifest) continue;
    const declared = getStrings(manifest, 'skills').filter((path) => path.startsWith('./'));
    sources.push(
      ...sourcesIn(
        'plugin',
        [root],
        [...(declared.length > 0 ? declared : ['skills']), '.codex-plugin/migrated-command-skills'],
        {
          plugin: getString(manifest, 'name') ?? name,
          disabledBy: getPath(entry, 'enabled') === false ? { file } : undefined,
        },
      ),
    );
  }
  return sources;
}

/** The adapter lays this over the user's settings. */
function sessionConfig({ env }: Pick<DiscoveryContext, 'env'>): Record<string, unknown> {
  const config = parseJson(env.CODEX_CONFIG ?? '');
  return isRecord(config) ? config : {};
}

/** A project's settings cannot turn a skill off. */
function hide(request: HidingRequest): Hiding {
  const own = sessionConfig(request);
  const config = [
    ...(getArray(own, 'skills', 'config') ?? []),
    ...request.copies.map(({ skill }) => ({ path: skill.realPath, enabled: false })),
  ];
  const skills = { ...Object.fromEntries(getEntries(own, 'skills')), config };
  return { env: { CODEX_CONFIG: JSON.stringify({ ...own, skills }) } };
}

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const config = movablePath(context, 'CODEX_HOME', '.codex');
  const file = joinPath(config, 'config.toml');
  const values = await context.readToml(file);
  const markers = getArray(values, 'project_root_markers') && getStrings(values, 'project_root_markers');
  const projects = (await foldersUpToRoot(context, markers)) ?? [context.cwd];
  const switches = await Promise.all(
    [values, sessionConfig(context)]
      .flatMap((layer) => getArray(layer, 'skills', 'config') ?? [])
      .map(async (entry) => {
        const path = getString(entry, 'path');
        const realPath = path && (await context.realPath(resolvePath(context, config, path)));
        return { name: getString(entry, 'name'), realPath, isOff: getPath(entry, 'enabled') === false };
      }),
  );
  const areBundledOff = getPath(values, 'skills', 'bundled', 'enabled') === false;
  return {
    sources: [
      ...sourcesIn('project', projects, ['.agents/skills', '.codex/skills']),
      ...sourcesIn('project', context.additionalRoots, ['.agents/skills']),
      ...sourcesIn('user', [context.home], ['.agents/skills']),
      ...sourcesIn('user', [config], ['skills']),
      ...(await pluginSources(context, config, { file, values })),
      ...sourcesIn('built-in', [config], ['skills/.system'], { disabledBy: areBundledOff ? { file } : undefined }),
      ...sourcesIn('built-in', ['/etc/codex'], ['skills']),
    ],
    disabledBy: ({ skill }, name) =>
      switches.findLast((entry) => entry.name === name || entry.realPath === skill.realPath)?.isOff
        ? { file }
        : undefined,
  };
}

export const codex: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Codex',
  name: /(?:^|\/)codex-acp$/,
  testedVersion: '2.13.0',
  launch: {
    command: ['codex-acp'],
    package: '@agentclientprotocol/codex-acp',
    registry: { id: 'codex-acp', aliases: ['codex'] },
    autoApproval: {
      flags: /^--full-auto$/,
      options: /^--ask-for-approval$/i,
      variables: /^INITIAL_AGENT_MODE$/,
      restrictions: /^(?:untrusted|on-request)$/,
    },
  },
  // Its `_session/steering` answers early, and the message is dropped if the turn is then canceled.
  steering: { usesPrompt: true },
  auth: { keyVariable: 'CODEX_API_KEY' },
  skills: {
    markers: { prefixes: ['$'], metaPath: JETBRAINS_PATH, complete: true, listsDisabled: true },
    folders: skillsIn(['.agents', '.codex']),
    additionalRootFolders: ['.agents/skills'],
    discover,
    hide,
    loading: {
      depth: [0, 6],
      readsInsideSkills: true,
      skipsLinkedFiles: true,
      requires: ['frontmatter', 'description', 'no BOM'],
      validName: { pattern: /^.{1,64}$/su, rule: 'have at most 64 characters' },
      nameOf: (file) => qualifiedName(file, file.skill.declaredName ?? entryName(file.skill.realPath)),
      duplicates: 'none',
    },
    pluginManifests: MANIFESTS,
    // It takes the names of common variables for variables.
    invocableName: /^(?!(?:PATH|HOME|USER|SHELL|PWD|TMPDIR|TEMP|TMP|LANG|TERM|XDG_CONFIG_HOME)$)[\w:-]+$/i,
    readsFields: ['metadata'],
    // It watches the folders that existed when it started.
    refresh: 'restart',
    syntax: {
      ...SLASH_COMMANDS,
      triggerPrefix: '$',
      position: 'anywhere',
      media: 'after',
      replay: { resources: CONTEXT_TAGS },
    },
  },
  tools: CODEX_TOOLS,
};
