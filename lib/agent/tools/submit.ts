import { z } from 'zod';
import { defineTool } from './tool.ts';

export const submit = defineTool({
  name: 'submit',
  description: 'Hands the files in as they are, for the checks and then for review.',
  schema: z.object({
    summary: z
      .string()
      .trim()
      .max(20_000)
      .describe('For the reviewer: what you did, and what you could not do'),
    test_command: z
      .string()
      .trim()
      .max(2_000)
      .optional()
      .describe('Runs just the tests that fail without your fix and pass with it'),
  }),
  describe: () => 'Submitted the change',
  run: async ({ summary, test_command }) => ({
    text: 'Submitted.',
    submission: { summary, testCommand: test_command || undefined },
  }),
});
