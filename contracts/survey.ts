import { z } from 'zod';
import { LIMITS } from './limits.ts';

/** The HULA paper's eight ratings and three open questions, in its order. */
export const STATEMENTS = {
  filesRelevant: 'The files it chose have to do with the issue.',
  filesAsMine: 'I would have started from the same files.',
  planFits: 'The plan does what the issue asks.',
  planAsMine: 'I would have planned it the same way.',
  codeClear: 'The code is easy to follow and to adapt.',
  codeSolves: 'The code solves the issue.',
  codeSound: 'The code has no bugs, and is fast and safe enough.',
  codeComplete: 'Nothing is left to add.',
} as const;
export const QUESTIONS = {
  benefits: 'What did HULA help with most?',
  challenges: 'What got in your way?',
  improvements: 'What should be better?',
} as const;
export const AGREEMENT = ['Strongly disagree', 'Disagree', 'Neutral', 'Agree', 'Strongly agree'] as const;

export type Statement = keyof typeof STATEMENTS;
export type Question = keyof typeof QUESTIONS;
export const STATEMENT_NAMES = Object.keys(STATEMENTS) as Statement[];
export const QUESTION_NAMES = Object.keys(QUESTIONS) as Question[];

export const surveySchema = z
  .strictObject({
    ratings: z
      .partialRecord(z.enum(STATEMENT_NAMES), z.int().min(1).max(AGREEMENT.length))
      .default({})
      .describe('From 1, strongly disagree, to 5'),
    answers: z.partialRecord(z.enum(QUESTION_NAMES), z.string().trim().max(LIMITS.commentText)).default({}),
  })
  .describe('An empty response dismisses the survey');
export type Survey = z.infer<typeof surveySchema>;

export const surveyStateSchema = z.object({ status: z.enum(['early', 'open', 'answered', 'dismissed']) });
export type SurveyState = z.infer<typeof surveyStateSchema>;

export function isAnswered({ ratings, answers }: Survey): boolean {
  return [...Object.values(ratings), ...Object.values(answers)].some(Boolean);
}
