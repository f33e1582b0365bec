import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { removeFolder } from '../../scripts/lib/project';

/** Tests that need a POSIX shell or file modes are skipped there. */
export const IS_WINDOWS = process.platform === 'win32';

export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

/** A folder that is removed when the test ends. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'skillet-test-')));
  onTestFinished(() => removeFolder(folder));
  return folder;
}

export function write(folder, name, content: string | Buffer, mode?: number) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

/** Writes a skill whose body is BODY_<NAME>, and returns its file. */
export function writeSkill(root, name, folder = '.agents/skills', fields = `description: About ${name}`) {
  return write(
    root,
    `${folder}/${name}/SKILL.md`,
    `---\nname: ${name}\n${fields}\n---\nBODY_${name.toUpperCase()} is the instruction.\n`,
  );
}

/** A zombie is dead, although a container without an init may never reap it. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
