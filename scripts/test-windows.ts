// Runs test/windows on Windows Node: under Wine, or directly on Windows. An argument selects tests by name.
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { bundles } from './lib/bundles';
import { removeFolder, ROOT, succeeds } from './lib/project';
import { reportTotals, testFilesOf, type TestCounts } from './lib/vitest';
import { Wine } from './lib/wine';

/** A bundled file must still find the files beside its source. */
const sourceUrls: Plugin = {
  name: 'source-urls',
  setup: (bundler) =>
    bundler.onLoad({ filter: /[\\/](?:test|scripts)[\\/].*\.ts$/ }, async ({ path }) => {
      const url = `toSourceUrl(${JSON.stringify(relative(ROOT, path))}).href`;
      const source = (await readFile(path, 'utf8')).replaceAll('import.meta.url', url);
      return { contents: `${source}\nimport { pathToFileURL as toSourceUrl } from 'node:url';`, loader: 'ts' };
    }),
};

/** Vitest itself needs native modules that are not installed for Windows, so the tests are bundled with its runner. */
async function bundleTests(folder: string): Promise<string> {
  const programs = bundles('release').filter(({ platform }) => platform === 'node');
  const files = testFilesOf('windows').map((name) => `'${name}': () => import('./${name}')`);
  const contents = `import { runFiles } from './runner'; runFiles({ ${files.join()} });`;
  const common = { ...programs[0], plugins: [sourceUrls], minify: false, outdir: folder };
  await Promise.all([
    ...programs.map((options) => build(options)),
    build({ ...common, entryPoints: { watchdog: 'src/cli/watchdog.ts' } }),
    build({
      ...common,
      entryPoints: undefined,
      stdin: { contents, resolveDir: join(ROOT, 'test', 'windows') },
      alias: { vitest: './test/windows/runner.ts' },
    }),
  ]);
  return join(folder, 'stdin.js');
}

const folder = mkdtempSync(join(tmpdir(), 'skillet-windows-'));
let wine: Wine | undefined;
try {
  const report = join(folder, 'report.json');
  const args = [await bundleTests(folder), report, ...process.argv.slice(2)];
  if (process.platform === 'win32') succeeds(process.execPath, args);
  else (wine = new Wine(folder)).runNode(args.map((arg, index) => (index < 2 ? `Z:${arg}` : arg)));
  if (!existsSync(report)) console.error('The tests ended before they had all run.');
  reportTotals(
    existsSync(report)
      ? (JSON.parse(readFileSync(report, 'utf8')) as TestCounts)
      : { passed: 0, failed: 1, skipped: 0 },
  );
} finally {
  wine?.stop();
  removeFolder(folder);
}
