// The questions that adding and editing an agent share. Each resolves to undefined if the user canceled.
import { homedir } from 'node:os';
import { parseCommand } from '../../core/command-line';
import { agentTitle, isAgentUrl, type Settings } from '../../host/settings/settings';
import { expandVariables } from '../../host/settings/variables';
import { showInputBox } from '../ports/quick-input';

function commandProblem(line: string): string | undefined {
  const { command, args } = parseCommand(line);
  if (!command) return 'Enter the program to start.';
  if (/^[^\\/]*=/.test(command) || args.some((arg) => ['&&', '||', '|', ';'].includes(arg)))
    return 'Enter one command. It does not run in a shell, but NAME=value before it sets a variable.';
  return undefined;
}

export async function askForCommand(value?: string): Promise<ReturnType<typeof parseCommand> | undefined> {
  const line = await showInputBox({
    title: 'The command that starts the agent in ACP mode',
    prompt: 'A key in it, as in API_KEY=… my-agent, goes into secret storage.',
    placeHolder: 'my-agent --acp',
    value,
    validateInput: commandProblem,
    ignoreFocusOut: true,
  });
  return line === undefined || line === value ? undefined : parseCommand(line);
}

/** As the agent gets it. A variable may stand for any part of it. */
export function expandUrl(typed: string): string {
  return expandVariables(typed, { home: homedir(), env: process.env });
}

function urlProblem(typed: string): string | undefined {
  const url = expandUrl(typed);
  if (!isAgentUrl(url)) {
    const [, unset] = [...typed.matchAll(/\$\{env:([^}]+)\}/g)].find(([, name = '']) => !process.env[name]) ?? [];
    return unset
      ? `The variable ${unset} is not set in this window.`
      : 'Start with https://, http://, wss:// or ws://.';
  }
  const { username, password } = new URL(url);
  return username || password ? 'Leave out the user name and password. Credentials go in a header.' : undefined;
}

export async function askForUrl(value?: string): Promise<string | undefined> {
  const validateInput = (text: string): string | undefined => urlProblem(text.trim());
  return (await showInputBox({ title: "The agent's URL", value, validateInput, ignoreFocusOut: true }))?.trim();
}

/** The names that the agents other than `ownId` are shown with. */
export function takenNames(settings: Settings, ownId?: string): string[] {
  return [...settings.agents.keys()].filter((id) => id !== ownId).map((id) => agentTitle(settings, id));
}

export async function askForName(value: string, taken: readonly string[] = []): Promise<string | undefined> {
  const validateInput = (text: string): string | undefined => {
    if (!text.trim()) return 'Enter a name.';
    return taken.includes(text.trim()) ? 'Another agent has this name.' : undefined;
  };
  return (await showInputBox({ title: 'Name this agent', value, validateInput, ignoreFocusOut: true }))?.trim();
}
