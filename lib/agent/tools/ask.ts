import { z } from 'zod';
import { LIMITS } from '../../../contracts/limits.ts';
import { defineTool } from './tool.ts';

export const ask = defineTool({
  name: 'ask',
  description:
    'Puts one question to the reviewers, and waits for the answer, which may take days. ' +
    'Only for a decision that matters, and that neither the issue nor the repository settles.',
  schema: z.object({
    question: z
      .string()
      .trim()
      .min(1)
      .max(LIMITS.question)
      .describe('Clear to someone who has read only the issue'),
    options: z
      .array(z.string().trim().min(1).max(LIMITS.title))
      .max(LIMITS.options)
      .optional()
      .describe('The likely answers, your recommendation first'),
  }),
  describe: () => 'Asked the reviewers a question',
  run: async ({ question, options = [] }) => ({
    text: 'Asked. The answer comes in the next message.',
    question: { text: question, options },
  }),
});
