import { z } from 'zod';
import type { Criterion, ReviewFinding } from '../../../contracts/evidence.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { oneLine, shorten } from '../../../contracts/wording.ts';
import type { Abilities } from '../../prompts/agent.ts';
import { install } from '../tools/install.ts';
import { defineTool, pathArgument, wholeNumber } from '../tools/tool.ts';
import type { Role } from './role.ts';
import { commonTools } from './tools.ts';

const LONGEST_NOTE = 1_000;

/** What the reviewing model says, before HULA has run anything again. */
export interface ReviewClaims {
  criteria: Omit<Criterion, 'output'>[];
  findings: ReviewFinding[];
}

const note = z.string().overwrite((text) => shorten(text.trim(), LONGEST_NOTE));

const claimSchema = z.object({
  criterion: z.coerce.string().describe('Its number. If you were given no list, its text'),
  status: z.preprocess(
    (status) =>
      String(status)
        .trim()
        .toLowerCase()
        .replace(/[\s_]+/, '-'),
    z.enum(['shown', 'not-met', 'not-verified']),
  ),
  command: z
    .string()
    .trim()
    .max(LIMITS.planText)
    .nullish()
    .describe(
      'For shown: a command that ends with code 0 only if the criterion holds. It is run again without your edits',
    ),
  note: note.nullish().describe('One sentence: what shows it, what is missing, or why you could not tell'),
});

const schema = z.object({
  criteria: z.array(claimSchema).max(LIMITS.planItems).default([]),
  findings: z
    .array(
      z.object({
        path: pathArgument.nullish().describe('The file to fix, whether the change touches it or not'),
        line: wholeNumber.nullish().describe('As the file is now'),
        text: note.min(1).describe('The fault, and the input or case that shows it'),
      }),
    )
    .max(LIMITS.planItems)
    .default([]),
});

/** Every one of the plan's criteria gets a verdict, whatever the model left out or made up. */
function matchCriteria(criteria: string[], claims: z.infer<typeof claimSchema>[]): ReviewClaims['criteria'] {
  const verdictOf = (text: string, claim?: (typeof claims)[number]): ReviewClaims['criteria'][number] => ({
    text,
    status: claim?.status ?? 'not-verified',
    note: claim ? (claim.note ?? '') : 'The reviewing model did not judge it.',
    command: claim?.command || undefined,
  });
  if (criteria.length === 0)
    return claims.map((claim) => verdictOf(shorten(claim.criterion, LONGEST_NOTE), claim));
  return criteria.map((text, index) =>
    verdictOf(
      text,
      claims.find(({ criterion }) => oneLine(criterion) === oneLine(text)) ??
        claims.find(({ criterion }) => Number(/^\D{0,10}(\d+)\b/.exec(criterion)?.[1]) === index + 1),
    ),
  );
}

/** Judges a change in a conversation of its own. Its edits are thrown away, and it has no way to approve. */
export function reviewingRole({ canRun }: Abilities, loadCriteria: () => Promise<string[]>): Role {
  const submit = defineTool({
    name: 'submit',
    description: 'Hands in your review.',
    schema,
    describe: () => 'Submitted the review',
    run: async ({ criteria, findings }) => ({
      text: 'Submitted.',
      submission: {
        criteria: matchCriteria(await loadCriteria(), criteria),
        findings: findings.map(({ path, line, text }) => ({ path: path || null, line: line || null, text })),
      } satisfies ReviewClaims,
    }),
  });
  const tools = commonTools({ canRun, canAsk: false }).filter((tool) => tool !== install);
  return { tools: [...tools, submit], history: 'summarised', resultKeys: ['criteria', 'findings'] };
}
