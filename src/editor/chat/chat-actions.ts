import * as vscode from 'vscode';
import { textPart, type Attachment, type Draft } from '../../core/chat/draft';
import { isRejection } from '../../core/chat/permission';
import { rowText, toolOutput } from '../../core/chat/text';
import type { ChatAction } from '../../core/chat/view';
import { isMcpChip } from '../../core/skills/mcp-skill';
import type { Chat } from '../../host/chat/chat';
import type { Chats } from '../../host/chat/chats';
import type { AttachmentStore } from '../../host/history/attachment-store';
import { droppedUri, insertChips, uriAttachments } from './attachments';
import type { ChatCommands } from './chat-commands';
import type { ChatView } from './chat-view';
import { isUnread, type ContextSources } from './context-sources';
import { insertAtCursor, insertIntoTerminal } from './insert-code';
import type { Mentions } from './mentions';
import { openAgentPath, openAttachment, openDiff, openLink, openSkill } from './open';
import { pickOption } from './option-picker';
import type { PlanEditors } from './plan-editors';
import type { RequestDiffs } from './request-diffs';
import type { ReviewController } from '../review/review-controller';
import type { VirtualDocuments } from '../ports/virtual-documents';
import { openMcpSkill } from '../skills/mcp-skills';
import type { SkillFixes } from '../skills/skill-fixes';
import type { Views } from './views';

type Action<Type> = Extract<ChatAction, { type: Type }>;

/** The page holds a message back until it has this answer. */
async function attach(chat: Chat, view: ChatView, chips: Promise<Attachment[]>, placeholder?: string): Promise<void> {
  let wasAdded = false;
  try {
    insertChips(chat, await chips, placeholder);
    wasAdded = true;
  } finally {
    view.postAfterPatches({ type: 'attached', chatId: chat.id, wasAdded });
  }
}

async function answer({ requestId, answer: given, reason = '' }: Action<'answer'>, chat: Chat): Promise<void> {
  const request = chat.state.fields.requests.find(({ id }) => id === requestId);
  if (!request || isRejection(request, given))
    return void chat.reject(requestId, [textPart(reason)], { answer: given });
  if (chat.answer(requestId, given) && request.kind === 'link') await openLink(chat.state, request.url);
}

export interface ActionDependencies {
  chats: Chats;
  views: Views;
  commands: ChatCommands;
  reviewController: ReviewController;
  mentions: Mentions;
  sources: ContextSources;
  plans: PlanEditors;
  requestDiffs: RequestDiffs;
  virtualDocuments: VirtualDocuments;
  attachments: AttachmentStore;
  skillFixes: SkillFixes;
}

/** Handles the actions that a chat's webview sends. */
export class ChatActions {
  constructor(private readonly parts: ActionDependencies) {}

  async run(action: ChatAction, chat: Chat, view: ChatView): Promise<void> {
    const [{ state }, { views, commands, virtualDocuments }] = [chat, this.parts];
    switch (action.type) {
      // The view has already made its chat the current one.
      case 'focused':
        return;
      case 'draft':
        return chat.setDraft(action.draft);
      case 'send':
        return this.send(action, chat);
      case 'updateQueued': {
        const { id, draft, isFinal } = action;
        return chat.updateQueued(id, isFinal && draft.some(isUnread) ? await this.read(draft, chat) : draft, isFinal);
      }
      case 'toggleContext':
        return chat.toggleContext(action.file);
      case 'setComment':
        return chat.replaceComment(action.id, action.chip ? [action.chip, textPart(' ')] : []);
      case 'openPlan':
        return this.parts.plans.open(chat);
      case 'stop':
        return chat.stop();
      case 'queued':
        return chat.changeQueued(action.id, action.action);
      case 'resumeQueue':
        return chat.resumeQueue();
      case 'retry':
        return chat.start();
      case 'retryTurn':
        return void chat.retryTurn();
      case 'restart':
        return this.parts.chats.restartAgent(state.fields.agentId);
      case 'trustFolder':
        return views.keepingFocus(() =>
          this.parts.skillFixes.trustFolder(chat.distrust?.cause, state.fields.agentId, chat),
        );
      case 'dismissDistrust':
        return chat.dismissDistrust();
      case 'answer':
        return answer(action, chat);
      case 'cancelWork':
        return chat.cancelWork(action.rowId);
      case 'pickAgent':
        return views.keepingFocus(() => commands.switchAgent(chat));
      case 'pickFolder':
        return views.keepingFocus(() => commands.switchFolder(chat));
      case 'pickOption': {
        const picked = await views.keepingFocus(() => pickOption(chat, action.optionId));
        return picked && chat.setConfigValue(picked.id, picked.value);
      }
      case 'select':
        return views.reveal(chat);
      case 'close':
        return views.keepingFocus(() => commands.close(chat));
      case 'openSkill':
        return isMcpChip(action.chip)
          ? openMcpSkill(chat, action.chip, virtualDocuments)
          : openSkill(state, action.chip);
      case 'openAttachment': {
        const [attachment] = await this.parts.sources.read([action.attachment], chat);
        return openAttachment(attachment as Attachment, virtualDocuments);
      }
      case 'openLink':
        return openLink(state, action.href);
      case 'openPath':
        return openAgentPath(state, action.path, { line: action.line });
      case 'openDiff': {
        const request = state.fields.requests.find(({ id }) => id === action.source);
        const sides = await openDiff(state, action.source, action.index, virtualDocuments);
        return request?.kind === 'permission' ? this.parts.requestDiffs.add(sides, { chat, request }) : undefined;
      }
      case 'openOutput': {
        const row = state.row(action.rowId);
        return (
          row && virtualDocuments.show('Output', row.kind === 'tool' ? toolOutput(row, state) : rowText(row, state))
        );
      }
      case 'openHandover': {
        const row = state.rowOfKind('handover', action.rowId);
        const text = row && (row.sentText ?? (await chat.handover.prepare())?.text);
        return text === undefined ? undefined : virtualDocuments.show(`For ${row?.to}.md`, text);
      }
      case 'leaveOutSkill':
        return chat.handover.leaveOutSkill(action.name);
      case 'review':
      case 'rewind':
      case 'openTurnChanges':
        return this.parts.reviewController.run(action, chat);
      case 'copy':
        return vscode.env.clipboard.writeText(action.text);
      case 'insertAtCursor':
        return insertAtCursor(action.text);
      case 'insertIntoTerminal':
        return insertIntoTerminal(action.text, action.language, state.fields.cwd);
      case 'findMentions':
        return this.parts.mentions.find(action.query, chat, (mentions) =>
          view.post({ type: 'mentions', query: action.query, mentions }),
        );
      case 'attachData':
        return attach(
          chat,
          view,
          this.parts.attachments.add(chat.id, action.name, action.mimeType, action.data).then((chip) => [chip]),
          action.placeholder,
        );
      case 'attachUris':
        return attach(chat, view, uriAttachments(action.uris.map(droppedUri)));
      case 'attachFiles': {
        const options = { canSelectMany: true, openLabel: 'Attach', defaultUri: vscode.Uri.file(state.fields.cwd) };
        const uris = await views.keepingFocus(async () => vscode.window.showOpenDialog(options));
        return insertChips(chat, await uriAttachments(uris ?? []));
      }
      case 'command':
        return vscode.commands.executeCommand(
          action.command === 'manageTrust' ? 'workbench.trust.manage' : `skillet.${action.command}`,
          action.argument,
        );
    }
  }

  /** Reading a terminal focuses it, and the next message would be typed into its shell. */
  private read(draft: Draft, chat: Chat): Promise<Draft> {
    const read = (): Promise<Draft> => this.parts.sources.read(draft, chat);
    return draft.some((part) => isUnread(part) && part.kind === 'terminal')
      ? this.parts.views.keepingFocus(read)
      : read();
  }

  /** The chat shows the result. */
  private async send({ draft: composed, context, steers, rejects }: Action<'send'>, chat: Chat): Promise<void> {
    chat.setDraft([]);
    const keepMessage = (error: unknown): never => {
      chat.insertIntoDraft(composed, 'top');
      throw error;
    };
    const draft = composed.some(isUnread) ? await this.read(composed, chat).catch(keepMessage) : composed;
    void (rejects === undefined ? chat.send(draft, { steers, context }) : chat.reject(rejects, draft, { context }));
  }
}
