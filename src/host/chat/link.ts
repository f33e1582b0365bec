import { AgentFailure, type Agent, type Opening } from '../../acp/agent';
import { START_FAILED } from '../../acp/negotiate';
import { toAgentPath } from '../../core/paths';
import type { Connection, Failure } from '../../core/session/state';
import { isSignedOut, settle, SIGN_IN_ADVICE } from '../../core/session/turn';
import { reasonOf } from '../../core/values';
import type { Lease } from '../agent-pool';
import type { CatalogSource } from './catalog-source';
import type { Inbox } from './inbox';
import type { ChatModel } from './model';
import { restorePicks } from './options';
import type { Requests } from './requests';
import type { ChatServices } from './services';

export interface Session {
  agent: Agent;
  id: string;
}

interface Attempt {
  lease: Lease;
  opened: Promise<Session>;
  session?: Session;
}

/** The link failed, and the chat already shows why. */
export class NotConnected extends Error {}

function describe(error: unknown, mask: (text: string) => string): Failure {
  if (error instanceof AgentFailure) return error.failure;
  const reason = mask(reasonOf(error));
  return isSignedOut(error)
    ? { title: 'The agent is signed out', reason: `${reason.replace(/\.$/, '')}. ${SIGN_IN_ADVICE}` }
    : { title: START_FAILED, reason };
}

/** A chat's hold on a session of its agent: opening it, resuming it, and noticing that it has gone. */
export class Link {
  /** The session to copy the first time that this chat connects. */
  forkOf?: string;
  private attempt?: Attempt;

  constructor(
    private readonly model: ChatModel,
    private readonly inbox: Inbox,
    private readonly requests: Requests,
    private readonly catalog: CatalogSource,
    private readonly services: ChatServices,
  ) {}

  get session(): Session | undefined {
    return this.attempt?.session;
  }

  mask(text: string): string {
    return this.attempt?.lease.mask(text) ?? text;
  }

  /** Rejects with `NotConnected`. */
  async connect(): Promise<Session> {
    if (this.attempt) return this.attempt.opened;
    const { editor, agents } = this.services;
    let lease: Lease;
    try {
      lease = agents.lease(this.model.fields.agentId, this.model.fields.cwd);
    } catch (error) {
      const connection: Connection = editor.isTrusted()
        ? { phase: 'failed', ...describe(error, String) }
        : { phase: 'untrusted' };
      this.model.set({ connection });
      throw new NotConnected();
    }
    const isCurrent = (): boolean => this.attempt?.lease === lease;
    const opened = this.open(lease, isCurrent).catch(async (error: unknown) => {
      // If the process died under the request, its exit says more than the broken request does.
      if (lease.run.isOver) await lease.run.ended;
      if (isCurrent()) void this.drop({ phase: 'failed', ...describe(error, (text) => lease.mask(text)) });
      throw new NotConnected();
    });
    this.attempt = { lease, opened };
    this.model.set({ connection: { phase: 'starting' }, filesystem: lease.settings.filesystem });
    void lease.run.ended.then((failure) => (isCurrent() ? this.drop({ phase: 'failed', ...failure }) : undefined));
    return opened;
  }

  /** Closes the session, and leaves the agent running if another chat uses it. */
  async disconnect(): Promise<void> {
    this.session?.agent.close(this.session.id).catch(() => undefined);
    await this.drop({ phase: 'offline' });
  }

  private async drop(connection: Connection): Promise<void> {
    const { model, attempt } = this;
    this.attempt = undefined;
    this.requests.cancelAll();
    model.commit(...settle(model.rows, 'unfinished'));
    model.set({ connection, background: [], ...(!model.fields.outgoing && { turn: 'idle' }) });
    attempt?.lease.release();
    await this.inbox.terminals.releaseAll();
  }

  private async open(lease: Lease, isCurrent: () => boolean): Promise<Session> {
    const { model, services } = this;
    const [agent] = await Promise.all([lease.run.ready, services.skillFolders.settled]);
    if (!isCurrent()) throw new NotConnected();

    const { cwd, epoch } = model.fields;
    const added = agent.facts.can.addRoots ? services.editor.roots().filter((root) => root !== cwd) : [];
    const forAgent = (path: string): string => toAgentPath(path, lease.settings.filesystem);
    this.catalog.startSession(agent.facts, { cwd, added });
    this.inbox.forgetSentMessages();
    model.set({ epoch: epoch + 1, options: [] });

    const id = await this.openSession(agent, { cwd: forAgent(cwd), additionalDirectories: added.map(forAgent) });
    const session = { agent, id };
    if (!this.attempt || !isCurrent()) {
      agent.close(id).catch(() => undefined);
      throw new NotConnected();
    }
    this.attempt.session = session;
    this.catalog.sessionOpened();
    await restorePicks(model, session, services.picks);
    if (!isCurrent()) throw new NotConnected();
    model.set({ sessionId: id, connection: { phase: 'ready' } });
    return session;
  }

  /** Carries the conversation on where the agent can, and says so where it cannot. */
  private async openSession(agent: Agent, place: Pick<Opening, 'cwd' | 'additionalDirectories'>): Promise<string> {
    const { model, inbox, forkOf } = this;
    const { sessionId, imported } = model.fields;
    const startAfresh = (): Promise<string> => agent.open({ how: 'new', ...place }, inbox);
    if (!model.hasConversation && !imported) return startAfresh();

    const { can } = agent.facts;
    const how = forkOf ? 'fork' : imported && can.replay && !model.hasConversation ? 'replay' : 'resume';
    const previous = forkOf ?? sessionId;
    let why = 'It cannot resume chats.';
    if (previous !== undefined && can[how]) {
      inbox.replay = how === 'replay' ? 'wanted' : 'ignored';
      try {
        const id = await agent.open({ how, sessionId: previous, ...place }, inbox);
        this.forkOf = undefined;
        if (how === 'replay') model.commit(...settle(model.rows, 'unfinished'));
        else if (!model.hasConversation)
          model.notify({ severity: 'info', title: 'This agent cannot show the earlier messages.' });
        return id;
      } catch (error) {
        if (isSignedOut(error)) throw error;
        why = `It could not resume this one: ${this.mask(reasonOf(error))}`;
      } finally {
        inbox.replay = undefined;
      }
    }
    const id = await startAfresh();
    this.forkOf = undefined;
    const last = model.rows.at(-1);
    const title = 'The agent has lost the context of the messages above.';
    if (last?.kind !== 'notice' || last.title !== title) model.notify({ severity: 'warning', title, description: why });
    return id;
  }
}
