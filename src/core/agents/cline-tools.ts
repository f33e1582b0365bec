// How Cline reports its tool calls: as raw arguments and results, with no diffs, locations or text.
import { commandLines } from '../chat/command';
import { getArray, getPath, getString, getStrings, pluralize } from '../values';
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

function editOf(changes: TextChange[]): ToolMeaning {
  const count = new Set(changes.map(({ path }) => path)).size;
  return {
    toolKind: 'edit',
    edit: { changes },
    requestTitle: count > 0 ? `Edit ${pluralize(count, 'file')}` : undefined,
  };
}

/** A diff does not show that a file moves, so the heading says it. */
function patchOf(patch: string): ToolMeaning {
  const meaning = editOf(changesInPatch(patch));
  const moves = [...patch.matchAll(/^\*\*\* Update File: (.*)\s+\*\*\* Move to: (.*)/gm)];
  const parts = [meaning.requestTitle, ...moves.map(([, from, to]) => `Move ${from} to ${to}`)];
  return { ...meaning, requestTitle: parts.filter(Boolean).join('. ') || undefined };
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
        requestTitle: 'Run this command?',
        description: commandLines(getPath(rawInput, 'commands')).join('; ') || undefined,
        exitCode: results.exitCode ?? (status === 'completed' && !results.hasFailed ? 0 : undefined),
      };
    case 'read_files': {
      const paths = (getArray(rawInput, 'files') ?? []).flatMap((file) => getString(file, 'path') ?? []);
      if (paths.length === 0) return results;
      const description = `Read ${pluralize(paths.length, 'file')}`;
      return { ...results, paths, description, requestTitle: `Read ${paths.join(', ')}` };
    }
    case 'search_codebase': {
      const description = `Search for ${getStrings(rawInput, 'queries').join(', ')}`;
      return { ...results, description, requestTitle: description };
    }
    case 'editor':
      return { ...results, ...editOf(changesIn(rawInput)) };
    case 'apply_patch':
      return { ...results, ...patchOf(getString(rawInput, 'input') ?? getString(rawInput) ?? '') };
    case 'spawn_agent':
      // Its steps and its answer arrive as the main agent's own.
      return { description: `Subagent: ${getString(rawInput, 'task') ?? ''}`, requestTitle: 'Start a subagent' };
    default:
      return {};
  }
}

export const CLINE_TOOLS: AgentProfile['tools'] = {
  ...DEFAULT_PROFILE.tools,
  skillUse: ({ title, rawInput }) => (/^skills(?::|$)/.test(title) ? namedSkill(rawInput, 'skill') : undefined),
  meaningOf,
};
