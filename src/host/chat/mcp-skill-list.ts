import type { ChatFields } from '../../core/chat/state';
import type { ChatRoots } from '../../core/skills/disk-skill';
import type { ListedMcpSkill } from '../../core/skills/mcp-skill';
import { errorMessage, pluralize } from '../../core/values';
import type { SkillConnection } from '../mcp/skill-connection';
import type { SkillConnections } from '../mcp/skill-connections';
import type { ChatModel } from './model';

/** A worktree uses its workspace's servers, so that it shares their connections and approvals. */
export function serverRoots({ cwd, additionalRoots, worktree }: ChatFields): ChatRoots {
  return { cwd: worktree?.source ?? cwd, additionalRoots };
}

/** The skills that a chat's MCP servers list. Nothing waits for it, and each server's list arrives by itself. */
export class McpSkillList {
  private readonly servers = new Map<string, SkillConnection>();

  constructor(
    private readonly model: ChatModel,
    private readonly connections: SkillConnections,
  ) {}

  get skills(): ListedMcpSkill[] {
    return this.connections.enabledNames.flatMap(
      (server) => this.servers.get(server)?.entries.map((entry) => ({ server, entry })) ?? [],
    );
  }

  /** It lists until `signal` aborts. With `stale`, it leaves out the servers whose list is still fresh, or that never answered. */
  update(signal: AbortSignal, which: 'all' | 'stale' = 'all'): void {
    for (const name of this.connections.enabledNames)
      if (which === 'all') void this.list(name, signal);
      else if (this.servers.get(name)?.isStale) void this.list(name, signal, this.servers.get(name));
  }

  private async list(name: string, signal: AbortSignal, known?: SkillConnection): Promise<void> {
    const warn = (title: string, description: string): void => {
      if (!signal.aborted && this.connections.enabledNames.includes(name))
        this.model.notifyOnce({ severity: 'warning', title, description }, 'chat');
    };
    const fail = (reason: string): void =>
      warn(`The skills of MCP server ${name} are not available.`, `Reason: ${reason}. Refresh Skills tries again.`);
    try {
      const connection = await this.connections.find(name, serverRoots(this.model.fields));
      if (signal.aborted) return;
      // The agent may have edited the entry in its turn, and that must not be enough to run a command.
      if (known && connection.id !== known.id) throw new Error('its entry has changed');
      if (!this.model.fields.catalog.instructionsAllowed) return fail('skillet.sendSkillsAsInstructions is false');
      this.servers.set(name, connection);
      await this.connections.list(connection);
      const { error, invalid } = connection;
      if (error) fail(error);
      if (invalid[0]) warn(`MCP server ${name} lists ${pluralize(invalid.length, 'invalid skill')}.`, invalid[0]);
    } catch (error) {
      if (this.servers.delete(name)) this.connections.listed.emit();
      fail(errorMessage(error));
    }
  }
}
