import { z } from 'zod';
import { checkSchema } from './content.ts';
import { line } from './fields.ts';
import { LIMITS } from './limits.ts';
import { describeCounts, shortHash } from './wording.ts';

/** `replaced` was approved until another recipe for its repository was. */
export const RECIPE_STATUSES = ['proposed', 'approved', 'rejected', 'replaced'] as const;
export type RecipeStatus = (typeof RECIPE_STATUSES)[number];

export const RECIPE_DECISIONS = { approve: 'approved', reject: 'rejected' } as const;
export type RecipeDecision = keyof typeof RECIPE_DECISIONS;

export const recipeId = z.string().regex(/^[0-9a-f]{16}$/);

const verificationSchema = z
  .object({
    commit: z.string(),
    checks: z.array(checkSchema.extend({ isTest: z.boolean() })),
    dropped: z.array(z.string()).describe('The detected checks and fixers that the recipe leaves out'),
  })
  .describe('What HULA itself saw, on a fresh checkout with a fresh set-up');
export type Verification = z.infer<typeof verificationSchema>;

export const recipeSchema = z.object({
  id: recipeId.describe('A recipe never changes, so its id names exactly what you saw'),
  repo: z.string(),
  status: z.enum(RECIPE_STATUSES),
  config: z.string().describe('The recipe, as the text of a .hula.yml'),
  task: z.string().nullable().describe('The task that proposed it. Null if `hula doctor --fix` did'),
  model: z.string(),
  problem: z.string().describe('Why the tests did not run without it'),
  explanation: z.string().describe("The model's own words, which HULA has not verified"),
  verification: verificationSchema,
  createdAt: z.string(),
  decidedBy: z.string().nullable(),
  decidedAt: z.string().nullable(),
});
export type Recipe = z.infer<typeof recipeSchema>;

export const recipeFilterSchema = z.strictObject({
  repo: line(LIMITS.repo).optional(),
  status: z.enum(RECIPE_STATUSES).optional(),
});
export type RecipeFilter = z.infer<typeof recipeFilterSchema>;

export function describeVerification({ commit, checks }: Verification): string {
  const runs = checks.flatMap(({ isTest, tests }) => (isTest && tests) || []);
  const sum = (kind: 'passed' | 'failed' | 'skipped'): number =>
    runs.reduce((total, run) => total + run[kind], 0);
  const counts = describeCounts({ passed: sum('passed'), failed: sum('failed'), skipped: sum('skipped') });
  return `HULA ran the tests with it from a clean start at ${shortHash(commit)}: ${counts}.`;
}
