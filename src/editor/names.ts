// The ids that package.json contributes. Users' settings and key bindings depend on them.
export const CHAT_VIEW = 'skillet.chat';
export const CHAT_PANEL = 'skillet.chatPanel';
export const SKILLS_VIEW = 'skillet.skills';
export const REVIEW_SCHEME = 'skillet-review';
/** By name, because the language id is `skill` or `markdown`, by the editor's version. */
export const SKILL_FILES = { scheme: 'file', pattern: '**/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]' };

const CHAT_COMMANDS = [
  'focusChat',
  'newChat',
  'selectAgent',
  'restartAgent',
  'stop',
  'reviewRequest',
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
  'toggleFollow',
  'showLog',
  'showAuditLog',
  'openSettings',
  'refreshSkills',
  'openSkill',
  'insertSkill',
  'revealSkill',
  'fixSkill',
] as const;

const SETUP_COMMANDS = [
  'addAgent',
  'browseRegistry',
  'importAgents',
  'tryDemo',
  'signIn',
  'signOut',
  'setSecret',
  'deleteSecret',
  'checkAgent',
] as const;

const AUTHORING_COMMANDS = ['newSkill', 'trySkill'] as const;

const REVIEW_COMMANDS = [
  'reviewChanges',
  'keepAllChanges',
  'undoAllChanges',
  'keepChange',
  'undoChange',
  'nextChange',
  'previousChange',
  'undoRewind',
] as const;

export const COMMANDS = [...CHAT_COMMANDS, ...SETUP_COMMANDS, ...AUTHORING_COMMANDS, ...REVIEW_COMMANDS];

type Handlers<Names extends readonly string[]> = Record<Names[number], (...args: unknown[]) => unknown>;
export type Commands = Handlers<typeof CHAT_COMMANDS>;
export type SetupCommands = Handlers<typeof SETUP_COMMANDS>;
export type AuthoringCommands = Handlers<typeof AUTHORING_COMMANDS>;
export type ReviewCommands = Handlers<typeof REVIEW_COMMANDS>;
