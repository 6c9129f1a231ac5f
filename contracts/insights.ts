import { z } from 'zod';
import { line, name } from './fields.ts';
import { LIMITS } from './limits.ts';
import { QUESTION_NAMES, STATEMENT_NAMES } from './survey.ts';
import { GATES, OUTCOMES, type Outcome, STAGES, STRATEGIES } from './task.ts';

/** The rates that the HULA paper reports for two months at Atlassian. */
export const PAPER_RATES = {
  planGeneration: 0.79,
  planApproval: 0.82,
  codeGeneration: 0.87,
  raised: 0.25,
  merged: 0.59,
} as const;
export type FunnelStep = keyof typeof PAPER_RATES;
export const FUNNEL_STEPS = Object.keys(PAPER_RATES) as FunnelStep[];

/** A task that was approved as it is has not dropped off, although it never takes the funnel's later steps. */
export const ENDINGS: Record<Outcome, { name: string; isDropOff: boolean }> = {
  merged: { name: 'Merged', isDropOff: false },
  answered: { name: 'Answered', isDropOff: false },
  split: { name: 'Split into parts', isDropOff: false },
  branched: { name: 'On a branch', isDropOff: false },
  unpublished: { name: 'Approved only', isDropOff: false },
  cancelled: { name: 'Cancelled', isDropOff: true },
  expired: { name: 'Expired', isDropOff: true },
  closed: { name: 'Closed', isDropOff: true },
};

/** What became of the tasks that came to a step of the funnel and did not pass it. */
export const FATES = ['dropped', 'byHand', 'open', 'skipped', 'exempt'] as const;
export type Fate = (typeof FATES)[number];

export const PHASES = ['working', 'review', 'blocked', 'pullRequest'] as const;
export type Phase = (typeof PHASES)[number];

export const GROUPINGS = ['repo', 'model', 'strategy', 'week', 'month'] as const;
export type Grouping = (typeof GROUPINGS)[number];

const day = z.iso.date('must be a date such as 2026-01-31');

export const insightsFilterSchema = z.strictObject({
  repo: line(LIMITS.repo).optional(),
  model: name.optional(),
  strategy: z.enum(STRATEGIES).optional(),
  from: day.optional().describe('The first day, in UTC, on which the tasks were started'),
  to: day.optional().describe('The last such day'),
  by: z.enum(GROUPINGS).default('repo'),
});
export type InsightsFilter = z.infer<typeof insightsFilterSchema>;

const share = z.number().nullable();

const stepSchema = z.object({
  count: z.int().describe('The tasks that passed the step'),
  of: z.int().describe('Those that it applies to, whether they are settled or not'),
  rate: share.describe('`count` divided by `of`'),
  dropped: z.int().describe('Ended here, unfinished'),
  byHand: z.int().describe("Went on with a person's own plan or code, since the model gave none"),
  open: z.int().describe('May still pass'),
  skipped: z.int().describe("Went on with no gate here, or with nothing of the model's to judge"),
  exempt: z.int().describe('Ended here without needing the step, as with an answer or on a branch'),
  settledRate: share.describe(
    '`count` as a share of `count`, `dropped` and `byHand`. The page shows this one',
  ),
});

const figuresSchema = z.object({
  tasks: z.int(),
  funnel: z.record(z.enum(FUNNEL_STEPS), stepSchema),
  stops: z
    .array(
      z.object({
        stage: z.enum(STAGES),
        state: z.enum([...OUTCOMES, 'working', 'review', 'blocked']),
        tasks: z.int(),
      }),
    )
    .describe('The last or current stage of the tasks'),
  minutes: z
    .record(z.enum(PHASES), z.number())
    .describe('Summed over all tasks. A wait is counted once it ends'),
  periods: z
    .record(z.enum(PHASES), z.int())
    .describe('How many waits, or stretches of work, `minutes` is the sum of'),
  gates: z.record(
    z.enum(GATES),
    z.object({
      reviewed: z.int().describe('The tasks that came to the gate: `approved`, `dropped` and `open`'),
      approved: z.int(),
      dropped: z.int().describe('Ended with no approval'),
      open: z.int().describe('May still be approved'),
      unchanged: z.int().describe('Approved as first shown'),
      revised: z.int(),
      edited: z.int(),
      difference: share.describe(
        'The mean share of paths, steps or lines in which the approved revision differs from the first',
      ),
    }),
  ),
  perMerge: z
    .object({ cost: share, tokens: share })
    .describe('The total spent by tasks with a code gate, divided by the number of merges'),
  responses: z.int(),
  ratings: z.record(z.enum(STATEMENT_NAMES), z.array(z.int())).describe('How many gave 1, 2, 3, 4 and 5'),
});
export type Figures = z.infer<typeof figuresSchema>;

export const insightsSchema = z.object({
  paper: z.record(z.enum(FUNNEL_STEPS), z.number()),
  total: figuresSchema,
  groups: z.array(figuresSchema.extend({ name: z.string() })),
  answers: z
    .array(z.object({ task: z.string(), question: z.enum(QUESTION_NAMES), text: z.string() }))
    .describe('Of the latest 50 responses'),
  choices: z.object({ repo: z.array(z.string()), model: z.array(z.string()), strategy: z.array(z.string()) }),
});
export type Insights = z.infer<typeof insightsSchema>;
