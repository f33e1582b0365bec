// How OpenCode reports its tool calls. A title changes when its call ends, so the arguments identify the tool.
import { getArray, getNumber, getPath, getString } from '../values';
import { commonMeaning, DEFAULT_PROFILE, namedSkill } from './default';
import type { AgentProfile, ToolCallFacts, ToolMeaning } from './profile';

function todosIn(rawInput: unknown): ToolMeaning['todos'] {
  return getArray(rawInput, 'todos')?.map((todo) => ({
    content: getString(todo, 'content') ?? '',
    status: getString(todo, 'status') ?? 'pending',
  }));
}

function taskResult(output: string): string {
  const [start, end] = [
    /<task_(?:result|error)>\n?/.exec(output),
    /<\/task_(?:result|error)>\s*(?:<\/task>\s*)?$/.exec(output),
  ];
  return start && end ? output.slice(start.index + start[0].length, end.index).trim() : output;
}

function meaningOf(call: ToolCallFacts): ToolMeaning {
  const { title, toolKind, status, rawInput, rawOutput, output, locations } = call;
  const input = (key: string): string | undefined => getString(rawInput, key);
  switch (toolKind) {
    case 'execute':
      return {
        ...commonMeaning(call),
        exitCode: getNumber(rawOutput, 'metadata', 'exit'),
        wasKilled: getPath(rawOutput, 'metadata', 'exit') === null,
        output: output.endsWith('</shell_metadata>') ? output.replace(/\n<\/?shell_metadata>/g, '') : undefined,
      };
    case 'search':
      return { description: input('pattern') && `Search for ${input('pattern')}` };
    case 'edit': {
      const [path, text] = [locations[0]?.path, input('content')];
      const isNew = getPath(rawOutput, 'metadata', 'exists') === false;
      return status === 'completed'
        ? { edit: { changes: isNew && path && text ? [{ path, before: '', after: text }] : undefined } }
        : {};
    }
    case 'think':
      if (input('subagent_type') === undefined) return {};
      return { subagent: { title: input('description'), prompt: input('prompt'), result: taskResult(output) } };
    default:
      // An MCP tool may have an argument of the same name.
      if (status === 'failed' || !/^(?:todowrite|\d+ todos)$/.test(title)) return {};
      return { todos: todosIn(rawInput), isHidden: true };
  }
}

export const OPENCODE_TOOLS: AgentProfile['tools'] = {
  ...DEFAULT_PROFILE.tools,
  skillUse: ({ title, rawInput }) => (/^skill$|^Loaded skill: /.test(title) ? namedSkill(rawInput, 'name') : undefined),
  meaningOf,
};
