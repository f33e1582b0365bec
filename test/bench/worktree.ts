// How long a worktree takes to be ready, in the host alone.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHost } from '../../src/host/host';
import { makeRepository, timed } from './review';
import { median } from './rig';

const RUNS = 7;

/** The workspace has uncommitted changes and a `.worktreeinclude`, which `git worktree add` leaves out. */
export async function timeWorktree(folder) {
  const [root, plain] = [join(folder, 'source'), join(folder, 'plain')];
  const git = await makeRepository(root);
  for (const [name, text] of Object.entries({ '.gitignore': '.env', '.worktreeinclude': '.env', '.env': 'A=1' }))
    writeFileSync(join(root, name), text);
  for (let index = 0; index < 10; index++)
    appendFileSync(join(root, `package-${index}`, `module-${index}`, `component-${index}.ts`), '//\n');
  const host = createHost({ storage: join(folder, 'storage'), home: folder, version: '0', log() {}, getSetting() {} });
  const [ours, theirs] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    theirs.push(await timed(() => git('worktree', 'add', '-q', '-b', `plain-${run}`, plain)));
    git('worktree', 'remove', '--force', plain);
    ours.push(await timed(() => host.worktrees.create(root, { name: 'bench' })));
    await host.worktrees.remove(host.worktrees.list()[0]);
  }
  await host.shutDown();
  return { ours: median(ours), git: median(theirs) };
}
