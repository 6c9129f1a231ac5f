import { defineConfig } from 'vitest/config';

export const shared = {
  globalSetup: ['test/support/global-setup.ts'],
  // These only end a test that hangs. No test asserts how long something takes.
  testTimeout: 120_000,
  hookTimeout: 120_000,
  expect: { poll: { timeout: 90_000, interval: 50 } },
  maxWorkers: 3,
  // Loading Temporal anew for each file would take a fifth of the run.
  isolate: false,
};

export default defineConfig({
  test: {
    ...shared,
    include: ['test/**/*.test.ts'],
    exclude: ['test/integration/**', 'test/browser/**', 'test/crash/**', '**/*.slow.test.ts'],
  },
});
