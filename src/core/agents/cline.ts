import { CLINE_TOOLS } from './cline-tools';
import { DEFAULT_PROFILE, skillsIn, SLASH_COMMANDS } from './default';
import { foldersUpToRoot, movablePath, plainName, sourcesIn, type Discovery, type DiscoveryContext } from './discovery';
import type { AgentProfile } from './profile';

const FOLDERS = skillsIn(['.agents', '.claude', '.cline', '.clinerules'], ['.agents', '.cline']);

async function discover(context: DiscoveryContext): Promise<Discovery> {
  const root = (await foldersUpToRoot(context))?.at(-1) ?? context.cwd;
  return {
    sources: [
      ...sourcesIn('user', [context.home], ['.agents/skills']),
      ...sourcesIn('user', [movablePath(context, 'CLINE_DIR', '.cline')], ['skills']),
      ...sourcesIn('project', [root], FOLDERS.project),
    ],
    disabledBy: ({ skill, path }) => (skill.switchedOffBy ? { file: path } : undefined),
  };
}

export const cline: AgentProfile = {
  ...DEFAULT_PROFILE,
  title: 'Cline',
  name: /^cline$/,
  testedVersion: '3.0.76',
  launch: { command: ['cline', '--acp'], package: 'cline' },
  auth: { keyVariable: 'CLINE_API_KEY' },
  mcp: { rejectsStdio: true },
  skills: {
    markers: { complete: true, listsNone: true, sendsNoList: true },
    folders: FOLDERS,
    discover,
    loading: {
      depth: [0, 1],
      readsDotFolders: true,
      requires: ['strict YAML'],
      nameOf: plainName,
      keyOf: (file) => plainName(file).toLowerCase(),
      duplicates: 'first',
    },
    omitsDescriptions: true,
    refresh: 'new chat',
    syntax: { ...SLASH_COMMANDS, takesOnlyText: true },
  },
  tools: CLINE_TOOLS,
};
