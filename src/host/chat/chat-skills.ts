import { dirname } from 'node:path';
import type { AgentInfo } from '../../acp/agent';
import { DEFAULT_PROFILE } from '../../core/agents/default';
import type { Distrust } from '../../core/agents/discovery';
import type { AgentProfile, ToolCallFacts } from '../../core/agents/profile';
import type { UsedSkill } from '../../core/chat/state';
import { buildCatalog, type SkillHistory } from '../../core/skills/build-catalog';
import type { Catalog } from '../../core/skills/catalog';
import { describeDistrust } from '../../core/skills/describe-status';
import { isSkillFileName, type ChatRoots } from '../../core/skills/disk-skill';
import type { Listing } from '../../core/skills/listing';
import { NO_SKILLS, type AgentSkills } from '../../core/skills/predict';
import type { SkillContext } from '../../core/skills/status';
import { usedSkill } from '../../core/skills/used-skill';
import type { SkillConnections } from '../mcp/skill-connections';
import type { SkillFileAccess } from '../mcp/skill-file-access';
import type { SkillIndex, SkillLease } from '../skills/skill-index';
import { McpSkillList } from './mcp-skill-list';
import type { ChatModel } from './model';
import type { SessionSetup } from './session-setup';

/** How long after a session opens a message with chips may wait for the agent's first list. */
const LIST_TIMEOUT_MS = 3000;

/** The skills on disk when each agent process opened its first session. */
const atProcessStart = new WeakMap<AgentInfo, AgentSkills>();

export interface SkillSources {
  index: SkillIndex;
  mcp: SkillConnections;
  hasLibraries(): boolean;
  instructionsAllowed(): boolean;
}

interface Session {
  info: AgentInfo;
  setup: SessionSetup;
  signal: AbortSignal;
  lease: SkillLease;
  listing: Listing;
  history: SkillHistory;
  /** The latest skills that the agent is being given the time to read again. */
  reloading?: AgentSkills;
  /** The agent has sent its list, or has had the time to. */
  isListed: boolean;
}

/** The folders of the skills that the agent listed with a file that has not been read. */
function unreadFolders({ skills }: Catalog): string[] {
  return skills.flatMap(({ localPath, tokens }) =>
    // Even listing a network path would contact its host.
    tokens === undefined && localPath && isSkillFileName(localPath) && !localPath.startsWith('\\\\')
      ? dirname(dirname(localPath))
      : [],
  );
}

/** Keeps a chat's catalog in sync with the agent's list, the skills on disk and the settings. */
export class ChatSkills {
  /** Until this settles, the agent's first list or the first scan may still be missing. */
  listed: Promise<void> = Promise.resolve();
  private markListed?: () => void;
  private session?: Session;
  private isDistrustDismissed = false;
  private readonly served: McpSkillList;

  constructor(
    private readonly model: ChatModel,
    private readonly sources: SkillSources,
  ) {
    this.served = new McpSkillList(model, sources.mcp);
  }

  get profile(): AgentProfile {
    return this.session?.info.profile ?? DEFAULT_PROFILE;
  }

  /** Undefined unless a live session has the agent's list. */
  get context(): SkillContext | undefined {
    const { session, profile, onDisk: skills } = this;
    if (!session?.isListed || session.signal.aborted) return undefined;
    const { catalog, pathContext, filesystem, cwd } = this.model.fields;
    const lacksLibraries = session.setup.libraries === 'none set' && this.sources.hasLibraries();
    const { instructionsAllowed } = catalog;
    return {
      profile,
      skills,
      cwd,
      filesystem,
      pathContext,
      instructionsAllowed,
      session: { catalog, history: session.history, lacksLibraries },
    };
  }

  /** Why the agent would not trust the chat's folder if it started now. */
  get distrust(): Distrust | undefined {
    return this.onDisk.discovery.distrust;
  }

  /** How the agent reads the supporting files of a skill from an MCP server. */
  get skillFiles(): SkillFileAccess {
    const access = this.session?.setup.skillFiles ?? { via: 'none', reason: 'it is not running' };
    const isSkipped = access.via === 'tool' && this.whenAskedForTrust?.discovery.distrust?.skipsMcpServers;
    return isSkipped ? { via: 'none', reason: 'it starts no MCP server until it trusts this folder' } : access;
  }

  sessionOpening(info: AgentInfo, setup: SessionSetup, signal: AbortSignal): void {
    const lease = this.lease(info, setup);
    const session: Session = { info, setup, signal, lease, listing: { entries: [] }, history: {}, isListed: false };
    this.session = session;
    const arrived = new Promise<void>((resolve) => {
      this.markListed = resolve;
      signal.addEventListener('abort', () => {
        session.lease.release();
        resolve();
      });
    });
    this.listed = Promise.all([arrived, lease.tracked.ready]).then(() => {
      session.isListed = true;
      // A new object tells the Skills view that the list is now confirmed.
      if (!signal.aborted) this.model.set({ catalog: { ...this.model.fields.catalog } });
    });
    void this.recordStart(session);
  }

  /** Waits only if this agent's folders have never been scanned. */
  async sessionOpened(): Promise<void> {
    const { markListed } = this;
    if (markListed) setTimeout(markListed, this.profile.skills.markers.sendsNoList ? 0 : LIST_TIMEOUT_MS).unref();
    await this.session?.lease.tracked.ready;
    this.refresh();
    this.listMcpSkills();
  }

  listMcpSkills(which?: 'stale'): void {
    const { session } = this;
    if (session && !session.signal.aborted) this.served.update(session.signal, which);
  }

  /** A chat that has lost its session still shows that agent's skills, until it moves to another agent. */
  leaveAgent(): void {
    this.session = undefined;
    this.isDistrustDismissed = false;
  }

  /** A list replaces the one before it. */
  setListing(listing: Listing): void {
    const { session } = this;
    if (!session) return;
    session.listing = listing;
    if (session.history.session) session.history = { ...session.history, list: this.onDisk };
    this.refresh();
    this.markListed?.();
  }

  /** Call it when the chat's folders have changed. */
  followRoots(): void {
    const { session } = this;
    if (!session || session.signal.aborted) return;
    const lease = this.lease(session.info, session.setup);
    void lease.tracked.ready.then(() => {
      const isWanted = !session.signal.aborted && JSON.stringify(lease.tracked.roots) === JSON.stringify(this.roots);
      (isWanted ? session.lease : lease).release();
      if (isWanted) session.lease = lease;
      this.refresh();
    });
  }

  /** The skill that the model activated with this call, if it did. */
  usedBy(call: ToolCallFacts): UsedSkill | undefined {
    return usedSkill(call, this.profile, this.onDisk, this.model.fields);
  }

  dismissDistrust(): void {
    this.isDistrustDismissed = true;
    this.refresh();
  }

  refresh(): void {
    const { session, onDisk: skills } = this;
    if (!session) return;
    const {
      info: { profile, promptCapabilities },
      listing,
      history,
    } = session;
    const { fields } = this.model;
    const { filesystem, pathContext } = fields;
    const instructionsAllowed = this.sources.instructionsAllowed();
    const catalog = buildCatalog({
      profile,
      promptCapabilities,
      instructionsAllowed,
      listing,
      skills,
      history,
      mcpSkills: this.served.skills,
      filesystem,
      pathContext,
    });
    // Some agents repeat the whole list at every turn.
    if (JSON.stringify(catalog) !== JSON.stringify(fields.catalog)) this.model.set({ catalog });
    if (skills !== NO_SKILLS) session.lease.tracked.include(unreadFolders(catalog));
    this.awaitReload(session, skills);
    const whenAsked = this.whenAskedForTrust;
    const isShown = !this.isDistrustDismissed && filesystem.shared && whenAsked;
    const distrustMessage = isShown ? describeDistrust(whenAsked, skills) : undefined;
    if (distrustMessage !== fields.distrustMessage) this.model.set({ distrustMessage });
  }

  private get onDisk(): AgentSkills {
    return this.session?.lease.tracked.current ?? NO_SKILLS;
  }

  private get whenAskedForTrust(): AgentSkills | undefined {
    return this.session?.history[this.profile.skills.cachesSettings ? 'process' : 'session'];
  }

  private get roots(): ChatRoots {
    const { cwd, additionalRoots } = this.model.fields;
    return { cwd, additionalRoots };
  }

  private lease({ profile }: AgentInfo, { environment, roots }: SessionSetup): SkillLease {
    return this.sources.index.lease({ profile, environment, roots: this.roots, givenRoots: roots.additionalRoots });
  }

  /** Records what the agent has just read. It waits for changes that are still being scanned, and nothing waits for it. */
  private async recordStart(session: Session): Promise<void> {
    await session.lease.tracked.flush();
    await this.sources.index.folders.flush();
    const { info, lease, signal } = session;
    if (!atProcessStart.has(info)) atProcessStart.set(info, lease.tracked.current);
    session.history = { process: atProcessStart.get(info), session: lease.tracked.current };
    session.reloading = lease.tracked.current;
    if (!signal.aborted) this.refresh();
  }

  private awaitReload(session: Session, skills: AgentSkills): void {
    const { reloadMs } = session.info.profile.skills;
    if (!reloadMs || !session.reloading || session.reloading === skills) return;
    session.reloading = skills;
    setTimeout(() => {
      session.history = { ...session.history, reloaded: skills };
      if (!session.signal.aborted) this.refresh();
    }, reloadMs).unref();
  }
}
