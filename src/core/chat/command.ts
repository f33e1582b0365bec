import { commandLine } from '../command-line';
import { getPath, getString, getStrings } from '../values';
import type { ReadonlyChatState } from './patches';
import { terminalRowId, type ToolRow } from './state';

function withArguments(command: string, input: unknown): string {
  const args = getStrings(input, 'args');
  return args.length > 0 ? `${command} ${commandLine(args)}` : command;
}

/** Each is a line for a shell, or `{ command, args }`. None is left out, because the user approves them all at once. */
export function commandLines(commands: unknown): string[] {
  return [commands ?? []].flat().map((entry) => {
    const command = getString(entry) ?? getString(entry, 'command');
    return command === undefined ? JSON.stringify(entry) : withArguments(command, entry);
  });
}

/** The command line of a tool call. The protocol has no field for it, so this reads where agents put it. */
export function commandOf(tool: ToolRow, chat: ReadonlyChatState): string | undefined {
  const lines = tool.toolKind === 'execute' ? commandLines(getPath(tool.rawInput, 'commands')) : [];
  if (lines.length > 0) return lines.join('\n');
  const command = getPath(tool.rawInput, 'command') ?? getPath(tool.rawInput, 'cmd');
  if (typeof command === 'string') return tool.toolKind === 'execute' ? withArguments(command, tool.rawInput) : command;
  if (Array.isArray(command)) return commandLine(command.map(String));
  const terminal = tool.content.find((content) => content.type === 'terminal');
  const shown = terminal && chat.rowOfKind('terminal', terminalRowId(tool, terminal.terminalId))?.command;
  return shown ?? (tool.toolKind === 'execute' ? tool.title : undefined);
}
