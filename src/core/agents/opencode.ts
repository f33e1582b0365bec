import { ancestorsOf, joinPath } from '../paths';
import { DEFAULT_PROFILE, skillsIn, SLASH_COMMANDS } from './default';
import {
  ANY_DEPTH,
  foldersUpToRoot,
  movablePath,
  plainName,
  readSettings,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
} from './discovery';
import { deniedIn, isOff, namedSources, OWN_FOLDERS, sharedFolders } from './opencode-family';
import { OPENCODE_TOOLS } from './opencode-tools';
import type { AgentProfile } from './profile';

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const { cwd, home, env } = context;
  const projects = (await foldersUpToRoot(context)) ?? ancestorsOf(cwd);
  const configured = isOff(context, 'OPENCODE', 'PROJECT_CONFIG') ? [] : projects;
  const config = joinPath(movablePath(context, 'XDG_CONFIG_HOME', '.config'), 'opencode');
  const projectFolders = configured.map((folder) => joinPath(folder, '.opencode'));
  const userFolders = [
    joinPath(home, '.opencode'),
    ...(env.OPENCODE_CONFIG_DIR ? [joinPath(cwd, env.OPENCODE_CONFIG_DIR)] : []),
  ];
  const filesIn = (folders: string[]): string[] =>
    folders.flatMap((folder) => ['opencode.json', 'opencode.jsonc'].map((name) => joinPath(folder, name)));
  const settings = await readSettings(context, [
    joinPath(config, 'config.json'),
    ...filesIn([config]),
    ...(env.OPENCODE_CONFIG ? [joinPath(cwd, env.OPENCODE_CONFIG)] : []),
    ...filesIn([...configured.toReversed(), ...projectFolders, ...userFolders]),
  ]);
  const shared = sharedFolders(context, 'OPENCODE');
  const inShared = { rules: { readsDotFolders: true } };
  return {
    sources: [
      ...sourcesIn('project', projectFolders, OWN_FOLDERS),
      ...sourcesIn('project', projects, shared, inShared),
      ...sourcesIn('user', [config, ...userFolders], OWN_FOLDERS),
      ...sourcesIn('user', [home], shared, inShared),
      ...namedSources(context, settings),
    ],
    disabledBy: deniedIn(settings),
  };
}

export const opencode: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'OpenCode',
  name: /^opencode$/i,
  testedVersion: '1.19.5',
  launch: {
    command: ['opencode', 'acp'],
    package: 'opencode-ai',
    autoApproval: { variables: /^OPENCODE_PERMISSION$/ },
  },
  files: {
    ownState: /\/opencode\/plans\//,
    ownProjectFiles: /^\.opencode\/(?:\.gitignore|package(?:-lock)?\.json|bun\.lock)$/,
  },
  skills: {
    markers: { sameDescription: true },
    folders: skillsIn(['.opencode', '.agents', '.claude'], ['.config/opencode', '.agents', '.claude']),
    discover,
    // Nothing turns off one of two skills with the same name, so this turns off the folders that it shares with others.
    hide: () => ({ env: { OPENCODE_DISABLE_EXTERNAL_SKILLS: '1' } }),
    loading: {
      depth: ANY_DEPTH,
      readsInsideSkills: true,
      requires: ['frontmatter', 'name'],
      nameOf: plainName,
      // It reads the files concurrently, and the last to finish wins.
      duplicates: 'any',
      reservedNames: ['init', 'review'],
    },
    refresh: 'restart',
    cachesSettings: true,
    cachesText: 'process',
    syntax: {
      ...SLASH_COMMANDS,
      media: 'nowhere',
      shellPrefix: '!`',
      flattensArguments: true,
      pastesResources: true,
      replay: { expansion: /^[^]*?\nBase directory for this skill: (.+)\nRelative paths in this skill .*\n*/.source },
    },
  },
  tools: OPENCODE_TOOLS,
  usage: { ...DEFAULT_PROFILE.usage, countsLastRequestOnly: true },
};
