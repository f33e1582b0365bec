import { ancestorsOf, joinPath } from '../paths';
import { skillsIn } from './default';
import {
  foldersUpToRoot,
  movablePath,
  readSettings,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
} from './discovery';
import { opencode } from './opencode';
import { deniedIn, isOff, namedSources, OWN_FOLDERS, sharedFolders } from './opencode-family';
import type { AgentProfile } from './profile';

const SETTINGS_FILES = ['kilo.json', 'kilo.jsonc', 'opencode.json', 'opencode.jsonc'];

function ownFoldersIn(roots: readonly string[]): string[] {
  return roots.flatMap((root) => ['.kilocode', '.kilo'].map((name) => joinPath(root, name)));
}

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const { cwd, home, env } = context;
  const repository = await foldersUpToRoot(context);
  const configured = isOff(context, 'KILO', 'PROJECT_CONFIG')
    ? []
    : (repository ?? ancestorsOf(cwd)).filter((folder) => folder !== home);
  const config = joinPath(movablePath(context, 'XDG_CONFIG_HOME', '.config'), 'kilo');
  const projectFolders = ownFoldersIn(configured);
  const userFolders = [...ownFoldersIn([home]), ...(env.KILO_CONFIG_DIR ? [joinPath(cwd, env.KILO_CONFIG_DIR)] : [])];
  const filesIn = (folders: string[]): string[] =>
    folders.flatMap((folder) => SETTINGS_FILES.map((name) => joinPath(folder, name)));
  const settings = await readSettings(context, [
    joinPath(config, 'config.json'),
    ...filesIn([config]),
    ...(env.KILO_CONFIG ? [joinPath(cwd, env.KILO_CONFIG)] : []),
    ...filesIn([...configured.toReversed(), ...projectFolders, ...userFolders]),
  ]);
  const shared = sharedFolders(context, 'KILO').toReversed();
  const confinedTo = await context.realPath(repository?.at(-1) ?? cwd);
  // It reads them in this order, and a later skill replaces an earlier one.
  const sources = [
    ...sourcesIn('user', [home], shared, { rules: { readsDotFolders: true } }),
    ...sourcesIn('project', repository ?? [cwd], shared, { rules: { readsDotFolders: true, confinedTo } }),
    ...sourcesIn('user', [config], OWN_FOLDERS.toReversed()),
    ...sourcesIn('project', projectFolders, OWN_FOLDERS.toReversed(), { rules: { confinedTo } }),
    ...sourcesIn('user', userFolders, OWN_FOLDERS.toReversed()),
    ...namedSources(context, settings),
  ];
  return { sources: sources.toReversed(), disabledBy: deniedIn(settings) };
}

export const kilo: AgentProfile = {
  ...opencode,
  title: 'Kilo',
  name: /^kilo$/i,
  testedVersion: '7.7.7',
  launch: { command: ['kilo', 'acp'], package: '@kilocode/cli', autoApproval: { variables: /^KILO_PERMISSION$/ } },
  files: {
    ownState: /\/kilo\/plans\//,
    ownProjectFiles: /^\.kilo(?:code)?\/(?:\.gitignore|package(?:-lock)?\.json|bun\.lock)$/,
  },
  skills: {
    ...opencode.skills,
    folders: skillsIn(['.kilo', '.kilocode', '.agents', '.claude'], ['.kilo', '.config/kilo', '.agents', '.claude']),
    discover,
    hide: () => ({ env: { KILO_DISABLE_EXTERNAL_SKILLS: '1' } }),
    loading: {
      ...opencode.skills.loading,
      duplicates: 'first',
      reservedNames: ['init', 'review', 'goal', 'resume-claude', 'resume-codex'],
    },
  },
};
