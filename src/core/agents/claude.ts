import { ancestorsOf, baseName, joinPath } from '../paths';
import { isSkillFileName } from '../skills/disk-skill';
import { getArray, getPath, getString, getStrings } from '../values';
import { CLAUDE_TOOLS } from './claude-tools';
import { CONTEXT_TAGS, DEFAULT_PROFILE, INVOCATION_FIELDS, JETBRAINS_PATH, skillsIn, SLASH_COMMANDS } from './default';
import {
  ANY_DEPTH,
  foldersUpToRoot,
  mergedEntries,
  movablePath,
  qualifiedName,
  readSettings,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
  type SettingsFile,
  type SkillSource,
  type SourceFile,
} from './discovery';
import type { Hiding, HidingRequest } from './hiding';
import type { AgentProfile } from './profile';

const MANIFEST = '.claude-plugin/plugin.json';
const MANAGED_FOLDERS = ['/etc/claude-code', '/Library/Application Support/ClaudeCode'];
/** It lists its older command files as it lists skills. */
const COMMAND_FILES = { rules: { looseDepth: ANY_DEPTH } };

/** A skill is identified by its folder, although it is listed under its declared name. */
function idOf(file: SourceFile): string {
  if (!isSkillFileName(file.path)) return qualifiedName(file, [...file.folders, file.entry].join(':'));
  return qualifiedName(file, file.source.plugin ? file.entry.replace(/[^\w-]/g, '-') : file.entry);
}

/** `listing` is the plugin's entry in its marketplace. */
async function pluginSources(context: DiscoveryContext, root: string, listing?: unknown): Promise<SkillSource[]> {
  const manifest = await context.readJson(joinPath(root, MANIFEST));
  const plugin = getString(manifest, 'name') ?? getString(listing, 'name') ?? baseName(root);
  const listed = getStrings(listing, 'skills');
  const isWholeMarketplace = listed.length > 0 && getString(listing, 'source') === './';
  const declared = [...getStrings(manifest, 'skills'), ...listed];
  const folders = isWholeMarketplace ? listed : ['skills', ...declared];
  const isOneSkill = declared.length === 0 && !(await context.realPath(joinPath(root, 'skills')));
  return [
    ...sourcesIn('plugin', [root], folders, { plugin, rules: { depth: [0, 1] } }),
    ...sourcesIn('plugin', isOneSkill ? [root] : [], ['.'], { plugin, rules: { depth: [0, 0] } }),
    ...sourcesIn('plugin', [root], ['commands'], { plugin, ...COMMAND_FILES }),
  ];
}

async function installedPlugins(
  context: DiscoveryContext,
  config: string,
  settings: SettingsFile[],
): Promise<SkillSource[]> {
  const folder = context.env.CLAUDE_CODE_PLUGIN_CACHE_DIR ?? joinPath(config, 'plugins');
  const installed = await context.readJson(joinPath(folder, 'installed_plugins.json'));
  const known = await context.readJson(joinPath(folder, 'known_marketplaces.json'));
  const extra = mergedEntries(settings, 'extraKnownMarketplaces');
  const sources: SkillSource[] = [];
  for (const [id, { file, value }] of mergedEntries(settings, 'enabledPlugins')) {
    const [name, marketName = ''] = id.split('@');
    const market = getPath(known, marketName) ?? extra.get(marketName)?.value;
    // A marketplace that is a local folder is read in place.
    const local = getString(market, 'source', 'source') === 'directory' && getString(market, 'source', 'path');
    const location = local || getString(market, 'installLocation');
    if (!location) continue;
    const catalog = await context.readJson(joinPath(context.cwd, location, '.claude-plugin/marketplace.json'));
    const listing = getArray(catalog, 'plugins')?.find((entry) => getString(entry, 'name') === name);
    const installs = getArray(installed, 'plugins', id) ?? [];
    const install =
      installs.find((entry) => getString(entry, 'projectPath') === context.cwd) ??
      installs.find((entry) => !getString(entry, 'projectPath')) ??
      installs[0];
    const inPlace = local && getString(listing, 'source');
    const root = inPlace ? joinPath(context.cwd, location, inPlace) : getString(install, 'installPath');
    if (!listing || !root) continue;
    const disabledBy = value ? undefined : { file, edit: { keys: ['enabledPlugins', id], value: true } };
    for (const source of await pluginSources(context, root, listing))
      sources.push({ ...source, pluginId: id, disabledBy });
  }
  return sources;
}

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const { cwd, home, env, additionalRoots } = context;
  const config = movablePath(context, 'CLAUDE_CONFIG_DIR', '.claude');
  const inRepository = await foldersUpToRoot(context);
  const homeAndAbove = ancestorsOf(home);
  const isBelowHome = ancestorsOf(cwd).includes(home);
  const projects = (inRepository ?? ancestorsOf(cwd)).filter(
    (folder) => !(isBelowHome && homeAndAbove.includes(folder)),
  );
  const settings = await readSettings(context, [
    joinPath(config, 'settings.json'),
    joinPath(cwd, '.claude/settings.json'),
    ...[inRepository?.at(-1) ?? cwd, cwd].map((folder) => joinPath(folder, '.claude/settings.local.json')),
  ]);
  const overrides = mergedEntries(settings, 'skillOverrides');
  const pluginFolders = env.CLAUDE_CODE_PLUGIN_DIRS?.split(home.startsWith('/') ? ':' : ';').filter(Boolean) ?? [];
  const plugins = await Promise.all([
    installedPlugins(context, config, settings),
    ...pluginFolders.map((folder) => pluginSources(context, joinPath(cwd, folder))),
  ]);
  return {
    sources: [
      ...sourcesIn('built-in', MANAGED_FOLDERS, ['.claude/skills']),
      ...sourcesIn('user', [config], ['skills']),
      ...sourcesIn('project', [...projects, ...additionalRoots], ['.claude/skills']),
      ...sourcesIn('user', [config], ['commands'], COMMAND_FILES),
      ...sourcesIn('project', projects, ['.claude/commands'], COMMAND_FILES),
      ...plugins.flat(),
    ],
    disabledBy(file) {
      const { file: settingsFile = '', value } = (!file.source.plugin && overrides.get(idOf(file))) || {};
      return value === 'off'
        ? { file: settingsFile, edit: { keys: ['skillOverrides', idOf(file)], value: 'on' } }
        : undefined;
    },
  };
}

/** A user's skill wins over a project's, and an override applies to both, so the test's copy gets another folder. */
function hide({ name, copies }: HidingRequest): Hiding {
  const skillOverrides = Object.fromEntries(
    copies.filter(({ source }) => !source.plugin).map((copy) => [idOf(copy), 'off']),
  );
  const enabledPlugins = Object.fromEntries(
    copies.flatMap(({ source }) => (source.pluginId ? [[source.pluginId, false]] : [])),
  );
  return {
    files: { '.claude/settings.local.json': { skillOverrides, enabledPlugins } },
    entry: name in skillOverrides ? `${name}-skill` : undefined,
  };
}

export const claude: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Claude',
  name: /(?:^|\/)claude-(?:agent|code)-acp$/,
  testedVersion: '0.101.0',
  launch: {
    command: ['claude-agent-acp'],
    package: '@agentclientprotocol/claude-agent-acp',
    registry: { id: 'claude-acp', aliases: ['claude', 'claude-code-acp'] },
    autoApproval: { options: /^--permission-mode$/i, restrictions: /^dontAsk$/ },
  },
  files: { ownState: /\/plans\/[^/]+\.md$|\/projects\/[^/]+\/memory\// },
  forkAfterMessage: (messageId) => ({ jetbrains: { air: { fork: { version: 1, messageId } } } }),
  steering: { usesPrompt: true },
  auth: { keyVariable: 'ANTHROPIC_API_KEY' },
  skills: {
    markers: {
      suffix: / \((?:project|user|managed|claude\.ai sync)(?:, gitignored)?\)$/,
      pluginLabel: /^\([^()\n]+\) /,
      meta: { keys: ['jetbrains', 'air', 'kind'], value: 'skill' },
      metaPath: JETBRAINS_PATH,
    },
    folders: skillsIn(['.claude']),
    additionalRootFolders: ['.claude/skills'],
    discover,
    hide,
    loading: {
      depth: [1, 1],
      readsDotFolders: true,
      requires: [],
      nameOf: (file) => (file.skill.declaredName && isSkillFileName(file.path) ? qualifiedName(file) : idOf(file)),
      keyOf: idOf,
      // A declared name loses to another skill's folder, and to a built-in command.
      invokedAs: (file) => (file.source.plugin || /\s/.test(file.entry) ? undefined : idOf(file)),
      duplicates: 'first',
      reservedNames: 'clear cost keybindings-help login logout mcp release-notes todos'.split(' '),
      conditionalField: 'paths',
    },
    pluginManifests: [MANIFEST],
    readsFields: [...INVOCATION_FIELDS, 'allowed-tools', 'argument-hint', 'when_to_use', 'model', 'context'],
    refresh: 'new chat',
    cachesText: 'session',
    reloadMs: 5000,
    syntax: { ...SLASH_COMMANDS, media: 'before', expandsMentions: true, replay: { resources: CONTEXT_TAGS } },
  },
  ...CLAUDE_TOOLS,
};
