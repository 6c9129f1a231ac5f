import { z } from 'zod';
import { COMMAND_SCHEMAS, envelope } from './commands.ts';
import { gitRef, repoAddress } from './fields.ts';
import { LIMITS } from './limits.ts';
import {
  budgetSchema,
  isQuestion,
  newTaskSchema,
  taskSummarySchema,
  ticketSchema,
  usageSchema,
} from './task.ts';

const GROUP_STATUSES = ['planning', 'working', 'blocked', 'done'] as const;
const GROUP_OUTCOMES = ['merged', 'finished', 'answered', 'cancelled'] as const;
const PART_STATES = ['waiting', 'held', 'running', 'finished', 'stopped', 'dropped'] as const;

export type GroupOutcome = (typeof GROUP_OUTCOMES)[number];

export const groupId = z.string().regex(/^[\w-]{1,130}$/);

export const newGroupSchema = newTaskSchema
  .omit({ repo: true, base: true, files: true, failingTests: true, checks: true })
  .extend({
    repos: z
      .array(z.union([repoAddress, z.strictObject({ repo: repoAddress, base: gitRef.optional() })]))
      .min(2)
      .max(LIMITS.groupRepos)
      .optional()
      .describe("Needed unless the issue's project is mapped to them"),
  });
export type NewGroup = z.infer<typeof newGroupSchema>;

const aboutPart = envelope.extend({ part: z.int().positive() });

export const GROUP_COMMANDS = {
  start: aboutPart,
  drop: aboutPart.extend({ reason: COMMAND_SCHEMAS.cancel.shape.reason }),
  cancel: COMMAND_SCHEMAS.cancel,
};
export type GroupCommandName = keyof typeof GROUP_COMMANDS;
export const GROUP_COMMAND_NAMES = Object.keys(GROUP_COMMANDS) as GroupCommandName[];

const groupEventSchema = z.object({
  at: z.string(),
  actor: z.string(),
  text: z.string(),
  commandId: z.string().optional(),
  isRefusal: z.boolean().optional(),
});
export type GroupEvent = z.infer<typeof groupEventSchema>;

export const partSchema = z.object({
  number: z.int(),
  title: z.string(),
  description: z.string(),
  repo: z.string(),
  after: z.array(z.int()),
  waitsFor: z.enum(['approval', 'merge']),
  state: z.enum(PART_STATES).describe('`held` and `stopped` need a person to start or drop the part'),
  note: z.string().describe('Why it is not running, if it is not'),
  task: z.string().nullable().describe('Its latest task'),
});
export type GroupPart = z.infer<typeof partSchema>;

export const groupSchema = z.object({
  id: z.string(),
  title: z.string(),
  status: z.enum(GROUP_STATUSES),
  outcome: z.enum(GROUP_OUTCOMES).nullable(),
  requester: z.string(),
  repos: z.array(z.string()),
  ticket: ticketSchema.nullable(),
  plan: z
    .object({ task: z.string(), revision: z.int(), summary: z.string(), interface: z.string().optional() })
    .nullable()
    .describe('The overall plan, once it is approved'),
  parts: z.array(partSchema),
  tasks: z.array(taskSummarySchema).describe('The task that made the plan, and then the others by age'),
  budget: budgetSchema,
  usage: usageSchema,
  history: z.array(groupEventSchema),
  temporalUrl: z.string().nullable(),
  createdAt: z.string(),
});
export type Group = z.infer<typeof groupSchema>;

export const groupFilterSchema = z.strictObject({
  open: z
    .enum(['true', 'false'])
    .optional()
    .describe('Only the groups that have not ended, or only those that have'),
  limit: z.coerce.number().int().min(1).max(LIMITS.pageSize).default(50),
});
export type GroupFilter = z.infer<typeof groupFilterSchema>;

/** Says why a part cannot be started or dropped, or nothing if it can. */
export function whyPartIsFixed(
  { number, state }: Pick<GroupPart, 'number' | 'state'>,
  command: 'start' | 'drop',
): string | undefined {
  if (state === 'running')
    return `Part ${number} is running.${command === 'drop' ? ' Cancel its task first.' : ''}`;
  if (state === 'finished') return `Part ${number} is finished.`;
  return state === 'dropped' && command === 'drop' ? `Part ${number} is dropped already.` : undefined;
}

export function needsPerson({ state }: Pick<GroupPart, 'state'>): boolean {
  return state === 'held' || state === 'stopped';
}

export function describeGroupStatus({ status, outcome, parts, tasks }: Group): string {
  if (outcome)
    return { merged: 'Merged', finished: 'Finished', answered: 'Answered', cancelled: 'Cancelled' }[outcome];
  if (status === 'blocked') return 'A part needs a decision';
  const blocked = tasks.find((task) => task.blocked);
  if (blocked)
    return `${blocked.part ? `Part ${blocked.part}` : 'The plan'} ${isQuestion(blocked.blocked) ? 'has a question' : 'is blocked'}`;
  if (status === 'planning') return tasks[0]?.status === 'review' ? 'The plan waits for review' : 'Planning';
  const wanted = parts.filter(({ state }) => state !== 'dropped');
  return `${wanted.filter(({ state }) => state === 'finished').length} of ${wanted.length} parts finished`;
}
