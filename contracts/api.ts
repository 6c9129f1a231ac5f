import { z } from 'zod';
import { LIMITS } from './limits.ts';

export const API_PATH = '/api/v1';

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

export const diffQuerySchema = z.strictObject({
  revision: numberInUrl.optional().describe('A code revision; by default the newest'),
});

export const serviceStatusSchema = z.object({
  version: z.string(),
  model: z.string().nullable().describe('The default model; null if none is configured'),
  workers: z.int().nullable().describe('Workers that have asked for work lately; null if Temporal is down'),
});
export type ServiceStatus = z.infer<typeof serviceStatusSchema>;
