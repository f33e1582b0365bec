// The ids that package.json contributes. Users' settings and key bindings depend on them.
export const CHAT_VIEW = 'skillet.chat';
export const CHAT_PANEL = 'skillet.chatPanel';
export const COMPARISON_PANEL = 'skillet.comparison';
export const TEST_RESULTS_PANEL = 'skillet.testResults';
export const SKILLS_VIEW = 'skillet.skills';
export const REVIEW_SCHEME = 'skillet-review';
/** Matched by file name, because the language id is `skill` or `markdown` depending on the VS Code version. */
export const SKILL_FILES = { scheme: 'file', pattern: '**/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]' };

const CHAT_COMMANDS = [
  'focusChat',
  'newChat',
  'selectAgent',
  'continueWithAgent',
  'restartAgent',
  'stop',
  'cycleMode',
  'reviewRequest',
  'allowRequest',
  'rejectRequest',
  'showHistory',
  'openInEditor',
  'renameChat',
  'forkChat',
  'exportChat',
  'closeChat',
  'deleteChat',
  'findInChat',
  'addSelection',
  'addFile',
  'askAboutSelection',
  'askAboutTerminalSelection',
  'runSkillOnSelection',
  'runSkillOnTerminalSelection',
  'fixProblem',
  'toggleFollow',
  'showLog',
  'showAuditLog',
  'openSettings',
] as const;

const AGENT_COMMANDS = [
  'addAgent',
  'manageAgents',
  'browseRegistry',
  'importAgents',
  'tryDemo',
  'signIn',
  'signOut',
  'setSecret',
  'deleteSecret',
  'checkAgent',
] as const;

const SKILL_COMMANDS = [
  'refreshSkills',
  'openSkill',
  'insertSkill',
  'revealSkill',
  'fixSkill',
  'newSkill',
  'trySkill',
  'shareSkill',
  'installSkill',
  'updateSkills',
  'updateSkill',
  'restoreSkills',
  'removeSkill',
  'chooseMcpSkillServers',
  'loadMcpSkill',
  'forgetMcpSkillApprovals',
] as const;

const REVIEW_COMMANDS = [
  'reviewChanges',
  'keepAllChanges',
  'undoAllChanges',
  'keepChange',
  'undoChange',
  'nextChange',
  'previousChange',
  'undoRewind',
  'redoChanges',
  'stageChanges',
  'draftCommitMessage',
  'addComment',
  'editComment',
  'saveComment',
  'cancelComment',
  'deleteComment',
] as const;

const COMPARE_COMMANDS = ['compareAgents', 'showComparison'] as const;

export const TEST_COMMANDS = [
  'testSkill',
  'createSkillTests',
  'configureSkillTests',
  'showSkillTestResults',
  'saveTestCase',
] as const;

const WORKTREE_COMMANDS = [
  'newChatInWorktree',
  'applyWorktree',
  'keepWorktreeBranch',
  'openWorktree',
  'discardWorktree',
  'showWorktreeActions',
  'manageWorktrees',
] as const;

export const COMMANDS = [
  ...CHAT_COMMANDS,
  ...AGENT_COMMANDS,
  ...SKILL_COMMANDS,
  ...REVIEW_COMMANDS,
  ...WORKTREE_COMMANDS,
  ...COMPARE_COMMANDS,
];

/** A view's menu passes no arguments, so the sidebar has its own `skillet.sidebar.<name>` for each that acts on a chat. */
export const SIDEBAR_COMMANDS: readonly (typeof COMMANDS)[number][] = [
  'newChat',
  'newChatInWorktree',
  'showHistory',
  'findInChat',
  'compareAgents',
  'openInEditor',
  'renameChat',
  'forkChat',
  'continueWithAgent',
  'exportChat',
  'closeChat',
  'deleteChat',
  'restartAgent',
  'signIn',
  'signOut',
  'checkAgent',
];

type Handlers<Names extends readonly string[]> = Record<Names[number], (...args: unknown[]) => unknown>;
export type ChatHandlers = Handlers<typeof CHAT_COMMANDS>;
export type AgentHandlers = Handlers<typeof AGENT_COMMANDS>;
export type SkillHandlers = Handlers<typeof SKILL_COMMANDS>;
export type CompareHandlers = Handlers<typeof COMPARE_COMMANDS>;
export type TestHandlers = Handlers<typeof TEST_COMMANDS>;
export type WorktreeHandlers = Handlers<typeof WORKTREE_COMMANDS>;
export type ReviewHandlers = Handlers<typeof REVIEW_COMMANDS>;
