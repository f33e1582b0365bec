// The messages between the extension host and a chat's webview.
import type { ComparisonMessage } from '../compare/view';
import type { Attachment, Draft, SkillChip } from './draft';
import type { ViewPatch } from './patches';
import type { ChatSnapshot } from './state';

export interface ChatTab {
  id: string;
  title: string;
  agentTitle: string;
  status: 'idle' | 'working' | 'waiting' | 'unread' | 'failed';
}

export interface AgentChoice {
  id: string;
  title: string;
}

export interface Mention {
  attachment: Attachment;
  detail: string;
  /** Picking it types this after the `@`, which lists more. */
  completion?: string;
}

/** The settings for the keys of the message box. */
export interface KeySettings {
  enterSteers: boolean;
  enterInsertsNewLine: boolean;
}

export type FocusTarget = 'composer' | 'find' | 'request';

/** `remote` is a path on the agent's machine, which the editor cannot check. */
export type PathKind = 'file' | 'folder' | 'missing' | 'remote';

export type HostMessage =
  | ComparisonMessage
  | { type: 'snapshot'; serial: number; chat: ChatSnapshot }
  | { type: 'patches'; serial: number; patches: ViewPatch[] }
  | { type: 'tabs'; tabs: ChatTab[] }
  | { type: 'agents'; agents: AgentChoice[] }
  /** Set while the user has no agent of their own: the titles of those found on `PATH`. */
  | { type: 'suggestedAgents'; titles?: string[] }
  /** The active file or selection, unless it is not to be shared. */
  | { type: 'editorContext'; context?: Attachment }
  | ({ type: 'keySettings' } & KeySettings)
  | { type: 'mentions'; query: string; mentions: Mention[] }
  /** Answers `attachData` and `attachUris`, after the patch that adds their chips. */
  | { type: 'attached'; chatId: string; wasAdded: boolean }
  | { type: 'pathKinds'; chatId: string; kinds: [path: string, kind: PathKind][] }
  /** With `force`, the page takes focus even if VS Code has not given it focus. */
  | { type: 'focus'; on: FocusTarget; force?: boolean };

export type FormValue = string | number | boolean | string[];

export type Answer =
  | { action: 'choose'; optionId: string }
  | { action: 'accept'; values?: Record<string, FormValue> }
  | { action: 'decline' | 'cancel' };

/** The editor's commands that a button in the chat may run. */
export const VIEW_COMMANDS = [
  'showLog',
  'manageAgents',
  'manageTrust',
  'signIn',
  'continueWithAgent',
  'addAgent',
  'browseRegistry',
  'importAgents',
  'newSkill',
  'installSkill',
  'saveTestCase',
  'applyWorktree',
  'showWorktreeActions',
] as const;

export const QUEUE_ACTIONS = ['edit', 'remove', 'steer', 'moveUp', 'moveDown'] as const;
export type QueueAction = (typeof QUEUE_ACTIONS)[number];

/** Without an `id`, a review action is on all files. */
export type ReviewAction =
  | { type: 'review'; action: 'open' | 'keep' | 'undo' | 'redo' | 'commit'; id?: string }
  | { type: 'openTurnChanges'; turnId: string }
  | { type: 'rewind'; rowId: string; how: 'restore' | 'edit' };

/** What the user does in one chat. */
export type ChatAction =
  | ReviewAction
  | { type: 'draft'; draft: Draft }
  /** With `rejects`, the message is the reason for rejecting that request. */
  | { type: 'send'; draft: Draft; context?: Attachment; steers?: boolean; rejects?: string }
  | { type: 'updateQueued'; id: string; draft: Draft; isFinal: boolean }
  /** Without a `chip`, the comment is deleted. */
  | { type: 'setComment'; id: string; chip?: Attachment }
  | {
      type:
        | 'stop'
        | 'retry'
        | 'retryTurn'
        | 'resumeQueue'
        | 'restart'
        | 'trustFolder'
        | 'dismissDistrust'
        | 'pickAgent'
        | 'pickFolder'
        | 'select'
        | 'focused'
        | 'openPlan'
        | 'close'
        | 'attachFiles';
    }
  /** A rejection takes along the `reason`, and the comments on a plan. */
  | { type: 'answer'; requestId: string; answer: Answer; reason?: string }
  | { type: 'queued'; id: string; action: QueueAction }
  | { type: 'pickOption'; optionId?: string }
  | { type: 'cancelWork' | 'openOutput' | 'openHandover'; rowId: string }
  | { type: 'leaveOutSkill'; name: string }
  | { type: 'toggleContext'; file: string }
  | { type: 'openSkill'; chip: SkillChip }
  | { type: 'openAttachment'; attachment: Attachment }
  | { type: 'openLink'; href: string }
  | { type: 'openPath'; path: string; line?: number }
  /** `source` is a tool call's row or a permission request, and `index` is the diff's index in its content. */
  | { type: 'openDiff'; source: string; index: number }
  | { type: 'copy' | 'insertAtCursor'; text: string }
  | { type: 'insertIntoTerminal'; text: string; language: string }
  | { type: 'findMentions'; query: string }
  | { type: 'attachData'; name: string; mimeType: string; data: string; placeholder?: string }
  | { type: 'attachUris'; uris: string[] }
  | { type: 'command'; command: (typeof VIEW_COMMANDS)[number]; argument?: string };

/** `ready` asks for a snapshot: at the start, and after a gap in the serial numbers. */
export type ViewMessage =
  | { type: 'ready' }
  | { type: 'action'; chatId: string; action: ChatAction }
  | { type: 'checkPaths'; chatId: string; paths: string[] };

export const MAX_PATHS_PER_CHECK = 200;

/** The largest image, audio clip or other file that can be attached whole. */
export const MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024;
