// The commands as format 2 accepts them: those of format 1, with more fields. Once released, this must never change.
import { z } from 'zod';
import { schemasV1 } from './commands-v1.ts';

const { commands: v1, line, path, plan, planText, step, text } = schemasV1();

const items = z.array(planText.min(1)).max(30);
const lineNumber = z.int().positive();
const quoted = z.string().max(10_000);

const patternStep = step.safeExtend({
  containing: line(300).optional(),
  files: z.array(z.string().max(1_000)).max(2_000).optional(),
});

const cause = z.strictObject({
  text: planText,
  lines: z
    .array(
      z.strictObject({ path, line: lineNumber, endLine: lineNumber.optional(), quote: quoted.optional() }),
    )
    .max(30)
    .default([]),
  reproduction: z.strictObject({ command: quoted, output: quoted }).optional(),
});

const part = z.strictObject({
  title: line(300),
  description: planText.default(''),
  repo: line(2_000).optional(),
  after: z.array(z.int().positive()).max(20).optional(),
  waitsFor: z.enum(['approval', 'merge']).optional(),
});

const fullPlan = plan
  .extend({
    steps: z.array(patternStep).max(200),
    split: z
      .array(part)
      .max(20)
      .refine(
        (parts) => parts.every(({ after = [] }, index) => after.every((number) => number <= index)),
        'a part can wait only for parts that come before it',
      )
      .default([]),
    interface: planText.optional(),
    cause: cause.optional(),
    criteria: items.optional(),
    assumptions: items.optional(),
    notes: planText.optional(),
    lessons: z
      .array(z.strictObject({ id: z.int().positive(), text: planText, isFollowed: z.boolean() }))
      .max(30)
      .optional(),
    answer: planText.min(1).optional(),
  })
  .refine(
    ({ answer, steps }) => !answer || steps.length === 0,
    'has an answer, which goes only with no steps',
  );

const hash = z.string().regex(/^[0-9a-f]{64}$/);
const attachment = z
  .strictObject({
    name: line(200),
    blob: hash.nullable().optional(),
    bytes: z.int().nonnegative().optional(),
    type: z
      .enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp', 'text/plain', 'application/octet-stream'])
      .optional(),
    scaled: hash.optional(),
    unread: z.string().max(300).optional(),
    caveat: z.string().max(300).optional(),
    data: z.base64().optional(),
  })
  .refine(
    ({ blob, bytes, type, data }) => blob !== undefined && bytes !== undefined && type && data === undefined,
    'must be the answer of POST /attachments, since files are kept out of histories',
  );
const attachments = z.array(attachment).max(100).optional();

const commands = {
  ...v1,
  ask: v1.wake
    .extend({
      revision: lineNumber,
      text: text(2_000).min(1),
      path: path.optional(),
      line: lineNumber.optional(),
      side: z.enum(['old', 'new']).optional(),
    })
    .refine((ask) => ask.path || !ask.line, { path: ['path'], message: 'is needed with a line' }),
  approve: v1.approve.extend({ attachments, filesRevision: z.int().positive().optional() }),
  assign: v1.wake
    .extend({
      priority: z.enum(['urgent', 'high', 'normal', 'low']).optional(),
      reviewers: z.array(line(200)).max(50).optional(),
    })
    .refine(({ priority, reviewers }) => priority || reviewers, 'priority or reviewers is needed'),
  revise: v1.revise.extend({ attachments }),
  edit: v1.edit.safeExtend({
    plan: fullPlan.optional(),
    issue: v1.edit.shape.issue.unwrap().extend({ attachments }).optional(),
  }),
  resume: v1.resume.extend({
    feedback: text(20_000).optional(),
    question: z.string().max(20_000).optional(),
    attachments,
  }),
};

/** A function for the same reason as `schemasV1`. */
export const commandsV2 = (): typeof commands => commands;
