import { joinPath } from '../paths';
import { getNumber, getPath, getString, getStrings } from '../values';
import { DEFAULT_PROFILE, INVOCATION_FIELDS, skillsIn, SLASH_COMMANDS } from './default';
import {
  movablePath,
  plainName,
  qualifiedName,
  readSettings,
  resolvePath,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
} from './discovery';
import { distrustIn, extensionSources, hideInSettings, listedAsDisabled } from './gemini-family';
import type { AgentProfile } from './profile';

const FOLDERS = skillsIn(['.qwen', '.agents']);

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const { cwd, home, env } = context;
  const config = movablePath(context, 'QWEN_HOME', '.qwen');
  const all = await readSettings(
    context,
    [config, joinPath(cwd, '.qwen')].map((folder) => joinPath(folder, 'settings.json')),
  );
  // The check is off by default, and does not hold back skills.
  const distrust =
    getPath(all[0]?.values, 'security', 'folderTrust', 'enabled') === true
      ? await distrustIn(context, joinPath(config, env.QWEN_CODE_TRUSTED_FOLDERS_PATH ?? 'trustedFolders.json'))
      : undefined;
  const settings = distrust ? all.slice(0, 1) : all;
  const directories = settings.flatMap(({ values }) => getStrings(values, 'skills', 'directories'));
  return {
    sources: [
      ...sourcesIn('project', cwd === home ? [] : [cwd], FOLDERS.project),
      ...sourcesIn('user', [config, joinPath(home, '.agents')], ['skills']),
      ...sourcesIn(
        'user',
        directories.map((path) => resolvePath(context, cwd, path)),
        ['.'],
      ),
      ...(await extensionSources(context, config, 'qwen')),
    ],
    disabledBy: (file, name) => listedAsDisabled(settings, [name, plainName(file)]),
    distrust,
  };
}

export const qwen: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Qwen Code',
  name: /^qwen-code$/,
  testedVersion: '0.24.4',
  launch: {
    command: ['qwen', '--acp'],
    package: '@qwen-code/qwen-code',
    autoApproval: { flags: /^-y$/, options: /^--approval-mode$/i },
  },
  files: { ownState: /\/\.qwen\/(?:tmp|plans|projects)\//, ownProjectFiles: /^\.qwen\/(?:tmp\/|settings\.json)/ },
  steering: {
    poll: {
      method: 'craft/drainMidTurnQueue',
      maxMessages: 10,
      response: (messages) => ({
        items: messages.map((blocks) => ({
          // It drops a link here.
          content: blocks.map((block) => (block.type === 'resource_link' ? { type: 'text', text: block.uri } : block)),
        })),
        hasQueuedPrompt: false,
      }),
    },
  },
  auth: { keyVariable: 'OPENAI_API_KEY' },
  skills: {
    markers: { details: 'availableSkillDetails', complete: true },
    folders: FOLDERS,
    discover,
    hide: (request) =>
      hideInSettings(
        '.qwen',
        request,
        request.copies.flatMap((copy) => (copy.source.plugin ? qualifiedName(copy) : [])),
      ),
    loading: {
      depth: [1, 1],
      readsDotFolders: true,
      requires: ['frontmatter', 'name', 'description'],
      validName: { pattern: /^[\p{L}\p{N}_:.-]+$/u, rule: 'have only letters, digits and the characters _ : . -' },
      nameOf: qualifiedName,
      duplicates: 'first',
    },
    pluginManifests: ['qwen-extension.json'],
    readsFields: [...INVOCATION_FIELDS, 'argument-hint', 'when_to_use', 'model'],
    refresh: 'new chat',
    cachesSettings: true,
    cachesText: 'session',
    reloadMs: 2000,
    syntax: { ...SLASH_COMMANDS, position: 'start, several', media: 'after' },
  },
  tools: {
    ...DEFAULT_PROFILE.tools,
    // When it asks for permission, only the request has the name.
    skillUse: ({ meta, rawInput, output }) =>
      getString(meta, 'toolName') === 'skill'
        ? { name: getString(rawInput, 'skill'), folder: /^Base directory for this skill: (.+)/.exec(output)?.[1] }
        : undefined,
  },
  usage: { ...DEFAULT_PROFILE.usage, requestTokensOf: (meta) => getNumber(meta, 'usage', 'totalTokens') },
};
