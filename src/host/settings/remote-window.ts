// An SSH, WSL or container window also gets the user's local settings, whose paths belong to another machine.
import { existsSync } from 'node:fs';
import { win32 } from 'node:path';
import { candidateFiles } from '../../acp/process/find-command';
import { isAbsolutePath } from '../../core/paths';
import type { Program, ProvidedAgents, Settings } from './settings';

const INTERPRETER = /^(?:node|bun|tsx|python[\d.]*|py|ruby|java)(?:\.exe)?$/i;
const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|jar)$/i;

const isFullPath = (text: string): boolean => isAbsolutePath(text) && !text.includes('${');

/** The program, or the script that it runs. Any other argument may be a path in a container, or a file to create. */
function missingFile({ command, args }: Program): string | undefined {
  if (isFullPath(command) && !candidateFiles(command, '/', process.env, process.platform).some(existsSync))
    return command;
  const script = args.find((arg) => !arg.startsWith('-')) ?? '';
  const isScript = INTERPRETER.test(win32.basename(command)) && SCRIPT.test(script);
  return isScript && isFullPath(script) && !existsSync(script) ? script : undefined;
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
    const missing = 'command' in agent && agent.command !== installed?.command && missingFile(agent);
    const title = agent.title ? { title: agent.title } : {};
    if (!missing) here.set(id, agent);
    else if (installed) here.set(id, { ...installed, ...title, filesystem: { shared: true, mappings: [] } });
    else
      elsewhere.set(id, {
        ...title,
        problem: `${missing} is not on the remote machine, where this window runs agents. Install the agent there with "Skillet: Add Agent", or set skillet.agents.${id} in Remote Settings.`,
      });
  }
  const [first = settings.defaultAgent] = here.keys();
  return {
    ...settings,
    agents: new Map([...here, ...elsewhere]),
    defaultAgent: elsewhere.has(settings.defaultAgent) ? first : settings.defaultAgent,
  };
}
