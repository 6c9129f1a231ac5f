import { z } from 'zod';
import { line, repoAddress } from './fields.ts';
import { LIMITS } from './limits.ts';
import { budgetSchema, GATES, STRATEGIES } from './task.ts';
import { ROLES } from './users.ts';

export const API_PATH = '/api/v1';

/** A request that changes something on a session cookie must carry this. Other sites cannot send it. */
export const PAGE_HEADER = 'X-Hula-Page';

/** The user whom the page shows, percent-encoded. The request is refused if the session is another's by now. */
export const USER_HEADER = 'X-Hula-User';
export const WRONG_USER = 'wrong-user';

export const problemSchema = z.object({
  title: z.string(),
  status: z.int(),
  code: z.string().describe('Stable, for programs to act on'),
  detail: z.string(),
  errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
});
export type Problem = z.infer<typeof problemSchema>;

const LARGEST_NUMBER = 2 ** 31 - 1;
export const numberInUrl = z.coerce.number('must be a whole number').int().min(0).max(LARGEST_NUMBER);

export const waitQuerySchema = z.strictObject({
  wait: numberInUrl
    .max(LIMITS.waitSeconds)
    .default(0)
    .describe('Seconds to hold the answer back while the task is working'),
});

export const eventsQuerySchema = z.strictObject({
  after: numberInUrl.default(0).describe('Only events with a higher id'),
});

export const serviceStatusSchema = z.object({
  version: z.string(),
  model: z.string().nullable().describe('The default model; null if none is configured'),
  workers: z.int().nullable().describe('Workers that have asked for work lately; null if Temporal is down'),
  profiles: z.array(z.string()).describe('The model profiles in hula.yml'),
  strategies: z.array(z.enum(STRATEGIES)).describe('Those that a task can be started with'),
  budget: budgetSchema.describe('What a new task gets by default'),
  requiredGates: z.array(z.enum(GATES)),
});
export type ServiceStatus = z.infer<typeof serviceStatusSchema>;

export const defaultsQuerySchema = z.strictObject({
  repo: repoAddress.optional(),
  issue: line(LIMITS.repo).optional().describe('A link or key in a connected tracker'),
});

export const defaultsSchema = z.object({
  review: z.array(z.enum(GATES)),
  filesWithPlan: z.boolean(),
  strategy: z.enum(STRATEGIES),
  model: z.string().nullable().describe("Null is the installation's default"),
  reviewers: z.array(z.string()),
});
export type Defaults = z.infer<typeof defaultsSchema>;

export const sessionSchema = z.object({ user: z.string(), role: z.enum(ROLES) });
export type Session = z.infer<typeof sessionSchema>;
