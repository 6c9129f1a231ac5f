import { defineConfig } from 'vitest/config';
import { shared } from './vitest.config.ts';

export default defineConfig({
  test: { ...shared, include: ['test/integration/*.test.ts', 'test/**/*.slow.test.ts'] },
});
