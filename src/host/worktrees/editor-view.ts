// The editor shows the workspace. This is what that says about a worktree's files.
import { existsSync, readFileSync, statSync } from 'node:fs';
import type { EditorLocation, EditorPort } from '../editor-port';
import type { WorktreePaths } from './paths';

export const WORKTREE_NOTE =
  "You are in a git worktree. The editor analyzes the user's checkout, so it does not see the changes made here.";

function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { throwIfNoEntry: false }));
  return (
    Boolean(first?.isFile() && second?.isFile() && first.size === second.size) &&
    readFileSync(a).equals(readFileSync(b))
  );
}

export function editorForWorktree(
  editor: Pick<EditorPort, 'queries' | 'readText'>,
  paths: WorktreePaths,
): Pick<EditorPort, 'queries' | 'readText'> {
  const { queries } = editor;
  const moved = (locations: EditorLocation[]): EditorLocation[] => {
    const all = locations.map((location) => ({ ...location, path: paths.toWorktree(location.path) }));
    // A file may be open on both sides.
    const distinct = new Map(all.map((location) => [JSON.stringify(location), location]));
    return [...distinct.values()].filter(({ path }) => existsSync(path));
  };
  /** Language servers know the workspace's file, and it has the user's unsaved edits. */
  const known = (path: string): string => (isSameFile(path, paths.toWorkspace(path)) ? paths.toWorkspace(path) : path);
  return {
    readText: (path) => editor.readText(queries.openFiles().some((open) => open.path === path) ? path : known(path)),
    queries: {
      problems() {
        const all = queries.problems();
        const files = [...new Set(all.map(({ path }) => path))];
        const current = new Set(files.filter((path) => isSameFile(path, paths.toWorktree(path))));
        return moved(
          all.filter(({ path }) => current.has(path)).map((one) => ({ ...one, text: paths.textToWorktree(one.text) })),
        );
      },
      openFiles: () => moved(queries.openFiles()),
      selections: () => moved(queries.selections()),
      symbols: async (query) => moved(await queries.symbols(query)),
      related: async (relation, path, line, column) =>
        moved(await queries.related(relation, known(path), line, column)),
    },
  };
}
