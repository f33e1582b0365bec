// Every check. Arguments go to Vitest, so `npm test -- delivery` runs the tests in files of that name.
import { succeeds } from './lib/project';
import { chromiumPath, codeServerCommand } from './lib/tools';
import { finish, runVitest } from './lib/vitest';
import { buildVsix } from './lib/vsix';

const checks = [
  succeeds('prettier', ['--check', '--log-level', 'warn', '.']),
  succeeds('oxlint', ['--type-aware', '--deny-warnings']),
  ...['src/core', 'src', 'webview', 'scripts'].map((project) => succeeds('tsc', ['--project', project])),
];
codeServerCommand();
chromiumPath();
await buildVsix();
const tests = runVitest(['unit', 'protocol', 'editor']);
const failedChecks = checks.filter((isClean) => !isClean).length;
finish({ ...tests, passed: tests.passed + checks.length - failedChecks, failed: tests.failed + failedChecks });
