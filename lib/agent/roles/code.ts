import { z } from 'zod';
import { LIMITS } from '../../../contracts/limits.ts';
import { type Page, pageSchema } from '../../evidence/screenshots.ts';
import type { Abilities } from '../../prompts/agent.ts';
import { offering, PAPER_TOOLS } from '../tools/index.ts';
import { defineTool } from '../tools/tool.ts';
import type { Role } from './role.ts';
import { commonTools } from './tools.ts';

export interface CodeResult {
  summary: string;
  testCommand?: string;
  pages?: Page[];
}

const submit = defineTool({
  name: 'submit',
  description: 'Hands the files in as they are, for the checks and then for review.',
  schema: z.object({
    summary: z
      .string()
      .trim()
      .max(20_000)
      .describe(
        'For the reviewer and the commit message: what the change does, where it departs from the plan, and what you could not do',
      ),
    test_command: z
      .string()
      .trim()
      .max(2_000)
      .optional()
      .describe('Runs just the tests that fail without your change and pass with it, if there are such'),
    screenshots: z
      .array(pageSchema)
      .max(LIMITS.screenshots)
      .optional()
      .describe(
        'Only if you changed how a web page looks: the pages that the reviewer is shown, before and after. The command must work without your change too',
      ),
  }),
  describe: () => 'Submitted the change',
  run: async ({ summary, test_command, screenshots }) => ({
    text: 'Submitted.',
    submission: { summary, testCommand: test_command || undefined, pages: screenshots } satisfies CodeResult,
  }),
});

export function codingRole(abilities: Abilities): Role {
  return { tools: [...commonTools(abilities), submit], history: 'summarised', resultKeys: ['summary'] };
}

/** The same loop as the SWE-agent paper has it: a small viewer, no questions, and old results collapsed. */
export const SWE_AGENT_ROLE: Role = {
  tools: [...PAPER_TOOLS, offering(submit, 'summary', 'test_command')],
  history: 'collapsed',
  resultKeys: [],
};
