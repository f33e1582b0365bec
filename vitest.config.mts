import { defineConfig } from 'vitest/config';

const slow = { hookTimeout: 180_000, expect: { poll: { timeout: 20_000 } } };

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000, sequence: { groupOrder: 0 } } },
      {
        test: {
          name: 'protocol',
          include: ['test/protocol/**/*.test.ts'],
          ...slow,
          testTimeout: 60_000,
          sequence: { groupOrder: 0 },
        },
      },
      // An editor and a browser keep two cores busy, so these files take turns.
      {
        test: {
          name: 'editor',
          include: ['test/editor/**/*.test.ts'],
          ...slow,
          testTimeout: 120_000,
          fileParallelism: false,
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          name: 'agents',
          include: ['test/agents/**/*.test.ts'],
          hookTimeout: 180_000,
          expect: { poll: { timeout: 90_000 } },
          testTimeout: 240_000,
          fileParallelism: false,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
