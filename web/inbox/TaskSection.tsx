import { useInfiniteQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import type { QueryParameters } from '../data/client.ts';
import { canWrite } from '../data/queries.ts';
import { numberIn, setParameters, useParameters } from '../hooks/url.ts';
import { Loaded } from '../ui/Loaded.tsx';
import { type Section, tasksQuery } from './sections.ts';
import { SelectBox, type Selection } from './selection.tsx';
import { TaskRow } from './TaskRow.tsx';

interface Props {
  section: Section;
  filter: QueryParameters;
  showsEmpty: boolean;
  selection: Selection;
}

export function TaskSection({ section, filter, showsEmpty, selection }: Props): ReactNode {
  const query = useInfiniteQuery(tasksQuery({ ...filter, ...section.filter }));
  const { data, hasNextPage, isFetching, isError, isPlaceholderData, fetchNextPage } = query;
  const pages = data?.pages ?? [];

  // The number of pages is in the URL, so that it outlasts a reload.
  const parameter = `${section.name}-pages`;
  const wantedPages = numberIn(useParameters(), parameter) ?? 1;
  const wantsMore = hasNextPage && pages.length < wantedPages;
  useEffect(() => {
    if (wantsMore && !isFetching && !isError && !isPlaceholderData) fetchNextPage();
  }, [wantsMore, isFetching, isError, isPlaceholderData, fetchNextPage]);

  const tasks = pages.flatMap((page) => page.tasks);
  if (tasks.length === 0 && !showsEmpty && !query.isLoadingError) return null;
  const isSelectable = canWrite() && section.name !== 'done' && tasks.length > 0;

  return (
    <section className="stack tight" aria-label={section.title}>
      <div className="row close">
        {isSelectable && (
          <SelectBox label={`Select all shown under ${section.title}`} tasks={tasks} selection={selection} />
        )}
        <h2 className="row">
          {section.title}
          {tasks.length > 0 && <span className="badge">{`${tasks.length}${hasNextPage ? '+' : ''}`}</span>}
        </h2>
      </div>
      <Loaded query={query}>
        {() => (
          <ul className="card rows">
            {tasks.map((task) => (
              <li key={task.id} className="task-item">
                {isSelectable && (
                  <SelectBox label={`Select ${task.title}`} tasks={[task]} selection={selection} />
                )}
                <TaskRow task={task} />
              </li>
            ))}
            {tasks.length === 0 && <li className="padded muted">Nothing is waiting for your review.</li>}
            {hasNextPage && (
              <li>
                <button
                  type="button"
                  className="quiet more"
                  onClick={() => setParameters({ [parameter]: pages.length + 1 })}
                >
                  {wantsMore ? 'Loading…' : 'Show more'}
                </button>
              </li>
            )}
          </ul>
        )}
      </Loaded>
    </section>
  );
}
