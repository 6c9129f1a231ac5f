import { z } from 'zod';
import { numberInUrl } from './api.ts';
import { changedFileSchema, chosenFileSchema, issueSchema } from './content.ts';
import { filePath, gitRef, repoAddress } from './fields.ts';
import { LIMITS } from './limits.ts';

export const codeQuerySchema = z.strictObject({
  revision: numberInUrl.optional().describe('A code revision; by default the newest'),
});

export const diffQuerySchema = codeQuerySchema.extend({
  from: numberInUrl.optional().describe('Another code revision to compare with; by default the base'),
  against: z
    .enum(['base', 'branch'])
    .optional()
    .describe('`branch` gives what approving pushes, which differs once there is a pull request'),
  attempt: numberInUrl.optional().describe("One of the revision's attempts, counted from 1"),
});
export type DiffQuery = z.infer<typeof diffQuerySchema>;

export const fileQuerySchema = z.strictObject({
  path: filePath,
  revision: numberInUrl
    .optional()
    .describe("A code revision, or a plan for the base that it was made on; by default the task's base"),
  side: z.enum(['old', 'new']).default('new').describe("`old` is that revision's own base"),
});
export type FileQuery = z.infer<typeof fileQuerySchema>;

export const imageQuerySchema = fileQuerySchema.extend({ attempt: diffQuerySchema.shape.attempt });
export type ImageQuery = z.infer<typeof imageQuerySchema>;

export const pathsQuerySchema = z.strictObject({
  search: z.string().max(LIMITS.name).describe('Letters of the path, in their order'),
});

export const hunkSchema = z.object({
  oldStart: z.int(),
  oldLines: z.int(),
  newStart: z.int(),
  newLines: z.int(),
  lines: z
    .array(z.string())
    .describe('Each starts with a space, + or -, or with \\ for a missing last newline'),
});
export type Hunk = z.infer<typeof hunkSchema>;

export const fileDiffSchema = changedFileSchema.extend({
  oldMode: z.string().nullable().describe("Git's mode, where the change sets or removes it"),
  newMode: z.string().nullable(),
  binary: z.boolean(),
  fingerprint: z.string().describe("Changes when the file's new content or mode does"),
  hunks: z.array(hunkSchema),
});
export type FileDiff = z.infer<typeof fileDiffSchema>;

export const fileContentSchema = z.object({
  path: z.string(),
  size: z.int(),
  text: z.string().nullable().describe('Null for a file that is binary, not a regular file, or over 2 MiB'),
});
export type FileContent = z.infer<typeof fileContentSchema>;

export const threadSchema = z.object({
  id: z.string(),
  path: z.string(),
  line: z
    .int()
    .nullable()
    .describe('In the revision that was asked for. Null on a file, or if the line is gone'),
  side: z.enum(['old', 'new']),
  quote: z.string().nullable().describe('The line as it stood when the comment was made'),
  text: z.string(),
  author: z.string(),
  createdAt: z.string(),
  revision: z.int().nullable().describe('The code revision that it was made on'),
  event: z.int().describe('The last event that sent it'),
  resolved: z.boolean(),
  answers: z.array(z.object({ revision: z.int(), text: z.string() })),
});
export type Thread = z.infer<typeof threadSchema>;

export const suggestionRequestSchema = z.strictObject({
  repo: repoAddress,
  base: gitRef.optional(),
  issue: issueSchema,
});
export const suggestionsSchema = z.object({ files: z.array(chosenFileSchema) });
export type Suggestions = z.infer<typeof suggestionsSchema>;

export const sampleSchema = z.object({ repo: z.string(), issue: issueSchema });
export type Sample = z.infer<typeof sampleSchema>;
