import { z } from 'zod';
import type { Abilities } from '../../prompts/agent.ts';
import { PAPER_TOOLS } from '../tools/index.ts';
import { defineTool } from '../tools/tool.ts';
import type { Role } from './role.ts';
import { commonTools } from './tools.ts';

export interface CodeResult {
  summary: string;
  testCommand?: string;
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
  }),
  describe: () => 'Submitted the change',
  run: async ({ summary, test_command }) => ({
    text: 'Submitted.',
    submission: { summary, testCommand: test_command || undefined } satisfies CodeResult,
  }),
});

export function codingRole(abilities: Abilities): Role {
  return { tools: [...commonTools(abilities), submit], history: 'summarised', resultKeys: ['summary'] };
}

/** The same loop as the SWE-agent paper has it: a small viewer, no questions, and old results collapsed. */
export const SWE_AGENT_ROLE: Role = { tools: [...PAPER_TOOLS, submit], history: 'collapsed', resultKeys: [] };
