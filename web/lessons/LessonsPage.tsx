import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { Download, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { API_PATH } from '../../contracts/api.ts';
import type { LessonStatus } from '../../contracts/lessons.ts';
import { withQuery } from '../data/client.ts';
import { canWrite, repositoriesQuery } from '../data/queries.ts';
import { useTitle } from '../hooks/title.ts';
import { setParameters, useParameters } from '../hooks/url.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { Segments } from '../ui/Segments.tsx';
import { Time } from '../ui/Time.tsx';
import { capitalised } from '../ui/text.ts';
import { LessonCard } from './LessonCard.tsx';
import { LessonForm } from './LessonForm.tsx';
import { lessonPagesQuery, lessonQuery, lessonsQuery } from './queries.ts';

const VIEWS = { current: ['proposed', 'accepted'], declined: ['rejected', 'removed'] } as const;

const SECTIONS: Record<LessonStatus, [title: string, ifEmpty: string]> = {
  proposed: [
    'Waiting for a decision',
    'None. After a task, HULA proposes the rules that it finds in the reviews.',
  ],
  accepted: ['In force', 'None. Accepted lessons reach the agent in later tasks.'],
  rejected: ['Rejected', 'None.'],
  removed: ['Removed', 'None.'],
};

export function LessonsPage(): ReactNode {
  const id = useParameters().get('id');
  useTitle(id ? `Lesson ${id}` : 'Lessons');
  return <div className="page stack loose">{id ? <OneLesson id={id} /> : <AllLessons />}</div>;
}

function AllLessons(): ReactNode {
  const parameters = useParameters();
  const repo = parameters.get('repo') ?? undefined;
  const view = parameters.get('view') === 'declined' ? 'declined' : 'current';
  const [isAdding, setAdding] = useState(false);
  const { data: recent = [] } = useQuery(repositoriesQuery);
  const { data: { lessons = [] } = {} } = useQuery(lessonsQuery({ status: 'accepted' }));
  const withLessons = [...new Set(lessons.map((lesson) => lesson.repo))];
  const repos = [...new Set([...withLessons, ...recent, ...(repo ? [repo] : [])])];
  const exported = repo ?? (withLessons.length === 1 ? withLessons[0] : undefined);

  return (
    <>
      <div className="row wrap">
        <h1 className="grow">Lessons</h1>
        {exported && (
          <a
            className="button"
            href={API_PATH + withQuery('/lessons.md', { repo: exported })}
            download="lessons.md"
            title="As lines for AGENTS.md"
          >
            <Download /> Export
          </a>
        )}
        {canWrite() && (
          <button type="button" onClick={() => setAdding(true)}>
            <Plus /> Add a lesson
          </button>
        )}
      </div>
      <div className="filters lesson-filters">
        <select
          aria-label="Repository"
          value={repo ?? ''}
          onChange={({ target }) => setParameters({ repo: target.value })}
        >
          <option value="">All repositories{withLessons.length > 1 && ' (choose one to export)'}</option>
          {repos.map((address) => (
            <option key={address}>{address}</option>
          ))}
        </select>
        <Segments
          label="Status"
          options={{ current: 'Current', declined: 'Rejected and removed' }}
          value={view}
          onChange={(next) => setParameters({ view: next })}
        />
      </div>
      {VIEWS[view].map((status) => (
        <LessonSection key={status} status={status} repo={repo} />
      ))}
      {isAdding && <LessonForm repo={repo} onClose={() => setAdding(false)} />}
    </>
  );
}

function LessonSection({ status, repo }: { status: LessonStatus; repo?: string }): ReactNode {
  const query = useInfiniteQuery({ ...lessonPagesQuery({ status, repo }), refetchInterval: 30_000 });
  const [title, ifEmpty] = SECTIONS[status];
  return (
    <section className="stack tight" aria-label={title}>
      <h2>{title}</h2>
      <Loaded query={query}>
        {({ pages }) =>
          pages[0]?.total ? (
            <div className="card rows">
              {pages.flatMap(({ lessons }) =>
                lessons.map((lesson) => <LessonCard key={lesson.id} lesson={lesson} />),
              )}
            </div>
          ) : (
            <p className="muted">{ifEmpty}</p>
          )
        }
      </Loaded>
      {query.hasNextPage && (
        <button type="button" disabled={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
          Show more
        </button>
      )}
    </section>
  );
}

/** Plans link here, so it shows a lesson of any status, and each wording that it has had. */
function OneLesson({ id }: { id: string }): ReactNode {
  return (
    <>
      <div className="row">
        <h1 className="grow">Lesson {id}</h1>
        <Link href="/lessons" className="button">
          All lessons
        </Link>
      </div>
      <Loaded query={useQuery(lessonQuery(id))}>
        {(lesson) => (
          <>
            <div className="card">
              <LessonCard lesson={lesson} />
            </div>
            <section className="stack tight" aria-label="History">
              <h2>History</h2>
              <ol className="card rows lesson">
                {lesson.history.map(({ action, actor, at, text, paths }) => (
                  <li key={`${at} ${action}`} className="padded">
                    {capitalised(action)} by <strong>{actor}</strong> <Time at={at} />
                    <blockquote>
                      {text} {paths.length > 0 && <code>{paths.join(', ')}</code>}
                    </blockquote>
                  </li>
                ))}
              </ol>
            </section>
          </>
        )}
      </Loaded>
    </>
  );
}
