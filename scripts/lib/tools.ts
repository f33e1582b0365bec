// The programs that the scripts need besides npm packages. Each is installed the first time that it is needed.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, findOnPath, run } from './project';

const CODE_SERVER = join(CACHE, 'code-server');

/** The command that starts code-server. Its wrapper script neither quotes arguments nor forwards signals. */
export function codeServerCommand(): [string, ...string[]] {
  const entry = join(CODE_SERVER, 'share', 'code-server', 'out', 'node', 'entry.js');
  if (!existsSync(entry)) {
    const conda = findOnPath('micromamba', 'mamba', 'conda');
    const installed = conda ? undefined : findOnPath('code-server');
    if (installed) return [installed];
    if (!conda)
      throw new Error(
        'This needs code-server. Install it, or install micromamba, which can fetch it from conda-forge.',
      );
    run(conda, [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      CODE_SERVER,
      '--override-channels',
      '--channel',
      'conda-forge',
      'code-server',
    ]);
  }
  return [join(CODE_SERVER, 'bin', 'node'), entry];
}

/** Real agents need Node 22, which comes with code-server. */
export function modernNode(): string {
  if (Number.parseInt(process.versions.node) >= 22) return process.execPath;
  const [node, entry] = codeServerCommand();
  if (!entry) throw new Error('The real agents need Node 22 or later.');
  return node;
}

/** Tests prefer the headless shell, which starts faster and needs less CPU than the whole browser. */
export function chromiumPath(name: 'chromium' | 'chromium-headless-shell' = 'chromium-headless-shell'): string {
  const find = (): string | undefined =>
    process.env.SKILLET_CHROMIUM ??
    findOnPath(name, 'chromium', 'chromium-browser', 'google-chrome') ??
    ['/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'].find(existsSync);
  if (!find() && findOnPath('apt-get') && process.getuid?.() === 0) {
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-y', '-qq', name], { DEBIAN_FRONTEND: 'noninteractive' });
  }
  const path = find();
  if (!path)
    throw new Error('The editor tests need Chromium or Chrome. Install one, or set SKILLET_CHROMIUM to its path.');
  return path;
}
