// An agent that trusts a workspace folder also trusts its worktrees, for as long as they exist.
import { existsSync } from 'node:fs';
import type { AgentEnvironment, Distrust } from '../../core/agents/discovery';
import { guessProfile } from '../../core/agents/profiles';
import type { Log } from '../../core/log';
import { PathWatcher } from '../fs/path-watcher';
import type { Program } from '../settings/settings';
import { agentEnvironment } from '../skills/agent-environment';
import { applySetting } from '../skills/apply-setting';
import { discoveryReads } from '../skills/discovery-context';
import type { WorktreeRecord, WorktreeRecords } from './record';

/** Several worktrees may change one agent's file at once. No worktree has this id. */
const LOCK_NAME = 'trust';

/** Call it before the agent starts, since some read their trusted folders only then. */
export async function carryTrust(
  records: WorktreeRecords,
  { id, source, cwd }: WorktreeRecord,
  agent: { id: string; program: Program; inherited: AgentEnvironment },
  log: Log,
): Promise<void> {
  const profile = guessProfile(agent.id, [agent.program.command, ...agent.program.args]);
  const watcher = new PathWatcher(() => undefined, log);
  watcher.dispose();
  const context = { ...agentEnvironment(agent.program, agent.inherited), ...discoveryReads(watcher, log) };
  const distrustOf = async (folder: string): Promise<Distrust | undefined> =>
    (await profile?.skills.discover({ ...context, cwd: folder, additionalRoots: [] }))?.distrust;
  const cause = (await distrustOf(cwd))?.cause;
  if (!cause || 'variable' in cause || !cause.edit || (await distrustOf(source))) return;
  const { file, edit } = cause;
  await records.update(id, ({ trustEntries }) => ({ trustEntries: [...trustEntries, { file, keys: [...edit.keys] }] }));
  await records.withLock(LOCK_NAME, () => applySetting(file, edit));
}

export async function removeTrust(records: WorktreeRecords, { trustEntries }: WorktreeRecord): Promise<void> {
  for (const { file, keys } of trustEntries)
    if (existsSync(file)) await records.withLock(LOCK_NAME, () => applySetting(file, { keys, value: undefined }));
}
