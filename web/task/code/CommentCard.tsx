import { Sparkles } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { LIMITS } from '../../../contracts/limits.ts';
import type { Thread } from '../../../contracts/review.ts';
import { Markdown } from '../../ui/Markdown.tsx';
import { reveal } from '../../ui/scroll.ts';
import { Time } from '../../ui/Time.tsx';
import { withVisibleControls } from '../../ui/text.ts';
import { DRAFT_KEYS, type DraftComment, putDraftComment } from '../drafts.ts';
import { AskButton } from '../evidence/AskButton.tsx';
import { type DiffComment, isOpen, type Scope } from './comments.ts';

interface Props {
  comment: DiffComment;
  scope: Scope;
  /** Set if the comment is not shown below its line, and so has to quote it. */
  isDetached?: boolean;
}

export function CommentCard({ comment, scope, isDetached }: Props): ReactNode {
  const { thread, draft } = comment;
  const { quote = null, line, revision } = thread ?? draft ?? {};
  const origin =
    thread && !line
      ? `This line of revision ${revision} has changed since`
      : `Line ${line}${thread ? '' : ` of revision ${revision}`}`;

  return (
    <article
      className="comment-card stack tight"
      aria-label={thread ? 'Comment' : 'Draft comment'}
      data-open={isOpen(comment)}
    >
      {isDetached && quote !== null && (
        <p className="quote">
          <small>{origin}</small>
          <span className="mono">{withVisibleControls(quote.trim())}</span>
        </p>
      )}
      {thread ? (
        <SentComment thread={thread} comment={comment} scope={scope} />
      ) : (
        draft && <Draft draft={draft} taskId={scope.taskId} />
      )}
    </article>
  );
}

function SentComment({
  thread,
  comment,
  scope,
}: {
  thread: Thread;
  comment: DiffComment;
  scope: Scope;
}): ReactNode {
  const { id, path, side, text, author, createdAt, answers } = thread;
  const resolved = !isOpen(comment);
  const toggled = { id, path, side, text, resolved: !thread.resolved, isNew: false, quote: null };

  return (
    <>
      <header className="row wrap">
        <strong>{author}</strong>
        <small className="grow">
          <Time at={createdAt} />
        </small>
        {resolved && (
          <span className="badge success">{comment.draft ? 'Resolved, not sent yet' : 'Resolved'}</span>
        )}
        {scope.canComment && (
          <button
            type="button"
            className="small"
            onClick={() => putDraftComment(scope.taskId, id, comment.draft ? undefined : toggled)}
          >
            {resolved ? 'Reopen' : 'Resolve'}
          </button>
        )}
      </header>
      <Markdown text={text} />
      {answers.map((answer) => (
        <div key={answer.revision} className="answer">
          <small className="row">
            <Sparkles /> HULA, in revision {answer.revision}
          </small>
          <Markdown text={answer.text} />
        </div>
      ))}
    </>
  );
}

function Draft({ draft, taskId }: { draft: DraftComment; taskId: string }): ReactNode {
  const { revision, text, path, line, side } = draft;
  const [isEditing, setEditing] = useState(draft.text === '');
  const header = useRef<HTMLElement>(null);
  const field = useRef<HTMLTextAreaElement>(null);

  // The browser brings only the caret into view, and takes no account of the decision bar.
  const showCard = (): void => reveal(header.current?.closest('article') ?? null);
  function remove(): void {
    header.current
      ?.closest('tr')
      ?.previousElementSibling?.querySelector<HTMLElement>('.line-number')
      ?.focus();
    putDraftComment(taskId, draft.id);
  }
  function finish(): void {
    header.current?.querySelector('button')?.focus();
    if (field.current?.value.trim()) setEditing(false);
    else remove();
  }

  return (
    <>
      <header ref={header} className="row wrap">
        <span className="badge info">Draft</span>
        <small className="grow">It is sent with your decision</small>
        <button type="button" className="small" onClick={isEditing ? finish : () => setEditing(true)}>
          {isEditing ? 'Done' : 'Edit'}
        </button>
        {revision && (
          <AskButton
            className="small"
            taskId={taskId}
            question={{ revision, text, path, line, side }}
            draft={{ key: DRAFT_KEYS.comments(taskId), parts: [draft] }}
          >
            Ask instead
          </AskButton>
        )}
        <button type="button" className="small quiet" onClick={remove}>
          Delete
        </button>
      </header>
      {isEditing ? (
        <textarea
          // biome-ignore lint/a11y/noAutofocus: it opens because someone asked to comment
          autoFocus
          ref={field}
          aria-label="Your comment"
          maxLength={LIMITS.commentText}
          defaultValue={draft.text}
          onFocus={showCard}
          onChange={({ target }) => {
            putDraftComment(taskId, draft.id, { ...draft, text: target.value });
            showCard();
          }}
          onKeyDown={(event) => {
            if (event.key !== 'Escape' && !(event.key === 'Enter' && (event.ctrlKey || event.metaKey)))
              return;
            event.preventDefault();
            finish();
          }}
        />
      ) : (
        <Markdown text={draft.text} />
      )}
    </>
  );
}
