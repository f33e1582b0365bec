// An SSH, WSL or container window also gets the user's local settings, whose paths belong to another machine.
import { existsSync } from 'node:fs';
import { candidateFiles } from '../../acp/process/find-command';
import { isAbsolutePath } from '../../core/paths';
import type { ProvidedAgents, Settings } from './settings';

function isOnAnotherMachine(command: string): boolean {
  if (!isAbsolutePath(command) || command.includes('${')) return false;
  return !candidateFiles(command, '/', process.env, process.platform).some(existsSync);
}

/**
 * An agent whose program is not on this machine gives way to one that is installed here, and is never the default.
 * Otherwise it stays listed, so that a new agent cannot take its name and replace its entry.
 */
export function forRemoteWindow(settings: Settings, provided: ProvidedAgents): Settings {
  const here: Settings['agents'] = new Map();
  const elsewhere: Settings['agents'] = new Map();
  for (const [id, agent] of settings.agents) {
    const installed = provided.get(id);
    if (!('command' in agent) || agent.command === installed?.command || !isOnAnotherMachine(agent.command))
      here.set(id, agent);
    else if (installed) here.set(id, { ...installed, filesystem: { shared: true, mappings: [] } });
    else
      elsewhere.set(id, {
        title: agent.title,
        problem: `${agent.command} is not on the remote machine, where this window runs agents. Install the agent there with "Skillet: Add Agent", or set skillet.agents.${id}.command in Remote Settings.`,
      });
  }
  const [first = settings.defaultAgent] = here.keys();
  return {
    ...settings,
    agents: new Map([...here, ...elsewhere]),
    defaultAgent: elsewhere.has(settings.defaultAgent) ? first : settings.defaultAgent,
  };
}
