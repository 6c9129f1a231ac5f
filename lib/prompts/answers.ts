import type { Change } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { shorten } from '../../contracts/wording.ts';
import type { OpenComment } from './sections.ts';

export const ANSWER_RULE = `In what you tell the reviewer, answer each new numbered comment on one line of its own, as in \
"ANSWER 2: Renamed it." Say what you changed, or why you did not. The reviewer reads it beside the comment.`;

const ANSWER = /^[\s*-]*ANSWER (?:to )?(?:comment )?#?(\d+)\**:[\s*]*(\S.*)$/i;

/** Separates the answers to comments from the rest of what the model said. */
export function readAnswers(prose: string, comments: OpenComment[]): Pick<Change, 'notes' | 'answers'> {
  const answers: Change['answers'] = [];
  const rest = prose.split('\n').filter((line) => {
    const [, number, text = ''] = ANSWER.exec(line) ?? [];
    const comment = comments.find((open) => String(open.number) === number);
    if (comment) answers.push({ comment: comment.id, text: shorten(text, LIMITS.commentText) });
    return !comment;
  });
  return { answers, notes: rest.join('\n').trim() };
}
