import { z } from 'zod';
import { type Plan, planSchema } from '../../../contracts/content.ts';
import { validate } from '../../../contracts/validation.ts';
import type { Abilities } from '../../prompts/agent.ts';
import { READING_TOOLS } from '../tools/other-repositories.ts';
import { defineTool, ToolRefused, wholeNumber } from '../tools/tool.ts';
import type { Role } from './role.ts';
import { commonTools } from './tools.ts';

const text = (description: string): z.ZodString => z.string().describe(description);

const partSchema = z.object({
  repo: text("The repository's name"),
  title: text("It becomes the title of the part's pull request"),
  description: text('What changes in this repository, where, and what must be true afterwards'),
  after: z
    .array(wholeNumber)
    .nullish()
    .describe('The numbers of the earlier parts that it needs, counted from 1. Empty if it needs none'),
  waitsFor: z
    .enum(['approval', 'merge'])
    .nullish()
    .describe('What it needs of them before it starts: their approved code to read, or their merge'),
});

const schema = z.object({
  understanding: z
    .object({
      issue: text('The issue in one sentence'),
      current: text('What happens today'),
      intended: text('What should happen'),
    })
    .optional(),
  summary: text('One to three sentences on how the parts together resolve the issue'),
  interface: text(
    'What the parts rely on in each other: exact names, signatures, formats and versions',
  ).optional(),
  split: z.array(partSchema).default([]).describe('The parts, in the order in which they are to be merged'),
  assumptions: z.array(z.string()).optional().describe('What you decided that the issue left open'),
  answer: text('In place of parts, where the issue needs no change. It is posted on the issue').optional(),
});

/** Reads several repositories and divides an issue among them. It changes nothing and runs nothing. */
export function overallPlanningRole(
  { canAsk }: Abilities,
  fit: (plan: Plan) => { plan: Plan; problems: string[] },
): Role {
  const submit = defineTool({
    name: 'submit',
    description: 'Hands in the overall plan for review.',
    schema,
    describe: () => 'Submitted the overall plan',
    async run({ split, answer, ...rest }) {
      const parts = split.map((part) => ({
        ...part,
        after: part.after ?? undefined,
        waitsFor: part.waitsFor ?? undefined,
      }));
      const given = validate(planSchema, { ...rest, steps: [], ...(answer ? { answer } : { split: parts }) });
      if (!given.ok) throw new ToolRefused(`The plan is not valid. ${given.message}`);
      const { plan, problems } = fit(given.value);
      if (problems.length > 0) throw new ToolRefused(problems.join(' '));
      return { text: 'Submitted.', submission: plan };
    },
  });
  const tools = commonTools({ canRun: false, canAsk }).filter(
    ({ name }) => READING_TOOLS.includes(name) || name === 'ask',
  );
  return { tools: [...tools, submit], history: 'summarised', resultKeys: ['split', 'answer'] };
}
