import type { Attachment, Draft, SkillChip } from './draft';
import type { Filesystem, PathContext } from '../paths';
import type { acp, Block } from '../protocol';
import type { ReviewSummary } from '../review/summary';
import { EMPTY_CATALOG, type Catalog } from '../skills/catalog';
import type { SkillDetails } from '../skills/describe';
import type { McpChip, McpSkillVersion } from '../skills/mcp-skill';

export type Content = Block | { type: 'unknown'; name: string };

export interface FileChange {
  operation: string;
  path?: string;
  oldPath?: string;
}

export interface DiffContent {
  type: 'diff';
  changes: FileChange[];
  /** A unified diff of some or all of the changes. */
  patch?: string;
  /** Both sides of the one change, where the agent gave them. */
  texts?: { before: string; after: string };
}

export type ToolContent =
  Content | DiffContent | { type: 'terminal'; terminalId: string } | { type: 'session'; sessionId: string };

interface RowBase {
  id: string;
  /** The subagent row that this row is nested in. */
  parent?: string;
  /** Set if another row shows what this one says. */
  isHidden?: boolean;
}

export interface UserRow extends RowBase {
  kind: 'user';
  content: Content[];
  /** Set on a message sent from here: what the user composed, before it was translated for the agent. */
  draft?: Draft;
  /** The active file or selection that went with it. */
  context?: Attachment;
  /** The agent's id for a message sent from here. */
  messageId?: string;
  /** It joined a running turn, and did not start one. */
  isSteered?: boolean;
}

export interface MessageRow extends RowBase {
  kind: 'agent' | 'thought';
  content: Content[];
  /** Marks a message to or from a session that this chat does not show. It is collapsed, as a thought is. */
  isBetweenAgents?: boolean;
}

export interface UsedSkill extends SkillDetails {
  name: string;
  /** The path on the agent's machine. */
  path?: string;
}

/** How the user answered a permission request. */
export type Decision = 'allowed' | 'rejected';

export interface ToolRow extends RowBase {
  kind: 'tool';
  toolCallId: string;
  title: string;
  toolKind: string;
  /** The protocol's status, or `unfinished` if the turn ended without one. */
  status: string;
  content: ToolContent[];
  locations: { path: string; line?: number }[];
  rawInput?: unknown;
  rawOutput?: unknown;
  /** Set if the model activated a skill with this call. */
  skill?: UsedSkill;
  /** What the call does, in words, where the agent's title does not say so. */
  description?: string;
  /** A command's exit code, if it has no terminal to report it. */
  exitCode?: number;
  /** Without the time spent waiting for permission. */
  durationMs?: number;
  permission?: Decision;
  /** What cut it short, which agents report as a failure or even as a success. */
  endedBy?: 'stop' | 'kill';
  canCancel: boolean;
}

/** Shown inside the tool calls that refer to it. */
export interface TerminalRow extends RowBase {
  kind: 'terminal';
  terminalId: string;
  command?: string;
  output: string;
  exit?: { code?: number; signal?: string };
  canCancel: boolean;
}

export interface NoticeRow extends RowBase {
  kind: 'notice';
  severity: 'info' | 'warning' | 'error';
  title: string;
  description?: string;
  /** A late reply makes `emptyTurn` untrue, and `turnFailed` offers Retry. */
  code?: 'emptyTurn' | 'turnFailed';
}

export interface Todo {
  content: string;
  status: string;
}

/** A todo list, or with `markdown` a written plan. */
export interface PlanRow extends RowBase {
  kind: 'plan';
  entries: Todo[];
  markdown?: string;
  decision?: Decision;
}

/** A form that the user has answered or declined. */
export interface QuestionRow extends RowBase {
  kind: 'question';
  message: string;
  answers: { question: string; answer: string }[];
  outcome: 'answered' | 'declined' | 'canceled';
}

export interface Cost {
  amount: number;
  currency: string;
}

/** The last row of a turn. */
export interface TurnRow extends RowBase {
  kind: 'turn';
  agentTitle: string;
  model?: string;
  durationMs?: number;
  tokens?: number;
  cost?: Cost;
}

export interface CompactionRow extends RowBase {
  kind: 'compaction';
  status: string;
  content: Content[];
  error?: string;
}

export interface SubagentRow extends RowBase {
  kind: 'subagent';
  sessionId: string;
  title: string;
  description?: string;
  status: string;
  canCancel: boolean;
}

/** The chat continues with another agent from here. */
export interface HandoverRow extends RowBase {
  kind: 'handover';
  fromId: string;
  /** The agents' titles. */
  from: string;
  to: string;
  /** Set if the agent resumes its session, and gets only the rows after this one. */
  sinceId?: string;
  skills: SkillChip[];
  /** The `skillId` of those that cannot be sent to this agent, or are past the limit. */
  unsentSkills: string[];
  /** For the user: what the agent gets, and what it does not. */
  included: string[];
  leftOut: string[];
  /** What went with the first message after it. Until then, it is undefined. */
  sentText?: string;
}

/** Rows never change in place: a patch replaces the object, so a view can compare by identity. */
export type Row =
  | UserRow
  | MessageRow
  | ToolRow
  | TerminalRow
  | NoticeRow
  | PlanRow
  | QuestionRow
  | CompactionRow
  | SubagentRow
  | HandoverRow
  | TurnRow;

export interface PermissionRequest {
  kind: 'permission';
  id: string;
  title: string;
  description?: string;
  command?: string;
  /** Where the command would run, if not in the chat's own folder. */
  folder?: string;
  /** The tool call in question, with what the request adds to it. */
  tool?: ToolRow;
  /** Set if Skillet asks whether the agent may read or write the file that `command` names. */
  fileAccess?: 'read' | 'edit';
  /** The plan to approve, as Markdown. */
  plan?: string;
  /** Set if Skillet asks whether to send this skill, with what the user should know as plain text, the warning first. */
  skill?: { chip: McpChip; facts: string[] };
  options: { optionId: string; name: string; kind: string }[];
}

export interface QuestionRequest {
  kind: 'question';
  id: string;
  message: string;
  form: acp.ElicitationSchema;
  /** The fields whose answers must not be shown or stored. */
  secretKeys: string[];
}

export interface LinkRequest {
  kind: 'link';
  id: string;
  message: string;
  url: string;
}

/** Something that the agent is waiting for the user to answer. */
export type PendingRequest = PermissionRequest | QuestionRequest | LinkRequest;

export type ConfigOption = { id: string; name: string; category?: string } & (
  | { type: 'boolean'; value: boolean }
  | { type: 'select'; value: string; choices: { value: string; name: string; description?: string; group?: string }[] }
);

export interface Failure {
  title: string;
  reason: string;
  /** The end of the agent's stderr. */
  detail?: string;
  /** The HTTP status with which a remote agent rejected the connection. */
  httpStatus?: number;
  /** No agent has the chat's id. */
  isAgentMissing?: boolean;
}

export type Connection = { phase: 'offline' | 'untrusted' | 'starting' | 'ready' } | ({ phase: 'failed' } & Failure);

/** `sending` lasts until the agent accepts the message. `stuck` is a stop that the agent ignores. */
export type TurnPhase = 'idle' | 'sending' | 'running' | 'stopping' | 'stuck';

export interface QueuedMessage {
  id: string;
  draft: Draft;
  /** The active file or selection when it was sent. */
  context?: Attachment;
}

/** A cursor lies before the user's message `messageId`, or after the row `rowId`. */
export interface Cursor {
  id: string;
  sessionId?: string;
  messageId?: string;
  rowId?: string;
  canFork: boolean;
}

/** What a chat keeps of an agent that it has left, in order to go back. */
export interface EarlierAgent extends Pick<
  SavedFields,
  'agentId' | 'sessionId' | 'configValues' | 'defaultValues' | 'usage'
> {
  /** The handover row before which its session has everything. */
  leftAtId: string;
}

/** The fields that are stored with the rows. */
export interface SavedFields {
  agentId: string;
  agentTitle: string;
  cwd: string;
  /** The chat's other folders. The agent gets them if it supports `additionalDirectories`. */
  additionalRoots: readonly string[];
  /** Set if `cwd` is in a git worktree that Skillet made. `source` is the workspace folder that it was made from. */
  worktree?: { id: string; branch: string; source: string };
  sessionId?: string;
  /** The chat came from the agent's own history, so its session holds messages that we may not have. */
  imported?: boolean;
  /** Counts the times that a session was opened. A restarted agent may use its old ids again. */
  epoch: number;
  title?: string;
  /** The user named the chat, so the agent's titles no longer apply. */
  renamed?: boolean;
  draft: Draft;
  /** Stored, so that a turn which a reload or a kill cuts off is known to be incomplete. */
  turn: TurnPhase;
  /** A message that has left the composer and that the agent has not accepted yet. */
  outgoing?: QueuedMessage;
  queue: QueuedMessage[];
  /** The config options that the user picked, by id. */
  configValues: Record<string, string | boolean>;
  /** The value that each option had before anyone chose one. */
  defaultValues?: Record<string, string | boolean>;
  usage?: { used: number; size: number; cost?: Cost };
  cursors?: Cursor[];
  /** From format 1: what the agent must be told with the next message, such as that its edits were undone. */
  pendingContext?: string[];
  /** Its session is new, so the next message carries the conversation so far. */
  needsTranscript?: boolean;
  earlierAgents?: EarlierAgent[];
  /** The files that the user does not want sent as the editor's context. */
  leftOutFiles?: string[];
  /** The skills from MCP servers that were sent. Their other files can be read only through these manifests. */
  mcpSkills?: McpSkillVersion[];
}

/** A limit on the account's usage that is near, or reached. */
export interface RateLimit {
  /** Such as "5-hour limit". */
  name: string;
  isReached: boolean;
  usedPercent?: number;
  /** In milliseconds since the epoch. */
  resetsAt?: number;
}

export interface ChatFields extends SavedFields {
  id: string;
  /** The host's latest addition to the draft. A composer applies it to what it holds, which may be a keystroke ahead. */
  insertion: {
    serial: number;
    parts: Draft;
    at: 'top' | 'cursor' | 'all';
    placeholder?: string;
    removedCommentId?: string;
  };
  connection: Connection;
  /** Why the last message returned to the draft. */
  sendError?: string;
  /** Set while the agent seems to lack credentials. */
  signInMessage?: string;
  /** Set while the agent does not trust the chat's folder. It says what that costs. */
  distrustMessage?: string;
  rateLimit?: RateLimit;
  /** Set while queued messages wait for the user, and not for the turn's end. */
  isQueuePaused?: boolean;
  /** This many messages at the front of the queue are on their way to the agent. */
  urgentCount?: number;
  /** The queued message that the message box is editing. The draft waits in the meantime. */
  editedId?: string;
  /** A message can join the agent's running turn. */
  canSteer?: boolean;
  requests: PendingRequest[];
  catalog: Catalog;
  filesystem: Filesystem;
  pathContext: PathContext;
  options: ConfigOption[];
  suggestions: Content[][];
  /** The ids of the rows that keep working outside the turn. */
  background: string[];
  review: ReviewSummary;
}

export interface ChatSnapshot {
  fields: ChatFields;
  rows: Row[];
}

export type InitialFields = Pick<SavedFields, 'agentId' | 'agentTitle' | 'cwd'> & Partial<SavedFields>;

export function initialFields(id: string, saved: InitialFields): ChatFields {
  return {
    additionalRoots: [],
    epoch: 0,
    draft: [],
    turn: 'idle',
    queue: [],
    configValues: {},
    ...saved,
    id,
    insertion: { serial: 0, parts: [], at: 'cursor' },
    connection: { phase: 'offline' },
    requests: [],
    catalog: EMPTY_CATALOG,
    filesystem: { shared: true, mappings: [] },
    pathContext: { roots: [saved.cwd], home: '' },
    options: [],
    suggestions: [],
    background: [],
    review: { files: [] },
  };
}

/** Whether this is the user's message that began a turn. */
export function startsTurn(row: Row): row is UserRow & { isSteered?: false } {
  return row.kind === 'user' && !row.parent && !row.isSteered;
}

/** The skill to show in place of a tool call. One that did not succeed shows as itself, with its error. */
export function shownSkill({ skill, status }: ToolRow): UsedSkill | undefined {
  return ['failed', 'cancelled', 'unfinished'].includes(status) ? undefined : skill;
}

/** The row of a terminal that a tool call refers to, which shares the tool call's namespace. */
export function terminalRowId(tool: ToolRow, terminalId: string): string {
  return `${tool.id.slice(0, -`tool:${tool.toolCallId}`.length)}terminal:${terminalId}`;
}

export const UNTITLED_SUBAGENT = 'Subagent';

/** Session ids are unique across a connection, so a subagent's row needs no namespace. */
export function subagentRowId(sessionId: string): string {
  return `subagent:${sessionId}`;
}
