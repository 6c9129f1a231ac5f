import { z } from 'zod';
import {
  baseSchema,
  checkSchema,
  codeSchema,
  filesSchema,
  issueSchema,
  newIssueSchema,
  planSchema,
} from './content.ts';
import { duration, filePath, gitRef, line, name, repoAddress } from './fields.ts';
import { LIMITS } from './limits.ts';
import { PRIORITIES } from './priority.ts';

export const GATES = ['files', 'plan', 'code'] as const;
export const STAGES = [...GATES, 'publish', 'pull-request'] as const;
export const STATUSES = ['working', 'review', 'blocked', 'done'] as const;
export const OUTCOMES = [
  'merged',
  'closed',
  'branched',
  'unpublished',
  'cancelled',
  'expired',
  'answered',
  'split',
] as const;
export const PUBLISH_MODES = ['pull-request', 'branch', 'none'] as const;
export const STRATEGIES = [
  'agent',
  'swe-agent',
  'hula',
  'agentless',
  'autocoderover',
  'bm25',
  'external',
] as const;

export type Gate = (typeof GATES)[number];
export type Stage = (typeof STAGES)[number];
export type Status = (typeof STATUSES)[number];
export type Outcome = (typeof OUTCOMES)[number];
export type PublishMode = (typeof PUBLISH_MODES)[number];
export type StrategyName = (typeof STRATEGIES)[number];

export function isGate(stage: string): stage is Gate {
  return GATES.some((gate) => gate === stage);
}

export const budgetSchema = z.strictObject({
  calls: z.int().positive(),
  tokens: z.int().positive(),
  cost: z
    .number()
    .positive()
    .nullable()
    .describe('In the currency of the configured prices; null is no limit'),
  minutes: z.number().positive().describe('Minutes of work, not of waiting'),
});
export type Budget = z.infer<typeof budgetSchema>;

export const usageSchema = z.object({
  calls: z.int(),
  tokens: z.int(),
  cost: z.number().nullable().describe('Null until a model with a known price is called'),
  minutes: z.number(),
});
export type Usage = z.infer<typeof usageSchema>;

export const timersSchema = z.strictObject({
  remindAfter: duration.nullable(),
  expireAfter: duration.nullable(),
  pollEvery: duration.describe('How often an open pull request is looked at'),
});
export type Timers = z.infer<typeof timersSchema>;

const blockedSchema = z.object({
  code: z.string(),
  reason: z.string(),
  advice: z.string(),
  suggestedBudget: budgetSchema.partial().optional().describe('Twice the limits that are spent'),
  options: z.array(z.string()).optional().describe('With a question: the answers that the agent suggests'),
});
export type Blocked = z.infer<typeof blockedSchema>;

/** The code of a block that is no failure: the agent waits for an answer, and `reason` is its question. */
export const QUESTION = 'question';

export function isQuestion(blocked: Pick<Blocked, 'code'> | null | undefined): boolean {
  return blocked?.code === QUESTION;
}

/** A number stands for that option, counted from 1, unless it is the text of one. */
export function resolveOption(typed: string, options: string[] = []): string {
  const text = typed.trim();
  const isNumber = /^\d+\.?$/.test(text) && !options.includes(text);
  return (isNumber && options[Number.parseInt(text, 10) - 1]) || text;
}

const pullRequestSchema = z.object({ url: z.string(), number: z.int() });
export type PullRequest = z.infer<typeof pullRequestSchema>;

const independentApprovalSchema = z
  .object({ gates: z.array(z.enum(GATES)), actors: z.array(z.string()) })
  .describe('The gates that the requester may not approve, and their accounts');
export type IndependentApproval = z.infer<typeof independentApprovalSchema>;

export const ticketSchema = z.object({
  connection: z.string(),
  key: z.string(),
  url: z.string(),
  linksOnly: z.boolean().optional().describe('Set where only links are posted on it'),
});

export const reviewersSchema = z.array(name).max(50);

/** What a project or a repository may choose for its tasks, where the request does not. */
export const taskDefaultsSchema = z.strictObject({
  review: z.array(z.enum(GATES)).max(GATES.length).optional(),
  filesWithPlan: z
    .boolean()
    .optional()
    .describe('Whether the files wait at the plan gate, where one approval stands for both'),
  strategy: z.enum(STRATEGIES).optional(),
  model: name.optional(),
  reviewers: reviewersSchema.optional(),
});
export type TaskDefaults = z.infer<typeof taskDefaultsSchema>;

export const newTaskSchema = z.strictObject({
  repo: repoAddress.optional().describe("Needed unless the issue's project is mapped to one"),
  base: gitRef.optional(),
  issue: z.union([newIssueSchema, line(LIMITS.repo)]),
  ...taskDefaultsSchema.shape,
  files: z
    .array(filePath)
    .min(1)
    .max(LIMITS.files)
    .optional()
    .describe('The files to change, in place of a search for them'),
  failingTests: z
    .array(line(LIMITS.title))
    .max(50)
    .optional()
    .describe('Tests that show the bug, for `autocoderover`'),
  checks: z.array(name).min(1).max(100).optional().describe('The checks to run; by default all'),
  priority: z.enum(PRIORITIES).optional().describe("By default the tracker's, or else normal"),
  modelReview: z
    .boolean()
    .optional()
    .describe('Whether a model reviews the code first, under `agent` and `external`'),
  publish: z.enum(PUBLISH_MODES).optional(),
  budget: budgetSchema.partial().optional(),
  timers: timersSchema.partial().optional(),
});
export type NewTask = z.infer<typeof newTaskSchema>;

export const taskSummarySchema = z.object({
  id: z.string(),
  stage: z.enum(STAGES),
  status: z.enum(STATUSES),
  outcome: z.enum(OUTCOMES).nullable(),
  revision: z.int(),
  title: z.string(),
  issueKey: z.string().nullable(),
  priority: z.enum(PRIORITIES),
  activity: z.string().nullable().describe('While its status is `working`: what it is doing, in words'),
  queuePosition: z.int().nullable().describe('From 1, while it is queued under `limits.tasksInProgress`'),
  pendingFiles: z
    .int()
    .nullable()
    .describe('The revision of the files, while they are to be approved together with the plan'),
  repo: z.string(),
  base: baseSchema
    .extend({ behind: z.int().nullable().describe('Commits that the branch has gained; null if unknown') })
    .nullable(),
  strategy: z.enum(STRATEGIES),
  model: z.string().nullable(),
  review: z.array(z.enum(GATES)),
  publish: z.enum(PUBLISH_MODES),
  requester: z.string(),
  reviewers: z.array(z.string()),
  unableReviewers: z
    .array(z.string())
    .describe('Those of the reviewers who cannot decide, as viewers or as names that no user has'),
  independentApproval: independentApprovalSchema.nullable(),
  blocked: blockedSchema.nullable(),
  hasAnswer: z.boolean().describe('Whether its plan is an answer, which changes nothing'),
  group: z.string().nullable().describe('The id of its group'),
  part: z
    .int()
    .nullable()
    .describe('Its number in that group. Null for the task that only makes the overall plan'),
  startsParts: z.boolean().describe('Whether approving its plan starts the parts in `split`'),
  budget: budgetSchema,
  usage: usageSchema,
  ticket: ticketSchema.nullable().describe('The issue in a tracker that the task was started from'),
  branch: z.string().nullable(),
  commit: z.string().nullable(),
  pullRequest: pullRequestSchema.nullable(),
  temporalUrl: z.string().nullable(),
  waitingSince: z.string().nullable(),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type TaskSummary = z.infer<typeof taskSummarySchema>;

/** Tells one wait of a task from its others. */
export function waitOf({ id, revision, waitingSince }: TaskSummary): string {
  return `${id} ${revision} ${waitingSince}`;
}

export const taskSchema = taskSummarySchema.extend({
  forge: z.string().nullable().describe('The type of the connected forge that the repository is on, if any'),
  repos: z.array(z.string()).describe('The repositories that it can read: its own, and those of its group'),
  issue: issueSchema,
  changedIssue: issueSchema
    .nullable()
    .describe('The text in the tracker, if that has been edited since it was taken'),
  files: filesSchema,
  plan: planSchema.nullable(),
  code: codeSchema.nullable(),
  checks: z.array(checkSchema),
});
export type Task = z.infer<typeof taskSchema>;

export const taskFilterSchema = z.strictObject({
  status: z.enum(STATUSES).optional(),
  stage: z.enum(STAGES).optional(),
  outcome: z.enum(OUTCOMES).optional(),
  priority: z.enum(PRIORITIES).optional(),
  queued: z.enum(['true', 'false']).optional().describe('Only the queued tasks, or none of them'),
  repo: line(LIMITS.repo).optional(),
  requester: name.optional(),
  evaluation: name.optional().describe("This evaluation's trials, which are otherwise left out"),
  turn: z
    .enum(['mine', 'others'])
    .optional()
    .describe(
      'Tasks that wait for review or for an answer: those that you may decide, with you or nobody as reviewer, or the rest',
    ),
  question: z
    .enum(['true', 'false'])
    .optional()
    .describe('Only the tasks that wait for an answer to a question, or none of them'),
  order: z
    .enum(['newest', 'longest-wait', 'priority'])
    .optional()
    .describe('By default, newest first. Within a priority, the longest wait is first'),
  search: name.optional().describe('Words that are each part of the title, key, id or repository'),
  cursor: line(LIMITS.path).optional(),
  limit: z.coerce.number().int().min(1).max(LIMITS.pageSize).default(50),
});
export type TaskFilter = z.infer<typeof taskFilterSchema>;

export const taskPageSchema = z.object({
  tasks: z.array(taskSummarySchema),
  nextCursor: z.string().nullable(),
});
export type TaskPage = z.infer<typeof taskPageSchema>;

/** Whether it only makes the plan of a group, and writes no code. */
export function onlyPlans({ group, part }: Pick<TaskSummary, 'group' | 'part'>): boolean {
  return group !== null && part === null;
}
