// Wiring: constructs the parts and passes them to each other.
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { digText, reasonOf } from '../core/values';
import { AgentPool } from '../host/agent-pool';
import { AuditLog } from '../host/audit-log';
import { ChatStore } from '../host/chat-store';
import { Chats } from '../host/chats';
import { InstalledAgents } from '../host/registry/installed-agents';
import { RememberedPicks } from '../host/remembered-picks';
import { SkillFolders, skillFoldersUnder } from '../host/skill-folders';
import { announceChats, followAgent } from './attention';
import { ChatActions } from './chat-actions';
import { ChatCommands } from './chat-commands';
import { createCommands } from './commands';
import { warn } from './messages';
import type { Commands, SetupCommands } from './names';
import { defaultFolder } from './pickers';
import { bundledProgram, createEditorPort } from './port';
import { Scratch } from './scratch';
import { Secrets } from './secrets';
import { createSetupCommands } from './setup/commands';
import { SkillsView } from './skills-view';
import { Views } from './views';

const TRUSTED_SETTINGS_DELAY_MS = 1000;

export interface Skillet {
  views: Views;
  skillsView: SkillsView;
  commands: Commands & SetupCommands;
  shutDown(): Promise<void>;
}

export async function createSkillet(
  context: vscode.ExtensionContext,
  skillsChanged: vscode.EventEmitter<void>,
): Promise<Skillet> {
  const storage = context.globalStorageUri.fsPath;
  const channel = vscode.window.createOutputChannel('Skillet');
  const secrets = new Secrets(context);
  const installed = new InstalledAgents(join(storage, 'agents'));
  const editor = createEditorPort(context, channel, secrets, installed);
  const log = (message: string): void => editor.log(message);
  const report = (error: unknown): void => void warn(reasonOf(error));
  const services = {
    editor,
    home: homedir(),
    mcpRelay: bundledProgram(context, 'mcp-relay.js'),
    agents: new AgentPool(editor, digText(context.extension.packageJSON, 'version') ?? ''),
    skillFolders: new SkillFolders(log),
    audit: new AuditLog(join(storage, 'audit.jsonl'), log),
    picks: new RememberedPicks(context.globalState),
  };
  const chats = new Chats(services, new ChatStore(join(storage, 'chats')));
  const views = new Views(context, chats, () =>
    chats.create(editor.settings().defaultAgent, defaultFolder(editor.roots())),
  );
  const scratch = new Scratch();
  const chatCommands = new ChatCommands(chats, views, services, secrets);
  const actions = new ChatActions(chats, views, chatCommands, scratch, join(storage, 'attachments'));
  views.onAction = (action, chat, view) => void actions.run(action, chat, view).catch(report);
  chats.opened.on((chat) => followAgent(chat, views));
  announceChats(chats, views);

  const findSkills = (): void => {
    if (editor.isTrusted()) void services.skillFolders.follow(skillFoldersUnder(editor.roots(), services.home));
  };
  context.subscriptions.push(
    channel,
    scratch,
    services.skillFolders,
    vscode.workspace.onDidChangeWorkspaceFolders(findSkills),
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      findSkills();
      // The workspace's own settings arrive a moment after its trust.
      setTimeout(() => chatCommands.startAfterTrust(), TRUSTED_SETTINGS_DELAY_MS);
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('skillet.sendSkillsAsInstructions')) chats.refreshCatalogs();
    }),
  );
  findSkills();
  await views.restore(report);

  return {
    views,
    skillsView: new SkillsView(views, services.skillFolders, skillsChanged),
    commands: {
      ...createCommands(chats, views, chatCommands, services, channel),
      ...createSetupCommands({ context, services, chats, views, chatCommands, secrets, installed }),
    },
    shutDown: () => chats.shutDown(),
  };
}
