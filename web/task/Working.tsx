import { useQuery } from '@tanstack/react-query';
import { CircleCheck, CircleDashed, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Plan } from '../../contracts/content.ts';
import { currentWork, latestWritten, type TaskEvent } from '../../contracts/events.ts';
import { isGate } from '../../contracts/task.ts';
import type { LiveTask } from '../data/live-task.ts';
import { statusQuery } from '../data/queries.ts';
import { Notice } from '../ui/Notice.tsx';
import { Path } from '../ui/Path.tsx';
import { DecisionBar } from './DecisionBar.tsx';
import { stageStateOf } from './stage-state.ts';
import { Timeline } from './Timeline.tsx';

export function Working({ live }: { live: LiveTask }): ReactNode {
  const { task, events } = live;
  const { recent, doing } = currentWork(events);
  const workers = useQuery({ ...statusQuery, refetchInterval: 10_000 }).data?.workers;

  return (
    <>
      {(workers === 0 || workers === null) && (
        <Notice tone="warning">No worker can be reached. The task continues when one is back.</Notice>
      )}
      <h2 className="row" role="status">
        <LoaderCircle className="spin info" /> {doing}…
      </h2>
      {task.stage === 'code' && task.plan && <PlanProgress plan={task.plan} events={events} />}
      <Timeline events={recent} />
      {isGate(task.stage) && <DecisionBar state={stageStateOf(live, task.stage, undefined)} />}
    </>
  );
}

function PlanProgress({ plan, events }: { plan: Plan; events: TaskEvent[] }): ReactNode {
  const written = latestWritten(events)?.paths;

  function progressOf(path: string): [ReactNode, string] {
    if (!written) return [<LoaderCircle key="" className="spin muted" />, 'Being written'];
    return written.includes(path)
      ? [<CircleCheck key="" className="success" />, 'Written']
      : [<CircleDashed key="" className="muted" />, 'Not changed'];
  }

  return (
    <ul className="card rows" aria-label="Progress of the plan">
      {[...new Set(plan.steps.map(({ path, to }) => to ?? path))].map((path) => {
        const [icon, label] = progressOf(path);
        return (
          <li key={path} className="row line">
            {icon}
            <span className="grow">
              <Path path={path} />
            </span>
            <small>{label}</small>
          </li>
        );
      })}
    </ul>
  );
}
