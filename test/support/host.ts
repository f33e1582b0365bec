import { mkdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { ROOT } from '../../scripts/lib/project';
import { rowText, userDraft } from '../../src/core/chat/text';
import { SkillStatuses } from '../../src/core/skills/status';
import type { Chat } from '../../src/host/chat/chat';
import { headlessEditor } from '../../src/host/fs/headless-editor';
import { createHost } from '../../src/host/host';
import { shown, text } from './drafts';
import { FakeAgent } from './fake-agent';
import { tempFolder } from './files';

/** The host as one window has it, without an editor. Two on one folder are two windows, or one after a reload. */
export class Host {
  workspace: string;
  home: string;
  storage: string;
  roots: string[];
  settings: any = { agents: {}, editorTools: false };
  secrets: Record<string, string> = {};
  /** What the user was asked. */
  questions: string[] = [];
  confirms = false;
  /** Set to stand in for the editor's own way of writing. */
  writeText = (path, content, base?) => headlessEditor.writeText(path, content, base);
  progress: string[] = [];
  queries: any = {};
  isTrusted = true;
  log: string[] = [];
  memory = new Map();
  core: ReturnType<typeof createHost>;

  constructor(readonly folder = tempFolder()) {
    [this.workspace, this.home, this.storage] = ['workspace', 'home', 'storage'].map((name) => join(folder, name));
    for (const path of [this.workspace, this.home]) mkdirSync(path, { recursive: true });
    this.roots = [this.workspace];
    this.core = createHost({
      storage: this.storage,
      home: this.home,
      env: {},
      version: '0.0.0',
      log: (line) => this.log.push(line),
      getSetting: (key) => this.settings[key],
      mcpRelay: {
        command: process.execPath,
        args: [join(ROOT, 'test/support/desktop-relay.mjs')],
        env: { ELECTRON_RUN_AS_NODE: '1' },
      },
      memento: { get: (key) => this.memory.get(key), update: async (key, value) => void this.memory.set(key, value) },
      editor: {
        isTrusted: () => this.isTrusted,
        workspaceFolders: () => this.roots,
        secret: async (name, { prompt }) => (this.questions.push(prompt), this.secrets[name.replace(/ \(.*/, '')]),
        confirm: async (warning) => (this.questions.push(warning), this.confirms),
        writeText: (path, content, base) => this.writeText(path, content, base),
        showProgress: (title) => this.progress.push(title),
        queries: this.queries,
      },
    });
    onTestFinished(() => this.shutDown());
  }

  get chats() {
    return this.core.chats;
  }

  get history() {
    return this.core.history;
  }

  get installed() {
    return this.core.installedAgents;
  }

  shutDown() {
    return this.core.shutDown();
  }

  /** Adds a scripted agent to the settings. */
  async fake(options: Partial<FakeAgent> = {}, settings = {}, id = 'agent') {
    const agent = await FakeAgent.start(options);
    this.settings.agents[id] = { ...agent.settings, ...settings };
    onTestFinished(() => agent.stop());
    return agent;
  }

  async start(chat: Chat) {
    await this.core.refresh();
    await chat.start();
    return chat;
  }

  newChat(id = 'agent', extra = {}) {
    return this.start(this.chats.create(id, this.workspace, extra));
  }

  /** Another window on the same storage and settings. */
  twin() {
    return Object.assign(new Host(this.folder), { settings: this.settings, memory: this.memory });
  }

  async load(id) {
    return this.chats.load(await this.history.pathOf(id));
  }

  async audit() {
    return (await readFile(this.core.audit.path, 'utf8'))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  }
}

/** A host with one scripted agent and a started chat. */
export async function chatWith(options: Partial<FakeAgent> = {}, settings = {}) {
  const host = new Host();
  const agent = await host.fake(options, settings);
  return { host, agent, chat: await host.newChat() };
}

export async function idle(chat: Chat) {
  await expect.poll(() => chat.state.fields.turn, { interval: 10 }).toBe('idle');
}

/** Sends a message as the composer does, and resolves when its turn has ended. */
export function ask(chat: Chat, message) {
  chat.setDraft([]);
  return chat.send(typeof message === 'string' ? [text(message)] : message);
}

export async function nextRequest(chat: Chat): Promise<any> {
  await expect.poll(() => chat.state.fields.requests.length, { interval: 10 }).toBeGreaterThan(0);
  return chat.state.fields.requests[0];
}

/** The chat's rows, one line each, without those that only end a turn. */
export function lines({ state }: Chat) {
  return state.rows
    .filter(({ kind }) => kind !== 'turn')
    .map((row) => {
      if (row.kind === 'user') return `user: ${shown(userDraft(row, state))}`;
      return row.kind === 'tool' ? `tool: ${row.title} (${row.status})` : `${row.kind}: ${rowText(row, state)}`;
    });
}

export const skillNames = ({ state }: Chat) => state.fields.catalog.skills.map(({ name }) => name);

/** What the chat's agent does with each skill on disk that has this name. */
export function statusesOf({ skillContext }: Chat, name) {
  const statuses = skillContext && new SkillStatuses(skillContext);
  return (skillContext?.skills.disk ?? []).filter((skill) => skill.name === name).map((skill) => statuses.of(skill));
}
