// Wiring: builds everything that runs chats, for the extension, the CLI and the tests.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { logError, type Log } from '../core/log';
import { AgentPool } from './agents/agent-pool';
import { agentReport } from './agents/agent-report';
import { InstalledAgents } from './agents/registry/installed-agents';
import { SavedConfigValues } from './agents/saved-config-values';
import { SecretCopies } from './agents/secret-copies';
import { AuditLog } from './chat/audit-log';
import type { Chat } from './chat/chat';
import { Chats } from './chat/chats';
import { sessionSetup } from './chat/session-setup';
import { Comparisons } from './compare/comparisons';
import type { EditorPort, Memento } from './editor-port';
import { headlessEditor } from './fs/headless-editor';
import { AttachmentStore } from './history/attachment-store';
import { ChatStore } from './history/chat-store';
import { GitLibraries } from './install/git-libraries';
import { SessionServers } from './mcp/session-servers';
import { SkillApprovals } from './mcp/skill-approvals';
import { SkillConnections } from './mcp/skill-connections';
import { ActivityLog } from './review/activity-log';
import { FileHistory } from './review/file-history';
import { Operations } from './review/operations';
import { ReviewStore } from './review/review-store';
import { Snapshots } from './review/snapshots';
import { forRemoteWindow } from './settings/remote-window';
import { readSettings, type Program, type ProvidedAgents, type Settings } from './settings/settings';
import { ConfiguredAgents } from './skills/configured-agents';
import { LibraryLinks } from './skills/library-links';
import { SkillIndex } from './skills/skill-index';
import { WorktreeRecords } from './worktrees/record';
import { Worktrees } from './worktrees/worktrees';

export interface HostOptions {
  /** The folder for chats, reviews, snapshots and installed agents. */
  storage: string;
  /** The folder for what belongs to one workspace. By default it is `storage`. */
  workspaceStorage?: string;
  home?: string;
  /** The variables that decide where agents look for skills. By default they are this process's, which agents inherit. */
  env?: NodeJS.ProcessEnv;
  /** Skillet's version, which agents are told. */
  version: string;
  log: Log;
  /** Reads one key below `skillet.`. */
  getSetting(key: string): unknown;
  /** The agents that come with the client. They are listed after the installed ones. */
  builtInAgents?: ProvidedAgents;
  /** The program that connects an agent to one of our MCP servers over stdio. */
  mcpRelay?: Program;
  /** Without one, config values and approvals are remembered only for as long as the host runs. */
  memento?: Memento;
  /** With `false`, a review lists only what the agent reports. */
  takesSnapshots?: boolean;
  /** The user's settings may name programs of another machine. */
  isRemoteWindow?: boolean;
  editor?: Partial<EditorPort>;
}

export interface Host {
  readonly home: string;
  readonly editor: EditorPort;
  readonly chats: Chats;
  readonly comparisons: Comparisons;
  readonly history: ChatStore;
  readonly attachments: AttachmentStore;
  readonly agents: AgentPool;
  readonly installedAgents: InstalledAgents;
  readonly skills: SkillIndex;
  readonly gitLibraries: GitLibraries;
  readonly mcpSkills: SkillConnections;
  readonly configuredAgents: ConfiguredAgents;
  readonly snapshots: Snapshots;
  readonly worktrees: Worktrees;
  /** The editor reports the user's saves to it. */
  readonly files: FileHistory;
  /** Settles when any undo that a kill interrupted has been finished. */
  readonly recovered: Promise<unknown>;
  readonly audit: AuditLog;
  readonly log: Log;
  settings(): Settings;
  /** The text of Check Agent. `client` describes the program that hosts it. */
  agentReport(chat: Chat, client: string): Promise<string>;
  /** Call it when the workspace's folders, its trust or the skill settings have changed. */
  refresh(): Promise<void>;
  /** Deletes stored data that has expired or that nothing refers to. */
  prune(): Promise<void>;
  shutDown(): Promise<void>;
}

export function createHost(options: HostOptions): Host {
  const { storage, workspaceStorage = storage, home = homedir(), env = process.env, log, mcpRelay } = options;
  const editor = { ...headlessEditor, ...options.editor };
  const installedAgents = new InstalledAgents(join(storage, 'agents'), log);
  const secretCopies = new SecretCopies(options.memento);
  const getSetting = (key: string): unknown =>
    key === 'agents' ? secretCopies.applyTo(options.getSetting(key)) : options.getSetting(key);
  const settings = (): Settings => {
    const provided = new Map([...installedAgents.programs(), ...(options.builtInAgents ?? [])]);
    const variables = { home, workspaceFolder: editor.workspaceFolders()[0], env: process.env };
    const read = readSettings(getSetting, variables, provided);
    return options.isRemoteWindow ? forRemoteWindow(read, provided) : read;
  };
  // With no folder open, a chat works in the home folder, which is too large to snapshot.
  const isProjectFolder = (folder: string): boolean => folder !== home || editor.workspaceFolders().includes(folder);
  const getsSnapshots = (folder: string): boolean => options.takesSnapshots !== false && isProjectFolder(folder);

  const worktreeRecords = new WorktreeRecords(join(home, '.skillet', 'worktrees'), log);
  const agents: AgentPool = new AgentPool(editor, settings, options.version, log, (...start) =>
    worktrees.prepareAgent(...start),
  );
  const skills = new SkillIndex({ home, env, args: [] }, log);
  const libraryLinks = new LibraryLinks(join(workspaceStorage, 'library'), skills.folders, log);
  const gitLibraries = new GitLibraries(join(storage, 'libraries'), env, log, async (folder) => {
    await skills.folders.reread(folder);
    skills.changed.emit();
  });
  const hasEditorTools = options.editor?.queries !== undefined;
  const servers = new SessionServers({
    editor,
    settings,
    skillFolders: skills.folders,
    libraryLinks,
    home,
    mcpRelay,
    hasEditorTools,
    sourceOf: (cwd) => worktreeRecords.at(cwd)?.source,
    log,
  });
  const approvals = new SkillApprovals(options.memento);
  const mcpSkills = new SkillConnections(settings, { editor, home, version: options.version, approvals, log });
  const activity = new ActivityLog(join(storage, 'activity'), log);
  const reviews = new ReviewStore(join(storage, 'reviews'), activity.folder, log);
  const snapshots = new Snapshots(join(storage, 'snapshots'), editor, () => reviews.inUse('tree'), log);
  const files = new FileHistory(activity, reviews.blobs, snapshots, log);
  const operations = new Operations({ blobs: reviews.blobs, history: files, documents: editor, log });
  const recovered = reviews
    .unfinished()
    .then((records) => Promise.all(records.map((record) => operations.recover(record))))
    .catch(logError(log, 'Finishing an interrupted undo'));
  const attachments = new AttachmentStore(join(storage, 'attachments'));
  const history = new ChatStore(join(storage, 'chats'), attachments, reviews, log);
  const audit = new AuditLog(join(storage, 'audit.jsonl'), log);
  const setUpSession = sessionSetup(libraryLinks, servers, skills.environment);
  const chats: Chats = new Chats({
    store: history,
    home,
    settings,
    workspaceFolders: () => editor.workspaceFolders(),
    chat: {
      agents,
      async setUpSession(roots, lease, info, signal, readSkillFile) {
        await worktrees.setUp(roots.cwd, signal);
        return setUpSession(roots, lease, info, signal, readSkillFile);
      },
      skills: {
        index: skills,
        mcp: mcpSkills,
        hasLibraries: () => libraryLinks.isInUse,
        instructionsAllowed: () => settings().sendSkillsAsInstructions,
      },
      review: { snapshots, store: reviews, history: files, operations, documents: editor, getsSnapshots, log },
      documents: editor,
      configValues: new SavedConfigValues(options.memento),
      audit,
      log,
    },
  });
  const worktrees = new Worktrees({
    records: worktreeRecords,
    reviews,
    chats,
    agents,
    editor,
    history,
    snapshots,
    activity,
    environment: skills.environment,
    settings,
    log,
  });

  const comparisons = new Comparisons(join(workspaceStorage, 'comparisons'), {
    chats,
    history,
    worktrees,
    isTrusted: () => editor.isTrusted(),
    log,
  });

  const followSkills = async (): Promise<void> => {
    if (!editor.isTrusted()) return;
    const { paths: folders, repositories } = settings().libraries;
    const paths = [...folders, ...repositories.map((url) => gitLibraries.folderOf(url))];
    const scanned = Promise.all([
      skills.follow(editor.workspaceFolders(), paths),
      gitLibraries.fetchMissing(repositories),
    ]);
    await Promise.all([scanned, libraryLinks.follow(paths, scanned)]);
  };
  skills.changed.on(() => chats.refreshSkills());
  mcpSkills.listed.on(() => chats.refreshSkills());

  return {
    home,
    editor,
    chats,
    comparisons,
    history,
    attachments,
    agents,
    installedAgents,
    skills,
    gitLibraries,
    mcpSkills,
    configuredAgents: new ConfiguredAgents(chats, settings, skills, libraryLinks),
    snapshots,
    worktrees,
    files,
    recovered,
    audit,
    log,
    settings,
    agentReport: (chat, client) => agentReport(chat, { agents, servers, home, log }, client),
    refresh() {
      chats.followWorkspace();
      chats.refreshSkills();
      mcpSkills.closeDisabled();
      for (const chat of chats.all) chat.listMcpSkills();
      return followSkills();
    },
    async prune() {
      chats.flush();
      const chatExists = async (id: string): Promise<boolean> => Boolean(chats.get(id) ?? (await history.pathOf(id)));
      const logsInUse = new Set(await reviews.inUse('owner'));
      await activity.prune((name) => logsInUse.has(name));
      await Promise.all([snapshots.prune(), reviews.prune(chatExists), history.prune(chatExists)]);
    },
    async shutDown() {
      await Promise.all([
        comparisons.shutDown(),
        chats.shutDown(),
        worktrees.shutDown(),
        gitLibraries.shutDown(),
        mcpSkills.shutDown(),
        recovered,
      ]);
      skills.dispose();
    },
  };
}
