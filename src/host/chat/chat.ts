import { setImmediate as nextTask } from 'node:timers/promises';
import type { Agent, AgentCapabilities, AgentInfo } from '../../acp/agent';
import type { Distrust } from '../../core/agents/discovery';
import type { AgentProfile } from '../../core/agents/profile';
import { isBlank, textPart, trimDraft, type Draft } from '../../core/chat/draft';
import { handoverPatches, type NextAgent } from '../../core/chat/handover';
import type { Notice } from '../../core/chat/notices';
import type { Patch, ReadonlyChatState } from '../../core/chat/patches';
import { planRequest, rejection } from '../../core/chat/permission';
import type { ChatSnapshot, Failure, PendingRequest, UserRow } from '../../core/chat/state';
import { userDraft } from '../../core/chat/text';
import type { Disconnection, TurnEnd, TurnResult, TurnStart } from '../../core/chat/turn';
import type { Answer, QueueAction } from '../../core/chat/view';
import { settleAllWork } from '../../core/chat/work';
import { Emitter, type Event } from '../../core/emitter';
import { logError, type Log } from '../../core/log';
import { isPlanCommentChip } from '../../core/review/comments';
import { portableDraft } from '../../core/skills/catalog';
import type { ChatRoots } from '../../core/skills/disk-skill';
import type { SkillContext } from '../../core/skills/status';
import type { AgentPool } from '../agents/agent-pool';
import type { SavedConfigValues } from '../agents/saved-config-values';
import type { EditorPort } from '../editor-port';
import { listSessions, type AgentSession } from '../history/agent-sessions';
import { Review } from '../review/review';
import type { ReviewDependencies } from '../review/review-state';
import type { AuditEvent, AuditLog } from './audit-log';
import { ChatMcpSkills } from './chat-mcp-skills';
import { ChatSkills, type SkillSources } from './chat-skills';
import { EditorFiles } from './client-files';
import { restoreConfigValues, setConfigValue } from './config-options';
import { Handover } from './handover';
import { ChatModel } from './model';
import type { ForkPoint } from './open-session';
import { PendingRequests } from './pending-requests';
import { PromptSender } from './prompt-sender';
import { SessionConnection } from './session-connection';
import type { SetUpSession } from './session-setup';
import { SessionUpdateHandler, type ToolLocation } from './session-update-handler';
import { SteerSender } from './steer-sender';
import { TurnRunner, type SendOptions } from './turn-runner';

export interface ChatDependencies {
  agents: AgentPool;
  setUpSession: SetUpSession;
  skills: SkillSources;
  review: ReviewDependencies;
  documents: Pick<EditorPort, 'readText' | 'writeText'>;
  configValues: SavedConfigValues;
  audit: AuditLog;
  log: Log;
}

/** One conversation, with one agent at a time. It lives in the host and needs no view. */
export class Chat {
  readonly state: ReadonlyChatState;
  readonly review: Review;
  readonly handover: Pick<Handover, 'prepare' | 'refresh' | 'leaveOutSkill'>;
  readonly mcpSkills: Pick<ChatMcpSkills, 'chipFor' | 'preview'>;
  readonly patched: Event<Patch>;
  /** Each start is followed by exactly one end. */
  readonly turnStarted: Event<TurnStart>;
  readonly turnEnded: Event<TurnEnd>;
  /** A live tool call is at this location, as the agent names it. */
  readonly toolLocationChanged: Event<ToolLocation>;
  private readonly model: ChatModel;
  private readonly requests: PendingRequests;
  private readonly skills: ChatSkills;
  private readonly turn: TurnRunner;
  private readonly connection: SessionConnection;

  constructor(
    snapshot: ChatSnapshot,
    private readonly dependencies: ChatDependencies,
    forkOf?: ForkPoint,
  ) {
    const { agents, documents, log } = dependencies;
    const model = new ChatModel(snapshot, log);
    const toolLocations = new Emitter<ToolLocation>(logError(log, 'Following a tool call'));
    const audit = (event: AuditEvent): void =>
      dependencies.audit.record({ agent: model.fields.agentId, chat: this.id }, event, (text) => this.mask(text));
    const requests = new PendingRequests(model, audit);
    const skills = new ChatSkills(model, dependencies.skills);
    const mcpSkills = new ChatMcpSkills(model, dependencies.skills.mcp, requests, () => skills.skillFiles);
    const turn = new TurnRunner(
      model,
      {
        deliver: (message, signal) => void sender.send(message, signal),
        steer: (message, signal) => void steerSender.send(message, signal),
        cancel() {
          connection.session?.agent.cancel(connection.session.id).catch(logError(log, 'Stopping a turn'));
          requests.cancelForeground();
        },
      },
      log,
    );
    const review = new Review(
      model,
      { turnStarted: turn.turnStarted, turnEnded: turn.turnEnded, profile: () => skills.profile },
      dependencies.review,
    );
    const handover = new Handover(model, review, (text) => agents.maskKeys(text));
    const connection = new SessionConnection(
      model,
      {
        lease: () => agents.lease(model.fields.agentId, model.fields.cwd, this.id),
        setUp: (lease, info, signal) =>
          dependencies.setUpSession(this.roots, lease, info, signal, (...read) => mcpSkills.readFile(...read)),
        createHandler(info, setup, signal) {
          const [{ profile }, { roots }] = [info, setup];
          skills.sessionOpening(info, setup, signal);
          const files = new EditorFiles(model, { profile, roots, documents, requests, review, audit });
          const onToolLocation = (location: ToolLocation): void => toolLocations.emit(location);
          return new SessionUpdateHandler(model, {
            profile,
            turn,
            requests,
            skills,
            files,
            audit,
            onToolLocation,
            log,
          });
        },
        async onOpened(session) {
          handover.followSession();
          skills.listed.then(() => handover.refresh()).catch(logError(log, 'Preparing a handover'));
          await Promise.all([skills.sessionOpened(), restoreConfigValues(model, session, dependencies.configValues)]);
        },
        onDisconnected(cause) {
          requests.cancelAll();
          model.commitAll(settleAllWork(model));
          turn.dispatch({ type: 'disconnected', cause });
        },
      },
      forkOf,
    );
    const sender = new PromptSender(model, connection, {
      dispatch: (input) => turn.dispatch(input),
      skillsListed: () => skills.listed,
      review,
      handover,
      mcpSkills,
      readText: (path) => documents.readText(path),
    });
    const steerSender = new SteerSender(model, connection, {
      dispatch: (input) => turn.dispatch(input),
      mcpSkills,
      readText: (path) => documents.readText(path),
      log,
    });
    turn.turnEnded.on(() => skills.listMcpSkills('stale'));
    // Background work does not survive a reload.
    model.commitAll(settleAllWork(model));

    this.state = this.model = model;
    this.handover = handover;
    this.mcpSkills = mcpSkills;
    this.patched = model.patched;
    this.turnStarted = turn.turnStarted;
    this.turnEnded = turn.turnEnded;
    this.toolLocationChanged = toolLocations;
    [this.review, this.requests, this.skills, this.turn, this.connection] = [
      review,
      requests,
      skills,
      turn,
      connection,
    ];
  }

  get id(): string {
    return this.model.fields.id;
  }

  get roots(): ChatRoots {
    const { cwd, additionalRoots } = this.model.fields;
    return { cwd, additionalRoots };
  }

  /** Undefined while the chat has no session. */
  get capabilities(): AgentCapabilities | undefined {
    return this.connection.session?.agent.info.can;
  }

  /** The default profile, until the agent has said who it is. */
  get profile(): AgentProfile {
    return this.skills.profile;
  }

  /** An older version would ignore the request to fork there, and copy the whole conversation. */
  get canForkAfterMessage(): boolean {
    const { profile, version = '' } = this.connection.session?.agent.info ?? {};
    return (
      profile?.forkAfterMessage !== undefined &&
      version.localeCompare(profile.testedVersion ?? '', 'en', { numeric: true }) >= 0
    );
  }

  get hasConversation(): boolean {
    return this.model.hasConversation;
  }

  /** Nothing in it is worth saving. */
  get isEmpty(): boolean {
    const { draft, outgoing, queue, imported, review } = this.model.fields;
    if (review.files.length > 0 || review.undone) return false;
    return !this.model.hasConversation && !outgoing && !imported && queue.length === 0 && isBlank(draft);
  }

  /** Why the agent would not trust the chat's folder if it started now. */
  get distrust(): Distrust | undefined {
    return this.skills.distrust;
  }

  /** What decides each skill's status here. Undefined until the agent has listed its skills. */
  get skillContext(): SkillContext | undefined {
    return this.skills.context;
  }

  /** Settles when the agent has listed its skills, or has had the time to. */
  get skillsListed(): Promise<void> {
    return this.skills.listed;
  }

  /** Opens the session. A failure shows in the chat, so callers need not handle one. */
  async start(): Promise<void> {
    await this.connection.tryConnect();
  }

  /**
   * During a turn, the message is queued, or with `steers` it joins the turn. An agent that cannot be steered is stopped
   * for it. Resolves when its turn has ended. It leaves the draft as it is.
   */
  send(
    draft: Draft,
    { steers, context }: { steers?: boolean } & Pick<SendOptions, 'context'> = {},
  ): Promise<TurnResult> {
    return this.turn.send(draft, { how: steers ? this.wayToSteer : undefined, context });
  }

  /**
   * ACP's answers carry no text, so the turn is stopped, and the reason starts the next one. The draft's comments on a
   * plan are part of the reason.
   */
  async reject(
    requestId: string,
    words: Draft,
    { answer, context }: { answer?: Answer } & Pick<SendOptions, 'context'> = {},
  ): Promise<TurnResult> {
    const request = this.model.fields.requests.find(({ id }) => id === requestId);
    if (!request) return this.send(words, { steers: true, context });
    const isPlan = request === planRequest(this.model.fields);
    const comments = isPlan ? this.model.fields.draft.filter(isPlanCommentChip) : [];
    for (const { comment } of comments) this.replaceComment(comment.id, []);
    const reason = [...comments.flatMap((chip) => [chip, textPart(' ')]), ...words];
    this.answer(requestId, answer ?? rejection(request));
    // The answer must be written before the cancellation, after which ACP allows only "cancelled".
    await nextTask();
    return this.turn.send(reason, { how: 'sendReason', context });
  }

  /** Moves the chat to another agent, which gets the conversation with the next message. A running turn is ended. */
  async continueWith(agent: NextAgent): Promise<void> {
    if (agent.agentId === this.model.fields.agentId) return;
    const left = this.connection.leaveAgent();
    const { queue, catalog, filesystem } = this.model.fields;
    for (const { id, draft } of queue)
      this.turn.dispatch({ type: 'update', id, draft: portableDraft(draft, catalog, filesystem) });
    this.skills.leaveAgent();
    this.model.commitAll(handoverPatches(this.model, agent));
    await Promise.all([left, this.handover.refresh(), this.start()]);
  }

  /** Sends the last message again. */
  retryTurn(): Promise<TurnResult> {
    const { model } = this;
    const last = model.rows.findLast((row): row is UserRow => row.kind === 'user' && !row.parent);
    return this.send(last && model.fields.turn === 'idle' ? userDraft(last, model) : [], { context: last?.context });
  }

  stop(): void {
    this.turn.dispatch({ type: 'stop' });
  }

  resumeQueue(): void {
    this.turn.dispatch({ type: 'resume' });
  }

  changeQueued(id: string, action: QueueAction): void {
    this.turn.dispatch({ type: action === 'steer' ? this.wayToSteer : action, id });
  }

  /** Replaces the text of a queued message that is being edited. If it is blank in the end, the message is removed. */
  updateQueued(id: string, draft: Draft, isFinal: boolean): void {
    this.turn.dispatch({ type: 'update', id, draft: isFinal ? trimDraft(draft) : draft });
    if (isFinal) this.turn.dispatch({ type: isBlank(draft) ? 'remove' : 'endEdit', id });
  }

  setDraft(draft: Draft): void {
    this.model.setDraft(draft);
  }

  clearDraft(): void {
    this.model.clearDraft();
  }

  /** Leaves a file out of the editor's context, or lets it in again. */
  toggleContext(file: string): void {
    const { leftOutFiles: files = [] } = this.model.fields;
    this.model.set({ leftOutFiles: files.includes(file) ? files.filter((other) => other !== file) : [...files, file] });
  }

  /** A `placeholder` in the draft's text stands for the cursor, and is replaced. */
  insertIntoDraft(parts: Draft, at: 'top' | 'cursor', placeholder?: string): void {
    this.model.insertIntoDraft(parts, at, placeholder);
  }

  replaceComment(id: string, parts: Draft): void {
    this.model.replaceComment(id, parts);
  }

  /** Returns the request, if it was open and this is a valid answer to it. */
  answer(requestId: string, answer: Answer): PendingRequest | undefined {
    return this.requests.answer(requestId, answer);
  }

  notify(notice: Notice): void {
    this.model.notify(notice);
  }

  async setConfigValue(optionId: string, value: string | boolean): Promise<void> {
    await setConfigValue(this.model, await this.connection.connect(), this.dependencies.configValues, optionId, value);
  }

  /** Stops one tool call, terminal or subagent, where the agent has said that it can be stopped. */
  async cancelWork(rowId: string): Promise<void> {
    const row = this.model.row(rowId);
    const { session } = this.connection;
    if (!session || !row || !('canCancel' in row) || !row.canCancel) return;
    if (row.kind === 'subagent') return session.agent.cancel(row.sessionId);
    const sessionId = this.model.rowOfKind('subagent', row.parent ?? '')?.sessionId ?? session.id;
    if (row.kind === 'tool') await session.agent.cancelToolCall(sessionId, row.toolCallId);
    else await session.agent.cancelTerminal(sessionId, row.terminalId);
  }

  async rename(title: string): Promise<void> {
    this.model.set({ title, renamed: true });
    const { session } = this.connection;
    if (session?.agent.info.can.rename && this.hasConversation) await session.agent.rename(session.id, title);
  }

  /** The agent's own sessions in these folders, page by page. There are none if the agent cannot list them. */
  async *listSessions(folders: readonly string[]): AsyncGenerator<AgentSession[]> {
    const agent = (await this.connection.tryConnect())?.agent;
    if (agent?.info.can.list) yield* listSessions(agent, this.model.fields.filesystem, folders);
  }

  /** Works without a session, which a chat that is signed out does not have. */
  agentInfo(): Promise<AgentInfo> {
    return this.withAgent((agent) => Promise.resolve(agent.info));
  }

  signIn(methodId: string, signal: AbortSignal): Promise<void> {
    return this.withAgent(async (agent) => {
      await agent.signIn(methodId, this.requests, signal);
      // On the same process, since an agent may hold its credentials only in memory.
      await this.startAfterSignIn();
    });
  }

  startAfterSignIn(): Promise<void> {
    this.model.set({ signInMessage: undefined });
    return this.start();
  }

  setAgentTitle(agentTitle: string): void {
    if (agentTitle !== this.model.fields.agentTitle) this.model.set({ agentTitle });
  }

  /** Hides the agent's secrets in a text. */
  mask(text: string): string {
    return this.connection.mask(text);
  }

  /** The agent gets them when its session is next opened. */
  setAdditionalRoots(additionalRoots: readonly string[]): void {
    const { cwd, pathContext } = this.model.fields;
    this.model.set({ additionalRoots, pathContext: { ...pathContext, roots: [cwd, ...additionalRoots] } });
    this.skills.followRoots();
  }

  dismissDistrust(): void {
    this.skills.dismissDistrust();
  }

  refreshSkills(): void {
    this.skills.refresh();
  }

  /** Asks the MCP servers for their skills again. */
  listMcpSkills(): void {
    this.skills.listMcpSkills();
  }

  /** Ends the session. With a `failure`, the chat shows it and offers Retry. */
  disconnect(cause: Disconnection, failure?: Failure): Promise<void> {
    return this.connection.disconnect(cause, failure);
  }

  /** Ends the session for good. Resolves when the last turn's changes are recorded. */
  async dispose(cause: Disconnection): Promise<void> {
    const disconnected = this.connection.dispose(cause);
    this.turn.releaseQueued();
    await disconnected;
    await this.review.dispose();
  }

  /** Whether an agent can steer is not known until it has started, and there is nothing to stop until then. */
  private get wayToSteer(): 'steer' | 'sendNow' {
    return this.model.fields.canSteer === false ? 'sendNow' : 'steer';
  }

  private withAgent<Result>(task: (agent: Agent) => Promise<Result>): Promise<Result> {
    return this.dependencies.agents.withAgent(this.model.fields.agentId, this.model.fields.cwd, task);
  }
}
