import type * as vscode from 'vscode';
import { getPath, getString, getStrings } from '../../core/values';

const [KEY, FORMAT] = ['openChats', 1];

export interface OpenChats {
  ids: string[];
  current?: string;
  /** The agent that the sidebar was on. An empty chat is not stored, so this is all that remains of it. */
  agentId?: string;
  /** The default agent at that time. A new default overrides `agentId`. */
  defaultAgent?: string;
}

/** Remembers a workspace's open chats across a reload. */
export class OpenChatsStore {
  private saved = '';

  constructor(private readonly memento: vscode.Memento) {}

  read(): OpenChats {
    const stored = this.memento.get(KEY);
    if (getPath(stored, 'format') !== FORMAT) return { ids: [] };
    const [current, agentId, defaultAgent] = ['current', 'agentId', 'defaultAgent'].map((key) =>
      getString(stored, key),
    );
    return { ids: getStrings(stored, 'ids'), current, agentId, defaultAgent };
  }

  write(open: OpenChats): void {
    if (JSON.stringify(open) !== this.saved) void this.memento.update(KEY, { format: FORMAT, ...open });
    this.saved = JSON.stringify(open);
  }
}
