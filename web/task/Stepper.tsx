import { Check, CircleAlert, FileText, History, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { GATES, type Gate, isGate, isQuestion, onlyPlans, STAGES } from '../../contracts/task.ts';
import { type QueryParameters, taskPath, withQuery } from '../data/client.ts';
import type { LiveTask } from '../data/live-task.ts';
import { capitalised } from '../ui/text.ts';

type Step = Gate | 'publish';
export type View = Step | 'issue' | 'timeline';
type StepState = 'passed' | 'review' | 'working' | 'question' | 'blocked' | 'ahead';

const STEPS: Step[] = [...GATES, 'publish'];

const MARKS: Partial<Record<StepState, ReactNode>> = {
  passed: <Check aria-label="Done:" />,
  working: <LoaderCircle className="spin" aria-label="Working:" />,
  question: (
    <span role="img" aria-label="Question:">
      ?
    </span>
  ),
  blocked: <CircleAlert aria-label="Blocked:" />,
};

function stateOf({ task }: LiveTask, step: Step): StepState {
  if (step === 'files' && task.pendingFiles) return 'review';
  const distance = STAGES.indexOf(task.stage) - STAGES.indexOf(step);
  if (distance !== 0) return distance > 0 ? 'passed' : 'ahead';
  if (isQuestion(task.blocked)) return 'question';
  if (task.status !== 'done') return task.status;
  return task.branch || task.outcome === 'answered' || task.outcome === 'split' ? 'passed' : 'ahead';
}

/** Undefined if the step has nothing to show yet. */
function paramsOf(live: LiveTask, step: Step): QueryParameters | undefined {
  const { task, revisions } = live;
  if (step === 'publish') return isGate(task.stage) && task.status !== 'done' ? undefined : { view: step };
  if (['working', 'question', 'blocked'].includes(stateOf(live, step))) return {};

  const latest = revisions.findLast(({ kind }) => kind === step);
  return latest && { revision: latest.number };
}

export function Stepper({ live, view }: { live: LiveTask; view: View }): ReactNode {
  const tab = (name: View, params: QueryParameters | undefined, mark: ReactNode): ReactNode => {
    const label = (
      <>
        {mark}
        <span>{capitalised(name)}</span>
      </>
    );
    if (!params) return <span className="step">{label}</span>;
    return (
      <Link
        className="step"
        href={withQuery(taskPath(live.task.id), params)}
        aria-current={name === view ? 'page' : undefined}
      >
        {label}
      </Link>
    );
  };

  const isShown = (step: Step): boolean =>
    !onlyPlans(live.task) || step === 'plan' || live.revisions.some(({ kind }) => kind === step);

  return (
    <nav className="stepper" aria-label="Stages">
      {tab('issue', { view: 'issue' }, <FileText />)}
      <ol>
        {STEPS.filter(isShown).map((step, index) => {
          const state = stateOf(live, step);
          const mark = <span className={`mark ${state}`}>{MARKS[state] ?? index + 1}</span>;
          return <li key={step}>{tab(step, paramsOf(live, step), mark)}</li>;
        })}
      </ol>
      {tab('timeline', { view: 'timeline' }, <History />)}
    </nav>
  );
}
