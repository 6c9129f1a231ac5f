import { defineConfig } from 'vitest/config';
import { shared } from './vitest.config.ts';

export default defineConfig({
  test: {
    ...shared,
    include: ['test/crash/*.test.ts'],
    testTimeout: 1_200_000,
    maxWorkers: 2,
    maxConcurrency: 7,
  },
});
