import { joinPath } from '../paths';
import { getString, getStrings } from '../values';
import { DEFAULT_PROFILE, INVOCATION_FIELDS, namedSkill, skillsIn, SLASH_COMMANDS } from './default';
import {
  foldersUpToRoot,
  movablePath,
  plainName,
  readSettings,
  sourcesIn,
  type Discovery,
  type DiscoveryContext,
} from './discovery';
import { hideBehindPlaceholder } from './hiding';
import type { AgentProfile, ToolCallFacts, ToolMeaning } from './profile';

const FOLDERS = skillsIn(['.factory', '.agents', '.agent']);

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const home = movablePath(context, 'FACTORY_HOME_OVERRIDE', '.');
  const projects = ((await foldersUpToRoot(context)) ?? [context.cwd]).filter((folder) => folder !== home);
  const settings = await readSettings(
    context,
    [...projects, home].flatMap((folder) =>
      ['settings.json', 'settings.local.json'].map((name) => joinPath(folder, '.factory', name)),
    ),
  );
  return {
    sources: [...sourcesIn('project', projects, FOLDERS.project), ...sourcesIn('user', [home], FOLDERS.user)],
    disabledBy({ skill, path }, name) {
      for (const { file, values } of settings) {
        const disabled = getStrings(values, 'disabledSkills');
        const value = disabled.filter((entry) => entry.toLowerCase() !== name);
        if (value.length < disabled.length) return { file, edit: { keys: ['disabledSkills'], value } };
      }
      return skill.switchedOffBy === 'enabled' ? { file: path } : undefined;
    },
  };
}

function meaningOf({ toolCallId, title, toolKind, rawInput }: ToolCallFacts): ToolMeaning {
  const input = (key: string): string | undefined => getString(rawInput, key);
  if (toolKind === 'execute' && input('command')) {
    const risk = input('riskLevel');
    const requestTitle = risk ? `Run this command? (${risk} risk)` : 'Run this command?';
    return { description: input('summary') ?? input('command'), requestTitle };
  }
  if (toolKind === 'edit') return { requestTitle: title.replaceAll('`', '') };
  if (title === 'Task') return { description: `Subagent: ${input('description') ?? ''}` };
  if (title.startsWith('Glob')) return { toolKind: 'search' };
  const markdown = title === 'Approve Spec' ? input('plan') : undefined;
  return markdown ? { plan: { id: toolCallId, markdown } } : {};
}

export const droid: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Droid',
  name: /^@factory\/cli$/,
  testedVersion: '0.215.0',
  launch: {
    command: ['droid', 'exec', '--output-format', 'acp-daemon'],
    package: 'droid',
    registry: { id: 'factory-droid', aliases: [] },
    autoApproval: { options: /^--auto$/ },
  },
  auth: { keyVariable: 'FACTORY_API_KEY', signedOutReply: /^Error: 401 .*\s*$/ },
  // As the registry starts it, a session that is given any MCP server fails to open.
  mcp: { rejectsStdio: true },
  files: { ownState: /\/\.factory\/specs\// },
  skills: {
    markers: { sameDescription: true },
    folders: FOLDERS,
    discover,
    hide: hideBehindPlaceholder,
    loading: {
      depth: [1, Infinity],
      readsDotFolders: true,
      requires: ['frontmatter', 'name', 'no BOM'],
      validName: { pattern: /^(?!-+$)[a-z\d-]+$/, rule: 'have only lowercase ASCII letters, digits and hyphens' },
      nameOf: plainName,
      duplicates: 'first',
    },
    readsFields: INVOCATION_FIELDS,
    refresh: 'new chat',
    cachesText: 'session',
    syntax: { ...SLASH_COMMANDS, media: 'after', runsCommandsAnywhere: true, flattensArguments: true },
  },
  tools: {
    ...DEFAULT_PROFILE.tools,
    skillUse: ({ title, rawInput }) => (title === 'Skill' ? namedSkill(rawInput, 'skill') : undefined),
    meaningOf,
    // After Stop has ended a command, it announces that call again without its name, and then replaces its terminal.
    repeatsEnd: ({ title, output }) => title === 'Tool call' || output === 'Error: Tool execution cancelled by user',
  },
};
