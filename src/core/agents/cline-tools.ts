// How Cline reports its tool calls: as raw arguments and results, with no diffs, locations or text.
import { getArray, getPath, getString, getStrings } from '../values';
import { DEFAULT_PROFILE, namedSkill } from './default';
import type { AgentProfile, TextChange, ToolCallFacts, ToolMeaning } from './profile';

function sideOf(lines: readonly string[], sign: '+' | '-'): string {
  const own = lines.filter((line) => line === '' || line.startsWith(' ') || line.startsWith(sign));
  return own.map((line) => `${line.slice(1)}\n`).join('');
}

/** One change for each hunk of a patch in the `*** Begin Patch` format, which has no line numbers. */
function changesInPatch(patch: string): TextChange[] {
  const files = patch.replaceAll('\r\n', '\n').split(/^\*\*\* (?=(?:Add|Update|Delete) File: )/m);
  return files.slice(1).flatMap((file): TextChange[] => {
    const [, verb, path = '', body = ''] = /^(\w+) File: (.*)\n?([^]*)/.exec(file) ?? [];
    if (verb === 'Delete') return [{ path, before: '', after: '', operation: 'delete' }];
    const operation = verb === 'Update' ? 'modify' : undefined;
    return body
      .split(/^@@.*\n/m)
      .map((hunk) => hunk.replace(/\n$/, '').split('\n'))
      .map((lines): TextChange => ({ path, before: sideOf(lines, '-'), after: sideOf(lines, '+'), operation }))
      .filter(({ before, after }) => before !== after);
  });
}

function changesIn(rawInput: unknown): TextChange[] {
  const [path, before = '', after = ''] = ['path', 'old_text', 'new_text'].map((key) => getString(rawInput, key));
  const operation = typeof getPath(rawInput, 'insert_line') === 'number' ? 'modify' : undefined;
  return path ? [{ path, before, after, operation }] : [];
}

/** Most tools take a list of jobs, and give `{ query, result, error, success }` for each. */
function resultsOf(rawOutput: unknown): Pick<ToolMeaning, 'output' | 'hasFailed' | 'exitCode'> {
  const results = [rawOutput].flat();
  const failure = results.find((result) => getPath(result, 'success') === false);
  const texts = results.map((result) => getString(result, 'result') ?? getString(result, 'error') ?? getString(result));
  const code = /^Command exited with code (\d+)/.exec(getString(failure, 'error') ?? '')?.[1];
  return {
    output: texts.flatMap((text) => text?.replace(/^\[Command exited with code \d+\]\n+/, '') ?? []).join('\n'),
    hasFailed: failure !== undefined,
    exitCode: code === undefined ? undefined : Number(code),
  };
}

function meaningOf({ title, status, rawInput, rawOutput }: ToolCallFacts): ToolMeaning {
  const results = resultsOf(rawOutput);
  switch (title.split(':', 1)[0]) {
    case 'run_commands':
      return {
        ...results,
        description: getStrings(rawInput, 'commands').join('; ') || undefined,
        exitCode: results.exitCode ?? (status === 'completed' && !results.hasFailed ? 0 : undefined),
      };
    case 'read_files': {
      const paths = (getArray(rawInput, 'files') ?? []).flatMap((file) => getString(file, 'path') ?? []);
      return { ...results, paths, description: paths.length > 1 ? `Read ${paths.length} files` : undefined };
    }
    case 'search_codebase':
      return { ...results, description: `Search for ${getStrings(rawInput, 'queries').join(', ')}` };
    case 'editor':
      return { ...results, edit: { changes: changesIn(rawInput) } };
    case 'apply_patch': {
      const changes = changesInPatch(getString(rawInput, 'input') ?? getString(rawInput) ?? '');
      return { ...results, toolKind: 'edit', edit: { changes } };
    }
    case 'spawn_agent':
      return {
        subagent: { prompt: getString(rawInput, 'task'), result: getString(rawOutput, 'text') ?? results.output },
      };
    default:
      return {};
  }
}

export const CLINE_TOOLS: AgentProfile['tools'] = {
  ...DEFAULT_PROFILE.tools,
  skillUse: ({ title, rawInput }) => (/^skills(?::|$)/.test(title) ? namedSkill(rawInput, 'skill') : undefined),
  meaningOf,
};
