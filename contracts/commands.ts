import { z } from 'zod';
import { type GivenAttachment, givenAttachmentsSchema } from './attachments.ts';
import { chosenFileSchema, newIssueSchema, planSchema } from './content.ts';
import { filePath, gitRef, name } from './fields.ts';
import { LIMITS } from './limits.ts';
import { PRIORITIES } from './priority.ts';
import { budgetSchema, GATES, PUBLISH_MODES, reviewersSchema } from './task.ts';
import { type Validated, validate } from './validation.ts';

export const envelope = z.strictObject({
  id: name.optional().describe('Makes a repeat of this command harmless'),
  actor: name.optional().describe('Set by the API from the token; unverified in a direct signal'),
});

const revision = z.int().nonnegative().describe('The revision that the sender saw');

export const commentSchema = z.strictObject({
  id: name.optional(),
  path: filePath,
  line: z.int().positive().optional(),
  side: z.enum(['old', 'new']).default('new'),
  text: z.string().trim().min(1).max(LIMITS.commentText),
  resolved: z.boolean().default(false),
  revision: z
    .int()
    .positive()
    .optional()
    .describe('The code revision that `line` counts in; by default the newest'),
});
export type Comment = z.infer<typeof commentSchema>;

/** What a reviewer says along with a decision. */
const reviewFeedback = {
  feedback: z.string().trim().max(LIMITS.feedback).default(''),
  comments: z.array(commentSchema).max(LIMITS.comments).default([]),
  attachments: givenAttachmentsSchema,
};
export interface ReviewFeedback {
  feedback: string;
  comments: Comment[];
  /** The API stores their content, so a signal has only their blobs. */
  attachments?: GivenAttachment[];
}

const EDIT_FIELDS = ['issue', 'base', 'files', 'plan', 'patch', 'candidate', 'checks'] as const;
export type EditField = (typeof EDIT_FIELDS)[number];

const editSchema = envelope
  .extend({
    revision,
    issue: newIssueSchema
      .partial()
      .extend({ description: z.string().max(LIMITS.description).optional() })
      .optional(),
    base: gitRef.optional(),
    files: z
      .array(z.union([chosenFileSchema, filePath]))
      .max(LIMITS.files)
      .optional(),
    plan: planSchema.optional(),
    patch: z
      .union([
        z.string().min(1).max(LIMITS.patchBytes),
        z.strictObject({ base64: z.base64().max(Math.ceil(LIMITS.patchBytes / 3) * 4) }),
      ])
      .optional()
      .describe('The whole change against the base, as `git diff` writes it'),
    candidate: z.int().positive().optional().describe('The attempt to take, counted from 1'),
    checks: z.array(name).min(1).max(100).optional().describe('The checks to run, now and from now on'),
    stage: z.enum(GATES).optional().describe('With `issue` or `base`: the stage to start again from'),
    stored: z.enum(EDIT_FIELDS).optional().describe('Set by the API in place of a large field'),
  })
  .refine(
    (edit) => [...EDIT_FIELDS, 'stored' as const].filter((key) => edit[key] !== undefined).length === 1,
    {
      message: `exactly one of ${EDIT_FIELDS.join(', ')} is needed`,
    },
  );

export const COMMAND_SCHEMAS = {
  approve: envelope.extend({
    revision,
    ...reviewFeedback,
    publish: z.enum(PUBLISH_MODES).optional(),
    filesRevision: z
      .int()
      .positive()
      .optional()
      .describe("The task's `pendingFiles`, from a sender who saw them with the plan"),
  }),
  revise: envelope.extend({ revision, ...reviewFeedback, stage: z.enum(GATES).optional() }),
  edit: editSchema,
  resume: envelope.extend({
    budget: budgetSchema.partial().optional(),
    model: name.optional(),
    feedback: z
      .string()
      .trim()
      .max(LIMITS.feedback)
      .optional()
      .describe("The answer to the agent's question, or a hint"),
    attachments: givenAttachmentsSchema,
    question: z
      .string()
      .max(LIMITS.feedback)
      .optional()
      .describe(
        'The `blocked.reason` that the sender saw. With it, the command is refused unless that question is open',
      ),
  }),
  ask: envelope
    .extend({
      revision: z.int().positive().describe('The revision that the question is about'),
      text: z.string().trim().min(1).max(LIMITS.commentText),
      path: filePath.optional(),
      line: z.int().positive().optional(),
      side: z.enum(['old', 'new']).optional(),
    })
    .refine(({ path, line }) => path || !line, { path: ['path'], message: 'is needed with a line' }),
  assign: envelope
    .extend({
      priority: z.enum(PRIORITIES).optional(),
      reviewers: reviewersSchema
        .optional()
        .describe('Replaces the reviewers. An empty list leaves the task to anyone'),
    })
    .refine(({ priority, reviewers }) => priority || reviewers, 'priority or reviewers is needed'),
  cancel: envelope.extend({ reason: z.string().trim().max(LIMITS.commentText).default('') }),
  wake: envelope,
};

export type CommandName = keyof typeof COMMAND_SCHEMAS;
export const COMMAND_NAMES = Object.keys(COMMAND_SCHEMAS) as CommandName[];

export type CommandOf<Name extends CommandName> = { name: Name } & z.infer<(typeof COMMAND_SCHEMAS)[Name]>;
export type CommandInput<Name extends CommandName> = z.input<(typeof COMMAND_SCHEMAS)[Name]>;
export type Command = { [Name in CommandName]: CommandOf<Name> }[CommandName];

type CommandSchemas = { [Name in CommandName]: z.ZodType<Omit<CommandOf<Name>, 'name'>> };

export function parseCommand(
  commandName: CommandName,
  payload: unknown,
  schemas: CommandSchemas = COMMAND_SCHEMAS,
): Validated<Command> {
  const parsed = validate<object>(schemas[commandName], payload ?? {});
  return parsed.ok ? { ok: true, value: { ...parsed.value, name: commandName } as Command } : parsed;
}

export function editedField(edit: CommandOf<'edit'>): EditField {
  const field = edit.stored ?? EDIT_FIELDS.find((key) => edit[key] !== undefined);
  if (!field) throw new Error('An edit names no field.');
  return field;
}

export interface Refusal {
  code: 'invalid' | 'stale' | 'early' | 'closed' | 'not-allowed';
  reason: string;
}

/** What became of a command. An edit is `pending` while its content is checked against the repository. */
export interface CommandOutcome {
  id: string | null;
  command: string;
  result: 'taken' | 'refused' | 'pending';
  refusal?: Refusal;
}
