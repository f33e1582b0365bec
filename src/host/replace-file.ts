import { randomUUID } from 'node:crypto';
import { rename, writeFile } from 'node:fs/promises';

/** A reader, or a kill, finds the old content or the new, and never half of one. */
export async function replaceFile(path: string, text: string): Promise<void> {
  const part = `${path}.${randomUUID().slice(0, 8)}.part`;
  await writeFile(part, text, { mode: 0o600 });
  await rename(part, path);
}
