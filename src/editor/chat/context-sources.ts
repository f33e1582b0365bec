// What `@` offers besides files and symbols. Each is read when its message is sent.
import fuzzysort from 'fuzzysort';
import * as vscode from 'vscode';
import type { Attachment, Draft } from '../../core/chat/draft';
import { chatTitle, oneLine } from '../../core/chat/text';
import { conversation } from '../../core/chat/transcript';
import type { Mention } from '../../core/chat/view';
import { toAgentPath } from '../../core/paths';
import { errorMessage } from '../../core/values';
import type { Chat } from '../../host/chat/chat';
import { commitText, recentCommits, uncommittedChanges } from '../../host/chat/git-attachments';
import type { Host } from '../../host/host';
import { repositoryRootOf } from '../../host/review/repository';
import { copiedText } from '../ports/copied-text';
import { editorQueries } from '../ports/queries';

const MAX_CHARS = 256_000;
const MAX_TERMINAL_CHARS = 50_000;
const MAX_PROBLEMS = 200;
const MAX_LISTED = 20;
const MAX_LABEL_CHARS = 40;
const READ_WHEN_SENT = new Set<Attachment['kind']>(['terminal', 'changes', 'commit', 'editors', 'chat']);

function mention(kind: Attachment['kind'], label: string, detail: string, more?: Partial<Attachment>): Mention {
  return { attachment: { type: 'attachment', kind, label, ...more }, detail };
}

function problems(): Mention {
  const lines = editorQueries
    .problems()
    .map(({ path, line, text }) => `${vscode.workspace.asRelativePath(path)}:${line}: ${text}`);
  const more = lines.length > MAX_PROBLEMS ? [`(and ${lines.length - MAX_PROBLEMS} more)`] : [];
  const text = [...lines.slice(0, MAX_PROBLEMS), ...more].join('\n') || 'There are no errors or warnings.';
  const detail = `${lines.length || 'No'} ${lines.length === 1 ? 'error or warning' : 'errors and warnings'} in the workspace`;
  return mention('problems', 'problems', detail, { text });
}

/** The end of a terminal's text is what the user is looking at. */
export function lastOutput(text: string): string {
  const kept = text.trimEnd();
  return (kept.length > MAX_TERMINAL_CHARS ? '[Earlier output is left out]\n' : '') + kept.slice(-MAX_TERMINAL_CHARS);
}

async function terminalOutput(): Promise<string> {
  if (!vscode.window.activeTerminal) throw new Error('no terminal is open');
  const steps = ['selectAll', 'copySelection', 'clearSelection'].map((name) => `workbench.action.terminal.${name}`);
  return lastOutput(await copiedText(...steps)) || 'The terminal is empty.';
}

function openEditors({ state }: Chat): string {
  const lines = editorQueries
    .openFiles()
    .map(({ path, text }) => `${toAgentPath(path, state.fields.filesystem)} ${text}`.trim());
  return lines.length > 0
    ? `These files are open in the editor:\n${lines.join('\n')}`
    : 'No files are open in the editor.';
}

function best(mentions: Mention[], query: string, keyOf: (item: Mention) => string): Mention[] {
  if (!query) return mentions.slice(0, MAX_LISTED);
  return fuzzysort.go(query, mentions, { key: keyOf, limit: MAX_LISTED, threshold: 0.2 }).map(({ obj }) => obj);
}

export function isUnread(part: Draft[number]): part is Attachment {
  return part.type === 'attachment' && part.text === undefined && READ_WHEN_SENT.has(part.kind);
}

export class ContextSources {
  constructor(private readonly host: Pick<Host, 'chats' | 'history' | 'worktrees'>) {}

  /** `@commit:` and `@chat:` list only those. Undefined for any other query. */
  list(query: string, chat: Chat): Promise<Mention[]> | undefined {
    const [, kind, rest = ''] = /^(commit|chat):(.*)/i.exec(query) ?? [];
    if (!kind) return undefined;
    return kind.toLowerCase() === 'commit' ? this.commits(rest, chat) : this.otherChats(rest, chat);
  }

  /** The sources with a word that starts with the query. */
  find(query: string, { roots }: Chat): Mention[] {
    const terminal = vscode.window.activeTerminal;
    const hasGit = vscode.workspace.isTrusted && repositoryRootOf(roots.cwd) !== undefined;
    const sources: [words: string, create: () => Mention | false | undefined][] = [
      ['problems', problems],
      ['terminal output', () => terminal && mention('terminal', 'terminal', `The output in ${terminal.name}`)],
      ['uncommitted changes diff git', () => hasGit && mention('changes', 'changes', 'Uncommitted changes')],
      ['commit git', () => hasGit && { ...mention('commit', 'commit…', 'Pick a commit'), completion: 'commit:' }],
      ['open editors', () => mention('editors', 'editors', 'The list of open editors')],
      ['chat', () => ({ ...mention('chat', 'chat…', 'Pick another chat'), completion: 'chat:' })],
    ];
    return sources
      .filter(([words]) => words.split(' ').some((word) => word.startsWith(query.toLowerCase())))
      .flatMap(([, create]) => create() || []);
  }

  /** Gives each of these chips its text. Rejects with the reason if one cannot be read. */
  async read(draft: Draft, chat: Chat): Promise<Draft> {
    const parts = [...draft];
    for (const [index, part] of parts.entries()) {
      if (!isUnread(part)) continue;
      const text = await this.textOf(part, chat).catch((error: unknown) => {
        throw new Error(`${part.label} cannot be attached: ${errorMessage(error)}.`);
      });
      const note = `\n[The rest is left out, as this is longer than ${MAX_CHARS.toLocaleString('en')} characters]`;
      parts[index] = { ...part, text: text.length > MAX_CHARS ? text.slice(0, MAX_CHARS) + note : text };
    }
    return parts;
  }

  private async textOf({ kind, uri = '' }: Attachment, chat: Chat): Promise<string> {
    const id = uri.slice(uri.lastIndexOf('/') + 1);
    if (kind === 'terminal') return terminalOutput();
    const { cwd, worktree } = chat.state.fields;
    if (kind === 'changes') return uncommittedChanges(cwd, worktree && this.host.worktrees.get(worktree.id));
    if (kind === 'commit') return commitText(cwd, id);
    return kind === 'chat' ? this.chatText(id) : openEditors(chat);
  }

  private async chatText(id: string): Promise<string> {
    const { chats, history } = this.host;
    const open = chats.get(id);
    const path = open ? undefined : await history.pathOf(id);
    const state = path ? (await history.load(path)).state : open?.state;
    if (!state) throw new Error('it has been deleted');
    const text = `Another chat of the user's, with ${state.fields.agentTitle}. The output of tool calls is left out.\n\n${conversation(state).text}`;
    return open?.mask(text) ?? text;
  }

  private async commits(query: string, { roots }: Chat): Promise<Mention[]> {
    const mentions = (vscode.workspace.isTrusted ? await recentCommits(roots.cwd) : []).map(
      ({ id, shortId, subject, detail }) =>
        mention('commit', `${shortId} ${oneLine(subject, MAX_LABEL_CHARS)}`, detail, { uri: `skillet:commit/${id}` }),
    );
    return best(mentions, query, ({ attachment }) => attachment.label);
  }

  private async otherChats(query: string, chat: Chat): Promise<Mention[]> {
    const { chats, history } = this.host;
    const open = chats.all.filter(({ hasConversation }) => hasConversation).map(({ state }) => state.fields);
    const all = [
      ...open.toReversed().map((fields) => ({ ...fields, title: chatTitle(fields) })),
      ...(await history.list()).filter(({ id, agentId }) => agentId && !chats.get(id)),
    ];
    const mentions = all
      .filter(({ id }) => id !== chat.id)
      .map(({ id, title, agentTitle }) =>
        mention('chat', oneLine(title, MAX_LABEL_CHARS), agentTitle, { uri: `skillet:chat/${id}` }),
      );
    return best(mentions, query, ({ attachment }) => attachment.label);
  }
}
