// Reviewers' questions about a revision. Those that the agent asks are blocks, and are in task.ts.
import { z } from 'zod';
import { actorLabel, type TaskEvent } from './events.ts';

const inquirySchema = z.object({
  number: z.int().describe('Counts up from 1 within the task'),
  revision: z.int(),
  text: z.string(),
  path: z.string().optional(),
  line: z.int().optional(),
  side: z.enum(['old', 'new']).optional(),
});
export type Inquiry = z.infer<typeof inquirySchema>;

export const explanationSchema = inquirySchema.extend({
  author: z.string(),
  askedAt: z.string(),
  commandId: z.string().nullable(),
  answer: z
    .string()
    .nullable()
    .describe("The model's words, which HULA has not verified. Null until there are any"),
  problem: z.string().nullable().describe('Why there will be no answer'),
});
export type Explanation = z.infer<typeof explanationSchema>;

/** Each question of a timeline with what came of it, oldest first. */
export function explanationsIn(events: TaskEvent[]): Explanation[] {
  const hasEnded = events.some(({ type }) => type === 'done');
  const asked = events.filter(({ type }) => type === 'asked');
  return asked.map((event, index) => {
    const inquiry = inquirySchema.parse(event.data);
    // A reset in Temporal may give a number out again.
    const next = asked.slice(index + 1).find(({ data }) => data.number === inquiry.number)?.id ?? Infinity;
    const { answer = null, problem = null } = (events.find(
      ({ id, type, data }) =>
        type === 'explained' && data.number === inquiry.number && id > event.id && id < next,
    )?.data ?? { problem: hasEnded ? 'The task ended first.' : null }) as Partial<Explanation>;
    return {
      ...inquiry,
      author: actorLabel(event),
      askedAt: event.at,
      commandId: event.commandId,
      answer,
      problem,
    };
  });
}
