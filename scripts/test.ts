// Runs every check. Arguments go to Vitest, so `npm test -- delivery` runs the tests in files of that name.
import { succeeds } from './lib/project';
import { chromiumPath, codeServerCommand } from './lib/tools';
import { reportTotals, runVitest, testFilesOf } from './lib/vitest';
import { buildVsix } from './lib/vsix';

const PORTABLE_PROJECTS = ['unit', 'protocol', 'mocks', 'released', 'limits'];
const EDITOR_PROJECTS = ['package', 'editor'];

const checks = [
  succeeds('prettier', ['--check', '--log-level', 'warn', '.']),
  succeeds('oxlint', ['--type-aware', '--deny-warnings']),
  succeeds('tsc', ['-b']),
];
// code-server has no build for Windows.
const skippedFiles = process.platform === 'win32' ? EDITOR_PROJECTS.flatMap(testFilesOf) : [];
if (skippedFiles.length > 0) console.log(`These need code-server, and count as skipped: ${skippedFiles.join(', ')}`);
else {
  codeServerCommand();
  chromiumPath();
}
await buildVsix();
const tests = runVitest(skippedFiles.length > 0 ? PORTABLE_PROJECTS : [...PORTABLE_PROJECTS, ...EDITOR_PROJECTS]);
const failedChecks = checks.filter((succeeded) => !succeeded).length;
reportTotals({
  passed: tests.passed + checks.length - failedChecks,
  failed: tests.failed + failedChecks,
  skipped: tests.skipped + skippedFiles.length,
});
