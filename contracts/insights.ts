import { z } from 'zod';
import { line, name } from './fields.ts';
import { LIMITS } from './limits.ts';
import { QUESTION_NAMES, STATEMENT_NAMES } from './survey.ts';
import { GATES, OUTCOMES, STAGES, STRATEGIES } from './task.ts';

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

const figuresSchema = z.object({
  tasks: z.int(),
  funnel: z.record(z.enum(FUNNEL_STEPS), z.object({ count: z.int(), of: z.int(), rate: share })),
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
  gates: z.record(
    z.enum(GATES),
    z.object({
      reviewed: z.int(),
      approved: z.int(),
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
