import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import {
  describeSource,
  type Lesson,
  type LessonSource,
  type LessonStatus,
} from '../../contracts/lessons.ts';
import { taskPath, withQuery } from '../data/client.ts';
import { canWrite } from '../data/queries.ts';
import { Failure } from '../ui/Notice.tsx';
import { RepoName } from '../ui/RepoName.tsx';
import { Time } from '../ui/Time.tsx';
import { capitalised, withVisibleControls } from '../ui/text.ts';
import { LessonForm } from './LessonForm.tsx';
import { useLessonRequest } from './queries.ts';

const BADGES: Record<LessonStatus, [tone: string, label: string]> = {
  proposed: ['warning', 'Proposed'],
  accepted: ['success', 'In force'],
  rejected: ['', 'Rejected'],
  removed: ['', 'Removed'],
};
const LONG_QUOTE = { characters: 600, lines: 8 };

export function LessonCard({ lesson }: { lesson: Lesson }): ReactNode {
  const { id, repo, status, text, paths, task, source, history } = lesson;
  const [tone, label] = BADGES[status];
  const last = history.at(-1);
  return (
    <article className="lesson padded stack tight" aria-label={`Lesson ${id}`}>
      <div className="row wrap">
        <Link href={`/lessons?id=${id}`}>Lesson {id}</Link>
        <span className="muted one-line grow" title={repo}>
          <RepoName repo={repo} />
        </span>
        <span className={`badge status ${tone}`}>{label}</span>
      </div>
      <p className="rule">{text}</p>
      <div className="row wrap muted">
        {paths.length === 0 ? 'In the whole repository' : 'In'}
        {paths.map((path) => (
          <code key={path} className="chip">
            {path}
          </code>
        ))}
      </div>
      {source && task && <Source source={source} task={task} />}
      <Actions lesson={lesson}>
        {last && (
          <small className="grow">
            {last.action === 'proposed'
              ? 'Worded by the model'
              : `${capitalised(last.action)} by ${last.actor}`}{' '}
            <Time at={last.at} />
          </small>
        )}
      </Actions>
    </article>
  );
}

function Source({ source, task }: { source: LessonSource; task: string }): ReactNode {
  const { kind, author, quote, event, url } = source;
  const place = withVisibleControls(describeSource(source));
  const words = (
    <blockquote className={kind === 'edit' ? 'mono' : undefined}>{withVisibleControls(quote)}</blockquote>
  );
  const isLong = quote.length > LONG_QUOTE.characters || quote.split('\n').length > LONG_QUOTE.lines;
  return (
    <div>
      <p className="muted">
        From <strong>{author}</strong>,{' '}
        {kind === 'pull-request-comment' ? (
          <a href={url} target="_blank" rel="noreferrer">
            {place}
          </a>
        ) : (
          <Link href={withQuery(taskPath(task), { view: 'timeline', event })}>{place}</Link>
        )}
      </p>
      {isLong ? (
        <details>
          <summary>Read it</summary>
          {words}
        </details>
      ) : (
        words
      )}
    </div>
  );
}

function Actions({ lesson, children }: { lesson: Lesson; children: ReactNode }): ReactNode {
  const { id, status, version } = lesson;
  const [editing, setEditing] = useState<Lesson>();
  const { mutate, isPending, error } = useLessonRequest();
  const path = `/lessons/${id}`;
  const accept = (): void => mutate({ method: 'POST', path: `${path}/accept`, body: { version } });
  const edit = (): void => setEditing(lesson);

  const actions: Record<LessonStatus, Record<string, () => void>> = {
    proposed: {
      Reject: () => mutate({ method: 'POST', path: `${path}/reject` }),
      Reword: edit,
      Accept: accept,
    },
    accepted: { Remove: () => mutate({ method: 'DELETE', path }), Edit: edit },
    rejected: { 'Accept after all': accept },
    removed: { 'Bring back': accept },
  };

  return (
    <>
      <Failure error={error} />
      <div className="row wrap end">
        {children}
        {canWrite() && (
          <div className="row">
            {Object.entries(actions[status]).map(([label, act]) => (
              <button
                key={label}
                type="button"
                className={label === 'Accept' ? 'primary' : undefined}
                disabled={isPending}
                onClick={act}
              >
                {label}
              </button>
            ))}
          </div>
        )}
      </div>
      {editing && <LessonForm lesson={editing} onClose={() => setEditing(undefined)} />}
    </>
  );
}
