import { z } from 'zod';
import { issueSchema } from './content.ts';
import { duration, gitRef, name, repoAddress } from './fields.ts';
import { LIMITS } from './limits.ts';
import { budgetSchema, STRATEGIES, usageSchema } from './task.ts';

const totalBudgetSchema = budgetSchema.omit({ minutes: true }).partial();
export type TotalBudget = z.infer<typeof totalBudgetSchema>;

/** Deliberately excludes reference patches and tests, so that the service never sees them. */
export const newEvaluationSchema = z.strictObject({
  name: name.describe(
    'Determines the id, with the instances, models and strategies. Repeating a request resumes that run',
  ),
  instances: z
    .array(z.strictObject({ id: name, repo: repoAddress, base: gitRef, issue: issueSchema }))
    .min(1)
    .max(LIMITS.instances),
  models: z.array(name).min(1).max(20).optional(),
  strategies: z.array(z.enum(STRATEGIES)).min(1).max(STRATEGIES.length).optional(),
  parallel: z.int().min(1).max(50).default(4),
  timeLimit: duration
    .default('10m')
    .describe('Per trial. A trial that times out is retried once, with twice the limit'),
  budget: totalBudgetSchema.default({}).describe('For all trials together'),
});
export type NewEvaluation = z.infer<typeof newEvaluationSchema>;

export const TRIAL_OUTCOMES = ['generated', 'failed', 'timed-out'] as const;
export type TrialOutcome = (typeof TRIAL_OUTCOMES)[number];

export const evaluationSchema = z.object({
  id: z.string(),
  status: z.enum(['running', 'stopped', 'done']),
  reason: z.string().nullable().describe('Why it stopped'),
  requester: z.string(),
  trials: z.int().describe('Instances times models times strategies'),
  outcomes: z.record(z.enum(TRIAL_OUTCOMES), z.int()),
  budget: totalBudgetSchema,
  usage: usageSchema,
  createdAt: z.string(),
});
export type Evaluation = z.infer<typeof evaluationSchema>;

/** The first three fields are SWE-bench's. */
export const predictionSchema = z.object({
  instance_id: z.string(),
  model_name_or_path: z.string(),
  model_patch: z.string(),
  outcome: z.enum([...TRIAL_OUTCOMES, 'not-run']),
  reason: z.string(),
  task: z.string().nullable(),
});
export type Prediction = z.infer<typeof predictionSchema>;

/** The evaluation workflow's input. Trials are numbered from 0. */
export interface EvaluationPlan {
  trials: number[];
  parallel: number;
  timeLimitMs: number;
}

/** An infrastructure failure: the trial does not count against its model, and is retried later. */
export interface Obstacle {
  reason: string;
  /** Whether every other trial would fail in the same way. */
  stopsAll: boolean;
}
