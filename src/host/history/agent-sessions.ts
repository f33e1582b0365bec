import { realpath } from 'node:fs/promises';
import type { Agent } from '../../acp/agent';
import { segmentsBelow, toAgentPath, toLocalPath, type Filesystem } from '../../core/paths';

/** A session that only the agent has. */
export interface AgentSession {
  sessionId: string;
  title?: string;
  updatedAt?: number;
  /** On our machine, spelled as the agent recorded it. */
  cwd: string;
}

/** For each folder. An agent that never stops giving cursors must not be asked forever. */
const MAX_PAGES = 200;

/** An agent may record another spelling of a folder: another case on Windows, or the target of a link. */
export async function includesFolder(roots: readonly string[], folder: string): Promise<boolean> {
  const isSame = (a: string, b: string): boolean => segmentsBelow(a, b)?.length === 0;
  if (roots.some((root) => isSame(root, folder))) return true;
  // A folder that cannot be resolved is compared as it is spelled.
  const [real = folder, ...realRoots] = await Promise.all(
    [folder, ...roots].map((path) => realpath(path).catch(() => path)),
  );
  return realRoots.some((root) => isSame(root, real));
}

/**
 * The agent's sessions in these folders, page by page. It is asked for each folder, since some agents list only one.
 * Its filter may compare spellings, so the latest sessions of all folders are searched for other spellings too.
 */
export async function* listSessions(
  agent: Agent,
  filesystem: Filesystem,
  roots: readonly string[],
): AsyncGenerator<AgentSession[]> {
  const spellings = new Set([...roots, ...(await Promise.all(roots.map((root) => realpath(root).catch(() => root))))]);
  const seen = new Set<string>();
  for (const filter of [...[...spellings].map((root) => toAgentPath(root, filesystem)), undefined]) {
    let cursor: string | undefined;
    for (let count = 0; count === 0 || (filter && cursor && count < MAX_PAGES); count++) {
      const page = await agent.list({ cwd: filter, cursor });
      const sessions: AgentSession[] = [];
      for (const { sessionId, title, updatedAt, cwd: agentCwd } of page.sessions) {
        const cwd = toLocalPath(agentCwd, { ...filesystem, shared: true }) ?? agentCwd;
        if (seen.has(sessionId) || !(await includesFolder(roots, cwd))) continue;
        seen.add(sessionId);
        sessions.push({
          sessionId,
          cwd,
          title: title ?? undefined,
          updatedAt: Date.parse(updatedAt ?? '') || undefined,
        });
      }
      yield sessions;
      cursor = page.nextCursor ?? undefined;
    }
  }
}
