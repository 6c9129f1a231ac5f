import { MessageCircleQuestion, Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Explanation } from '../../../contracts/inquiries.ts';
import { Markdown } from '../../ui/Markdown.tsx';
import { Time } from '../../ui/Time.tsx';
import { withVisibleControls } from '../../ui/text.ts';

/** A reviewer's question and the model's answer. */
export function ExplanationCard({ explanation }: { explanation: Explanation }): ReactNode {
  const { author, askedAt, text, answer, problem } = explanation;
  return (
    <article className="comment-card stack tight" aria-label="Question and answer">
      <header className="row wrap">
        <MessageCircleQuestion className="muted" /> <strong>{author}</strong>
        <small className="grow">
          asked <Time at={askedAt} />
        </small>
      </header>
      <Markdown text={text} />
      <div className="answer" aria-live="polite">
        <small className="row">
          <Sparkles /> {answer ? 'The model answers' : problem ? 'No answer' : 'The model is answering…'}
        </small>
        {answer && <Markdown text={answer} />}
        {problem && <p className="warning">{withVisibleControls(problem)}</p>}
      </div>
    </article>
  );
}
