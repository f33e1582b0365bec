import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, run } from './project';

/** Installs large npm packages into a folder of their own, outside the project's dependencies. Returns the folder. */
export function installPinned(name: string, packages: readonly string[]): string {
  const folder = join(CACHE, name);
  const stamp = join(folder, 'installed.txt');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === packages.join(' ')) return folder;
  mkdirSync(folder, { recursive: true });
  run('npm', ['install', '--prefix', folder, '--save-exact', '--ignore-scripts', '--loglevel', 'error', ...packages]);
  writeFileSync(stamp, packages.join(' '));
  return folder;
}
