// The commands as format 1 accepts them. Replaying a history evaluates its signals again, so this must
// never change, and shares no schema or limit with the API. New fields go in a next version, behind `patched`.
import { z } from 'zod';

const line = (max: number): z.ZodString =>
  z
    .string()
    .trim()
    .min(1)
    .max(max)
    .regex(/^\P{Cc}*$/u, 'must be one line with no control characters');
const text = (max: number): z.ZodString => z.string().trim().max(max);

const name = line(200);
const planText = text(10_000);
const revision = z.int().nonnegative();
const gate = z.enum(['files', 'plan', 'code']);

const isBadPart = (part: string): boolean =>
  /^\.{0,2}$/.test(part) || /^(\.git|git~1)[. ]*(:|$)/i.test(part.replace(/\p{Cf}/gu, ''));
const path = z
  .string()
  .max(1_000)
  .overwrite((given) => given.replace(/^(\.\/)+/, ''))
  .refine(
    (given) => !/[\p{Cc}\\]|^[A-Za-z]:\//u.test(given) && !given.split('/').some(isBadPart),
    'must be a relative path in the repository, with / between folders and no .. or .git',
  );

const comment = z.strictObject({
  id: name.optional(),
  path,
  line: z.int().positive().optional(),
  side: z.enum(['old', 'new']).default('new'),
  text: text(2_000).min(1),
  resolved: z.boolean().default(false),
  revision: z.int().positive().optional(),
});

const step = z
  .strictObject({
    path,
    action: z.enum(['modify', 'create', 'delete', 'rename']),
    change: planText,
    to: path.optional(),
  })
  .refine(
    ({ action, to }) => (action === 'rename') === (to !== undefined),
    'needs `to` for a rename, and for nothing else',
  );

const file = z.strictObject({
  path,
  reason: planText.default(''),
  symbols: z.array(name).max(50).optional(),
});

const plan = z.strictObject({
  understanding: z.strictObject({ issue: planText, current: planText, intended: planText }).optional(),
  summary: planText.min(1),
  steps: z.array(step).max(200),
  questions: z.array(planText.min(1)).max(20).default([]),
  split: z
    .array(z.strictObject({ title: line(300), description: planText.default('') }))
    .max(20)
    .default([]),
});

const editable = z.object({
  issue: z.strictObject({ title: line(300), description: z.string().max(100_000), key: name }).partial(),
  base: name.refine(
    (ref) => !/^[-/.+]|[\s~^:?*[\\]|\.\.|@\{|\/[/.]|[/.]$|\.lock(\/|$)|^@$/.test(ref),
    'must be a branch, a tag or a commit hash',
  ),
  files: z.array(z.union([file, path])).max(200),
  plan,
  patch: z.union([z.string().min(1).max(5_242_880), z.strictObject({ base64: z.base64().max(6_990_508) })]),
  candidate: z.int().positive(),
  checks: z.array(name).min(1).max(100),
});
const fields = editable.keyof();

const envelope = z.strictObject({ id: name.optional(), actor: name.optional() });
const decision = envelope.extend({
  revision,
  feedback: text(20_000).default(''),
  comments: z.array(comment).max(100).default([]),
});
const [whole, amount] = [z.int().positive(), z.number().positive()];
const budget = z.strictObject({ calls: whole, tokens: whole, cost: amount.nullable(), minutes: amount });

/** Who sent a signal, read even from one that is otherwise malformed. */
const sender = z
  .object({ id: name.optional().catch(undefined), actor: name.optional().catch(undefined) })
  .catch({});

const commands = {
  approve: decision.extend({ publish: z.enum(['pull-request', 'branch', 'none']).optional() }),
  revise: decision.extend({ stage: gate.optional() }),
  edit: envelope
    .extend({ revision, ...editable.partial().shape, stage: gate.optional(), stored: fields.optional() })
    .refine(
      (edit) => [...fields.options, 'stored' as const].filter((key) => edit[key] !== undefined).length === 1,
      `exactly one of ${fields.options.join(', ')} is needed`,
    ),
  resume: envelope.extend({ budget: budget.partial().optional(), model: name.optional() }),
  cancel: envelope.extend({ reason: text(2_000).default('') }),
  wake: envelope,
};

const schemas = { commands, sender, line, text, planText, path, step, plan };

/** All workflows share this module. Temporal freezes its exports, and a frozen schema cannot parse. */
export const schemasV1 = (): typeof schemas => schemas;
