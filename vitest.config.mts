import { readdirSync, readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';

/** Loading the host takes over a second, so test files share their modules, unless they replace any part of them. */
const usingMocks = ['test/unit', 'test/protocol']
  .flatMap((folder) => readdirSync(new URL(folder, import.meta.url)).map((name) => `${folder}/${name}`))
  .filter((file) => file.endsWith('.test.ts') && /\bvi\./.test(readFileSync(new URL(file, import.meta.url), 'utf8')));
const sharingModules = { isolate: false, exclude: usingMocks };

const slow = { hookTimeout: 180_000, expect: { poll: { timeout: 20_000 } } };
/** These mostly wait for other processes, so they run side by side even on two cores. */
const together = { maxWorkers: 3, sequence: { groupOrder: 0 } };
/** An editor with its browser, or a real agent, keeps a core busy, so these run after the others. */
const inPairs = { maxWorkers: 2, sequence: { groupOrder: 1 } };

const project = (name: string, options: object): object => ({
  test: { name, include: [`test/${name}/**/*.test.ts`], ...options },
});

export default defineConfig({
  test: {
    projects: [
      project('unit', { ...together, ...sharingModules, testTimeout: 60_000 }),
      project('protocol', { ...together, ...sharingModules, ...slow, testTimeout: 60_000 }),
      project('mocks', { ...together, ...slow, include: usingMocks, testTimeout: 60_000 }),
      project('released', { ...together, ...slow, testTimeout: 60_000 }),
      project('limits', {
        ...together,
        ...slow,
        testTimeout: 30_000,
        execArgv: ['--max-old-space-size=512', '--expose-gc'],
      }),
      project('package', { ...together, ...slow, testTimeout: 400_000 }),
      project('editor', { ...inPairs, ...slow, testTimeout: 120_000 }),
      project('agents', { ...inPairs, ...slow, expect: { poll: { timeout: 90_000 } }, testTimeout: 240_000 }),
    ],
  },
});
