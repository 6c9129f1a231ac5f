import { z } from 'zod';
import { numberInUrl } from './api.ts';
import { filePath, line, repoAddress, taskId } from './fields.ts';
import { LIMITS } from './limits.ts';
import { HIDDEN_CHARACTERS } from './wording.ts';

/** What a role is told of an accepted lesson. */
const lessonInForceSchema = z.object({
  id: z.int(),
  text: z.string(),
  paths: z.array(z.string()).describe('Folders, files or patterns. With none, it holds everywhere'),
});
export type LessonInForce = z.infer<typeof lessonInForceSchema>;

/** A lesson that is `rejected` or `removed` stays on record: plans link to it, and it is not proposed again. */
export const LESSON_STATUSES = ['proposed', 'accepted', 'rejected', 'removed'] as const;
export type LessonStatus = (typeof LESSON_STATUSES)[number];

export const lessonText = line(LIMITS.lessonText).refine(
  (text) => text.search(HIDDEN_CHARACTERS) < 0,
  'must not hold invisible characters',
);

export const lessonPath = z
  .string()
  .trim()
  .max(LIMITS.lessonPath)
  .overwrite((path) => path.replace(/(?<=.)\/+$/, ''))
  .refine((path) => !path.startsWith('!'), 'must name what the lesson holds for, so it cannot begin with !')
  .refine((path) => path.search(HIDDEN_CHARACTERS) < 0, 'must not hold invisible characters')
  .pipe(filePath);

export const lessonPaths = z
  .array(lessonPath)
  .max(LIMITS.lessonPaths)
  .overwrite((paths) => [...new Set(paths)])
  .describe('Folders, files or patterns. With none, it holds everywhere');

const lessonSourceSchema = z
  .object({
    kind: z.enum(['feedback', 'answer', 'line-comment', 'edit', 'pull-request-comment']),
    author: z.string(),
    quote: z.string().describe("The person's own words, or the difference that their edit made"),
    path: z.string().nullable().describe('The file that a comment was on'),
    event: z.int().nullable().describe("The event on the task's timeline, if there is one"),
    url: z.string().describe("The comment or pull request on the forge, or else the task's page"),
  })
  .describe('Filled in by HULA, never by the model');
export type LessonSource = z.infer<typeof lessonSourceSchema>;

const lessonActionSchema = lessonInForceSchema.omit({ id: true }).extend({
  action: z.enum(['proposed', 'added', 'accepted', 'edited', 'rejected', 'removed']),
  actor: z.string(),
  at: z.string(),
});
export type LessonAction = z.infer<typeof lessonActionSchema>;

export const lessonSchema = lessonInForceSchema.extend({
  repo: z.string(),
  status: z.enum(LESSON_STATUSES),
  version: z.int().describe('Counts up from 1 whenever it is reworded, rejected or removed'),
  task: z.string().nullable().describe('The task that it was proposed after. Null if a person added it'),
  source: lessonSourceSchema.nullable(),
  history: z.array(lessonActionSchema).describe('Who did what, oldest first, and the wording after it'),
});
export type Lesson = z.infer<typeof lessonSchema>;
export type Wording = Pick<Lesson, 'text' | 'paths'>;

export const newLessonSchema = z.strictObject({
  repo: repoAddress,
  text: lessonText,
  paths: lessonPaths.default([]),
});
export type NewLesson = z.infer<typeof newLessonSchema>;

export const lessonChangeSchema = z.strictObject({
  version: z.int().positive().describe('The version that you saw. If it has changed since, this is refused'),
  text: lessonText.optional(),
  paths: lessonPaths.optional(),
});
export type LessonChange = z.infer<typeof lessonChangeSchema>;

export const lessonFilterSchema = z.strictObject({
  repo: line(LIMITS.repo).optional(),
  status: z.enum(LESSON_STATUSES).optional(),
  task: taskId.optional(),
  limit: numberInUrl.min(1).max(LIMITS.pageSize).optional(),
  before: numberInUrl.optional().describe('Only lessons with a lower id, for the next page'),
});
export type LessonFilter = z.infer<typeof lessonFilterSchema>;

export const lessonListSchema = z.object({
  lessons: z.array(lessonSchema).describe('Newest first'),
  total: z.int().describe('With those on later pages'),
});
export type LessonList = z.infer<typeof lessonListSchema>;

export const lessonExportSchema = z.strictObject({ repo: line(LIMITS.repo) });

/** Follows an author's name: "jane, in a comment on src/log.ts". */
export function describeSource({ kind, path }: LessonSource): string {
  const place = path ? ` on ${path}` : '';
  return {
    feedback: 'in feedback',
    answer: 'in an answer',
    'line-comment': `in a comment${place}`,
    edit: 'in an edit',
    'pull-request-comment': `in a pull request comment${place}`,
  }[kind];
}
