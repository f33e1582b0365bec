import { getArray, getString } from '../values';
import { ANY_DEPTH, plainName, sourcesIn } from './discovery';
import type { AgentProfile, SkillSupport, SkillSyntax, SkillUse, ToolCallFacts, ToolMeaning } from './profile';

/** The folder that the proposal recommends, and that most agents read. */
export const SHARED_FOLDER = '.agents/skills';

export function skillsIn(project: readonly string[], user: readonly string[] = project): SkillSupport['folders'] {
  return { project: project.map((folder) => `${folder}/skills`), user: user.map((folder) => `${folder}/skills`) };
}

/** For an agent that reads only these folders, and the proposal's folder in each additional root. */
export function readsOnly(
  names: readonly string[],
): Pick<SkillSupport, 'folders' | 'additionalRootFolders' | 'discover'> {
  const [folders, additionalRootFolders] = [skillsIn(names), [SHARED_FOLDER]];
  return {
    folders,
    additionalRootFolders,
    discover: ({ cwd, additionalRoots, home }) =>
      Promise.resolve({
        sources: [
          ...sourcesIn('project', [cwd], folders.project),
          ...sourcesIn('project', additionalRoots, additionalRootFolders),
          ...sourcesIn('user', [home], folders.user),
        ],
      }),
  };
}

/** The skill that a field of a tool call's input names. */
export function namedSkill(rawInput: unknown, key: string): SkillUse | undefined {
  const name = getString(rawInput, key);
  return name ? { name } : undefined;
}

/** The arguments that several agents' tools share. */
export function commonMeaning({ toolCallId, toolKind, rawInput }: ToolCallFacts): ToolMeaning {
  if (toolKind === 'execute') return { description: getString(rawInput, 'description') };
  const markdown = toolKind === 'switch_mode' ? getString(rawInput, 'plan') : undefined;
  return markdown ? { plan: { id: toolCallId, markdown } } : {};
}

export const CONTEXT_TAGS = {
  mention: /\[@[^\]\n]*\]\((?<uri>(?:file|skillet):(?:[^\s()[]|\([^\s()[]*\))*)\)/.source,
  content: /\n?<context ref="(?<uri>[^"\n]*)">\n(?<text>[^]*?)\n<\/context>/.source,
};
export const INVOCATION_FIELDS = ['user-invocable', 'disable-model-invocation'];
export const JETBRAINS_PATH = ['jetbrains', 'air', 'skillPath'];

export const SKILL_COMMAND = /^\/skill:(\S+)/.source;

/** ACP's rule for commands: a slash and the name, at the start of the prompt. */
export const SLASH_COMMANDS: SkillSyntax = { commandPrefix: '/', position: 'start', media: 'untested' };

/** For any other agent: ACP's rule for commands, the common prefixes, and the folder that the proposal recommends. */
export const DEFAULT_PROFILE: AgentProfile = {
  title: 'Any other agent',
  name: /^/,
  launch: {
    autoApproval: {
      flags: /^--(?:yolo|dangerously-[\w-]+|trust-all-tools|auto-approve|always-approve|skip-permissions[\w-]*)$/,
      options: /^--allowed-?tools$/i,
      variables: /YOLO|AUTO_?APPROVE|ALLOW_ALL|(?:SKIP|BYPASS)_PERMISSIONS?/,
      restrictions: /^(?:plan|default|ask|deny|read-only|false|off|no|0)$/i,
    },
  },
  auth: {},
  mcp: {},
  files: {},
  skills: {
    markers: { prefixes: ['$', 'skill:'] },
    ...readsOnly(['.agents']),
    loading: {
      depth: ANY_DEPTH,
      requires: ['frontmatter', 'description', 'strict YAML'],
      nameOf: plainName,
      duplicates: 'first',
    },
    refresh: 'restart',
    syntax: { ...SLASH_COMMANDS, triggerPrefix: '$', replay: { invocation: SKILL_COMMAND } },
  },
  tools: {
    patchKey: 'diff',
    // Without a tool for skills, the model reads the file.
    skillUse: ({ toolKind, locations: [first, ...others] }) =>
      toolKind === 'read' && first && others.length === 0 ? { readPath: first.path } : undefined,
    meaningOf: commonMeaning,
  },
  usage: { modelOf: (meta) => getString(getArray(meta, 'quota', 'model_usage')?.[0], 'model') },
};
