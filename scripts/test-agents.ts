// Runs pinned real agents against a scripted model server. Arguments go to Vitest: `-- -t codex` runs one agent.
import { spawnSync } from 'node:child_process';
import { installAgents } from './lib/real-agents';
import { installSkillsCli } from './lib/skills-cli';
import { chromiumPath, codeServerCommand, uvFolder } from './lib/tools';
import { reportTotals, runVitest } from './lib/vitest';
import { buildVsix } from './lib/vsix';

/** Where the system allows it, the whole run gets a network namespace that has only loopback. */
const OFFLINE_WRAPPER = ['unshare', '--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

installAgents();
installSkillsCli();
codeServerCommand();
chromiumPath();
uvFolder();
await buildVsix();
const canIsolate = spawnSync('env', [...OFFLINE_WRAPPER, 'true']).status === 0;
if (!canIsolate)
  console.log(
    "Cannot create a network namespace (this needs unshare and ip). Only the agents' settings keep them offline.",
  );
reportTotals(runVitest(['agents'], canIsolate ? OFFLINE_WRAPPER : []));
