// Wiring: constructs the parts and passes them to each other.
import { join } from 'node:path';
import * as vscode from 'vscode';
import { useGitPathSetting } from '../acp/process/find-git';
import { logError } from '../core/log';
import { getString } from '../core/values';
import { createHost } from '../host/host';
import { createAgentEntries } from './agents/agent-entries';
import { builtInAgents } from './agents/built-in-agents';
import { createAgentCommands } from './agents/commands';
import { shareAgents } from './chat/agent-list';
import { announceChats } from './chat/attention';
import { ChatActions } from './chat/chat-actions';
import { ChatCommands } from './chat/chat-commands';
import { createChatCommands } from './chat/commands';
import { ContextSources } from './chat/context-sources';
import { watchEditorContext } from './chat/editor-context';
import { followAgent } from './chat/follow-agent';
import { watchTerminals } from './chat/insert-code';
import { shareKeySettings } from './chat/key-settings';
import { Mentions } from './chat/mentions';
import { PlanEditors } from './chat/plan-editors';
import { RequestDiffs } from './chat/request-diffs';
import { Views } from './chat/views';
import { CompareController } from './compare/compare-controller';
import type { SkillTesting } from './evals/skill-testing';
import {
  SKILL_FILES,
  type AgentHandlers,
  type ChatHandlers,
  type CompareHandlers,
  type ReviewHandlers,
  type SkillHandlers,
  type WorktreeHandlers,
} from './names';
import { bundledProgram } from './ports/bundled-program';
import { createEditorPort } from './ports/editor-port';
import { readGitPath } from './ports/git-path';
import { reportError } from './ports/notifications';
import { channelLog } from './ports/output-channel';
import { isRemoteWindow } from './ports/remote-window';
import { Secrets } from './ports/secrets';
import { onWorkspaceTrusted } from './ports/trust';
import { VirtualDocuments } from './ports/virtual-documents';
import { UnsavedEdits } from './ports/unsaved-edits';
import { reportFileChanges } from './review/file-events';
import { ReviewController } from './review/review-controller';
import { createSkillCommands } from './skills/commands';
import type { SkillLanguage } from './skills/language-client';
import { SkillFixes } from './skills/skill-fixes';
import { SkillLenses } from './skills/skill-lenses';
import { onStatusChange } from './skills/status-changes';
import { SkillsView } from './skills/skills-view';
import { WorktreeCommands } from './worktrees/commands';
import { watchWorktrees } from './worktrees/file-events';

/** Keeps the cleanup from competing with start-up. */
const PRUNE_DELAY_MS = 60_000;

export interface Skillet {
  views: Views;
  skillsView: SkillsView;
  compare: CompareController;
  commands: ChatHandlers & AgentHandlers & SkillHandlers & ReviewHandlers & WorktreeHandlers & CompareHandlers;
  /** Starts the code lenses and the language server for `SKILL.md` files. */
  startAuthoring(): Promise<void>;
  /** Starts following skills' test files, for the Testing view. */
  testing(): Promise<SkillTesting>;
  shutDown(): Promise<void>;
}

export async function createSkillet(
  context: vscode.ExtensionContext,
  skillsChanged: vscode.EventEmitter<void>,
): Promise<Skillet> {
  const channel = vscode.window.createOutputChannel('Skillet');
  const log = channelLog(channel);
  const secrets = new Secrets(context);
  const unsavedEdits = new UnsavedEdits();
  useGitPathSetting(readGitPath);
  const host = createHost({
    storage: context.globalStorageUri.fsPath,
    workspaceStorage: context.storageUri?.fsPath,
    version: getString(context.extension.packageJSON, 'version') ?? '',
    log,
    getSetting: (key) => vscode.workspace.getConfiguration('skillet').get(key),
    builtInAgents: builtInAgents(context),
    mcpRelay: bundledProgram(context, 'mcp-relay.js'),
    isRemoteWindow: isRemoteWindow(),
    memento: context.globalState,
    editor: createEditorPort(context, secrets, unsavedEdits),
  });
  const { chats, skills } = host;
  const views = new Views(context, host);
  const sources = new ContextSources(host);
  const [virtualDocuments, mentions] = [new VirtualDocuments(), new Mentions(sources, host.snapshots, log)];
  const chatCommands = new ChatCommands(host, views, secrets);
  const reviewController = new ReviewController(host, views);
  const requestDiffs = new RequestDiffs(chats, views);
  const fixes = new SkillFixes(host, chatCommands);
  const actions = new ChatActions({
    chats,
    views,
    commands: chatCommands,
    reviewController,
    mentions,
    sources,
    plans: new PlanEditors(context.extensionUri, chats, views),
    requestDiffs,
    virtualDocuments,
    attachments: host.attachments,
    skillFixes: fixes,
  });
  views.onAction = (action, chat, view) => void actions.run(action, chat, view).catch(reportError);
  chats.opened.on((chat) => followAgent(chat, views, log));
  announceChats(chats, views);

  let language: SkillLanguage | undefined;
  const refresh = (): void => void host.refresh().then(() => language?.setFolders(skills.usualFolders));
  onStatusChange(host, views, () => skillsChanged.fire());
  context.subscriptions.push(
    channel,
    unsavedEdits,
    reportFileChanges(host.files),
    watchWorktrees(host),
    virtualDocuments,
    mentions,
    requestDiffs,
    watchTerminals(),
    watchEditorContext((found) => views.share({ type: 'editorContext', context: found }), log),
    shareKeySettings(views),
    shareAgents(views, host),
    reviewController,
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    onWorkspaceTrusted(() => {
      refresh();
      chatCommands.startAfterTrust();
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      const keys = ['sendSkillsAsInstructions', 'skillFolders', 'agents', 'mcpServers', 'mcpSkillServers'];
      if (keys.some((key) => change.affectsConfiguration(`skillet.${key}`))) refresh();
    }),
  );
  refresh();
  // Before an agent starts and looks up its key.
  await createAgentEntries(context, secrets).migrateSecrets().catch(logError(log, 'Renaming stored keys'));
  await views.restore(reportError);
  await host.comparisons.restore().catch(reportError);
  const compare = new CompareController(context.extensionUri, host, views, sources, virtualDocuments);
  setTimeout(() => void host.prune().catch(logError(log, 'Removing expired data')), PRUNE_DELAY_MS);
  let loadedTesting: Promise<SkillTesting> | undefined;
  const testing = (): Promise<SkillTesting> =>
    (loadedTesting ??= import('./evals/skill-testing').then(
      ({ SkillTesting }) => new SkillTesting(context, host, views, virtualDocuments, () => skillsChanged.fire()),
    ));

  return {
    testing,
    views,
    skillsView: new SkillsView(views, host),
    compare,
    commands: {
      ...compare.commands,
      ...createChatCommands(host, views, chatCommands, requestDiffs, channel),
      ...createAgentCommands({ context, host, views, chatCommands, secrets }),
      ...createSkillCommands(views, host, fixes, virtualDocuments),
      ...reviewController.commands,
      ...new WorktreeCommands(host, views).commands,
    },
    async startAuthoring() {
      context.subscriptions.push(
        vscode.languages.registerCodeLensProvider(
          SKILL_FILES,
          new SkillLenses(views, host, testing, skillsChanged.event),
        ),
      );
      const { startLanguageClient } = await import('./skills/language-client');
      language = await startLanguageClient(context.asAbsolutePath(join('dist', 'language-server.js')), log);
      context.subscriptions.push(language);
      language.setFolders(skills.usualFolders);
    },
    async shutDown() {
      await Promise.all([loadedTesting?.then((started) => started.stop()), host.shutDown()]);
    },
  };
}
