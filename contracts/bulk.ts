import { z } from 'zod';
import { COMMAND_SCHEMAS } from './commands.ts';
import { taskId } from './fields.ts';
import { LIMITS } from './limits.ts';

const tasks = z.array(taskId).min(1).max(LIMITS.pageSize);

/** The commands that need no look at a task. Whatever decides on a revision or a question is not among them. */
export const BULK_SCHEMAS = {
  cancel: COMMAND_SCHEMAS.cancel.extend({ tasks }),
  resume: COMMAND_SCHEMAS.resume.pick({ id: true, actor: true, budget: true, model: true }).extend({
    tasks,
    doubleBudget: z.boolean().optional().describe('Gives each task its own `blocked.suggestedBudget`'),
  }),
  assign: COMMAND_SCHEMAS.assign.safeExtend({ tasks }),
};

export type BulkName = keyof typeof BULK_SCHEMAS;
export const BULK_NAMES = Object.keys(BULK_SCHEMAS) as BulkName[];
export type BulkInput<Name extends BulkName> = z.input<(typeof BULK_SCHEMAS)[Name]>;

export const bulkResultSchema = z.object({
  id: z.string().describe('Sending the request again with this `id` is harmless, and gives the outcomes'),
  outcomes: z.array(
    z.object({
      task: z.string(),
      result: z.enum(['taken', 'refused', 'pending']).describe('`pending` is not yet taken or refused'),
      code: z.string().optional(),
      reason: z.string().optional(),
    }),
  ),
});
export type BulkResult = z.infer<typeof bulkResultSchema>;
export type BulkOutcome = BulkResult['outcomes'][number];
