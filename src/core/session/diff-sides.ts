import { applyPatch, parsePatch, reversePatch, type StructuredPatch } from 'diff';
import type { DiffContent } from './state';

export interface DiffSides {
  /** As the agent names it. */
  path: string;
  before: string;
  after: string;
}

function excerpt(patch: StructuredPatch, leaveOut: '+' | '-'): string {
  const side = (lines: string[]): string =>
    lines.flatMap((line) => (line.startsWith(leaveOut) || line.startsWith('\\') ? [] : `${line.slice(1)}\n`)).join('');
  return patch.hunks.map(({ lines }) => side(lines)).join('⋯\n');
}

function parse(patch: string): StructuredPatch[] {
  try {
    return parsePatch(patch).filter(({ hunks }) => hunks.length > 0);
  } catch {
    return [];
  }
}

/**
 * Both sides of each file in a diff, for the diff editor. A patch holds only hunks, so the rest comes from the
 * file as it is now, whether the patch has been applied to it or not. Failing that, the hunks stand alone.
 */
export async function diffSides(
  diff: DiffContent,
  isApplied: boolean,
  currentText: (path: string) => Promise<string | undefined>,
): Promise<DiffSides[]> {
  if (diff.texts) return [{ path: diff.changes[0]?.path ?? '', ...diff.texts }];
  return Promise.all(
    parse(diff.patch ?? '').map(async (patch, index) => {
      const names = [patch.newFileName, patch.oldFileName].map((name) => name?.replace(/^[ab]\//, '') ?? '');
      const change =
        diff.changes.find(({ path }) => names.some((name) => name && path?.endsWith(name))) ?? diff.changes[index];
      const path = change?.path ?? names[0] ?? '';
      const isWhole = change?.operation === 'add' || change?.operation === 'delete';
      const now = isWhole ? undefined : await currentText(path);
      if (now !== undefined) {
        const [after, before] = [applyPatch(now, patch), applyPatch(now, reversePatch(patch))];
        if (before !== false && (isApplied || after === false)) return { path, before, after: now };
        if (after !== false) return { path, before: now, after };
      }
      return { path, before: excerpt(patch, '+'), after: excerpt(patch, '-') };
    }),
  );
}
