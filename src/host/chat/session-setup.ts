import type { AgentInfo } from '../../acp/agent';
import type { McpServer } from '../../acp/mcp-servers';
import type { AgentEnvironment } from '../../core/agents/discovery';
import type { Notice } from '../../core/chat/notices';
import type { ChatRoots } from '../../core/skills/disk-skill';
import type { Lease } from '../agents/agent-pool';
import type { SessionServers } from '../mcp/session-servers';
import type { ReadSkillFile, SkillFileAccess } from '../mcp/skill-file-access';
import { isLocalAgent } from '../settings/settings';
import { agentEnvironment } from '../skills/agent-environment';
import type { LibraryLinks } from '../skills/library-links';

/** What a session is opened with. */
export interface SessionSetup {
  /** The folders that the agent is told of. */
  roots: ChatRoots;
  /** Whether the roots include the library links, or why not. */
  libraries: 'given' | 'none set' | 'unsupported';
  environment: AgentEnvironment;
  mcpServers: McpServer[];
  skillFiles: SkillFileAccess;
  /** About the servers that were skipped. */
  notices: Notice[];
}

export type SetUpSession = (
  roots: ChatRoots,
  lease: Lease,
  info: AgentInfo,
  signal: AbortSignal,
  readSkillFile: ReadSkillFile,
) => Promise<SessionSetup>;

export function sessionSetup(
  libraryLinks: LibraryLinks,
  sessionServers: SessionServers,
  inherited: AgentEnvironment,
): SetUpSession {
  return async ({ cwd, additionalRoots }, { settings, addSecrets, mask }, info, signal, readSkillFile) => {
    const others = info.can.addRoots ? additionalRoots : [];
    const libraries =
      info.can.addRoots && isLocalAgent(settings) ? (libraryLinks.isInUse ? 'given' : 'none set') : 'unsupported';
    // The agent reads the links as it opens the session.
    if (libraries === 'given') await libraryLinks.ready;
    const { servers, skipped, skillFiles } = await sessionServers.create(
      { settings, info, roots: [cwd, ...others], addSecrets },
      readSkillFile,
      signal,
    );
    return {
      roots: { cwd, additionalRoots: libraries === 'given' ? [...others, libraryLinks.root] : others },
      libraries,
      environment: agentEnvironment(settings, inherited),
      mcpServers: servers,
      skillFiles,
      notices: skipped.map(({ name, reason }) => ({
        severity: 'warning',
        title: `MCP server ${name} was skipped.`,
        description: mask(`Reason: ${reason}.`),
      })),
    };
  };
}
