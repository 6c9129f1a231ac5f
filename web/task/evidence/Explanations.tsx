import { MessageCircleQuestion, Sparkles } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Explanation } from '../../../contracts/inquiries.ts';
import { placeOfConcern } from '../../../contracts/summary.ts';
import { ownCommands } from '../../data/commands.ts';
import { Markdown } from '../../ui/Markdown.tsx';
import { reveal } from '../../ui/scroll.ts';
import { Time } from '../../ui/Time.tsx';
import { withVisibleControls } from '../../ui/text.ts';

/** The questions about a revision. Those on a line of a diff that is shown stand there instead. */
export function Explanations({ explanations }: { explanations: Explanation[] }): ReactNode {
  if (explanations.length === 0) return null;
  return (
    <section className="explanations" aria-label="Questions and answers">
      {explanations.map((explanation) => (
        <ExplanationCard key={explanation.number} explanation={explanation} />
      ))}
    </section>
  );
}

/** A reviewer's question and the model's answer. */
export function ExplanationCard({ explanation }: { explanation: Explanation }): ReactNode {
  const { author, askedAt, text, answer, problem } = explanation;
  // A question that was just asked here is brought into view.
  const card = useRef<HTMLElement>(null);
  const [isAwaited] = useState(() => ownCommands.has(explanation.commandId ?? '') && !answer);
  useEffect(() => {
    if (isAwaited) reveal(card.current);
  }, [isAwaited]);
  return (
    <article ref={card} className="comment-card stack tight" aria-label="Question and answer">
      <header className="row wrap">
        <MessageCircleQuestion className="muted" /> <strong>{author}</strong>
        <small className="grow">
          asked{explanation.path && ` about ${withVisibleControls(placeOfConcern(explanation))},`}{' '}
          <Time at={askedAt} />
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
