import { ancestorsOf, baseName, joinPath } from '../paths';
import { getArray, getPath, getString, getStrings } from '../values';
import { DEFAULT_PROFILE, INVOCATION_FIELDS, namedSkill, skillsIn, SLASH_COMMANDS } from './default';
import {
  ANY_DEPTH,
  foldersUpToRoot,
  movablePath,
  plainName,
  qualifiedName,
  readManifest,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
  type Setting,
  type SkillSource,
  type SourceFile,
} from './discovery';
import { hideBehindPlaceholder } from './hiding';
import type { AgentProfile } from './profile';

const FOLDERS = skillsIn(['.github', '.agents', '.claude'], ['.copilot', '.agents']);
const MANIFESTS = ['plugin.json', '.plugin/plugin.json', '.github/plugin/plugin.json', '.claude-plugin/plugin.json'];
const COMMANDS =
  'add-dir allow-all autopilot blame chronicle compact context cwd env every after fleet init list-dirs mcp memory model permissions plan plugin remote rename research reset-allowed-tools review sandbox security-review session share skills subconscious usage';

function bareName(file: SourceFile): string {
  return plainName(file).replaceAll(' ', '-');
}

async function pluginSources(
  context: DiscoveryContext,
  root: string,
  name?: string,
  disabledBy?: Setting,
): Promise<SkillSource[]> {
  const manifest = await readManifest(context, root, MANIFESTS);
  const plugin = name ?? getString(manifest, 'name') ?? baseName(root);
  const declared = getStrings(manifest, 'skills');
  return [
    ...sourcesIn('plugin', [root], declared.length > 0 ? declared : ['skills'], { plugin, disabledBy }),
    ...sourcesIn('plugin', [root], ['.'], { plugin, disabledBy, rules: { depth: [0, 0] } }),
  ];
}

async function installedPlugins(context: DiscoveryContext, config: string): Promise<SkillSource[]> {
  const [configFile, settingsFile] = [joinPath(config, 'config.json'), joinPath(config, 'settings.json')];
  const enabled = getPath(await context.readJson(settingsFile), 'enabledPlugins');
  const sources: SkillSource[] = [];
  for (const [index, entry] of (getArray(await context.readJson(configFile), 'installedPlugins') ?? []).entries()) {
    const [name, market, root] = ['name', 'marketplace', 'cache_path'].map((key) => getString(entry, key));
    if (!name || !root) continue;
    const id = `${name}@${market}`;
    const [isOn, file, keys] =
      market && enabled
        ? [getPath(enabled, id), settingsFile, ['enabledPlugins', id]]
        : [getPath(entry, 'enabled'), configFile, ['installedPlugins', index, 'enabled']];
    sources.push(
      ...(await pluginSources(context, root, name, isOn ? undefined : { file, edit: { keys, value: true } })),
    );
  }
  return sources;
}

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const { cwd, home, env, args } = context;
  const valuesOf = (option: string): string[] => args.filter((_value, index) => args[index - 1] === option);
  const config = joinPath(cwd, valuesOf('--config-dir')[0] ?? movablePath(context, 'COPILOT_HOME', '.copilot'));
  const ancestors = ancestorsOf(cwd);
  const projects = (await foldersUpToRoot(context)) ?? ancestors.slice(0, ancestors.indexOf(home) + 1 || undefined);
  const file = joinPath(config, 'settings.json');
  const disabled = getStrings(await context.readJson(file), 'disabledSkills');
  const givenPlugins = await Promise.all(
    valuesOf('--plugin-dir').map((folder) => pluginSources(context, joinPath(cwd, folder))),
  );
  return {
    sources: [
      ...sourcesIn(
        'project',
        projects.filter((folder) => folder !== home),
        FOLDERS.project,
      ),
      ...sourcesIn('user', projects.includes(home) ? [home] : [], ['.github/skills']),
      ...sourcesIn('project', cwd === home ? [] : [cwd], ['.claude/commands'], {
        rules: { looseDepth: [0, 0], requires: [] },
      }),
      ...givenPlugins.flat(),
      ...sourcesIn('user', [config], ['skills']),
      // A moved home folder replaces the shared folder too.
      ...sourcesIn('user', config === joinPath(home, '.copilot') ? [home] : [], ['.agents/skills']),
      ...(await installedPlugins(context, config)),
      ...sourcesIn('user', [cwd], env.COPILOT_SKILLS_DIRS?.split(',').filter(Boolean) ?? []),
    ],
    // Over ACP it ignores this setting, but the user has still turned the skill off.
    disabledBy(found, name) {
      const value = disabled.filter((entry) => entry !== name && entry !== bareName(found));
      return value.length < disabled.length ? { file, edit: { keys: ['disabledSkills'], value } } : undefined;
    },
  };
}

export const copilot: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Copilot',
  name: /^copilot$/i,
  testedVersion: '1.0.102',
  launch: {
    command: ['copilot', '--acp'],
    package: '@github/copilot',
    autoApproval: { flags: /^--allow-all[\w-]*$/, options: /^--allow-tool$/i },
  },
  auth: {
    // A notice for each retry, with no separator, then the error and an indented hint.
    signedOutReply:
      /^(?:Info: [^.\n]*\. Retrying\.\.\.\s*)*Error: Authentication failed with provider (?:at \S+ )?\(HTTP \d+\)\.(?:\n +Check your .*)?\s*$/,
  },
  files: { ownState: /\/session-state\// },
  mcp: { rejectsStdio: true },
  skills: {
    markers: { hint: 'instructions for the skill' },
    folders: FOLDERS,
    discover,
    hide: hideBehindPlaceholder,
    loading: {
      depth: ANY_DEPTH,
      requires: ['frontmatter', 'strict YAML'],
      validName: {
        pattern: /^[a-z\d][\w.: -]{0,63}$/i,
        rule: 'have at most 64 ASCII letters, digits, spaces and the characters _ : . -, and start with a letter or digit',
      },
      maxDescription: 1024,
      nameOf: (file) => (bareName(file) === file.source.plugin ? bareName(file) : qualifiedName(file, bareName(file))),
      keyOf: bareName,
      duplicates: 'first',
      reservedNames: COMMANDS.split(' '),
    },
    pluginManifests: MANIFESTS,
    readsFields: [...INVOCATION_FIELDS, 'allowed-tools'],
    refresh: 'new chat',
    cachesSettings: true,
    syntax: { ...SLASH_COMMANDS, media: 'nowhere' },
  },
  tools: {
    ...DEFAULT_PROFILE.tools,
    skillUse: ({ title, rawInput }) => (title.startsWith('Using skill') ? namedSkill(rawInput, 'skill') : undefined),
  },
};
