/** How an agent without `skill` entries marks a command as a skill. Any one of these is enough. */
export interface Marks {
  /** Starts the command's name. It stays on the wire and out of the interface. */
  prefixes?: readonly string[];
  /** Ends the description. */
  suffix?: RegExp;
  /** The command's input hint. */
  hint?: string;
  /** Keys into the command's `_meta`, and the value there. */
  meta?: { keys: readonly string[]; value: string };
  /** Keys into the command's `_meta` that hold the skill's path. */
  metaPath?: readonly string[];
  /** A key of the update's `_meta` that lists `{ name, filePath }`. */
  details?: string;
  /** Every skill is marked, so an unmarked command is no skill, whatever lies on disk. */
  complete?: boolean;
}

export interface Dialect {
  title: string;
  /** Matches `info.name` in the agent's `initialize` response. */
  name: RegExp;
  /** The version that was run. Without one, the row rests on the RFD's table and the agent's documentation. */
  observed?: string;
  /** Its usual command on `PATH`, with the arguments that start it in ACP mode. */
  launch?: readonly string[];
  /** The environment variable that it reads an API key from. */
  keyVariable?: string;
  /** Without good credentials it ends a turn as if all were well, with this text or with none. */
  whenSignedOut?: RegExp | 'silence';
  /** It ignores or rejects stdio MCP servers, although ACP requires them. */
  refusesStdioMcp?: boolean;
  marks: Marks;
  /** The folders that it reads, relative to a workspace folder and to the home folder, strongest first. */
  folders: { project: readonly string[]; user: readonly string[] };
  /** What it reads under `additionalDirectories`. */
  addedRootFolders?: readonly string[];
  /** The frontmatter fields that it acts on, besides `name` and `description`. */
  readsFields?: readonly string[];
  /** Where in the text an invocation works. */
  position: 'start' | 'start, several' | 'anywhere';
  /** Where images and audio may stand relative to the invoking text block. Anything else goes into that block. */
  media: 'before' | 'after' | 'nowhere' | 'untried';
  /** When a new skill appears in its list. */
  refresh: 'at once' | 'new chat' | 'restart' | 'never';
  /** It runs !`shell` spans that it finds in a command's arguments. */
  runsShellInArguments?: boolean;
  /** It joins the words of a command's arguments with single spaces, which ruins code and lists. */
  flattensArguments?: boolean;
  /** It pastes an embedded resource among the user's words with no mark of its end, so one goes as a section. */
  pastesResources?: boolean;
  /** In a replay, the expanded skill that stands for the invocation. The group captures the skill's folder. */
  expansion?: RegExp;
  /** In a replay, text that the agent wrote and reports as the user's. */
  leak?: RegExp;
  /** In a replay, how it writes a mention of a resource (group `uri`) and its content (groups `uri` and `text`). */
  resources?: { mention: RegExp; content: RegExp };
  /** It reads a file before it creates one, and gives up if that read fails. */
  readsBeforeCreating?: boolean;
}

function skillsIn(project: readonly string[], user: readonly string[] = project): Dialect['folders'] {
  return { project: project.map((folder) => `${folder}/skills`), user: user.map((folder) => `${folder}/skills`) };
}

const CONTEXT_TAGS = {
  mention: /\[@[^\]\n]*\]\((?<uri>(?:file|skillet):\S*)\)/g,
  content: /\n?<context ref="(?<uri>[^"\n]*)">\n(?<text>[^]*?)\n<\/context>/g,
};
const INVOCATION_FIELDS = ['user-invocable', 'disable-model-invocation'];
const JETBRAINS_PATH = ['jetbrains', 'air', 'skillPath'];

/** For any other agent: ACP's own rule for commands, the common prefixes, and the folder that the RFD recommends. */
const DEFAULT_DIALECT: Dialect = {
  title: 'Any other agent',
  name: /^/,
  marks: { prefixes: ['$', 'skill:'] },
  folders: skillsIn(['.agents']),
  addedRootFolders: ['.agents/skills'],
  position: 'start',
  media: 'untried',
  refresh: 'restart',
};

/** Everything that differs between agents is a row here. No other code asks which agent it is talking to. */
export const DIALECTS: readonly Dialect[] = [
  {
    title: 'Codex',
    launch: ['codex-acp'],
    keyVariable: 'CODEX_API_KEY',
    name: /(?:^|\/)codex-acp$/,
    observed: '2.13.0',
    marks: { prefixes: ['$'], metaPath: JETBRAINS_PATH, complete: true },
    folders: skillsIn(['.agents', '.codex']),
    addedRootFolders: ['.agents/skills'],
    readsFields: ['metadata'],
    position: 'anywhere',
    media: 'after',
    refresh: 'at once',
    resources: CONTEXT_TAGS,
  },
  {
    title: 'Claude',
    launch: ['claude-agent-acp'],
    keyVariable: 'ANTHROPIC_API_KEY',
    name: /(?:^|\/)claude-(?:agent|code)-acp$/,
    observed: '0.101.0',
    marks: {
      suffix: / \((?:project|user)(?:, gitignored)?\)$/,
      meta: { keys: ['jetbrains', 'air', 'kind'], value: 'skill' },
      metaPath: JETBRAINS_PATH,
    },
    folders: skillsIn(['.claude']),
    addedRootFolders: ['.claude/skills'],
    readsFields: [...INVOCATION_FIELDS, 'allowed-tools', 'argument-hint', 'when_to_use', 'model', 'context'],
    position: 'start',
    media: 'before',
    refresh: 'at once',
    resources: CONTEXT_TAGS,
  },
  {
    title: 'OpenCode',
    launch: ['opencode', 'acp'],
    name: /^opencode$/i,
    observed: '1.19.5',
    marks: {},
    folders: skillsIn(['.opencode', '.agents', '.claude'], ['.config/opencode', '.agents', '.claude']),
    position: 'start',
    media: 'nowhere',
    refresh: 'restart',
    flattensArguments: true,
    pastesResources: true,
    runsShellInArguments: true,
    expansion: /^[^]*?\nBase directory for this skill: (.+)\nRelative paths in this skill .*\n*/,
  },
  {
    title: 'Gemini CLI',
    launch: ['gemini', '--acp'],
    keyVariable: 'GEMINI_API_KEY',
    name: /^gemini-cli$/,
    observed: '0.72.0',
    marks: { complete: true },
    folders: skillsIn(['.agents', '.gemini']),
    position: 'start',
    media: 'untried',
    refresh: 'never',
    leak: /^<session_context>[^]*?(?:<\/session_context>|$)/,
    resources: {
      mention: /@(?<uri>(?:file|skillet):\S+)/g,
      content:
        /(?:\s*--- Content from referenced context ---)?\nContent from @(?<uri>\S+):\n(?<text>[^]*?)(?=\nContent from @\S+:\n|$)/g,
    },
    readsBeforeCreating: true,
  },
  {
    title: 'Qwen Code',
    launch: ['qwen', '--acp'],
    keyVariable: 'OPENAI_API_KEY',
    name: /^qwen-code$/,
    observed: '0.24.4',
    marks: { details: 'availableSkillDetails', complete: true },
    folders: skillsIn(['.qwen', '.agents']),
    readsFields: [...INVOCATION_FIELDS, 'argument-hint', 'when_to_use', 'model'],
    position: 'start, several',
    media: 'after',
    refresh: 'new chat',
  },
  {
    title: 'Pi',
    launch: ['pi-acp'],
    whenSignedOut: 'silence',
    refusesStdioMcp: true,
    name: /^pi-acp$/,
    observed: '0.0.34',
    marks: { prefixes: ['skill:'], complete: true },
    folders: skillsIn(['.pi', '.agents'], ['.pi/agent', '.agents']),
    readsFields: ['disable-model-invocation'],
    position: 'start',
    media: 'after',
    refresh: 'new chat',
  },
  {
    title: 'Copilot',
    launch: ['copilot', '--acp'],
    whenSignedOut: /Error: Authentication failed/,
    refusesStdioMcp: true,
    name: /^copilot$/i,
    observed: '1.0.102',
    marks: { hint: 'instructions for the skill' },
    folders: skillsIn(['.github', '.agents', '.claude'], ['.copilot', '.agents', '.claude']),
    readsFields: [...INVOCATION_FIELDS, 'allowed-tools'],
    position: 'start',
    media: 'nowhere',
    refresh: 'new chat',
  },
  {
    ...DEFAULT_DIALECT,
    title: 'Goose',
    launch: ['goose', 'acp'],
    name: /^goose/i,
    marks: { meta: { keys: ['commandType'], value: 'Skill' }, metaPath: ['sourcePath'], complete: true },
    folders: skillsIn(['.agents', '.goose', '.claude']),
  },
  {
    ...DEFAULT_DIALECT,
    title: 'Kimi Code',
    launch: ['kimi', 'acp'],
    name: /^kimi/i,
    marks: { prefixes: ['skill:'], complete: true },
  },
  { ...DEFAULT_DIALECT, title: 'Mistral Vibe', launch: ['vibe-acp'], name: /mistral[- ]vibe|^vibe/i, marks: {} },
  {
    ...DEFAULT_DIALECT,
    title: 'Cursor',
    launch: ['cursor-agent', 'acp'],
    name: /^cursor/i,
    folders: skillsIn(['.agents', '.cursor', '.claude', '.codex']),
    readsFields: ['disable-model-invocation'],
  },
];

export function dialectOf(agentName: string): Dialect {
  return DIALECTS.find((dialect) => dialect.name.test(agentName)) ?? DEFAULT_DIALECT;
}

/** Every folder that some agent reads. */
export function allSkillFolders(scope: keyof Dialect['folders']): string[] {
  return [...new Set([DEFAULT_DIALECT, ...DIALECTS].flatMap((dialect) => dialect.folders[scope]))];
}

/** Where a new skill goes, for this agent to find it. The folder that most agents share comes first. */
export function preferredFolder({ folders }: Dialect, scope: keyof Dialect['folders']): string {
  return folders[scope].find((name) => name.startsWith('.agents')) ?? folders[scope][0] ?? '.agents/skills';
}
