import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { Profile } from '../../scripts/lib/profile';
import { ROOT } from '../../scripts/lib/project';
import { write } from '../support/files';

/** SKILLET_VSCODE names desktop VS Code's executable. Without it, the suite runs in code-server. */
async function runSuite(): Promise<[string, string][]> {
  const profile = new Profile();
  // The editor gives `vscode` to a module on behalf of the extension whose folder holds it.
  const suite = join(ROOT, 'test-results', 'suite.cjs');
  try {
    await build({
      entryPoints: [join(import.meta.dirname, 'extension-host/suite.ts')],
      outfile: suite,
      bundle: true,
      platform: 'node',
      external: ['vscode'],
    });
    const launcher = `#!/bin/sh\ncd "${ROOT}" && exec "${process.execPath}" --import tsx test/editor/extension-host/launcher.ts "$@"`;
    await runTests({
      vscodeExecutablePath: process.env.SKILLET_VSCODE ?? write(profile.folder, 'code', launcher, 0o755),
      extensionDevelopmentPath: ROOT,
      extensionTestsPath: suite,
      launchArgs: [profile.home, `--user-data-dir=${profile.userData}`, `--extensions-dir=${profile.extensions}`],
    });
    // An extension host that is killed also exits with 0, so only this file shows that the suite finished.
    return JSON.parse(readFileSync(join(profile.home, 'results.json'), 'utf8'));
  } finally {
    rmSync(suite, { force: true });
    profile.remove();
  }
}

test.each(await runSuite())('%s', (_name, result) => expect(result).toBe('passed'));
