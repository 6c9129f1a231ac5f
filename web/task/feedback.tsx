import type { ReactNode } from 'react';
import type { Attachment } from '../../contracts/attachments.ts';
import type { ReviewFeedback } from '../../contracts/commands.ts';
import type { Gate } from '../../contracts/task.ts';
import { Attachments } from '../attachments/Attachments.tsx';
import type { Parts } from '../drafts/parts.ts';
import type { SentDraft } from '../drafts/sent.ts';
import { writtenHere } from '../drafts/this-tab.ts';
import { readStored } from '../hooks/stored.ts';
import { ask } from '../ui/ask.tsx';
import { Path } from '../ui/Path.tsx';
import { type Answers, DRAFT_KEYS, type DraftComment, useAnswers, useDraftComments } from './drafts.ts';

const LEAVE_OUT = 'Leave it out';

/** Whose drafts are meant. The answer to an agent's question takes no comments, nor answers to a plan's. */
interface Source {
  taskId: string;
  stage: Gate;
  isTextOnly?: boolean;
}

/** What a command says, and the drafts that it is made of. */
interface Feedback {
  said: ReviewFeedback & { attachments: Attachment[] };
  drafts: SentDraft[];
  /** The answers and comments, which are not shown beside the button. */
  draftCount: number;
  isEmpty: boolean;
}

function collect(
  { taskId, stage, isTextOnly }: Source,
  read: <T extends Parts>(key: string) => T | undefined,
): Feedback {
  const drafts: SentDraft[] = [];
  function take<T extends Parts>(key: string, isTaken = true): T | undefined {
    const parts = isTaken ? read<T>(key) : undefined;
    if (parts) drafts.push({ key, parts });
    return parts;
  }

  const answered = Object.entries(
    take<Answers>(DRAFT_KEYS.answers(taskId), stage === 'plan' && !isTextOnly) ?? {},
  )
    .filter(([, answer]) => answer.trim())
    .map(([question, answer]) => `Q: ${question}\nA: ${answer.trim()}`);
  const typed = take<string>(DRAFT_KEYS.feedback(taskId, stage))?.trim();
  const feedback = [...answered, typed].filter(Boolean).join('\n\n');
  const comments = (take<DraftComment[]>(DRAFT_KEYS.comments(taskId), stage === 'code' && !isTextOnly) ?? [])
    .filter(({ text }) => text.trim())
    .map(({ isNew: _isNew, quote: _quote, fingerprint: _fingerprint, ...comment }) => comment);
  const attachments = take<Attachment[]>(DRAFT_KEYS.files(taskId, stage)) ?? [];

  return {
    said: { feedback, comments, attachments },
    drafts,
    draftCount: answered.length + comments.length,
    isEmpty: feedback === '' && comments.length + attachments.length === 0,
  };
}

/** All that is drafted for a decision, for a component that already follows the stage's text and files. */
export function useDraftedFeedback(source: Source): Feedback {
  useAnswers(source.taskId);
  useDraftComments(source.taskId);
  return collect(source, readStored);
}

/** What is to go with a command. Another tab's drafts are shown first. Undefined if the user goes back. */
export async function chooseFeedback(source: Source): Promise<Feedback | undefined> {
  // Read before asking, so that nothing that is typed meanwhile goes out.
  const [all, own] = [collect(source, readStored), collect(source, writtenHere)];
  const others = collect(source, (key) => writtenHere(key, false));
  if (others.isEmpty) return all;

  const choice = await ask({
    title: 'Send what you wrote in another tab?',
    body: <Preview {...others.said} />,
    choices: [LEAVE_OUT, 'Send it too'],
  });
  if (choice === undefined) return undefined;
  return choice === LEAVE_OUT ? own : all;
}

function Preview({ feedback, comments, attachments }: Feedback['said']): ReactNode {
  return (
    <>
      {feedback && <blockquote className="unsent">{feedback}</blockquote>}
      {comments.map(({ id, path, line, text, resolved }) => (
        <blockquote key={id} className="unsent">
          <small>
            <Path path={line ? `${path}:${line}` : path} /> {resolved && '(resolved)'}
          </small>
          {text}
        </blockquote>
      ))}
      <Attachments attachments={attachments} />
      <small>What you leave out stays a draft.</small>
    </>
  );
}
