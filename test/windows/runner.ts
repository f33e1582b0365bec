// Takes the place of `vitest` in the bundle that runs on Windows Node. It is Vitest's own runner and matchers.
import { writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { chai, GLOBAL_EXPECT, JestAsymmetricMatchers, JestChaiExpect, JestExtend } from '@vitest/expect';
import { startTests } from '@vitest/runner';
import { getNames, getTests } from '@vitest/runner/utils';

export { describe, onTestFinished, test } from '@vitest/runner';

const TIMEOUT_MS = { test: 60_000, poll: 20_000 };

for (const plugin of [JestExtend, JestChaiExpect, JestAsymmetricMatchers]) chai.use(plugin);

function poll(read, isNegated = false) {
  const matcher =
    (name) =>
    async (...args) => {
      for (const deadline = Date.now() + TIMEOUT_MS.poll; ; await delay(20)) {
        try {
          const assertion = expect(await read());
          return (isNegated ? assertion.not : assertion)[name](...args);
        } catch (error) {
          if (Date.now() > deadline) throw error;
        }
      }
    };
  return new Proxy({}, { get: (_target, name) => (name === 'not' ? poll(read, true) : matcher(name)) });
}

export const expect: any = Object.assign((value) => chai.expect(value), chai.expect, { poll: (read) => poll(read) });
globalThis[GLOBAL_EXPECT] = expect;

function printErrors({ result }) {
  for (const { message, diff, stack } of result?.errors ?? []) console.log(diff ? `${message}\n${diff}` : stack);
}

/** The arguments are the file for the totals, and perhaps a part of the names of the tests to run. */
export async function runFiles(imports: Record<string, () => Promise<unknown>>) {
  const [report, name] = process.argv.slice(2);
  let unhandled = 0;
  process.on('uncaughtException', (error) => (unhandled++, console.log('Unhandled:', error)));
  const files = await startTests(Object.keys(imports), {
    config: {
      root: '.',
      setupFiles: [],
      tags: [],
      sequence: { seed: 0, hooks: 'stack', setupFiles: 'list' },
      maxConcurrency: 1,
      testTimeout: TIMEOUT_MS.test,
      hookTimeout: TIMEOUT_MS.test,
      testNamePattern: name ? new RegExp(name) : undefined,
    },
    trace: (_name, ...rest) => rest.at(-1)(),
    importFile: (file) => imports[file](),
    onAfterRunTask(task) {
      const { state, duration } = task.result;
      console.log(`${state} ${getNames(task).join(' > ')} (${Math.round(duration)} ms)`);
      printErrors(task);
    },
  } as any);
  files.forEach(printErrors);
  const tests = getTests(files);
  const count = (state) => tests.filter(({ result }) => result?.state === state).length;
  const [passed, failed] = [count('pass'), count('fail')];
  const unloaded = files.filter(({ result }) => result?.errors?.length).length;
  const totals = { passed, failed: failed + unloaded + unhandled, skipped: tests.length - passed - failed };
  writeFileSync(report, JSON.stringify(totals));
  process.exit();
}
