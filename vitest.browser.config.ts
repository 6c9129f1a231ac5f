import { defineConfig } from 'vitest/config';
import { shared } from './vitest.config.ts';

export default defineConfig({
  test: { ...shared, include: ['test/browser/*.test.ts'], maxWorkers: 2, testTimeout: 240_000 },
});
