import { useQuery } from '@tanstack/react-query';
import { CircleCheck, CircleDashed, Hourglass, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Plan, type PlanStep, pathsOfStep } from '../../contracts/content.ts';
import { currentWork, latestWritten, type TaskEvent } from '../../contracts/events.ts';
import { type Gate, isGate } from '../../contracts/task.ts';
import { count } from '../../contracts/wording.ts';
import type { LiveTask } from '../data/live-task.ts';
import { statusQuery } from '../data/queries.ts';
import { Notice } from '../ui/Notice.tsx';
import { Path } from '../ui/Path.tsx';
import { DecisionBar } from './DecisionBar.tsx';
import { Matches } from './plan/Matches.tsx';
import { stageStateOf } from './stage-state.ts';
import { Timeline } from './Timeline.tsx';

interface Props {
  live: LiveTask;
  /** The stage that the user is typing a hint for, which the task may have left. */
  hintStage: Gate | undefined;
  onHint(stage: Gate): void;
}

export function Working({ live, hintStage, onHint }: Props): ReactNode {
  const { task, events } = live;
  const stage = hintStage ?? task.stage;
  const { recent } = currentWork(events);
  const workers = useQuery({ ...statusQuery, refetchInterval: 10_000 }).data?.workers;

  return (
    <>
      {(workers === 0 || workers === null) && (
        <Notice tone="warning">No worker can be reached. The task continues when one is back.</Notice>
      )}
      {task.status === 'working' && (
        <h2 className="row" role="status">
          {task.queuePosition ? <Hourglass className="muted" /> : <LoaderCircle className="spin info" />}{' '}
          {task.queuePosition
            ? `Number ${task.queuePosition} in the queue. It starts when a task in progress makes room.`
            : `${task.activity}…`}
        </h2>
      )}
      {task.stage === 'code' && task.plan && <PlanProgress plan={task.plan} events={events} />}
      <Timeline events={recent} />
      {isGate(stage) && (
        <DecisionBar state={stageStateOf(live, stage, undefined)} onType={() => onHint(stage)} />
      )}
    </>
  );
}

function PlanProgress({ plan, events }: { plan: Plan; events: TaskEvent[] }): ReactNode {
  const paths = latestWritten(events)?.paths;
  const written = paths && new Set(paths);
  const targets = new Map(plan.steps.map((step) => [`${step.to ?? step.path} ${step.containing}`, step]));

  function progressOf(step: PlanStep): [ReactNode, string] {
    if (!written) return [<LoaderCircle key="" className="spin muted" />, 'Being written'];
    const all = pathsOfStep(step);
    const done = all.filter((path) => written.has(path)).length;
    const label = step.files && `${done} of ${count(all.length, 'file')} written`;
    return done === all.length
      ? [<CircleCheck key="" className="success" />, label ?? 'Written']
      : [<CircleDashed key="" className="muted" />, label ?? 'Not changed'];
  }

  return (
    <ul className="card rows" aria-label="Progress of the plan">
      {[...targets].map(([key, step]) => {
        const [icon, label] = progressOf(step);
        return (
          <li key={key} className="row line">
            {icon}
            <div className="grow">
              <Path path={step.to ?? step.path} />
              <Matches step={step} written={written} />
            </div>
            <small>{label}</small>
          </li>
        );
      })}
    </ul>
  );
}
