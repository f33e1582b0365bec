import { commandLine } from '../command-line';
import { getPath, getStrings } from '../values';
import type { ReadonlyChatState } from './patches';
import { terminalRowId, type ToolRow } from './state';

/** The command line of a tool call. The protocol has no field for it, so this reads where agents put it. */
export function commandOf(tool: ToolRow, chat: ReadonlyChatState): string | undefined {
  const command = getPath(tool.rawInput, 'command') ?? getPath(tool.rawInput, 'cmd');
  if (typeof command === 'string') return command;
  if (Array.isArray(command)) return commandLine(command.map(String));
  const lines = getStrings(tool.rawInput, 'commands');
  if (lines.length > 0 && tool.toolKind === 'execute') return lines.join('\n');
  const terminal = tool.content.find((content) => content.type === 'terminal');
  const shown = terminal && chat.rowOfKind('terminal', terminalRowId(tool, terminal.terminalId))?.command;
  return shown ?? (tool.toolKind === 'execute' ? tool.title : undefined);
}
