// A link into the workspace leads to the same place in a worktree. Otherwise the agent would write the user's files.
import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { segmentsBelow } from '../../core/paths';
import type { Git, TreeEntry } from '../review/git';
import { withEntries } from './checkout';

/** `name` is that of the link's destination, if that is in `root`, which is a real path. */
export async function retarget(root: string, link: string, target: string): Promise<{ target: string; name?: string }> {
  const destination = resolve(dirname(link), target);
  const inside =
    segmentsBelow(root, destination) ?? segmentsBelow(root, await realpath(destination).catch(() => destination));
  if (!inside) return { target: destination };
  return { target: relative(dirname(link), join(root, ...inside)) || '.', name: inside.join('/') };
}

/** The tree, with a relative target for each link that has an absolute one in `root`. */
export async function withRelativeLinks(git: Git, tree: string, root: string): Promise<string> {
  const listed = (await git.line(['ls-tree', '-r', '-z', tree])).matchAll(/(?<=^|\0)120000 blob (\w+)\t([^\0]+)/g);
  const links = [...listed].map(([, id = '', name = '']) => ({ id, name }));
  const targets = await git.blobs(links.map(({ id }) => id));
  const entries: [string, TreeEntry][] = [];
  for (const [index, { name }] of links.entries()) {
    const old = Buffer.from(targets[index] ?? '', 'latin1').toString();
    const link = isAbsolute(old) ? await retarget(root, join(git.cwd, name), old) : undefined;
    if (link?.name === undefined) continue;
    const id = await git.line(['hash-object', '-w', '--stdin'], { input: link.target });
    entries.push([name, { mode: '120000', id }]);
  }
  return withEntries(git, tree, entries);
}
