import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { type LiveTask, liveTaskKey } from '../data/live-task.ts';
import { queryClient } from '../data/queries.ts';
import { LessonCard } from './LessonCard.tsx';
import { lessonsQuery, refreshLessons } from './queries.ts';

const POLL_MS = 2_000;
const POLL_LIMIT_MS = 3 * 60_000;

/** Lessons are proposed after the task's event stream has ended, so this polls for that step's note for a while. */
export function useLessonProposals({ task, events }: LiveTask): void {
  const endedAt = events.findLast(({ type }) => type === 'done')?.at;
  const hasNote = events.some(({ type, data }) => type === 'note' && data.isAboutLessons);

  useEffect(() => {
    if (hasNote) refreshLessons();
    if (hasNote || !endedAt) return;
    const timer = setInterval(() => {
      if (Date.now() - Date.parse(endedAt) > POLL_LIMIT_MS) clearInterval(timer);
      else queryClient.invalidateQueries({ queryKey: liveTaskKey(task.id) }, { cancelRefetch: false });
    }, POLL_MS);
    return () => clearInterval(timer);
  }, [task.id, endedAt, hasNote]);
}

export function TaskLessons({ taskId }: { taskId: string }): ReactNode {
  const { data } = useQuery({ ...lessonsQuery({ task: taskId }), refetchInterval: 30_000 });
  if (!data?.total) return null;

  return (
    <section className="card rows" aria-label="Lessons">
      <div className="row line">
        <h2>Lessons from this task's reviews</h2>
      </div>
      {data.lessons.toReversed().map((lesson) => (
        <LessonCard key={lesson.id} lesson={lesson} />
      ))}
    </section>
  );
}
