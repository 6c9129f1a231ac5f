import { ArrowDown, ArrowUp, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { type PlanStep, planStepSchema } from '../../../contracts/content.ts';
import { Input } from '../../ui/Field.tsx';
import { Path } from '../../ui/Path.tsx';
import { capitalised } from '../../ui/text.ts';
import { PathSearch } from '../PathSearch.tsx';
import { EditableText } from './EditableText.tsx';
import { Matches } from './Matches.tsx';

interface Props {
  taskId: string;
  steps: PlanStep[];
  onChange: ((steps: PlanStep[]) => void) | undefined;
}

export function Steps({ taskId, steps, onChange }: Props): ReactNode {
  // A key that is stable across reordering keeps the focus on the move button.
  // A pattern changes as it is typed, so it cannot be part of the key.
  const names = steps.map(({ path, files }) => (files ? '' : path));
  const keyOf = (index: number): string =>
    `${names[index]} ${names.slice(0, index).filter((name) => name === names[index]).length}`;

  return (
    <section className="stack tight">
      <h2>Steps</h2>
      <ol className="card rows" aria-label="Steps">
        {steps.map((step, index) => {
          const replace = onChange && ((next: PlanStep) => onChange(steps.with(index, next)));
          return (
            <li key={keyOf(index)} className="plan-step">
              <div className="row wrap">
                <Target step={step} onChange={replace} />
                {onChange && <StepButtons steps={steps} index={index} onChange={onChange} />}
              </div>
              {replace && step.files && <PatternFields step={step} onChange={replace} />}
              <EditableText
                label={`What changes in ${step.path}`}
                text={step.change}
                onChange={replace && ((change) => replace({ ...step, change }))}
              />
              <Matches step={step} />
            </li>
          );
        })}
        {steps.length === 0 && <li className="padded muted">The plan has no steps yet.</li>}
      </ol>
      {onChange && (
        <PathSearch
          taskId={taskId}
          label="Add a step for a file"
          allowsNew
          onChoose={(path, kind) =>
            onChange([
              ...steps,
              {
                path,
                action: kind === 'new' ? 'create' : 'modify',
                change: '',
                files: kind === 'pattern' ? [] : undefined,
              },
            ])
          }
        />
      )}
    </section>
  );
}

function Target({
  step,
  onChange,
}: {
  step: PlanStep;
  onChange: ((step: PlanStep) => void) | undefined;
}): ReactNode {
  const { path, action, to, files } = step;
  if (!onChange) {
    return (
      <>
        <span className={`badge action ${action}`}>{capitalised(action)}</span>
        <Path path={path} />
        {to && (
          <span>
            → <Path path={to} />
          </span>
        )}
      </>
    );
  }

  const setAction = (next: string): void =>
    onChange({ ...step, action: next as PlanStep['action'], to: next === 'rename' ? path : undefined });
  const actions = files ? ['modify', 'delete'] : planStepSchema.shape.action.options;
  return (
    <>
      <select
        className={`action ${action}`}
        aria-label={`Action for ${path}`}
        value={action}
        onChange={({ target }) => setAction(target.value)}
      >
        {actions.map((option) => (
          <option key={option} value={option}>
            {capitalised(option)}
          </option>
        ))}
      </select>
      <span className="grow">
        <Path path={path} />
      </span>
      {to !== undefined && (
        <input
          className="mono new-path"
          aria-label={`New path for ${path}`}
          value={to}
          onChange={({ target }) => onChange({ ...step, to: target.value })}
        />
      )}
    </>
  );
}

function PatternFields({ step, onChange }: { step: PlanStep; onChange(step: PlanStep): void }): ReactNode {
  const change = (changes: Partial<PlanStep>): void => onChange({ ...step, ...changes, files: [] });
  return (
    <>
      <div className="fields">
        <Input label="Pattern" className="mono" value={step.path} onChange={(path) => change({ path })} />
        <Input
          label="Only files containing"
          className="mono"
          value={step.containing ?? ''}
          onChange={(text) => change({ containing: text || undefined })}
        />
      </div>
      {step.files?.length === 0 && <small>Its files are found when you save.</small>}
    </>
  );
}

function StepButtons({
  steps,
  index,
  onChange,
}: {
  steps: PlanStep[];
  index: number;
  onChange(steps: PlanStep[]): void;
}): ReactNode {
  const step = steps[index] as PlanStep;
  const others = steps.toSpliced(index, 1);
  const mover = (direction: string, to: number, icon: ReactNode): ReactNode => {
    const isPossible = to >= 0 && to < steps.length;
    return (
      <button
        type="button"
        className="icon"
        title={`Move ${step.path} ${direction}`}
        aria-disabled={!isPossible}
        onClick={() => isPossible && onChange(others.toSpliced(to, 0, step))}
      >
        {icon}
      </button>
    );
  };

  return (
    <span className="row close">
      {mover('up', index - 1, <ArrowUp />)}
      {mover('down', index + 1, <ArrowDown />)}
      <button
        type="button"
        className="icon"
        title={`Remove the step for ${step.path}`}
        onClick={() => onChange(others)}
      >
        <Trash2 />
      </button>
    </span>
  );
}
