// Changes that come from a worktree, as steps of a review.
import { randomUUID } from 'node:crypto';
import type { BlobStore } from './blob-store';
import { countNewFolders } from './disk';
import type { Target } from './operations';
import type { StoredStep } from './record';
import { byRepository, Repository } from './repository';

export type AppliedFile = Pick<Target, 'path' | 'current' | 'state'>;

/** Each step is stored as undone, and its write makes it pending. So a file that is not written is never listed. */
export async function appliedSteps(
  files: readonly AppliedFile[],
  blobs: BlobStore,
): Promise<{ steps: StoredStep[]; targets: Target[] }> {
  const heads = new Map<string, string | undefined>();
  for (const [root, paths] of byRepository(files.map(({ path }) => path))) {
    const head = await (await Repository.at(root))?.head();
    for (const path of paths) heads.set(path, head);
  }
  const [steps, targets] = [[] as StoredStep[], [] as Target[]];
  for (const { path, current, state } of files) {
    const id = randomUUID();
    steps.push({
      id,
      path,
      at: Date.now(),
      isByAgent: true,
      isReported: true,
      before: await blobs.put(current),
      after: await blobs.put(state),
      head: heads.get(path) ?? '',
      newFolders: current ? undefined : await countNewFolders(path, Infinity),
      removedBy: 'undo',
    });
    targets.push({ path, current, state, marks: [{ id, path, from: 'undo', to: undefined }] });
  }
  return { steps, targets };
}
