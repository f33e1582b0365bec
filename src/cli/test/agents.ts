// What `--agent` and `--grader` mean without an editor's settings.
import { basename, join } from 'node:path';
import { findCommand } from '../../acp/process/find-command';
import type { AgentProfile } from '../../core/agents/profile';
import { guessProfile, PROFILES } from '../../core/agents/profiles';
import { splitCommandLine } from '../../core/command-line';
import { DEMO_AGENT_ID, type Program, type ProvidedAgents } from '../../host/settings/settings';
import { UsageError } from '../terminal';

/** The words of a command line that do not say which agent it starts. */
const LAUNCHER = /^-|=|^(?:env|node|npx|bunx?|deno|uvx?|python3?|run)(?:\.exe)?$/;

function idOf({ title }: AgentProfile): string {
  return title.toLowerCase().replace(/ .*/, '');
}

function agentFor(text: string, demoState: string): { id: string; agent: Program & { title: string } } {
  if (text === DEMO_AGENT_ID) {
    const args = [join(__dirname, 'demo-agent.js'), `--state=${demoState}`];
    return { id: text, agent: { title: 'Demo', command: process.execPath, args, env: {} } };
  }
  const named = PROFILES.find((profile) => text === idOf(profile) || text === profile.launch.registry?.id);
  const words = named?.launch.command ?? splitCommandLine(text);
  const [command, ...args] = words;
  if (!command) throw new UsageError('An agent needs an id or a command line.');
  const profile = named ?? guessProfile('', words);
  const program = words
    .map((word) => (word.includes('=') ? word : basename(word)))
    .find((word) => !LAUNCHER.test(word));
  const title = profile?.title ?? program ?? basename(command);
  return { id: profile ? idOf(profile) : title, agent: { title, command, args, env: {} } };
}

/** Gives each text an id. That is never the command line, which may hold a key. */
export async function resolveAgents(
  texts: readonly string[],
  demoState: string,
): Promise<{ agents: ProvidedAgents; ids: Map<string, string> }> {
  const [agents, ids] = [new Map<string, Program & { title: string }>(), new Map<string, string>()];
  for (const text of new Set(texts)) {
    const { id, agent } = agentFor(text, demoState);
    if (!(await findCommand(agent.command, process.cwd(), process.env))) {
      const known = [DEMO_AGENT_ID, ...PROFILES.filter(({ launch }) => launch.command).map(idOf)];
      throw new Error(
        `The command "${agent.command}" was not found. Give the command line that starts an ACP agent, or one of these that is installed: ${known.join(', ')}.`,
      );
    }
    let suffix = '';
    for (let count = 2; agents.has(id + suffix) || (id + suffix === DEMO_AGENT_ID && text !== DEMO_AGENT_ID); count++)
      suffix = ` ${count}`;
    agents.set(id + suffix, { ...agent, title: agent.title + suffix });
    ids.set(text, id + suffix);
  }
  return { agents, ids };
}
