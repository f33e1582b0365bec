import { joinPath } from '../paths';
import { getPath } from '../values';
import { DEFAULT_PROFILE, skillsIn, SLASH_COMMANDS } from './default';
import {
  movablePath,
  plainName,
  readSettings,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
  type Distrust,
} from './discovery';
import { distrustIn, extensionSources, hideInSettings, listedAsDisabled, UNTRUSTED_EFFECTS } from './gemini-family';
import type { AgentProfile } from './profile';

const FOLDERS = skillsIn(['.agents', '.gemini']);

async function distrustOf(
  context: DiscoveryContext,
  config: string,
  userSettings: unknown,
): Promise<Distrust | undefined> {
  const { env, args } = context;
  const variable =
    (env.GEMINI_RESTRICTED_MODE === 'true' && 'GEMINI_RESTRICTED_MODE') ||
    (env.GEMINI_CLI_TRUST_WORKSPACE === 'false' && 'GEMINI_CLI_TRUST_WORKSPACE');
  if (variable) return { otherEffects: UNTRUSTED_EFFECTS, skipsMcpServers: true, cause: { variable } };
  const isCheckOff =
    env.GEMINI_CLI_TRUST_WORKSPACE === 'true' ||
    args.includes('--skip-trust') ||
    getPath(userSettings, 'security', 'folderTrust', 'enabled') === false;
  return isCheckOff
    ? undefined
    : distrustIn(context, joinPath(config, env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? 'trustedFolders.json'));
}

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const home = movablePath(context, 'GEMINI_CLI_HOME', '.');
  const config = joinPath(home, '.gemini');
  const all = await readSettings(
    context,
    [config, joinPath(context.cwd, '.gemini')].map((folder) => joinPath(folder, 'settings.json')),
  );
  const distrust = await distrustOf(context, config, all[0]?.values);
  const settings = distrust ? all.slice(0, 1) : all;
  const mainSwitch = settings.findLast(({ values }) => getPath(values, 'skills', 'enabled') !== undefined);
  const allOff =
    mainSwitch && getPath(mainSwitch.values, 'skills', 'enabled') === false
      ? { file: mainSwitch.file, edit: { keys: ['skills', 'enabled'], value: true } }
      : undefined;
  return {
    sources: [
      ...sourcesIn('project', [context.cwd], FOLDERS.project, { needsTrust: true }),
      ...sourcesIn('user', [home], FOLDERS.user),
      ...(await extensionSources(context, config, 'gemini')).toReversed(),
    ],
    disabledBy: (_file, name) => allOff ?? listedAsDisabled(settings, [name]),
    distrust,
  };
}

export const gemini: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Gemini CLI',
  name: /^gemini-cli$/,
  testedVersion: '0.72.0',
  launch: {
    command: ['gemini', '--acp'],
    package: '@google/gemini-cli',
    autoApproval: { flags: /^-y$/, options: /^--approval-mode$/i },
  },
  auth: { keyVariable: 'GEMINI_API_KEY' },
  files: { readsBeforeCreating: true, ownState: /\/\.gemini\/tmp\// },
  skills: {
    markers: { complete: true, listsNone: true },
    folders: FOLDERS,
    discover,
    hide: (request) => hideInSettings('.gemini', request),
    trustVariables: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
    loading: {
      depth: [0, 1],
      requires: ['frontmatter', 'name', 'description'],
      nameOf: (file) => plainName(file).replace(/[:\\/<>*?"|]/g, '-'),
      duplicates: 'first',
    },
    refresh: 'new chat',
    cachesSettings: true,
    syntax: {
      ...SLASH_COMMANDS,
      replay: {
        injectedText: /^<session_context>[^]*?(?:<\/session_context>|$)/.source,
        resources: {
          mention: /@(?<uri>(?:file|skillet):\S+)/.source,
          content:
            /(?:\s*--- Content from referenced context ---)?\nContent from @(?<uri>\S+):\n(?<text>[^]*?)(?=\nContent from @\S+:\n|$)/
              .source,
        },
      },
    },
  },
  tools: {
    ...DEFAULT_PROFILE.tools,
    skillUse: ({ toolCallId, title, output }) =>
      toolCallId.startsWith('activate_skill')
        ? { name: /^"(.+?)"/.exec(title)?.[1], folder: /Resources loaded from `(.+)`:/.exec(output)?.[1] }
        : undefined,
  },
};
