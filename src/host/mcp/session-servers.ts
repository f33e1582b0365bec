import type { McpServer as Server } from '@modelcontextprotocol/server';
import type { AgentInfo } from '../../acp/agent';
import type { McpServer } from '../../acp/mcp-servers';
import type { Log } from '../../core/log';
import type { EditorPort } from '../editor-port';
import { isLocalAgent, type AgentSettings, type Program, type Settings } from '../settings/settings';
import type { LibraryLinks } from '../skills/library-links';
import type { SkillFolders } from '../skills/skill-folders';
import { WorktreePaths } from '../worktrees/paths';
import { SKILL_FILE_SERVER, type ReadSkillFile, type SkillFileAccess } from './skill-file-access';
import { configuredServers, supportsStdioServers, type SessionContext, type SkippedServer } from './configured-servers';

/** How one of our own servers reaches an agent, or why it does not. */
export type ServerRoute = { via: 'acp' } | { via: 'relay'; relay: Program } | { via: 'none'; reason: string };

export interface ServerDependencies {
  editor: EditorPort;
  settings(): Settings;
  skillFolders: SkillFolders;
  libraryLinks: LibraryLinks;
  home: string;
  mcpRelay?: Program;
  hasEditorTools: boolean;
  /** The workspace folder that this folder is a worktree of. */
  sourceOf(cwd: string): string | undefined;
  log: Log;
}

function off(reason: string): ServerRoute {
  return { via: 'none', reason };
}

/** The MCP servers that sessions get: the user's, the editor's tools, the skill libraries and skills' files. */
export class SessionServers {
  constructor(private readonly dependencies: ServerDependencies) {}

  editorToolsRoute(agent: AgentSettings, info: AgentInfo): ServerRoute {
    if (!this.dependencies.hasEditorTools) return off('there is no editor');
    if (!this.dependencies.settings().editorTools) return off('skillet.editorTools is false');
    return agent.filesystem.shared ? this.route(agent, info) : off('the agent does not share your files');
  }

  librariesRoute(agent: AgentSettings, info: AgentInfo): ServerRoute {
    return this.dependencies.libraryLinks.isInUse ? this.route(agent, info) : off('no library is set');
  }

  /** Every server for one session. Our own are served until `signal` aborts. */
  async create(
    session: SessionContext,
    readSkillFile: ReadSkillFile,
    signal: AbortSignal,
  ): Promise<{ servers: McpServer[]; skipped: SkippedServer[]; skillFiles: SkillFileAccess }> {
    const { editor, home, skillFolders, log } = this.dependencies;
    const { settings, info, roots } = session;
    const { mcpServers: userServers, mcpSkillServers } = this.dependencies.settings();
    const source = editor.workspaceFolders().includes(roots[0]) ? undefined : this.dependencies.sourceOf(roots[0]);
    const worktree = source === undefined ? undefined : new WorktreePaths(source, roots[0]);
    const configured = await configuredServers({ ...session, agent: session, editor, home, worktree }, userServers);
    const servers: McpServer[] = [...configured.servers];
    const freeName = (wanted: string): string =>
      servers.some((server) => server.name === wanted) ? `skillet-${wanted}` : wanted;
    const add = async (wanted: string, route: ServerRoute, create: () => Server): Promise<void> => {
      servers.push(await this.serve(freeName(wanted), route, create, signal));
    };

    const [toolsRoute, librariesRoute] = [this.editorToolsRoute(settings, info), this.librariesRoute(settings, info)];
    if (toolsRoute.via !== 'none') {
      const { createEditorTools, EDITOR_SERVER } = await import('./editor-tools');
      await add(EDITOR_SERVER, toolsRoute, () =>
        createEditorTools({ editor, roots, filesystem: settings.filesystem, worktree }),
      );
    }
    if (librariesRoute.via !== 'none') {
      const { LIBRARY_SERVER, LibrarySkills, skillsServers } = await import('./skills-server');
      await add(LIBRARY_SERVER, librariesRoute, skillsServers(new LibrarySkills(skillFolders, log), log));
    }
    const { server, access } = await this.serveSkillFiles(freeName(SKILL_FILE_SERVER), session, readSkillFile, signal);
    const skipped = configured.skipped.map(({ name, reason }) => ({
      name,
      reason: mcpSkillServers.includes(name) ? `${reason}. Its skills are loaded separately` : reason,
    }));
    return { servers: server ? [...servers, server] : servers, skipped, skillFiles: access };
  }

  private async serve(name: string, route: ServerRoute, create: () => Server, signal: AbortSignal): Promise<McpServer> {
    const { serveOverAcp, serveThroughRelay } = await import('./serve');
    signal.throwIfAborted();
    return route.via === 'relay'
      ? serveThroughRelay(name, create, route.relay, signal, this.dependencies.log)
      : serveOverAcp(name, create, signal);
  }

  /** A skill may be useless without its files, so an agent on this machine gets them even if it takes no stdio server. */
  private async serveSkillFiles(
    name: string,
    { settings, info }: SessionContext,
    read: ReadSkillFile,
    signal: AbortSignal,
  ): Promise<{ server?: McpServer; access: SkillFileAccess }> {
    if (this.dependencies.settings().mcpSkillServers.length === 0)
      return { access: { via: 'none', reason: 'the server was chosen after this chat started. Restart the agent' } };
    const route = this.route(settings, info);
    if (route.via === 'none' && !isLocalAgent(settings)) return { access: route };
    const { createSkillFileServer, respondWithSkillFile } = await import('./skill-files');
    const [create, access] = [() => createSkillFileServer(read), { via: 'tool', server: name } as const];
    if (route.via !== 'none') return { server: await this.serve(name, route, create, signal), access };
    const { httpHandler, serveAtSecretUrl } = await import('./serve');
    const handle = info.mcp.http ? httpHandler(create) : (request: Request) => respondWithSkillFile(read, request);
    const url = await serveAtSecretUrl(handle, signal, this.dependencies.log);
    return info.mcp.http
      ? { server: { type: 'http', name, url, headers: [] }, access }
      : { access: { via: 'url', url } };
  }

  private route(agent: AgentSettings, info: AgentInfo): ServerRoute {
    const { mcpRelay } = this.dependencies;
    if (info.mcp.acp) return { via: 'acp' };
    if (!mcpRelay) return off('the agent does not support MCP over ACP');
    if (!isLocalAgent(agent)) return off('the agent runs elsewhere, and does not support MCP over ACP');
    return supportsStdioServers(info)
      ? { via: 'relay', relay: mcpRelay }
      : off('the agent does not support stdio MCP servers');
  }
}
