// Runs pinned real agents against a scripted model server. Arguments go to Vitest: `-- -t codex` runs one agent.
import { spawnSync } from 'node:child_process';
import { installAgents } from './lib/real-agents';
import { chromiumPath, codeServerCommand } from './lib/tools';
import { finish, runVitest } from './lib/vitest';
import { buildVsix } from './lib/vsix';

/** Where the system allows it, the whole run gets a network with nothing in it but loopback. */
const OFFLINE = ['unshare', '--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

installAgents();
codeServerCommand();
chromiumPath();
await buildVsix();
const canIsolate = spawnSync('env', [...OFFLINE, 'true']).status === 0;
if (!canIsolate)
  console.log(
    'No network namespace can be made here (it takes unshare and ip), so only their settings keep the agents offline.',
  );
finish(runVitest(['agents'], canIsolate ? OFFLINE : []));
