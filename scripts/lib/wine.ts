// Runs Windows Node on Linux. Wine comes from apt, and Node from conda-forge.
import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, findOnPath, ROOT, run } from './project';

const NODE_FOLDER = join(CACHE, 'windows-node');
const TIMEOUT_MINUTES = 10;

function installWine(): void {
  if (!findOnPath('wine') && findOnPath('apt-get') && process.getuid?.() === 0) {
    run('apt-get', ['update', '-qq']);
    run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', 'wine', 'wine64'], {
      DEBIAN_FRONTEND: 'noninteractive',
    });
  }
  if (!findOnPath('wine')) throw new Error('The Windows tests need 64-bit Wine. Install it, or run them on Windows.');
}

function windowsNode(): string {
  const node = join(NODE_FOLDER, 'node.exe');
  if (existsSync(node)) return node;
  const conda = findOnPath('micromamba', 'mamba', 'conda');
  if (!conda) throw new Error('The Windows tests need micromamba, which fetches Windows Node from conda-forge.');
  const source = ['--platform', 'win-64', '--override-channels', '--channel', 'conda-forge'];
  run(conda, ['create', '--yes', '--quiet', '--prefix', NODE_FOLDER, ...source, '--no-deps', 'nodejs=22']);
  return node;
}

/** A Windows 10 of its own in `folder`, with a throwaway home. */
export class Wine {
  private readonly node = windowsNode();
  private readonly env: NodeJS.ProcessEnv;

  constructor(private readonly folder: string) {
    installWine();
    this.env = {
      PATH: process.env.PATH,
      HOME: join(folder, 'home'),
      // Wine takes the encoding of file names from the locale.
      LC_ALL: 'C.UTF-8',
      WINEPREFIX: join(folder, 'prefix'),
      NODE_OPTIONS: `--require ${JSON.stringify(`Z:${join(ROOT, 'test', 'windows', 'wine-workarounds.cjs')}`)}`,
      WINEDEBUG: '-all',
      // Otherwise it offers to download .NET and a browser engine.
      WINEDLLOVERRIDES: 'mscoree=;mshtml=',
    };
    mkdirSync(join(folder, 'home'));
    const { status } = spawnSync('wine', ['winecfg', '-v', 'win10'], { env: this.env, stdio: 'ignore' });
    if (status !== 0) throw new Error('Wine could not be set up.');
  }

  /** Prints the output when Node has ended. It cannot write to a Unix pipe. */
  runNode(args: readonly string[]): void {
    const outputFile = join(this.folder, 'output.txt');
    const output = openSync(outputFile, 'w');
    const { error } = spawnSync('wine', [this.node, ...args], {
      cwd: ROOT,
      env: this.env,
      stdio: ['ignore', output, output],
      timeout: TIMEOUT_MINUTES * 60_000,
    });
    closeSync(output);
    process.stdout.write(readFileSync(outputFile));
    if (error) console.error(`Wine failed, or did not finish within ${TIMEOUT_MINUTES} minutes: ${error.message}`);
  }

  /** Ends the processes of this prefix, and no others. */
  stop(): void {
    for (const flag of ['--kill', '--wait']) spawnSync('wineserver', [flag], { env: this.env, stdio: 'ignore' });
  }
}
