import { Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Plan } from '../../../contracts/content.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { describePlace, type Part, partsOf, repoNameOf } from '../../../contracts/parts.ts';
import type { Task } from '../../../contracts/task.ts';
import { groupIdOf } from '../../../contracts/temporal.ts';
import { Input, Select } from '../../ui/Field.tsx';
import { Markdown } from '../../ui/Markdown.tsx';
import { withVisibleControls } from '../../ui/text.ts';
import { EditableText } from './EditableText.tsx';

interface Props {
  task: Task;
  plan: Plan;
  onChange: ((changes: Partial<Plan>) => void) | undefined;
}

/** Whoever waited for the part that goes waits for what that one waited for. */
function without(parts: Part[], gone: Part): Part[] {
  const renumber = (number: number): number => (number > gone.number ? number - 1 : number);
  return parts
    .filter((part) => part !== gone)
    .map((part) => ({
      ...part,
      after: [
        ...new Set(part.after.flatMap((number) => (number === gone.number ? gone.after : renumber(number)))),
      ],
    }));
}

/** A plan's split: the parts, their order, and the interface between them. */
export function Parts({ task, plan, onChange }: Props): ReactNode {
  const parts = partsOf(plan, task.repo);
  const repos = task.part === null ? task.repos : [task.repo];
  const save = (next: Part[]): void => onChange?.({ split: next.map(({ number: _, ...part }) => part) });

  return (
    <>
      <section className="stack tight" aria-label="Parts">
        <div className="row">
          <h2>Parts, in the order of their merges</h2>
          {onChange && parts.length < LIMITS.parts && (
            <button
              type="button"
              className="small quiet"
              onClick={() =>
                onChange({ split: [...plan.split, { title: '', description: '', repo: task.repo }] })
              }
            >
              <Plus /> Add a part
            </button>
          )}
        </div>
        {plan.steps.length > 0 && (
          <p className="muted">
            This is too big for one pull request.{' '}
            {task.part === null || task.group === groupIdOf(task.id)
              ? 'The steps below are those of part 1.'
              : 'A part of a group starts no parts of its own.'}
          </p>
        )}
        <ol className="card rows">
          {parts.map((part, index) => (
            <li key={index} className="padded stack tight" aria-label={`Part ${part.number}`}>
              {onChange ? (
                <PartFields
                  part={part}
                  repos={repos}
                  onChange={(changes) => save(parts.with(index, { ...part, ...changes }))}
                  onRemove={
                    plan.steps.length > 0 && index === 0 && parts.length > 1
                      ? undefined
                      : () => save(without(parts, part))
                  }
                />
              ) : (
                <>
                  <strong>
                    {part.number}. {withVisibleControls(part.title)}
                  </strong>
                  <small>{describePlace(part, parts)}</small>
                  <Markdown text={part.description} />
                </>
              )}
            </li>
          ))}
        </ol>
      </section>
      {(plan.interface || (onChange && repos.length > 1)) && (
        <section className="stack tight" aria-label="Interface">
          <h2>The interface between the parts</h2>
          <div className="card plan-step">
            <EditableText
              label="Interface"
              text={plan.interface ?? ''}
              onChange={onChange && ((text) => onChange({ interface: text || undefined }))}
            />
          </div>
        </section>
      )}
    </>
  );
}

interface FieldProps {
  part: Part;
  repos: string[];
  onChange(changes: Partial<Part>): void;
  onRemove: (() => void) | undefined;
}

function PartFields({ part, repos, onChange, onRemove }: FieldProps): ReactNode {
  const { number, after } = part;
  const earlier = Array.from({ length: number - 1 }, (_, index) => index + 1);
  const toggle = (other: number): void =>
    onChange({ after: earlier.filter((one) => after.includes(one) !== (one === other)) });

  return (
    <>
      <div className="row wrap bottom part-fields">
        <Input
          label={`Part ${number}`}
          maxLength={LIMITS.title}
          value={part.title}
          onChange={(title) => onChange({ title })}
        />
        {repos.length > 1 && (
          <Select label="Repository" value={part.repo} onChange={(repo) => onChange({ repo })}>
            {repos.map((repo) => (
              <option key={repo} value={repo}>
                {repoNameOf(repo, repos)}
              </option>
            ))}
          </Select>
        )}
        {onRemove && (
          <button type="button" className="icon" title={`Remove part ${number}`} onClick={onRemove}>
            <Trash2 />
          </button>
        )}
      </div>
      <EditableText
        label={`What part ${number} does`}
        text={part.description}
        onChange={(description) => onChange({ description })}
      />
      {earlier.length > 0 && (
        <fieldset className="row wrap" aria-label={`What part ${number} waits for`}>
          <span className="muted">Waits for</span>
          <select
            aria-label={`How long part ${number} waits`}
            value={part.waitsFor}
            disabled={after.length === 0}
            onChange={({ target }) => onChange({ waitsFor: target.value as Part['waitsFor'] })}
          >
            <option value="approval">the approved code of</option>
            <option value="merge">the merge of</option>
          </select>
          {earlier.map((other) => (
            <label key={other} className="check">
              <input type="checkbox" checked={after.includes(other)} onChange={() => toggle(other)} />
              part {other}
            </label>
          ))}
        </fieldset>
      )}
    </>
  );
}
