import { Emitter } from '../../core/emitter';
import { logError } from '../../core/log';
import type { ChatRoots } from '../../core/skills/disk-skill';
import { serverDefinitions, type Definition, type SkippedServer } from './configured-servers';
import type { SkillApprovals } from './skill-approvals';
import { serverIdOf, SkillConnection, type ConnectionDependencies } from './skill-connection';

export interface SkillServerSettings {
  /** Not validated yet. */
  mcpServers: unknown;
  /** The names of the servers whose skills the user wants. */
  mcpSkillServers: readonly string[];
}

/** The connections to the MCP servers that the user takes skills from. All chats in a folder share them. */
export class SkillConnections {
  readonly approvals: SkillApprovals;
  /** A server's list has arrived, or has failed. */
  readonly listed: Emitter;
  /** By folder and name. */
  private readonly open = new Map<string, SkillConnection>();
  private readonly closing = new Set<Promise<void>>();
  private isShutDown = false;

  constructor(
    private readonly settings: () => SkillServerSettings,
    private readonly dependencies: ConnectionDependencies,
  ) {
    this.approvals = dependencies.approvals;
    this.listed = new Emitter(logError(dependencies.log, "Showing an MCP server's skills"));
  }

  get enabledNames(): readonly string[] {
    return this.dependencies.editor.isTrusted() && !this.isShutDown ? this.settings().mcpSkillServers : [];
  }

  /** Every server that could be enabled in these folders. */
  configured({
    cwd,
    additionalRoots,
  }: ChatRoots): Promise<{ definitions: Map<string, Definition>; skipped: SkippedServer[] }> {
    const { editor } = this.dependencies;
    return serverDefinitions({ editor, roots: [cwd, ...additionalRoots] }, this.settings().mcpServers);
  }

  /** Starts nothing. Rejects with the reason if the server is not one to take skills from. */
  async find(name: string, roots: ChatRoots): Promise<SkillConnection> {
    const { definitions, skipped } = await this.configured(roots);
    if (!this.enabledNames.includes(name)) throw new Error('the server is not in skillet.mcpSkillServers');
    const definition = definitions.get(name);
    if (!definition) {
      for (const root of [roots.cwd, ...roots.additionalRoots]) this.close(JSON.stringify([root, name]));
      const [unread] = skipped;
      const cause = unread ? `. ${unread.name} could not be read: ${unread.reason}` : '';
      throw new Error(`the server is not in skillet.mcpServers or .vscode/mcp.json${cause}`);
    }
    const key = JSON.stringify([definition.root, name]);
    const known = this.open.get(key);
    if (known?.id === serverIdOf(name, definition)) return known;
    this.close(key);
    const connection = new SkillConnection(name, definition, this.dependencies);
    this.open.set(key, connection);
    return connection;
  }

  async list(connection: SkillConnection): Promise<void> {
    await connection.list();
    this.listed.emit();
  }

  /** Ends the connections to the servers that are no longer enabled. */
  closeDisabled(): void {
    for (const [key, { name }] of this.open) if (!this.enabledNames.includes(name)) this.close(key);
  }

  async shutDown(): Promise<void> {
    this.isShutDown = true;
    this.closeDisabled();
    await Promise.all(this.closing);
  }

  private close(key: string): void {
    const closed = this.open.get(key)?.close();
    this.open.delete(key);
    if (closed) this.closing.add(closed);
    void closed?.then(() => this.closing.delete(closed));
  }
}
