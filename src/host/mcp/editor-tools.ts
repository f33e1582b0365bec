// ACP v2 has no `fs/*`, so the editor's state is offered as a small read-only MCP server.
import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { McpServer, type CallToolResult } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { toAgentPath, toLocalPath, type Filesystem } from '../../core/paths';
import { MAX_ATTACHMENT_BYTES } from '../../core/chat/view';
import type { EditorPort, EditorLocation } from '../editor-port';
import { resolveRealPath } from '../fs/real-path';
import { editorForWorktree, WORKTREE_NOTE } from '../worktrees/editor-view';
import type { WorktreePaths } from '../worktrees/paths';

export const EDITOR_SERVER = 'editor';
const MAX_RESULTS = 200;

export interface ToolScope {
  editor: EditorPort;
  roots: readonly [string, ...string[]];
  filesystem: Filesystem;
  worktree?: WorktreePaths;
}

const path = z.string().describe('Absolute, or relative to the working folder');
const position = z.object({ path, line: z.number().int().min(1), column: z.number().int().min(1) });

function textResult(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

export function createEditorTools({ roots, filesystem, worktree, ...scope }: ToolScope): McpServer {
  const editor = worktree ? editorForWorktree(scope.editor, worktree) : scope.editor;
  const server = new McpServer({ name: 'skillet-editor', version: '1.0.0' });
  const { queries } = editor;

  const resolveInsideRoots = async (agentPath: string): Promise<string> => {
    const local = resolve(roots[0], toLocalPath(agentPath, filesystem) ?? agentPath);
    if (!(await resolveRealPath(local, roots)).isInside)
      throw new Error(`${agentPath} is outside this session's folders.`);
    return local;
  };
  const listResult = async (locations: EditorLocation[], emptyText: string): Promise<CallToolResult> => {
    const inside = new Set<string>();
    for (const file of new Set(locations.map((location) => location.path)))
      if ((await resolveRealPath(file, roots)).isInside) inside.add(file);
    const lines = locations
      .filter((location) => inside.has(location.path))
      .map(({ path: file, line, column, text }) =>
        `${[toAgentPath(file, filesystem), line, column].filter(Boolean).join(':')} ${text}`.trimEnd(),
      );
    const more = lines.length > MAX_RESULTS ? [`(and ${lines.length - MAX_RESULTS} more)`] : [];
    const text = [...lines.slice(0, MAX_RESULTS), ...more].join('\n') || emptyText;
    return textResult(worktree ? `${text}\n\n${WORKTREE_NOTE}` : text);
  };
  const readOnlyTool = <Shape extends z.ZodObject>(description: string, inputSchema: Shape) =>
    ({ description, inputSchema, annotations: { readOnlyHint: true, openWorldHint: false } }) as const;

  server.registerTool(
    'problems',
    readOnlyTool(
      "The errors and warnings that the user's editor shows, for one file or all.",
      z.object({ path: path.optional() }),
    ),
    async (input) => {
      const only = input.path === undefined ? undefined : await resolveInsideRoots(input.path);
      return listResult(
        queries.problems().filter((location) => location.path === (only ?? location.path)),
        'There are no errors or warnings.',
      );
    },
  );
  server.registerTool(
    'open_files',
    readOnlyTool("The files open in the user's editor, and which are active or unsaved.", z.object({})),
    () => listResult(queries.openFiles(), 'No file of this workspace is open.'),
  );
  server.registerTool(
    'selection',
    readOnlyTool("The text selected in the user's editor, and where it is.", z.object({})),
    () => listResult(queries.selections(), 'Nothing in this workspace is selected.'),
  );
  server.registerTool(
    'unsaved_text',
    readOnlyTool("A file's text as the user's editor has it, with unsaved edits.", z.object({ path })),
    async (input) => {
      const file = await resolveInsideRoots(input.path);
      const stats = await stat(file);
      if (!stats.isFile() || stats.size > MAX_ATTACHMENT_BYTES)
        throw new Error(`${input.path} is not a file of at most ${MAX_ATTACHMENT_BYTES / 2 ** 20} MiB.`);
      return textResult(await editor.readText(file));
    },
  );
  server.registerTool(
    'search_symbols',
    readOnlyTool("Finds symbols by name, with the editor's language servers.", z.object({ query: z.string().min(1) })),
    async ({ query }) => listResult(await queries.symbols(query), 'No symbol matches.'),
  );
  for (const [name, description] of [
    ['definitions', 'Where the symbol at a position is defined.'],
    ['references', 'Where the symbol at a position is used.'],
  ] as const) {
    server.registerTool(name, readOnlyTool(`${description} Lines and columns count from 1.`, position), async (input) =>
      listResult(
        await queries.related(name, await resolveInsideRoots(input.path), input.line, input.column),
        `No ${name} were found in this workspace.`,
      ),
    );
  }
  return server;
}
