import { z } from 'zod';
import { attachmentSchema, givenAttachmentsSchema } from './attachments.ts';
import { evidenceSchema, webPageSchema } from './evidence.ts';
import { blobHash, filePath, line, name } from './fields.ts';
import { LIMITS } from './limits.ts';

export const issueSchema = z.strictObject({
  title: line(LIMITS.title),
  description: z.string().max(LIMITS.description).default(''),
  key: name.optional(),
  attachments: z.array(attachmentSchema).optional(),
});
export type Issue = z.infer<typeof issueSchema>;

export const newIssueSchema = issueSchema.extend({ attachments: givenAttachmentsSchema });
export type NewIssue = z.infer<typeof newIssueSchema>;

export const baseSchema = z.object({
  commit: z.string(),
  branch: z.string().nullable().describe('The branch that a pull request is opened against'),
});
export type Base = z.infer<typeof baseSchema>;

const planText = z.string().trim().max(LIMITS.planText);

export const chosenFileSchema = z.strictObject({
  path: filePath,
  reason: planText.default(''),
  symbols: z
    .array(name)
    .max(LIMITS.symbols)
    .optional()
    .describe('The classes and functions in it that matter most'),
});
export type ChosenFile = z.infer<typeof chosenFileSchema>;
export const filesSchema = z.array(chosenFileSchema).max(LIMITS.files);

export const planStepSchema = z
  .strictObject({
    path: filePath.describe('To modify or delete many files, a pattern such as src/**/*.ts'),
    action: z.enum(['modify', 'create', 'delete', 'rename']),
    change: planText,
    to: filePath.optional(),
    containing: line(LIMITS.title).optional().describe('Narrows a pattern to the files that hold this text'),
    files: z
      .array(z.string().max(LIMITS.path))
      .max(LIMITS.matchedFiles)
      .optional()
      .describe('What a pattern matches on the base. Set by HULA'),
  })
  .refine((step) => (step.action === 'rename') === (step.to !== undefined), {
    path: ['to'],
    message: 'is needed for a rename, and for nothing else',
  });
export type PlanStep = z.infer<typeof planStepSchema>;

/** The files that a step leaves changed, under their new names. */
export function pathsOfStep({ path, to, files }: PlanStep): string[] {
  return files ?? [to ?? path];
}

const citedLinesSchema = z.strictObject({
  path: filePath,
  line: z.int().positive(),
  endLine: z.int().positive().optional(),
  quote: z
    .string()
    .max(LIMITS.planText)
    .optional()
    .describe('The lines as they are on the base. Set by HULA'),
});
export type CitedLines = z.infer<typeof citedLinesSchema>;

const causeSchema = z.strictObject({
  text: planText,
  lines: z.array(citedLinesSchema).max(LIMITS.planItems).default([]),
  reproduction: z
    .strictObject({ command: z.string().max(LIMITS.planText), output: z.string().max(LIMITS.planText) })
    .optional()
    .describe(
      "A command that ran during the investigation, and its result. That it shows the fault is the model's claim",
    ),
});
export type Cause = z.infer<typeof causeSchema>;

const planItems = z.array(planText.min(1)).max(LIMITS.planItems);

const splitEntrySchema = z.strictObject({
  title: line(LIMITS.title),
  description: planText.default(''),
  repo: line(LIMITS.repo).optional().describe("In a group's overall plan: one of its repositories"),
  after: z
    .array(z.int().positive())
    .max(LIMITS.parts)
    .optional()
    .describe('The earlier parts that it waits for, counted from 1. By default the one before it'),
  waitsFor: z
    .enum(['approval', 'merge'])
    .optional()
    .describe(
      'By default `merge` if one of those is in the same repository, and else `approval` of their code',
    ),
});

export const planSchema = z
  .strictObject({
    understanding: z
      .strictObject({ issue: planText, current: planText, intended: planText })
      .optional()
      .describe("The issue in a sentence, today's behaviour, and the intended behaviour"),
    summary: planText.min(1),
    steps: z.array(planStepSchema).max(LIMITS.files),
    questions: z.array(planText.min(1)).max(20).default([]),
    split: z
      .array(splitEntrySchema)
      .max(LIMITS.parts)
      .refine(
        (parts) => parts.every(({ after = [] }, index) => after.every((number) => number <= index)),
        'a part can wait only for parts that come before it',
      )
      .default([])
      .describe('The parts of an issue that takes several pull requests. Any steps are those of the first'),
    interface: planText.optional().describe('What the parts rely on in each other'),
    cause: causeSchema.optional().describe('Why the code behaves as it does, with the lines that show it'),
    criteria: planItems.optional().describe('Acceptance criteria'),
    assumptions: planItems.optional(),
    notes: planText.optional().describe('What the investigation learnt that the coder needs'),
    lessons: z
      .array(
        z.strictObject({
          id: z.int().positive(),
          text: planText,
          isFollowed: z.boolean().describe("Whether the plan's author says that it follows this lesson"),
        }),
      )
      .max(LIMITS.planItems)
      .optional()
      .describe(
        "The repository's lessons that the plan names, or that hold for its files. `text` is set by HULA",
      ),
    answer: planText
      .min(1)
      .optional()
      .describe('For an issue that needs no change. Approving it ends the task'),
  })
  .refine(({ answer, steps }) => !answer || steps.length === 0, {
    path: ['answer'],
    message: 'goes only with a plan that has no steps',
  });
export type Plan = z.infer<typeof planSchema>;

const findingSchema = z.object({
  path: z.string().nullable(),
  line: z.int().nullable(),
  message: z.string(),
  test: z.string().nullable().describe('The name of the test, if the finding is that one failed'),
});
export type Finding = z.infer<typeof findingSchema>;

const testCountsSchema = z.object({
  passed: z.int(),
  failed: z.int().describe('With errors, and with those that fail on the base too'),
  skipped: z.int(),
});
export type TestCounts = z.infer<typeof testCountsSchema>;

export const checkSchema = z.object({
  name: z.string(),
  status: z.enum(['passed', 'failed', 'skipped']),
  summary: z.string(),
  command: z.string().nullable().describe('Null for a check that is built in'),
  log: blobHash.nullable(),
  findings: z.array(findingSchema).describe('The first 50 of those that the base does not have'),
  preexisting: z
    .array(findingSchema)
    .optional()
    .describe('The first 50 of those that the base has too. Missing in revisions of earlier versions'),
  tests: testCountsSchema.optional().describe('Where its output gives counts'),
  lostTests: z.int().optional().describe('How many fewer tests ran than on the base'),
  turnedOff: z.boolean().optional().describe('A person left it out, so it did not run'),
});
export type Check = z.infer<typeof checkSchema>;

export const changedFileSchema = z.object({
  path: z.string(),
  action: z.enum(['modify', 'create', 'delete', 'rename']),
  from: z.string().optional(),
  added: z.int(),
  removed: z.int(),
});
export type ChangedFile = z.infer<typeof changedFileSchema>;

const reproducerSchema = z.object({
  command: z.string(),
  patch: blobHash.nullable().describe('A test that the command needs, and that is no part of the change'),
});
export type Reproducer = z.infer<typeof reproducerSchema>;

export const FAILURE_KINDS = ['test', 'load', 'unknown'] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

const reproductionSchema = z.object({
  reproduced: z
    .boolean()
    .describe('Whether a test was seen to run and fail before the change, and to pass after it'),
  failure: z
    .enum(FAILURE_KINDS)
    .optional()
    .describe(
      'How `command` fails without the change: a `test` runs and fails, the tests cannot `load` or compile, or HULA could not tell. Missing where nothing fails, and in revisions of earlier versions',
    ),
  summary: z.string(),
  tests: z.array(z.string()).describe('Their names, where the output gives any'),
  command: z.string().nullable(),
  patch: reproducerSchema.shape.patch,
  before: blobHash.nullable().describe('The output without the change'),
  after: blobHash.nullable(),
});
export type Reproduction = z.infer<typeof reproductionSchema>;

export function noReproduction(reason: string): Reproduction {
  const summary = `No test fails before this change and passes after it: ${reason}`;
  return { reproduced: false, summary, tests: [], command: null, patch: null, before: null, after: null };
}

const changeSchema = z.object({
  base: z.string().describe('The commit that `patch` applies to'),
  tree: z.string(),
  patch: blobHash,
  files: z.array(changedFileSchema),
  notes: z.string().describe('What the model said beside its edits'),
  answers: z
    .array(z.object({ comment: z.string(), text: z.string() }))
    .describe('Its answers to comments, by id'),
  conflicts: z.array(z.string()).optional().describe('What a merge has left to be resolved'),
  reproducer: reproducerSchema.optional().describe('What the model says will show the bug'),
  pages: z.array(webPageSchema).optional().describe('The web pages that the model says it has changed'),
});
export type Change = z.infer<typeof changeSchema>;

const STOP_REASONS = {
  passed: 'All checks pass.',
  incomplete: 'No check fails, but some were skipped.',
  stalled: 'Checks still fail. Repairs stopped improving, so this is the best attempt.',
  exhausted: 'Checks still fail. The repair attempts ran out, so this is the best attempt.',
  unfit: 'Checks fail for every candidate, so this is the best of them.',
  unrepairable: 'Checks fail. This strategy asks once and does not repair.',
  unrepaired: 'Checks fail. A change that a person supplied or chose is not repaired unless they ask.',
} as const;
export type StopReason = keyof typeof STOP_REASONS;

const pushSchema = changeSchema.pick({ patch: true, files: true });
export type Push = z.infer<typeof pushSchema>;

export const codeSchema = changeSchema.extend({
  parents: z
    .array(z.string())
    .describe(
      'Of the commit that approving makes: the base, or the head of the branch and what is merged into it',
    ),
  push: pushSchema
    .optional()
    .describe(
      "Once there is a pull request: what approving changes on its branch, people's commits included",
    ),
  checks: z.array(checkSchema),
  stopReason: z.enum(Object.keys(STOP_REASONS) as StopReason[]),
  strategy: z.string().describe("The one that wrote it, which differs from the task's after a fallback"),
  reproduction: reproductionSchema,
  attempts: z.array(
    z.object({
      change: blobHash,
      patch: blobHash,
      checks: z.array(checkSchema),
      votes: z.int().optional().describe('For a candidate: how many samples came to this change'),
      reproduction: reproductionSchema.optional(),
    }),
  ),
  evidence: evidenceSchema.optional().describe('Missing in revisions of earlier versions'),
  chosenAttempt: z.int().describe('Counted from 1'),
  outsidePlan: z.array(z.string()).describe('Files changed in a way that the approved plan does not name'),
  untouched: z.array(z.string()).describe('Files that the approved plan names and the change leaves alone'),
});
export type Code = z.infer<typeof codeSchema>;

export const revisionHeadSchema = z.object({
  number: z.int(),
  kind: z.enum(['issue', 'base', 'files', 'plan', 'code']),
  author: z.string(),
  createdAt: z.string(),
  summary: z.string(),
  superseded: z.boolean(),
});
export type RevisionHead = z.infer<typeof revisionHeadSchema>;

export const revisionSchema = z.discriminatedUnion('kind', [
  revisionHeadSchema.extend({ kind: z.literal('issue'), issue: issueSchema }),
  revisionHeadSchema.extend({ kind: z.literal('base'), base: baseSchema }),
  revisionHeadSchema.extend({ kind: z.literal('files'), files: filesSchema }),
  revisionHeadSchema.extend({ kind: z.literal('plan'), plan: planSchema }),
  revisionHeadSchema.extend({ kind: z.literal('code'), code: codeSchema }),
]);
export type Revision = z.infer<typeof revisionSchema>;
export type RevisionKind = Revision['kind'];

export interface RevisionContent {
  issue: Issue;
  base: Base;
  files: ChosenFile[];
  plan: Plan;
  code: Code;
}

/** The revision of each kind that is in force. All others are superseded. */
export type LiveRevisions = Partial<Record<RevisionKind, number>>;

/** The stop reason alone would mislead where nothing was checked, or nothing but the syntax. */
export function verdictOf({ stopReason, checks }: Pick<Code, 'stopReason' | 'checks'>): string {
  const decided = checks.filter(({ status }) => status !== 'skipped');
  if (checks.some(({ status }) => status === 'failed')) return STOP_REASONS[stopReason];
  if (decided.length === 0) return 'No check ran to a result, so nothing is verified.';
  if (decided.every(({ command }) => command === null))
    return decided.length === checks.length
      ? 'The syntax is sound. The repository has no check of its own for this change.'
      : 'The syntax is sound. No check of the repository ran to a result, so nothing else is verified.';
  return stopReason === 'passed' && checks.some(({ preexisting }) => preexisting?.length)
    ? 'No check finds anything new, but some failures are on the base too.'
    : STOP_REASONS[stopReason];
}
