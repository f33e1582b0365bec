// The programs that the scripts need besides npm packages. Each is installed the first time that it is needed.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CACHE, findOnPath, run } from './project';

const CODE_SERVER = join(CACHE, 'code-server');
const UV = join(CACHE, 'uv');

function findConda(): string | undefined {
  return findOnPath('micromamba', 'mamba', 'conda');
}

function installFromCondaForge(folder: string, name: string, ...others: string[]): void {
  const conda = findConda();
  if (!conda)
    throw new Error(`This needs ${name}. Install it, or install micromamba, which can fetch it from conda-forge.`);
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run(conda, ['create', '--yes', '--quiet', '--prefix', folder, ...channel, name, ...others]);
}

/** The folder that has `uv`. Python comes with it, because uv would otherwise download one. */
export function uvFolder(): string {
  if (!existsSync(join(UV, 'bin', 'uv'))) {
    const installed = findConda() ? undefined : findOnPath('uv');
    if (installed) return dirname(installed);
    installFromCondaForge(UV, 'uv', 'python');
  }
  return join(UV, 'bin');
}

/** The command that starts code-server. Its wrapper script neither quotes arguments nor forwards signals. */
export function codeServerCommand(): [string, ...string[]] {
  const entry = join(CODE_SERVER, 'share', 'code-server', 'out', 'node', 'entry.js');
  if (!existsSync(entry)) {
    const installed = findConda() ? undefined : findOnPath('code-server');
    if (installed) return [installed];
    installFromCondaForge(CODE_SERVER, 'code-server');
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
