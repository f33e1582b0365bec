// What the rest of Skillet knows of an agent. Everything here has the shape of ACP v2.
import type { AgentProfile } from '../core/agents/profile';
import type { Log } from '../core/log';
import type { acp, Block, PromptCapabilities } from '../core/protocol';
import type { Failure } from '../core/chat/state';
import type { Update } from '../core/chat/update';
import type { McpServer } from './mcp-servers';
import type { SignInMethod } from './sign-in-methods';

/** A failure to start or keep an agent, worded for the chat. */
export class AgentFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.reason);
  }
}

/** Why we decline an agent's request. It becomes the JSON-RPC error of that name. */
export class ClientError extends Error {
  constructor(
    readonly kind: 'resourceNotFound' | 'invalidParams' | 'invalidRequest' | 'internalError',
    message: string,
  ) {
    super(message);
  }
}

/** The optional methods that an agent supports. With `retry`, it accepts a repeated prompt only once. */
export type AgentCapabilities = Record<
  'resume' | 'replay' | 'list' | 'delete' | 'fork' | 'rename' | 'addRoots' | 'retry' | 'signOut' | 'steer',
  boolean
>;

export interface AgentInfo {
  name: string;
  /** Resolved from the name, once for each connection. */
  profile: AgentProfile;
  title?: string;
  version?: string;
  promptCapabilities: PromptCapabilities;
  can: AgentCapabilities;
  mcp: Record<McpServer['type'], boolean>;
  signInMethods: SignInMethod[];
  /** As the agent sent it, for reports only. */
  advertised: { protocolVersion: number; capabilities: unknown };
}

export type SessionRequest = { cwd: string; additionalDirectories: string[]; mcpServers: McpServer[] } & (
  | { how: 'new' }
  | { how: 'resume' | 'replay' | 'fork'; sessionId: string; cursorId?: string; meta?: Record<string, unknown> }
);

/** A JSON-RPC request from the agent. The signal aborts if the agent withdraws it or disconnects. */
export interface IncomingRequest {
  id: string;
  signal: AbortSignal;
}

export interface ReadFileRequest {
  path: string;
  line?: number | null;
  limit?: number | null;
}

export interface WriteFileRequest {
  path: string;
  content: string;
}

/** The editor's files, for an agent that asks the client to read and write them. */
export interface ClientFiles {
  read(params: ReadFileRequest, request: IncomingRequest): Promise<string>;
  write(params: WriteFileRequest, request: IncomingRequest): Promise<void>;
}

export interface CreateTerminalRequest {
  sessionId: string;
  command: string;
  args?: string[];
  env?: { name: string; value: string }[];
  cwd?: string | null;
  outputByteLimit?: number | null;
}

export interface TerminalExitStatus {
  exitCode: number | null;
  signal: string | null;
}

export interface TerminalOutput {
  output: string;
  truncated: boolean;
  exitStatus?: TerminalExitStatus;
}

/** Commands that the client runs for an agent. */
export interface ClientTerminals {
  create(params: CreateTerminalRequest): string;
  output(terminalId: string): TerminalOutput;
  waitForExit(terminalId: string): Promise<TerminalExitStatus>;
  kill(terminalId: string): Promise<void>;
  release(terminalId: string): Promise<void>;
}

/** Shows an agent's questions. `subagent` is the id of the child session that asks, if one does. */
export interface QuestionClient {
  askQuestion(
    params: acp.CreateElicitationRequest,
    request: IncomingRequest,
    subagent?: string,
  ): Promise<acp.CreateElicitationResponse>;
  completeQuestion(elicitationId: string): void;
}

/** The chat's end of a session. */
export interface SessionClient extends QuestionClient {
  update(update: Update, subagent?: string): void;
  askPermission(
    params: acp.RequestPermissionRequest,
    request: IncomingRequest,
    subagent?: string,
  ): Promise<acp.RequestPermissionOutcome>;
  readonly files: ClientFiles;
  readonly terminals: ClientTerminals;
  readonly log: Log;
}

export interface SessionPage {
  sessions: acp.SessionInfo[];
  nextCursor?: string | null;
}

export interface SteerResult {
  hasJoined: boolean;
  /** Set if the agent took it in as a prompt, which begins new work. */
  messageId?: string;
}

/** An agent that has been initialized. Call an optional method only if `info.can` allows it. */
export interface Agent {
  readonly info: AgentInfo;
  /** Settles when the agent's messages have all been handled and no more will come. */
  readonly closed: Promise<void>;
  /**
   * Resolves to the session's id. What the response holds reaches `client` as updates. When `signal` aborts, before or
   * after that, the client gets no more updates, and the session is closed unless another client has opened it since.
   */
  open(request: SessionRequest, client: SessionClient, signal: AbortSignal): Promise<string>;
  /** Resolves to the message's id once the agent has accepted it. The turn's end arrives as a `state_update`. */
  prompt(sessionId: string, blocks: Block[], idempotencyKey: string): Promise<string>;
  /** Adds a message to the running turn. If it has not joined, or this rejects, the agent has not kept it. */
  steer(sessionId: string, blocks: Block[], idempotencyKey: string): Promise<SteerResult>;
  cancel(sessionId: string): Promise<void>;
  cancelToolCall(sessionId: string, toolCallId: string): Promise<void>;
  cancelTerminal(sessionId: string, terminalId: string): Promise<void>;
  setOption(sessionId: string, optionId: string, value: string | boolean): Promise<void>;
  list(request: { cwd?: string; cursor?: string }): Promise<SessionPage>;
  delete(sessionId: string): Promise<void>;
  rename(sessionId: string, title: string): Promise<void>;
  /** Questions that the agent asks meanwhile go to `client`. */
  signIn(methodId: string, client: QuestionClient, signal: AbortSignal): Promise<void>;
  signOut(): Promise<void>;
  /** Undefined if the agent does not report it. */
  signInState(): Promise<string | undefined>;
}

export interface Session {
  agent: Agent;
  id: string;
}
