import { join } from 'node:path';
import { installPinned } from './pinned';

/** Installs the version of the `skills` package whose lock files Skillet shares. Returns its program. */
export function installSkillsCli(): string {
  return join(installPinned('skills', ['skills@1.7.4']), 'node_modules', 'skills', 'bin', 'cli.mjs');
}
