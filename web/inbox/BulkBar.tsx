import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { Link } from 'wouter';
import type { BulkName, BulkOutcome, BulkResult } from '../../contracts/bulk.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { TaskSummary } from '../../contracts/task.ts';
import { count } from '../../contracts/wording.ts';
import { newId, post, taskPath } from '../data/client.ts';
import { queryClient } from '../data/queries.ts';
import { Notice } from '../ui/Notice.tsx';
import { reserveBottom } from '../ui/scroll.ts';
import { BULK_DIALOGS } from './bulk-dialogs.tsx';
import type { Selection } from './selection.tsx';

const DONE: Record<BulkName, string> = { assign: 'Assigned', resume: 'Resumed', cancel: 'Cancelled' };

interface Sending {
  name: BulkName;
  fields: object;
  tasks: TaskSummary[];
}

/** What can be done to the selected tasks, and then what became of each. Approving is not among it. */
export function BulkBar({ selection }: { selection: Selection }): ReactNode {
  const [dialog, setDialog] = useState<BulkName>();
  // Under its first id, a repeat of a request whose reply was lost is harmless.
  const unanswered = useRef<{ request: string; id: string }>(undefined);
  const sending = useMutation({
    async mutationFn({ name, fields, tasks }: Sending): Promise<BulkOutcome[]> {
      const ids = tasks.map(({ id }) => id);
      const request = JSON.stringify([name, fields, ids]);
      if (unanswered.current?.request !== request) unanswered.current = { request, id: newId() };
      const { id } = unanswered.current;
      const outcomes: BulkOutcome[] = [];
      while (ids.length > 0) {
        const body = { ...fields, id, tasks: ids.splice(0, LIMITS.pageSize) };
        outcomes.push(...(await post<BulkResult>(`/bulk/${name}`, body)).outcomes);
      }
      return outcomes;
    },
    onSuccess(outcomes, { tasks }) {
      unanswered.current = undefined;
      setDialog(undefined);
      selection.set(tasks.filter(({ id }) => outcomes.some(({ task, code }) => task === id && code)));
      queryClient.invalidateQueries({ queryKey: ['tasks'] });
    },
  });

  const { tasks } = selection;
  if (tasks.length === 0 && !sending.data && !dialog) return null;
  const Dialog = dialog && BULK_DIALOGS[dialog];
  const opener = (name: BulkName, label: string): ReactNode => (
    <button
      type="button"
      onClick={() => {
        sending.reset();
        setDialog(name);
      }}
    >
      {label}
    </button>
  );

  return (
    <section ref={reserveBottom} className="bulk-bar card stack tight" aria-label="Selected tasks">
      {sending.data && <Outcomes {...sending.variables} outcomes={sending.data} onClose={sending.reset} />}
      {tasks.length > 0 && (
        <div className="row wrap">
          <span className="grow row">
            {tasks.length} selected
            <button type="button" className="link" onClick={() => selection.set([])}>
              Clear
            </button>
          </span>
          {opener('assign', 'Assign…')}
          {opener('resume', 'Resume…')}
          {opener('cancel', 'Cancel…')}
        </div>
      )}
      {Dialog && (
        <Dialog
          tasks={tasks}
          sending={sending}
          onSend={(fields) => sending.isPending || sending.mutate({ name: dialog, fields, tasks })}
          onClose={() => setDialog(undefined)}
        />
      )}
    </section>
  );
}

function Outcomes({
  name,
  tasks,
  outcomes,
  onClose,
}: Sending & { outcomes: BulkOutcome[]; onClose(): void }): ReactNode {
  const others = outcomes.filter(({ result }) => result !== 'taken');
  const close = (
    <button type="button" className="quiet" onClick={onClose}>
      Close
    </button>
  );
  return (
    <div role="status">
      <Notice tone={others.length > 0 ? 'warning' : 'success'} action={close}>
        <p>
          {DONE[name]} {outcomes.length - others.length} of {count(outcomes.length, 'task')}.
        </p>
        <ul className="short-list">
          {others.map(({ task, reason }) => (
            <li key={task}>
              <Link href={taskPath(task)}>{tasks.find(({ id }) => id === task)?.title}</Link>:{' '}
              {reason ?? 'It is saved, and takes effect when a worker processes it.'}
            </li>
          ))}
        </ul>
      </Notice>
    </div>
  );
}
