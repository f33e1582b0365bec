import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MAX_CHECK_OUTPUT_CHARS, runCheck } from '../../src/host/compare/run-check';
import { IS_WINDOWS, isAlive, tempFolder } from '../support/files';

function check(command: string, options = {}) {
  const cwd = tempFolder();
  const childPid = () => Number(readFileSync(join(cwd, 'pid'), 'utf8'));
  return {
    cwd,
    childPid,
    result: runCheck(command, { cwd, signal: new AbortController().signal, log() {}, ...options }),
  };
}

describe.skipIf(IS_WINDOWS)('a check command', () => {
  test('runs in its folder through the shell, without waiting for input', async () => {
    const { cwd, result } = check('cat && pwd && echo oops >&2 && exit 3');
    expect(await result).toMatchObject({ outcome: 'failed', exitCode: 3 });
    expect((await result).output.trim().split('\n').sort()).toEqual([cwd, 'oops']);
  });

  test('keeps only the end of a long output', async () => {
    const { outcome, output } = await check('seq 300000').result;
    expect([outcome, output.length <= MAX_CHECK_OUTPUT_CHARS, output.slice(-7)]).toEqual(['passed', true, '300000\n']);
  });

  test('is ended at its time limit', async () => {
    expect(await check('sleep 600', { timeoutMs: 50 }).result).toMatchObject({ outcome: 'timedOut' });
  });

  test('ends with its children when it is stopped', async () => {
    const controller = new AbortController();
    const { childPid, result } = check('sleep 600 & echo $! > pid; wait', { signal: controller.signal });
    await expect.poll(childPid).toBeGreaterThan(0);
    controller.abort();
    expect(await result).toMatchObject({ outcome: 'stopped' });
    await expect.poll(() => isAlive(childPid())).toBe(false);
  });

  test('leaves no server running after it has passed', async () => {
    const { childPid, result } = check('sleep 600 & echo $! > pid');
    expect(await result).toMatchObject({ outcome: 'passed' });
    await expect.poll(() => isAlive(childPid())).toBe(false);
  });
});
