import { z } from 'zod';
import { blobHash } from './fields.ts';

export const FLAG_KINDS = [
  'test-deleted',
  'test-skipped',
  'assertions-removed',
  'error-silenced',
  'checks-changed',
  'dependency-added',
  'secret',
  'step-not-done',
] as const;

export const flagSchema = z.object({
  kind: z.enum(FLAG_KINDS),
  path: z.string(),
  line: z.int().optional().describe('In the changed file, or with `side: old`, on the base'),
  side: z.enum(['old', 'new']).optional(),
  text: z.string().describe('A sentence. A secret in it is masked'),
});
export type Flag = z.infer<typeof flagSchema>;

const hunkPlaceSchema = z.object({
  path: z.string(),
  line: z
    .int()
    .describe(
      'Its first line in the changed file; for lines that are only removed, the line that follows them',
    ),
  endLine: z.int().optional(),
});
export type HunkPlace = z.infer<typeof hunkPlaceSchema>;

/** What came of undoing each hunk and running the tests near it. */
const protectionSchema = z.object({
  untested: z.array(hunkPlaceSchema).describe('The tests still pass without these'),
  tested: z.array(hunkPlaceSchema).describe('A test fails without these'),
  undecided: z
    .array(hunkPlaceSchema.extend({ reason: z.string() }))
    .describe('These were undone, and HULA could not tell'),
  untried: z.array(hunkPlaceSchema.extend({ reason: z.string() })),
});
export type Protection = z.infer<typeof protectionSchema>;

const criterionSchema = z.object({
  text: z.string(),
  status: z.enum(['shown', 'not-met', 'not-verified']),
  note: z.string().describe("The reviewing model's reason, or HULA's where it has none"),
  command: z
    .string()
    .optional()
    .describe("What HULA ran again. That it bears on the criterion is the model's claim"),
  output: blobHash.optional(),
  passesOnBase: z.boolean().optional().describe('Whether the command passes without the change too'),
  baseFailure: z
    .enum(['test', 'load', 'unknown'])
    .optional()
    .describe('How it fails without the change, as for a reproduction'),
  hasFailed: z
    .boolean()
    .optional()
    .describe('The model called it shown, and its command failed when HULA ran it'),
});
export type Criterion = z.infer<typeof criterionSchema>;

const reviewFindingSchema = z.object({
  path: z.string().nullable(),
  line: z.int().nullable(),
  text: z.string(),
});
export type ReviewFinding = z.infer<typeof reviewFindingSchema>;

export const webPageSchema = z.object({
  command: z.string().describe('What serves it'),
  url: z.string(),
  size: z.enum(['desktop', 'phone']).optional(),
});

const screenshotSchema = webPageSchema.extend({
  before: blobHash.nullable().describe('A PNG, which `GET /attachments/{hash}` gives'),
  after: blobHash.nullable(),
  problem: z.string().optional().describe('Why one is missing'),
});
export type Screenshot = z.infer<typeof screenshotSchema>;

/** A model's review of one attempt, after HULA has run its commands again. */
export interface Review {
  model: string;
  criteria: Criterion[];
  findings: ReviewFinding[];
}

export const evidenceSchema = z.object({
  criteria: z.array(criterionSchema),
  findings: z.array(reviewFindingSchema).describe("The reviewing model's, which HULA has not verified"),
  flags: z.array(flagSchema).describe('Found in the patch, with no model'),
  untested: protectionSchema.shape.untested,
  hunks: protectionSchema.omit({ untested: true }).optional().describe('The other hunks outside the tests'),
  screenshots: z.array(screenshotSchema).describe('Taken by HULA, of pages that the model named'),
  earlier: z
    .object({ objections: z.array(reviewFindingSchema), notes: z.string().optional() })
    .optional()
    .describe('What models said of the version before this one, where none has spoken of this one'),
  review: z
    .object({ model: z.string().nullable(), problem: z.string().optional(), sentBack: z.int().optional() })
    .optional()
    .describe(
      'Set where a reviewing model was asked. `problem` says why it gave no review, and `sentBack` how many objections the coder was given',
    ),
});
export type Evidence = z.infer<typeof evidenceSchema>;
