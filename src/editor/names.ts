// The ids that package.json contributes. Users' settings and key bindings depend on them.
export const CHAT_VIEW = 'skillet.chat';
export const CHAT_PANEL = 'skillet.chatPanel';
export const SKILLS_VIEW = 'skillet.skills';

export const COMMANDS = [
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

export type Commands = Record<(typeof COMMANDS)[number], (...args: unknown[]) => unknown>;
