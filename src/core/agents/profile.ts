import type { RateLimit, Todo } from '../chat/state';
import type { Block } from '../protocol';
import type { Discovery, DiscoveryContext, LoadRules } from './discovery';
import type { Hiding, HidingRequest } from './hiding';

/** How an agent without `skill` entries marks a command as a skill. Any one marker is enough. */
export interface SkillMarkers {
  /** The command's name starts with one of these. The prefix is sent to the agent but not shown to the user. */
  prefixes?: readonly string[];
  /** Matches the end of the command's description. */
  suffix?: RegExp;
  /** Matches the start of the description of a command named `plugin:name`. */
  pluginLabel?: RegExp;
  /** The command's input hint. */
  hint?: string;
  /** A path of keys in the command's `_meta`, and the value found there. */
  meta?: { keys: readonly string[]; value: string };
  /** The path of keys in the command's `_meta` that holds the skill's file path. */
  metaPath?: readonly string[];
  /** A key of the update's `_meta` that lists `{ name, filePath }`. */
  details?: string;
  /** The agent marks every skill, so an unmarked command is not a skill even if a file of that name exists. */
  complete?: boolean;
  /** An unmarked command is a skill only if it has the file's description. */
  sameDescription?: boolean;
  /** It lists no skills at all, although its model gets them. */
  listsNone?: boolean;
  /** It sends no list at all, not even of commands, so nothing waits for one. */
  sendsNoList?: boolean;
  /** It lists a disabled skill, but does not run it. */
  listsDisabled?: boolean;
}

/**
 * How to invoke skills in a prompt, and how to recognize them in a replay. The catalog carries this to the webview as
 * JSON, so each pattern is the `source` of a regular expression without flags.
 */
export interface SkillSyntax {
  /** Precedes a command's name to invoke it. */
  commandPrefix: string;
  /**
   * One punctuation character. A command listed with it is invoked without `commandPrefix`, and the agent may run it
   * wherever it appears, even in an attached file.
   */
  triggerPrefix?: string;
  /** Where in the text an invocation works. */
  position: 'start' | 'start, several' | 'anywhere';
  /** Where images and audio may go relative to the invoking text block. Other attachments go into that block. */
  media: 'before' | 'after' | 'nowhere' | 'untested';
  /** Text that starts a shell command which the agent runs if it is in a command's arguments. Starts with punctuation. */
  shellPrefix?: string;
  /** The agent gives the model any file that is named after an `@` in the prompt's text, without asking. */
  expandsMentions?: boolean;
  /** The agent also runs a command that stands as a word later in the text, in any case, even in an attached file. */
  runsCommandsAnywhere?: boolean;
  /** The agent drops every block but text, whatever it advertises. A link is sent as a section, and an image refused. */
  takesOnlyText?: boolean;
  /** The agent collapses whitespace in a command's arguments, which breaks code and lists. */
  flattensArguments?: boolean;
  /** The agent pastes an embedded resource into the user's text without delimiters, so it is sent as a section. */
  pastesResources?: boolean;
  replay?: {
    /** Matches an invocation that is a skill even if it is no longer listed. Group 1 is the skill's name. */
    invocation?: string;
    /** Matches the expanded skill that replaces the invocation. Group 1 is the skill's folder. */
    expansion?: string;
    /** Matches text that the agent added and reports as the user's. */
    injectedText?: string;
    /** Match a mention of a resource (group `uri`) and its content (groups `uri` and `text`). */
    resources?: { mention: string; content: string };
  };
}

/** How an agent finds, lists and runs skills. */
export interface SkillSupport {
  markers: SkillMarkers;
  /** Its usual folders, relative to a project and to the home folder. Every chat is offered the skills in them. */
  folders: { project: readonly string[]; user: readonly string[] };
  /** The folders that it reads under each of `additionalDirectories`. */
  additionalRootFolders?: readonly string[];
  /** Finds every folder that it reads, and what its settings turn off. */
  discover(context: DiscoveryContext): Promise<Discovery>;
  loading: LoadRules;
  /** Called for a test if the user has the skill installed. The test then checks the result with `discover`. */
  hide?(request: HidingRequest): Hiding;
  /** The variables that make one process trust its folder. Without them, a test adds the folder to its settings. */
  trustVariables?: Record<string, string>;
  /** The files that make a folder a plugin whose name qualifies its skills' names. */
  pluginManifests?: readonly string[];
  /** Matches the names that its syntax can invoke. No syntax can invoke one with whitespace. */
  invocableName?: RegExp;
  /** Its model chooses a skill by its name alone. */
  omitsDescriptions?: boolean;
  /** The frontmatter fields that it supports, besides `name` and `description`. */
  readsFields?: readonly string[];
  /** What is sure to make it load a new skill. Some agents also watch their folders. */
  refresh: 'new chat' | 'restart';
  /** A change to its settings, such as trusting a folder, may need a restart. */
  cachesSettings?: boolean;
  /** It runs the text that a skill had when its process or its session started. */
  cachesText?: 'process' | 'session';
  /** Within this time, and without saying so, it reads an edited file again, unless that is linked or in a plugin. */
  reloadMs?: number;
  syntax: SkillSyntax;
}

/** The arguments and environment variables that can let an agent act without asking for permission. */
export interface AutoApproval {
  /** Matches a flag that has no separate value. */
  flags?: RegExp;
  /** Matches an option that is followed by a value. */
  options?: RegExp;
  variables?: RegExp;
  /** Matches a value of one of these with which the agent still asks, or may do less. */
  restrictions?: RegExp;
}

/** A tool call so far, with the `_meta` of its latest update. */
export interface ToolCallFacts {
  toolCallId: string;
  title: string;
  toolKind: string;
  status: string;
  rawInput?: unknown;
  rawOutput?: unknown;
  locations: readonly { path: string }[];
  meta: unknown;
  /** Its first text content. */
  output: string;
  /** It comes from the agent's history, where permission requests and questions leave no other trace. */
  isReplay: boolean;
}

/** A file's text, or a part of it, as a tool call's arguments give it. A relative path starts from the chat's folder. */
export interface TextChange {
  path: string;
  before: string;
  after: string;
  /** Where the texts alone would mislead. */
  operation?: 'modify' | 'delete';
}

/** What an agent's own shape of a tool call means. With `todos`, `plan` or `subagent`, that shows in its place. */
export interface ToolMeaning {
  description?: string;
  /** The heading of its permission request, where the agent's own title is raw JSON or Markdown. */
  requestTitle?: string;
  /** Where the agent's own kind would mislead. */
  toolKind?: string;
  exitCode?: number;
  todos?: Todo[];
  /** A plan that the user is asked to approve. */
  plan?: { id: string; markdown: string };
  subagent?: { title?: string; prompt?: string; result?: string };
  /** An edit, although the call may have no diff. */
  edit?: { changes?: TextChange[] };
  /** The files that only its arguments name. */
  paths?: string[];
  /** The agent reports it as completed, and only its result says otherwise. */
  hasFailed?: boolean;
  /** Its first text, without the agent's own markup, or the text of its raw result. */
  output?: string;
  /** A command that ended without an exit code. */
  wasKilled?: boolean;
  /** The user rejected it. */
  wasRejected?: boolean;
  /** Other rows say all that it does. */
  isHidden?: boolean;
}

/** How a field of a question's form is shown. */
export interface QuestionField {
  title?: string;
  description?: string;
  isSecret?: boolean;
}

/** Identifies the skill that the model activated. Paths are on the agent's machine. */
export interface SkillUse {
  name?: string;
  folder?: string;
  /** A file that the model read, which need not be a skill. */
  readPath?: string;
}

/** Everything that is specific to one agent. Only its profile may know an agent's name or syntax. */
export interface AgentProfile {
  title: string;
  /** Matches `info.name` in the agent's `initialize` response. */
  name: RegExp;
  /** If absent, the profile is based only on the Agent Skills proposal and the agent's documentation. */
  testedVersion?: string;
  launch: {
    /** Its usual command on `PATH`, with the arguments that start it in ACP mode. */
    command?: readonly string[];
    /** Its npm package, which identifies it in a command line before it has started. */
    package?: string;
    /** Its id in the ACP registry, and the older names that other clients' settings use for it. */
    registry?: { id: string; aliases: readonly string[] };
    autoApproval?: AutoApproval;
    /** Opening a session ends the process's other sessions, so each chat needs a process of its own. */
    hasOneSession?: boolean;
    /** A program that it runs and that its package lacks: its command, and the npm package that has it. */
    needs?: { command: string; package: string };
  };
  auth: {
    /** The environment variable that it reads an API key from. */
    keyVariable?: string;
    /** Without valid credentials, its whole reply matches this, and nothing else names the cause. */
    signedOutReply?: RegExp;
    /** Without valid credentials, it ends the turn normally and with no reply. */
    isSilentWhenSignedOut?: boolean;
  };
  mcp: {
    /** It ignores or rejects stdio MCP servers, although ACP requires them. */
    rejectsStdio?: boolean;
  };
  files: {
    /** It reads a file before creating it, and fails if that read fails. */
    readsBeforeCreating?: boolean;
    /** Matches the files outside the workspace where it keeps its own plans and notes. They are not reviewed. */
    ownState?: RegExp;
    /** Matches the relative paths of what it writes into a project for itself. They are not a test's output. */
    ownProjectFiles?: RegExp;
  };
  /** The `_meta` that makes `session/fork` end after one of its messages. It is used from `testedVersion` on. */
  forkAfterMessage?(messageId: string): Record<string, unknown>;
  /** How it takes a message into a running turn, if that is not the `_session/steering` that it advertises. */
  steering?: {
    /** On v2, a second `session/prompt` joins the turn at its next step, and is answered then. */
    usesPrompt?: boolean;
    /** On v1, it asks for new messages between steps. */
    poll?: { method: string; maxMessages: number; response(messages: Block[][]): object };
  };
  skills: SkillSupport;
  tools: {
    /** The key of a tool call's `rawInput` that holds a proposed edit as a unified diff. */
    patchKey?: string;
    /** Recognizes the call with which the model activates a skill. */
    skillUse(call: ToolCallFacts): SkillUse | undefined;
    meaningOf(call: ToolCallFacts): ToolMeaning;
    /** Recognizes an update that says nothing new about a call that has ended, and would erase what it showed. */
    repeatsEnd?(call: ToolCallFacts): boolean;
    /** For an agent that does not put a question in its field's title, or that marks secrets. */
    questionField?(key: string, schema: unknown): QuestionField | undefined;
  };
  usage: {
    /** The model that did a turn's work, from the `_meta` of a `usage_update` or of the turn's end. */
    modelOf(meta: unknown): string | undefined;
    /** For an agent that reports the tokens of each model request in an empty chunk's `_meta`, and none for the turn. */
    requestTokensOf?(meta: unknown): number | undefined;
    /** It reports the tokens of a turn's last model request as the turn's. */
    countsLastRequestOnly?: boolean;
    /** From a `usage_update`'s `_meta`. It is `null` if no limit is near, and undefined if the update does not say. */
    rateLimitOf?(meta: unknown): RateLimit | null | undefined;
  };
}
