import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { bundles } from './bundles';
import { offlineListing, onlineListing } from './listing';
import { manifest, ROOT, VSIX } from './project';

const LISTING = 'dist/listing.md';

/** The licenses of the libraries that ended up in the bundles. */
function notices(inputs: string[]): string {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notice = (folder: string): string => {
    const read = (name: string): string => readFileSync(join(ROOT, folder, name), 'utf8');
    const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string>;
    const texts = readdirSync(join(ROOT, folder))
      .filter((file) => /^(?:licen[sc]e|notice|third.party.notice)/i.test(file))
      .map(read);
    return [`${name} ${version} (${license})`, ...texts].join('\n\n');
  };
  return [...folders]
    .sort()
    .map(notice)
    .join(`\n${'-'.repeat(80)}\n`);
}

/** Writes the release bundles to dist/, and the VSIX to the project's root and, for the npm package, to dist/. */
export async function buildVsix(mode: 'release' | 'profile' = 'release'): Promise<void> {
  const dist = join(ROOT, 'dist');
  rmSync(dist, { recursive: true, force: true });
  const results = await Promise.all(bundles(mode).map((options) => build(options)));
  writeFileSync(
    join(dist, 'THIRD-PARTY-NOTICES.txt'),
    notices(results.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}))),
  );

  // vsce refuses relative links and images if there is no repository.
  const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8');
  writeFileSync(join(ROOT, LISTING), manifest.repository ? onlineListing(read) : offlineListing(read));

  // .vscodeignore decides what goes in.
  const flags = ['--no-dependencies', '--allow-missing-repository', '--readme-path', LISTING];
  const vsce = join(ROOT, 'node_modules', '@vscode', 'vsce', 'vsce');
  execFileSync(process.execPath, [vsce, 'package', ...flags, '--out', VSIX], { cwd: ROOT, stdio: 'pipe' });
  cpSync(VSIX, join(dist, 'skillet.vsix'));
}
